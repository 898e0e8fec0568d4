"""The yardstick for polling: a FastAPI route that checks nothing and returns fixed bytes."""

import socket
import sys

import uvicorn
from fastapi import FastAPI, Response

app = FastAPI()


@app.get("/v1/experiments/{experiment_id}/audit")
async def get_audit(experiment_id: str) -> Response:
    return Response(app.state.body, media_type="application/json")


if __name__ == "__main__":
    app.state.body = sys.stdin.buffer.read()
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    config = uvicorn.Config(app, log_level="warning", access_log=False, server_header=False)
    uvicorn.Server(config).run([listener])

"""A webhook receiver on loopback."""

import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Received(NamedTuple):
    headers: dict
    body: bytes


class Receiver(ThreadingHTTPServer):
    """`/ok` takes a message, `/slow` does once released, and `/500` answers with that status."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received = defaultdict(list)
        self.release = threading.Event()
        self.statuses = {}
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()

    def url(self, path, host="127.0.0.1", scheme="http"):
        return f"{scheme}://{host}:{self.server_port}{path}"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received[self.path].append(Received(headers, body))
        if self.path == "/slow":
            self.server.release.wait(30)
        named = int(self.path[1:]) if self.path[1:].isdigit() else 204
        self.send_response(self.server.statuses.get(self.path, named))
        self.send_header("location", self.server.url("/moved"))
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass

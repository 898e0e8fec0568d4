"""A stand-in provider for benchmarks: its own process, so cheap that it is never the limit.

    with PacedStandIn(latency=0.5, heavy_tailed=True) as provider:
        ...  # run something with provider.environment
        provider.stats()

It answers both providers' realtime routes and picks the longer answer.
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import httptools
import httpx2
import uvloop

from tests.support import replies, wire

SAMPLE_SECONDS = 0.1
HEAVY_TAIL_SIGMA = 1.0  # log-normal: one call in a hundred takes over six times the mean

_MODEL = re.compile(rb'"model": ?"([^"]*)"')


class PacedStandIn:
    """`latency` is the mean time of a call, in seconds."""

    def __init__(self, latency=0.0, heavy_tailed=False):
        self._options = ["--latency", str(latency), *["--heavy-tailed"] * heavy_tailed]

    def __enter__(self):
        self.process = subprocess.Popen(
            [sys.executable, "-m", __spec__.name, *self._options],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, "the stand-in provider did not start"
        self.environment = wire.provider_environment(self.url)
        self._http = httpx2.Client(base_url=self.url, trust_env=False)
        return self

    def __exit__(self, *_):
        self._http.close()
        self.process.communicate()

    def stats(self):
        """`calls`, `in_flight`, `peak_in_flight`, `busy_seconds`, `cpu_seconds` and `timeline`.

        The timeline has a row of [seconds since the first call, calls begun, busy slot-seconds]
        for every 100 ms.
        """
        return self._http.get("/stats").json()

    def reset(self):
        self._http.post("/reset")


class _Meter:
    def __init__(self):
        self.in_flight = 0
        self.reset()

    def reset(self):
        self.calls, self.peak_in_flight, self.busy_seconds = 0, self.in_flight, 0.0
        self.timeline, self._first_call, self._changed = [], None, time.monotonic()

    def count(self, change):
        now = time.monotonic()
        self.busy_seconds += self.in_flight * (now - self._changed)
        self._changed = now
        self.in_flight += change
        if change > 0:
            self.calls += 1
            self._first_call = self._first_call or now
            self.peak_in_flight = max(self.peak_in_flight, self.in_flight)

    async def sample(self):
        while True:
            await asyncio.sleep(SAMPLE_SECONDS)
            self.count(0)
            if self._first_call:
                self.timeline.append(
                    (self._changed - self._first_call, self.calls, self.busy_seconds)
                )

    def stats(self):
        self.count(0)
        figures = {name: value for name, value in vars(self).items() if name[0] != "_"}
        return {**figures, "cpu_seconds": time.process_time()}


def _template(shape, winner):
    """A reply's bytes, with blanks for the model and the input tokens."""
    call = wire.Call("anthropic", b'{"model": "%(model)s"}', {}, number=1, seen=1, started=0)
    call.usage = {"input": 7_000_000, "output": 60, "cache_read": 0, "cache_write": 0}
    reason = "One answer covers what the task asks for in more detail than the other. " * 3
    text = json.dumps(shape(call, replies.verdict(winner, reason.strip())))
    return text.replace("7000000", "%(input)d").replace("7000060", "%(total)d").encode()


_TEMPLATES = {
    (route, winner): _template(shape, winner)
    for route, shape in {
        b"messages": wire.anthropic_message,
        b"completions": wire.openai_completion,
    }.items()
    for winner in ("first", "second", "tie")
}


def _judge(route, body):
    first = body.rfind(b"</first_answer") - body.rfind(b"<first_answer")
    second = body.rfind(b"</second_answer") - body.rfind(b"<second_answer") - 1
    winner = "tie" if first == second else "first" if first > second else "second"
    tokens = len(body) // wire.CHARACTERS_A_TOKEN
    blanks = {b"model": _MODEL.search(body)[1], b"input": tokens, b"total": tokens + 60}
    return _TEMPLATES[route, winner] % blanks


class _Connection(asyncio.Protocol):
    def __init__(self, meter, draw_latency):
        self._meter, self._draw_latency = meter, draw_latency
        self._parser = httptools.HttpRequestParser(self)

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_message_begin(self):
        self._url, self._chunks = b"", []

    def on_url(self, part):
        self._url += part

    def on_body(self, chunk):
        self._chunks.append(chunk)

    def on_message_complete(self):
        route = self._url.partition(b"?")[0].rpartition(b"/")[2]
        if route in (b"messages", b"completions"):
            self._meter.count(+1)
            reply = _judge(route, b"".join(self._chunks))
            if seconds := self._draw_latency():
                asyncio.get_running_loop().call_later(seconds, self._finish_call, reply)
            else:
                self._finish_call(reply)
        elif route == b"stats":
            self._send(json.dumps(self._meter.stats()).encode())
        elif route == b"reset":
            self._meter.reset()
            self._send(b"{}")
        else:
            self._send(b"{}", status=b"404 Not Found")

    def _finish_call(self, reply):
        self._meter.count(-1)
        self._send(reply)

    def _send(self, body, status=b"200 OK"):
        if not self._transport.is_closing():
            self._transport.write(
                b"HTTP/1.1 %b\r\ncontent-type: application/json\r\nrequest-id: req_1\r\n"
                b"content-length: %d\r\n\r\n%b" % (status, len(body), body)
            )


async def _serve(latency, heavy_tailed):
    meter, generator, loop = _Meter(), random.Random(0), asyncio.get_running_loop()

    def draw_latency():
        if not heavy_tailed:
            return latency
        return latency * generator.lognormvariate(-(HEAVY_TAIL_SIGMA**2) / 2, HEAVY_TAIL_SIGMA)

    server = await loop.create_server(
        lambda: _Connection(meter, draw_latency), "127.0.0.1", 0, backlog=4096
    )
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    sampling = asyncio.create_task(meter.sample())
    # Standard input closes when the parent ends, however it ends.
    await asyncio.to_thread(sys.stdin.read)
    sampling.cancel()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve until standard input closes.")
    parser.add_argument("--latency", type=float, default=0.0, help="mean seconds a call")
    parser.add_argument("--heavy-tailed", action="store_true")
    uvloop.run(_serve(**vars(parser.parse_args())))

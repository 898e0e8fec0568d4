"""HTTP load on bare sockets, so that the generator takes little of the cores that it shares."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import NamedTuple

import httptools
import httpx2

LOOPBACK = "127.0.0.1"
MOST_CONNECTIONS = 900


class Answer(NamedTuple):
    status: int
    body: bytes
    seconds: float


def request(path: str, headers: Mapping[str, str], body: bytes = b"") -> bytes:
    """A POST if it has a body."""
    fields = {"host": LOOPBACK, "content-length": len(body), **headers}
    lines = [f"{'POST' if body else 'GET'} {path} HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in fields.items()]
    return "\r\n".join([*lines, "", ""]).encode() + body


class _Connection(asyncio.Protocol):
    def connection_made(self, transport) -> None:
        self.transport, self._parser = transport, httptools.HttpResponseParser(self)
        self._answer: asyncio.Future[Answer] | None = None

    def ask(self, sent: bytes) -> asyncio.Future[Answer]:
        self._answer = asyncio.get_running_loop().create_future()
        self._chunks, self._started = [], time.perf_counter()
        self.transport.write(sent)
        return self._answer

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        if not self._answer.done():
            seconds, status = time.perf_counter() - self._started, self._parser.get_status_code()
            self._answer.set_result(Answer(status, b"".join(self._chunks), seconds))

    def connection_lost(self, _error) -> None:
        if self._answer is not None and not self._answer.done():
            self._answer.set_exception(ConnectionError("The server closed the connection."))


class Load:
    """Keep-alive connections to a server on this machine, opened as they are needed."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._room = asyncio.Semaphore(MOST_CONNECTIONS)
        self.idle: list[_Connection] = []

    async def ask(self, sent: bytes) -> Answer:
        async with self._room:
            if self.idle:
                connection = self.idle.pop()
            else:
                loop = asyncio.get_running_loop()
                _, connection = await loop.create_connection(_Connection, LOOPBACK, self._port)
            answer = await connection.ask(sent)
            self.idle.append(connection)
            return answer

    async def flat_out(self, sent: bytes, *, expect: tuple[int, bytes], seconds: float) -> float:
        """Requests a second over 32 connections, each asking again as soon as it is answered."""

        async def keep_asking() -> int:
            count = 0
            while time.perf_counter() - started < seconds:
                answer = await self.ask(sent)
                assert answer[:2] == expect, answer
                count += 1
            return count

        started = time.perf_counter()
        counts = await asyncio.gather(*(keep_asking() for _ in range(32)))
        return sum(counts) / (time.perf_counter() - started)

    async def at_rate(
        self, requests: Iterable[bytes], per_second: float, until: Callable[[], bool] = bool
    ) -> list[Answer]:
        """Send on schedule whether or not answers come. Times count from when each was due."""

        async def timed(sent: bytes, due: float) -> Answer:
            answer = await self.ask(sent)
            return answer._replace(seconds=time.perf_counter() - due)

        started, asked = time.perf_counter(), []
        for number, sent in enumerate(requests):
            due = started + number / per_second
            await asyncio.sleep(due - time.perf_counter())
            if until():
                break
            asked.append(asyncio.create_task(timed(sent, min(due, time.perf_counter()))))
        return await asyncio.gather(*asked)


@asynccontextmanager
async def load_on(url: str | httpx2.URL) -> AsyncIterator[Load]:
    address = httpx2.URL(url)
    assert address.host == LOOPBACK, "load goes to this machine only"
    load = Load(address.port)
    try:
        yield load
    finally:
        for connection in load.idle:
            connection.transport.close()


def bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"}

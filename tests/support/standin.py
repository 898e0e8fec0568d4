"""A scriptable model provider on loopback, which the real SDKs can call.

    standin.script = lambda call: "first"
    standin.script = lambda call: replies.error(500) if call.seen == 1 else replies.verdict("tie")

A script gets a `wire.Call` and returns a winner or a `replies.Reply`. It runs on the server's
event loop, so it must not block: use `reply.after(seconds)` or `reply.once_set(event)`.
"""

import asyncio
import threading
import time
from collections import Counter

from aiohttp import web

from tests.support import replies, wire
from tests.support.message_batches import MessageBatches


class StandIn:
    def __init__(self):
        self.batches = MessageBatches(self)
        self._handlers = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._forget()

    def __enter__(self):
        self._thread.start()
        self._run(self._listen())
        return self

    def __exit__(self, *_):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self.raise_script_errors()

    @property
    def environment(self):
        return wire.provider_environment(self.url)

    @property
    def in_flight(self):
        return len(self._handlers)

    def reset(self):
        """Forget the script and the calls. Calls still held get their reply at once."""

        async def forget():
            self._forget()
            if self._handlers:
                await asyncio.wait(self._handlers)

        self._run(forget())

    def raise_script_errors(self):
        errors, self._script_errors = self._script_errors, []
        if errors:
            raise errors[0]

    def _forget(self):
        self.script = replies.prefers_longer
        self.latency = 0.0
        self.calls = []
        self.peak_in_flight = 0
        self.cache = wire.PromptCache()
        self.batches.reset()
        self._seen = Counter()
        self._script_errors = []

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _listen(self):
        app = web.Application(client_max_size=256 * 2**20)
        app.add_routes(self.batches.routes())
        app.router.add_post("/v1/messages", self._answer)
        app.router.add_post("/{prefix:.*}chat/completions", self._answer)
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    def receive(self, provider, raw, headers, batch_id=None):
        """Record a call and ask the script what to reply."""
        self._seen[raw] += 1
        number, seen = len(self.calls) + 1, self._seen[raw]
        call = wire.Call(provider, raw, headers, number, seen, time.monotonic(), batch_id)
        try:
            reply = self.script(call)
        except Exception as error:
            self._script_errors.append(error)
            reply = replies.error(401, f"The test's script failed: {error!r}")
        call.reply = replies.verdict(reply) if isinstance(reply, str) else reply
        self.calls.append(call)
        return call

    def charge(self, call, cache_read):
        cached = self.cache.write(call)
        call.usage = wire.usage_of(call, call.reply, cache_read=cache_read, cached=cached)

    async def _answer(self, request):
        provider = "anthropic" if request.path == "/v1/messages" else "openai"
        headers = {name.lower(): value for name, value in request.headers.items()}
        call = self.receive(provider, await request.read(), headers)
        reply, cache_read = call.reply, self.cache.read(call)
        done = self._loop.create_future()
        self._handlers.add(done)
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            await self._wait(reply, self.latency)
            call.answered = True
            if reply.kind != "message":
                return self._fault(request, reply, provider, call.request_id)
            self.charge(call, cache_read)
            shape = wire.anthropic_message if provider == "anthropic" else wire.openai_completion
            headers = _headers(reply, provider, call.request_id)
            return web.json_response(shape(call, reply), headers=headers)
        finally:
            call.ended = time.monotonic()
            self._handlers.discard(done)
            done.set_result(None)

    async def send_fault(self, request, reply):
        await self._wait(reply)
        return self._fault(request, reply, "anthropic", "req_batch")

    async def _wait(self, reply, latency=0.0):
        calls, due = self.calls, time.monotonic() + latency + reply.delay
        while self.calls is calls:
            left = due - time.monotonic()
            held = reply.kind == "hang" or (reply.gate and not reply.gate.is_set())
            if left <= 0 and not held:
                return
            await asyncio.sleep(min(left, 0.1) if left > 0 else 0.02)

    def _fault(self, request, reply, provider, request_id):
        headers = _headers(reply, provider, request_id)
        if reply.kind == "error":
            shape = wire.anthropic_error if provider == "anthropic" else wire.openai_error
            return web.json_response(shape(reply, request_id), status=reply.status, headers=headers)
        if reply.kind != "body" and request.transport:
            request.transport.abort()
        return web.Response(
            text=reply.text, status=reply.status, content_type=reply.content_type, headers=headers
        )


def _headers(reply, provider, request_id):
    name = "request-id" if provider == "anthropic" else "x-request-id"
    return {name: request_id, **reply.headers}

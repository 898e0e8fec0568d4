"""The stand-in provider's Message Batches routes."""

import json
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from aiohttp import web

from tests.support import replies, wire


@dataclass
class MessageBatch:
    id: str
    requests: list[dict]
    headers: dict[str, str]
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    cancelled_at: datetime | None = None
    ended_at: datetime | None = None
    results: dict[str, dict] = field(default_factory=dict)
    polls: int = 0


class MessageBatches:
    """A batch is judged and ends at its first poll, unless `hold` keeps it open.

    `fault(route)` may return a reply to send instead; the routes are create, retrieve, list,
    cancel and results, and `created` for a fault after the batch was accepted.
    """

    def __init__(self, standin):
        self._standin = standin
        self.reset()

    def reset(self):
        self.created = []
        self.hold = False
        self.done_before_cancel = 0  # items of a cancelled batch that were judged all the same
        self.fault = lambda route: None
        self.results_host = None

    def routes(self):
        base = "/v1/messages/batches"
        return [
            web.post(base, self._faulty("create", self._create)),
            web.get(base, self._faulty("list", self._list)),
            web.get(base + "/{id}", self._faulty("retrieve", self._retrieve)),
            web.post(base + "/{id}/cancel", self._faulty("cancel", self._cancel)),
            web.get(base + "/{id}/results", self._faulty("results", self._results)),
        ]

    def _faulty(self, route, handler):
        async def handle(request):
            if reply := self.fault(route):
                return await self._standin.send_fault(request, reply)
            return await handler(request)

        return handle

    async def _create(self, request):
        requests = (await request.json())["requests"]
        ids = [item["custom_id"] for item in requests]
        well_formed = all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", id_) for id_ in ids)
        if not ids or not well_formed or len(set(ids)) < len(ids):
            invalid = replies.error(400, "requests: each needs a valid custom_id of its own.")
            return await self._standin.send_fault(request, invalid)
        headers = {name.lower(): value for name, value in request.headers.items()}
        batch = MessageBatch(f"msgbatch_{random.getrandbits(64):016x}", requests, headers)
        self.created.append(batch)
        if reply := self.fault("created"):
            return await self._standin.send_fault(request, reply)
        return web.json_response(self._describe(batch))

    async def _list(self, request):
        batches = self.created[::-1]
        if after := request.query.get("after_id"):
            batches = batches[[batch.id for batch in batches].index(after) + 1 :]
        page = batches[: int(request.query.get("limit", 20))]
        return web.json_response(
            {
                "data": [self._describe(batch) for batch in page],
                "has_more": len(page) < len(batches),
                "first_id": page[0].id if page else None,
                "last_id": page[-1].id if page else None,
            }
        )

    async def _retrieve(self, request):
        batch = self._find(request)
        batch.polls += 1
        if not batch.ended_at and (batch.cancelled_at or not self.hold):
            self._end(batch)
        return web.json_response(self._describe(batch))

    async def _cancel(self, request):
        batch = self._find(request)
        if not batch.ended_at:
            batch.cancelled_at = batch.cancelled_at or datetime.now(UTC)
        return web.json_response(self._describe(batch))

    async def _results(self, request):
        results = self._find(request).results
        lines = [json.dumps({"custom_id": id_, "result": item}) for id_, item in results.items()]
        random.Random(len(lines)).shuffle(lines)
        return web.Response(body="\n".join(lines) + "\n", content_type="application/binary")

    def _find(self, request):
        for batch in self.created:
            if batch.id == request.match_info["id"]:
                return batch
        missing = wire.anthropic_error(replies.error(404, "No such batch."))
        raise web.HTTPNotFound(text=json.dumps(missing), content_type="application/json")

    def _end(self, batch):
        for index, item in enumerate(batch.requests):
            cancelled = batch.cancelled_at and index >= self.done_before_cancel
            result = {"type": "canceled"} if cancelled else self._judge(batch, item["params"])
            batch.results[item["custom_id"]] = result
        batch.ended_at = datetime.now(UTC)

    def _judge(self, batch, params):
        standin = self._standin
        raw = json.dumps(params, ensure_ascii=False, separators=(",", ":")).encode()
        call = standin.receive("anthropic", raw, batch.headers, batch.id)
        call.ended, call.answered = call.started, True
        if call.reply.kind == "message":
            standin.charge(call, standin.cache.read(call))
            return {"type": "succeeded", "message": wire.anthropic_message(call, call.reply)}
        if call.reply.kind == "expired":
            return {"type": "expired"}
        return {"type": "errored", "error": wire.anthropic_error(call.reply, call.request_id)}

    def _describe(self, batch):
        counts = Counter(result["type"] for result in batch.results.values())
        open_status = "canceling" if batch.cancelled_at else "in_progress"
        host = self.results_host or self._standin.url
        results_url = f"{host}/v1/messages/batches/{batch.id}/results"
        return {
            "id": batch.id,
            "type": "message_batch",
            "processing_status": "ended" if batch.ended_at else open_status,
            "request_counts": {
                "processing": len(batch.requests) - len(batch.results),
                **{kind: counts[kind] for kind in ("succeeded", "errored", "canceled", "expired")},
            },
            "created_at": batch.created_at.isoformat(),
            "expires_at": (batch.created_at + timedelta(days=1)).isoformat(),
            "cancel_initiated_at": batch.cancelled_at and batch.cancelled_at.isoformat(),
            "ended_at": batch.ended_at and batch.ended_at.isoformat(),
            "archived_at": None,
            "results_url": results_url if batch.ended_at else None,
        }

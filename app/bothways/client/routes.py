"""The shapes that the API's routes share: lists, uploads, downloads and waits."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import IO, Any, TypeVar

from bothways.client.exchange import Exchange
from bothways.client.files import Cases, FilePath, as_json, landing, uploadable
from bothways.client.progress import RunBar
from bothways.client.steps import Block, Fetched, Pages, Steps
from bothways.core.vocabulary import ACTIVE
from bothways.schemas.cases import Case, Question
from bothways.schemas.common import Page
from bothways.schemas.experiments import Experiment
from bothways.schemas.suites import Suite

PAGE_SIZE = 200
UPLOAD_SECONDS = 3600
LONG_POLL_SECONDS = 20
PROGRESS_SECONDS = 0.5
WAIT_PATIENCE = 3
"""A wait outlasts a restart of the service: about a minute, at the default retries."""

Result = TypeVar("Result")
Run = TypeVar("Run", bound=Experiment | Suite)
Watcher = bool | Callable[[Run], object]
"""True draws a bar on a terminal or in a notebook. A function is called with each new state."""


class Routes(Exchange):
    def _get(self, shape: type[Result], path: str, **query: Any) -> Steps[Result]:
        return self._ask(shape, "GET", path, query=query)

    def _post(self, shape: type[Result], path: str, body: object, **options: Any) -> Steps[Result]:
        return self._ask(shape, "POST", path, body={"content": as_json(body)}, **options)

    def _patch(self, shape: type[Result], path: str, body: object) -> Steps[Result]:
        return self._ask(shape, "PATCH", path, body={"content": as_json(body)})

    def _delete(self, path: str) -> Steps[None]:
        yield from self._send("DELETE", path, waits=UPLOAD_SECONDS)

    def _pages(self, page: type[Page[Result]], path: str, **query: Any) -> Pages[Result]:
        def fetch(cursor: str | None) -> Steps[Fetched[Result]]:
            found = yield from self._get(page, path, limit=PAGE_SIZE, cursor=cursor, **query)
            return found.data, found.next_cursor

        return fetch

    def _upload(
        self,
        shape: type[Result],
        path: str,
        files: Mapping[str, Cases | None],
        spec: Mapping[str, Any],
        *,
        columns: Mapping[str, str] | None,
        case_shape: type[Question] = Case,
        idempotency_key: str | None = None,
    ) -> Steps[Result]:
        with ExitStack() as stack:
            parts: dict[str, Any] = {}
            for part, cases in files.items():
                if cases is not None:
                    upload = yield Block(
                        partial(stack.enter_context, uploadable(cases, case_shape))
                    )
                    parts[part] = (upload.name, upload.stream, "application/octet-stream")
            body: dict[str, Any] = {"content": as_json(spec)}
            if parts:
                fields = {"spec": as_json(spec)} | ({"map": as_json(columns)} if columns else {})
                body = {"data": fields, "files": parts}
            return (
                yield from self._ask(
                    shape,
                    "POST",
                    path,
                    body=body,
                    idempotency_key=idempotency_key,
                    waits=UPLOAD_SECONDS,
                )
            )

    def _download(self, path: str, to: FilePath | IO[bytes], **query: Any) -> Steps[None]:
        with landing(to) as file:
            yield from self._send("GET", path, query=query, into=file)

    def _wait(
        self, shape: type[Run], path: str, timeout: float | None, progress: Watcher[Run]
    ) -> Steps[Run]:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        with RunBar() as bar:
            watch = bar.follow if progress is True else progress
            while True:
                left = max(0, deadline - time.monotonic())
                seconds = min(left, PROGRESS_SECONDS if watch else LONG_POLL_SECONDS)
                query = {"wait": round(seconds, 3)}
                run = yield from self._ask(
                    shape, "GET", path, query=query, waits=seconds, patience=WAIT_PATIENCE
                )
                if watch:
                    watch(run)
                if run.status not in ACTIVE:
                    return run
                if time.monotonic() >= deadline:
                    raise TimeoutError(f"{run.id} is still {run.status} after {timeout:g} s.")

"""A service for one command: the server on its data directory, or a stack of its own."""

import os
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from bothways import tuning
from bothways.embedded import files
from bothways.embedded.files import redis_url
from bothways.embedded.stack import Stack
from bothways.settings import Settings, load_settings

__all__ = ["LocalService", "redis_url", "running_service"]


def running_service(data_dir: Path | None) -> tuple[str, str] | None:
    """The URL of the server on the data directory, and a key for it."""
    return _running(load_settings(data_dir=data_dir))


def _running(settings: Settings) -> tuple[str, str] | None:
    url = files.server_url(settings)
    if url is None:
        return None
    return url, os.environ.get("BOTHWAYS_API_KEY") or files.admin_key(settings)


class LocalService:
    """`provider` names the SDK to load ahead. With no workers it serves what is stored."""

    url: str
    key: str

    def __init__(
        self, data_dir: Path | None, provider: str | None = None, *, workers: int = 1
    ) -> None:
        self._settings = load_settings(data_dir=data_dir)
        self._provider, self._workers = provider, workers
        self._started = ExitStack()
        self.is_temporary = False

    def __enter__(self) -> Self:
        self.reconnect()
        return self

    def __exit__(self, *_: object) -> None:
        self._started.close()

    def reconnect(self) -> None:
        """If this starts a stack, it pauses unfinished work: resume your own afterwards."""
        if self.is_temporary:
            return
        if (running := _running(self._settings)) is not None:
            self.url, self.key = running
            return
        with ExitStack() as starting:
            self._start(starting)
            self._started = starting.pop_all()
        self.is_temporary = True

    def _start(self, started: ExitStack) -> None:
        settings = self._settings
        stack = started.enter_context(
            Stack(settings, workers=self._workers, provider=self._provider or "builtin")
        )
        with tuning.loading():
            from bothways.embedded.listening import ApiServer, keyed_backend, listen
            from bothways.services import sweeping

            backend = keyed_backend(settings, stack.redis_url)
            started.callback(backend.db.close)
            server = ApiServer(backend)
        if stack.is_alone:
            # A server that comes back goes on with its work; a dead command's stays paused.
            left_by_server = settings.folder / files.SERVER_FILE
            sweeping.pause_leftovers(
                backend=backend, cause="unattended" if left_by_server.exists() else "user"
            )
            left_by_server.unlink(missing_ok=True)
        stack.let_work()
        listener, self.url = listen("127.0.0.1", 0)
        self.key = files.admin_key(settings)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        started.callback(thread.join)
        started.callback(setattr, server, "should_exit", True)

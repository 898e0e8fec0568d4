"""Where the command line and the harness find a service."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bothways.errors import Conflict

if TYPE_CHECKING:
    from bothways.client import Client

DEFAULT_PROVIDER = "anthropic"

DataDir = str | os.PathLike[str] | None


@dataclass
class Connection:
    client: Client
    is_temporary: bool = False
    """The service was started for this connection, and ends with it."""
    resume_own_work: Callable[[], object] | None = None
    """Called when a stack takes over from a server that ended, since that pauses everything."""


def named_url() -> str:
    return os.environ.get("BOTHWAYS_URL", "").strip()


@contextmanager
def connect(data_dir: DataDir = None, *, workers: int = 1) -> Iterator[Client]:
    """A client for BOTHWAYS_URL, or else for the service of the data directory.

    If no server runs there, the embedded stack does until the block ends. With `workers=0` that
    stack only serves what is stored: it judges nothing and pauses nothing.
    """
    with open_connection(data_dir, workers=workers) as connection:
        yield connection.client


@contextmanager
def open_connection(
    data_dir: DataDir, *, workers: int = 1, provider: str | None = None
) -> Iterator[Connection]:
    if named_url():
        from bothways.client import Client

        with Client() as client:
            yield Connection(client)
        return
    from bothways.embedded.local import LocalService

    def reconnect() -> str:
        if not service.is_temporary:
            service.reconnect()
            client.url, connection.is_temporary = service.url, service.is_temporary
            if service.is_temporary and connection.resume_own_work:
                with suppress(Conflict):  # It had finished.
                    connection.resume_own_work()
        return service.url

    with LocalService(Path(data_dir) if data_dir else None, provider, workers=workers) as service:
        from bothways.client import Client

        key = os.environ.get("BOTHWAYS_API_KEY") or service.key
        with Client(service.url, key, reconnect=reconnect) as client:
            connection = Connection(client, service.is_temporary)
            yield connection


def provider_of(judge: object) -> str | None:
    """The provider of a judge in any of its forms, where that shows without asking a service."""
    model = judge.get("model") if isinstance(judge, dict) else getattr(judge, "model", judge)
    if model is None:
        return DEFAULT_PROVIDER
    return model.partition("/")[0] if isinstance(model, str) and "/" in model else None

"""Pairwise LLM judging in both orders."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bothways.client import AsyncClient, Audit, Client
    from bothways.connection import connect
    from bothways.harness import evaluate, generate_cases

__all__ = ["AsyncClient", "Audit", "Client", "connect", "evaluate", "generate_cases"]

# Loaded on first use, since the server, the workers and `--help` import this package too.
_MODULES = {
    "AsyncClient": "client",
    "Audit": "client",
    "Client": "client",
    "connect": "connection",
    "evaluate": "harness",
    "generate_cases": "harness",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'bothways' has no attribute {name!r}")
        return getattr(import_module(f"bothways.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]

"""Logs on standard error: JSON lines, or plain ones on a terminal. No text or key may enter."""

import logging
import os
import sys
import traceback
import warnings
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

ACCESS = "bothways.access"

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def configure() -> None:
    on_terminal = sys.stderr.isatty()
    handler = logging.StreamHandler()
    handler.setFormatter(PlainFormatter() if on_terminal else JsonFormatter())
    # Libraries stay at warning whatever ours is: below it, SDKs log URLs and request bodies.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # Logging starts before the settings are read, and they refuse a level that is not known.
    asked = os.environ.get("BOTHWAYS_LOG_LEVEL", "").upper()
    default = logging.WARNING if on_terminal else logging.INFO
    ours = logging.getLevelNamesMapping().get(asked, default)
    for name in ("bothways", "bothways_workers"):
        logging.getLogger(name).setLevel(ours)
    logging.captureWarnings(True)
    # FastAPI hides this about its own body fields, but models that are built late escape that.
    warnings.filterwarnings("ignore", message="The 'alias' attribute with value")
    sys.excepthook = lambda *error: logging.critical("Ended by an exception", exc_info=error)


class JsonFormatter(logging.Formatter):
    """Further fields come from `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": _message(record),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
            "exceptions": _exceptions(record) or None,
        }
        return orjson.dumps({k: v for k, v in line.items() if v is not None}, default=str).decode()


class PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = self.formatTime(record, "%H:%M:%S")
        lines = [f"{time} {record.levelname.lower()}: {_message(record)}"]
        for error in _exceptions(record):
            lines += [f"  {error['type']}", *(f"    {frame}" for frame in error["frames"])]
        return "\n".join(lines)


def _message(record: logging.LogRecord) -> str:
    """An exception among the arguments is shown by its type, since its message may quote a text."""
    if isinstance(record.msg, BaseException):
        return type(record.msg).__name__
    if isinstance(record.args, tuple):
        record.args = tuple(
            type(value).__name__ if isinstance(value, BaseException) else value
            for value in record.args
        )
    # Libraries put tracebacks and reprs on the lines after the first.
    return record.getMessage().strip().partition("\n")[0].encode(errors="replace").decode()


def _exceptions(record: logging.LogRecord) -> list[dict[str, Any]]:
    """The exception and those that led to it, by type and frames."""
    chain: list[BaseException] = []
    error = record.exc_info[1] if record.exc_info else None
    while error is not None and error not in chain:
        chain.append(error)
        inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
        error = inner or error.__cause__ or error.__context__
    return [
        {
            "type": type(error).__name__,
            "frames": [
                f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
                for frame, line in traceback.walk_tb(error.__traceback__)
            ],
        }
        for error in chain
    ]

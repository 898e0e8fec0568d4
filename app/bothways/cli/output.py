"""Results go to standard output and remarks to standard error, with no user's text as a command."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any, TextIO, TypeVar

from bothways.formats.reports.blocks import Block, Cell, Table, as_line, printable

WIDEST_REPORT = 110
MORE = "There are more; --limit 0 prints all."

# JSON may hold these as they are, and a terminal would obey them.
_STEERING = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

Item = TypeVar("Item")


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def say(text: str) -> None:
    print(printable(text), flush=True)


def show(blocks: Iterable[Block], *, to: TextIO | None = None, widest: int = WIDEST_REPORT) -> None:
    from bothways.formats.reports.terminal import as_text

    stream = to or sys.stdout
    if stream.isatty():
        color = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        text = as_text(blocks, width=min(shutil.get_terminal_size().columns, widest), color=color)
    else:
        text = as_text(blocks)
    print(text, file=stream, flush=True)


def show_json(value: Any) -> None:
    from pydantic_core import to_json

    text = _STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", to_json(value).decode())
    sys.stdout.buffer.write(text.encode() + b"\n")
    sys.stdout.flush()


def show_rows(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """A table for a person; for a pipe, tab-separated lines as they arrive."""
    if sys.stdout.isatty():
        show([Table(header, list(rows))], widest=sys.maxsize)
        return
    for row in chain([header], rows):
        print("\t".join(printable(as_line(cell).text) for cell in row))
    sys.stdout.flush()


def first(items: Iterable[Item], limit: int) -> tuple[list[Item], bool]:
    """Up to `limit` of them, or with 0 all, and whether there are more."""
    found = list(islice(items, limit + 1 if limit else None))
    return (found[:limit], len(found) > limit) if limit else (found, False)


def when(moment: datetime | None) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M") if moment else "-"

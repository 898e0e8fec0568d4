"""A report as a list of blocks, which the terminal, Markdown and a notebook each draw their way.

Every text in a block is plain. It is the renderer that makes it safe for its medium.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Tone = Literal["plain", "strong", "faint", "good", "doubt", "bad"]

# Controls, line separators, direction overrides, and what UTF-8 or XML can't hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """One line that can't steer a terminal: what could is spelled out, as `\\x1b` or `\\n`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


class Line(NamedTuple):
    text: str
    tone: Tone = "plain"


Cell = str | Line


def as_line(cell: Cell) -> Line:
    return Line(cell) if isinstance(cell, str) else cell


@dataclass(frozen=True)
class Heading:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Items:
    """Sentences, each after a short tag."""

    rows: Sequence[tuple[Cell, str]]


Block = Line | Heading | Table | Items

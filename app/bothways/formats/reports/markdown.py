"""A report as GitHub's Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterable

from bothways.formats.reports.blocks import Block, Cell, Heading, Items, Table, as_line, printable

_SIGNS = {"good": "✅ ", "doubt": "⚠️ ", "bad": "❌ "}
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= |$)")
# GitHub makes mentions, links and emoji after it has read the backslashes.
_LINKED = re.compile(r"@|#(?=\d)|:(?=//|[\w+-]+:)|www(?=\.)|\bGH-", re.IGNORECASE)


def as_markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_drawn, blocks)) + "\n"


def _drawn(block: Block) -> str:
    if isinstance(block, Heading):
        return f"### {_SIGNS.get(block.tone, '')}{_escaped(block.text)}"
    if isinstance(block, Table):
        rows = [map(_cell, block.header), ["---"] * len(block.header)]
        rows += [map(_cell, row) for row in block.rows]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
    if isinstance(block, Items):
        return "\n".join(f"- {_tag(tag)}{_escaped(text)}" for tag, text in block.rows)
    return _cell(block)


def _tag(tag: Cell) -> str:
    text, tone = as_line(tag)
    return f"{_SIGNS.get(tone, '')}**{_escaped(text)}** " if text[:1].isalpha() else ""


def _cell(cell: Cell) -> str:
    text, tone = as_line(cell)
    return f"**{_escaped(text)}**" if tone in ("strong", "bad") else _escaped(text)


def _escaped(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", printable(text).strip())
    return _LINKED.sub(r"\g<0>&#8203;", escaped)

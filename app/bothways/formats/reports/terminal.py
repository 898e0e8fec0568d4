"""A report as text for a terminal or a log."""

import io
from collections.abc import Iterable

from rich.console import Console, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from bothways.formats.reports.blocks import (
    Block,
    Cell,
    Heading,
    Items,
    Table,
    Tone,
    as_line,
    printable,
)

_UNWRAPPED = 1_000_000
_STYLES: dict[Tone, str] = {
    "plain": "",
    "strong": "bold",
    "faint": "dim",
    "good": "green",
    "doubt": "yellow",
    "bad": "red",
}


def as_text(blocks: Iterable[Block], *, width: int | None = None, color: bool = False) -> str:
    """With no width, no sentence is broken, so that a log can be searched."""
    buffer = io.StringIO()
    console = Console(
        file=buffer,
        width=width or _UNWRAPPED,
        height=25,
        force_terminal=color,
        force_jupyter=False,
        color_system="standard" if color else None,
    )
    gap = False
    for block in blocks:
        if gap:
            console.line()
        console.print(_drawn(block))
        gap = not isinstance(block, Heading)
    return "\n".join(line.rstrip(" ") for line in buffer.getvalue().splitlines())


def _drawn(block: Block) -> RenderableType:
    if isinstance(block, Heading):
        return Text(printable(block.text), f"bold {_STYLES[block.tone]}")
    if isinstance(block, Table):
        return _grid(block.rows, columns=len(block.header), header=block.header)
    if isinstance(block, Items):
        return _grid(block.rows, columns=2)
    return _text(block)


def _grid(rows: Iterable[Iterable[Cell]], *, columns: int, header: Iterable[str] = ()) -> Grid:
    grid = Grid.grid(padding=(0, 3 if header else 2, 0, 0), collapse_padding=False)
    for _ in range(columns):
        # Folded, never cut: half a figure would read as another figure.
        grid.add_column(overflow="fold")
    if header:
        grid.add_row(*(Text(printable(title)) for title in header), style="dim")
    for row in rows:
        grid.add_row(*map(_text, row))
    return grid


def _text(cell: Cell) -> Text:
    line = as_line(cell)
    return Text.assemble((printable(line.text), _STYLES[line.tone]))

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
    Line,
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
        console.print(_drawn(block, console.width))
        gap = not isinstance(block, Heading)
    return "\n".join(line.rstrip(" ") for line in buffer.getvalue().splitlines())


def _drawn(block: Block, width: int) -> RenderableType:
    if isinstance(block, Heading):
        return Text(printable(block.text), f"bold {_STYLES[block.tone]}")
    if isinstance(block, Table):
        header = [Line(title, "faint") for title in block.header]
        return _grid([header, *block.rows], gap=3, width=width)
    if isinstance(block, Items):
        return _grid(block.rows, gap=2, width=width)
    return _text(block)


def _grid(rows: Iterable[Iterable[Cell]], *, gap: int, width: int) -> Grid:
    texts = [list(map(_text, row)) for row in rows]
    grid = Grid.grid(padding=(0, gap, 0, 0), collapse_padding=False)
    for number, column in enumerate(zip(*texts, strict=True)):
        # An id stays whole, to be copied. The rest is folded and never cut: half a figure would
        # read as another figure.
        is_whole = number == 0 and 5 * max(text.cell_len for text in column) <= 2 * width
        grid.add_column(overflow="fold", no_wrap=is_whole)
    for row in texts:
        grid.add_row(*row)
    return grid


def _text(cell: Cell) -> Text:
    line = as_line(cell)
    return Text.assemble((printable(line.text), _STYLES[line.tone]))

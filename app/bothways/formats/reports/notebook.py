"""A report as a piece of HTML that takes its look from the notebook around it."""

from collections.abc import Iterable
from html import escape

from bothways.formats.reports.blocks import Block, Cell, Heading, Items, Line, Table, as_line

_STYLES = {
    "plain": "",
    "strong": "font-weight:600",
    "faint": "opacity:.7",
    "good": "color:#1a8f4c",
    "doubt": "color:#b07800",
    "bad": "color:#d6383a",
}


def as_fragment(blocks: Iterable[Block]) -> str:
    # The classes keep MathJax from reading two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(_drawn, blocks))}</div>'


def _drawn(block: Block) -> str:
    if isinstance(block, Heading):
        return _element("h4", Line(block.text, block.tone))
    if isinstance(block, Table):
        rows = [_row("th", block.header), *(_row("td", row) for row in block.rows)]
        return f"<table>{''.join(rows)}</table>"
    if isinstance(block, Items):
        return f"<table>{''.join(_row('td', row) for row in block.rows)}</table>"
    return _element("p", block)


def _row(tag: str, cells: Iterable[Cell]) -> str:
    return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>"


def _element(tag: str, cell: Cell) -> str:
    text, tone = as_line(cell)
    return f'<{tag} style="text-align:left;{_STYLES[tone]}">{escape(text)}</{tag}>'

"""Telling a cell of several lines from whole rows that two stray quotes have joined."""

from collections.abc import Sequence

_LEAST_TABBED_CELLS = 3


def are_whole_rows(lines: Sequence[str], *, delimiter: str, width: int, spaced: bool) -> bool:
    """Whether each line of one record would be a row, if quotes were only text."""
    # Excel and Python end a row with CRLF, and a line within a cell with LF.
    ends = {line[len(line.rstrip("\r\n")) :] for line in lines} - {""}
    if len(ends) > 1 or any('""' in line for line in lines):
        return False
    # Prose has commas, with a space after each, but no tabs: rows of those may be short.
    is_tabbed = delimiter == "\t"
    least = min(width, _LEAST_TABBED_CELLS) if is_tabbed else width
    for line in filter(str.strip, lines):
        cells = line.split(delimiter)
        is_prose = not (is_tabbed or spaced) and f"{delimiter} " in line
        if is_prose or not cells[0].strip() or not least <= len(cells) <= width:
            return False
    return True

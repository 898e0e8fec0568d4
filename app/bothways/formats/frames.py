"""A data frame's rows, from the layouts of pandas' `to_json`."""

from collections.abc import Sequence
from typing import Any

from bothways.formats.columns import MAX_COLUMNS, Columns


def ids_in(index: Sequence[Any]) -> Sequence[Any] | None:
    """The index if it names the rows: not the default count from 0, and none twice."""
    names = [str(label) for label in index if isinstance(label, str | int | float)]
    is_default = all(name == str(position) for position, name in enumerate(names))
    return index if len(set(names)) == len(index) and not is_default else None


def frame_rows(document: dict[str, Any], columns: Columns) -> list[Any] | None:
    """None if the document is no frame."""
    if (frame := _index_and_rows(document, columns)) is None:
        return None
    index, rows = frame
    if len(index) != len(rows) or (ids := ids_in(index)) is None:
        return rows
    return [
        {"id": row_id, **row} if isinstance(row, dict) and columns.lacks("id", row) else row
        for row_id, row in zip(ids, rows, strict=True)
    ]


def _index_and_rows(
    document: dict[str, Any], columns: Columns
) -> tuple[list[Any], list[Any]] | None:
    match document:
        case {"columns": list(names), "data": list(rows)}:  # orient="split"
            if all(isinstance(row, list) and len(row) == len(names) for row in rows):
                index = document.get("index")
                records = [dict(zip(map(str, names), row, strict=True)) for row in rows]
                return index if isinstance(index, list) else [], records
        case {"schema": {"primaryKey": [str(key)]}, "data": list(rows)}:  # orient="table"
            return [row.get(key) for row in rows if isinstance(row, dict)], rows
        case {"data": list(rows), **others} if others.keys() <= {"schema"}:
            return [], rows
    parts = list(document.values())
    if not parts or not all(isinstance(part, dict) for part in parts):
        return None
    # The orients "index" and "columns" differ only in the level that has the columns' names.
    outer, inner = (columns.known(list(keys)[:MAX_COLUMNS]) for keys in (document, parts[0]))
    if inner > outer or all(map(str.isdecimal, document)):
        return list(document), parts
    if all(part.keys() == parts[0].keys() for part in parts):
        index = list(parts[0])
        return index, [{name: part[label] for name, part in document.items()} for label in index]
    return None

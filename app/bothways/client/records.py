"""Cases that a program holds: the rows of a data frame, and values from pandas and NumPy."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

from bothways.errors import Invalid
from bothways.formats.frames import ids_in


def rows_of(given: Any, *, name: str, wanted: str) -> Iterable[Any]:
    """Never the letters, keys or column names that iterating over `given` would yield."""
    if hasattr(given, "iterrows") and hasattr(given, "to_dict"):
        rows: list[dict[str, Any]] = given.to_dict("records")
        if "id" not in given.columns and (ids := ids_in(given.index.tolist())):
            return [{"id": row_id, **row} for row_id, row in zip(ids, rows, strict=True)]
        return rows
    is_one_thing = isinstance(given, str | bytes | Mapping | BaseModel)
    if is_one_thing or hasattr(given, "columns") or not _is_iterable(given):
        raise Invalid(
            f'"{name}" is a {type(given).__name__}, and should be a list of {wanted}, or a '
            "pandas DataFrame."
        )
    return given  # type: ignore[no-any-return]


def _is_iterable(given: object) -> bool:
    return isinstance(given, Iterable) or hasattr(given, "__getitem__")


def plain_fields(row: Mapping[str, Any], shape: type[BaseModel], *, place: str) -> dict[str, Any]:
    """As in a file, NaN is no value, and an optional field without a value is left out."""
    try:
        fields = {name: _plain(value) for name, value in row.items()}
    except RecursionError:
        raise Invalid(f"{place}: it is nested too deeply.") from None
    known = shape.model_fields
    return {
        name: value
        for name, value in fields.items()
        if value is not None or name not in known or known[name].is_required()
    }


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    is_missing = math.isnan(value) if isinstance(value, float) else type(value).__name__ == "NAType"
    return None if is_missing else value

"""A row's values as the fields of a case. Texts pass through untouched."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.columns import Layout, squeezed
from bothways.formats.json_stream import DECODER, check_value
from bothways.formats.printed import UNREADABLE, chat_or_text, python_value

_LABELS = {
    **dict.fromkeys(("a", "modela", "answera", "responsea", "baseline"), "A"),
    **dict.fromkeys(("b", "modelb", "answerb", "responseb", "candidate"), "B"),
    **dict.fromkeys(("tie", "draw", "equal"), "tie"),
    **dict.fromkeys(("bothbad", "tiebothbad"), "both_bad"),
}
_FLAGS = {
    **dict.fromkeys(("true", "yes", "pass", "passed", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "fail", "failed", "0", "0.0"), False),
}
_CHAT_COLUMNS = ("messages", "conversation", "conversationa", "conversationb")
_ANSWERS = ("a", "b", "answer")
_SLICE_SEPARATOR = re.compile(r"[,;|\n]")


class Doubtful(str):
    """A spreadsheet cell whose text may not be what was meant. Good enough for metadata."""

    cause: str


def fields_of(row: Mapping[str, Any], layout: Layout, *, from_table: bool) -> dict[str, Any]:
    """Raises Invalid, without the place."""
    fields = {}
    for name, column in layout.fields.items():
        value = _in_cell(name, column, row[column]) if from_table else row[column]
        if name not in _OPTIONAL:
            fields[name] = _wrapped(name, value) if isinstance(value, list) else value
        elif value is not None and value != "" and (value := _OPTIONAL[name](value)) is not None:
            fields[name] = value
    for column, system in layout.systems.items():
        value = _in_cell("answer", column, row[column]) if from_table else row[column]
        answer = _wrapped("answer", value) if isinstance(value, list) else value
        fields.setdefault("answers", {})[system] = answer
    for column, (check, side) in layout.checks.items():
        if (passed := _flag(row[column], column=column)) is not None:
            checks = fields.setdefault("checks", {})
            earlier = checks[check] if isinstance(checks.get(check), dict) else {}
            checks[check] = {**earlier, side: passed} if side else passed
    for column, key in layout.metadata.items():
        if not from_table:
            fields.setdefault("metadata", {}).setdefault(key, row[column])
        elif row[column]:
            fields.setdefault("metadata", {}).setdefault(key, str(row[column]))
    return fields


def _in_cell(name: str, column: str, cell: str) -> Any:
    if isinstance(cell, Doubtful):
        raise Invalid(f"{quoted(column)} {cell.cause}")
    if name == "task" and not cell.strip():
        raise Invalid(
            f"{quoted(column)} is empty. Give each row its task, and remove rows that are no cases."
        )
    if name in ("id", "group", "label"):
        return cell.strip()
    if name == "answers":
        return _structure(cell, name)
    if cell.startswith("[") and squeezed(column) in _CHAT_COLUMNS:
        return _structure(cell, column)
    if name == "task" or name in _ANSWERS:
        return chat_or_text(cell, column=column, is_answer=name != "task")
    return cell


def _wrapped(name: str, messages: list[Any]) -> Any:
    is_chat = bool(messages) and all(isinstance(message, dict) for message in messages)
    return {"messages": messages} if is_chat and name in _ANSWERS else messages


def _structure(cell: str, column: str) -> Any:
    """A list or an object in a cell: JSON, or as pandas prints it."""
    try:
        try:
            value = DECODER.decode(cell)
        except ValueError:
            return python_value(cell)
        check_value(value)
    except UNREADABLE:
        raise Invalid(f"{quoted(column)} is {quoted(cell)}, and should be JSON.") from None
    return value


def _label(value: Any) -> str:
    if isinstance(value, str) and (label := _LABELS.get(squeezed(value))):
        return label
    raise Invalid(
        f'"label" is {quoted(value)}, and should be "A", "B", "tie", "both_bad" or empty. If the '
        "column does not say which answer is better, keep it as metadata with --map label=."
    )


def slices_in(value: Any) -> Any:
    if isinstance(value, int) and not isinstance(value, bool):
        return [str(value)]
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        # NumPy prints a list without commas, and Python would join its texts into one.
        return _structure(re.sub(r"'\s+'", "', '", value), "slices")
    return [name.strip() for name in _SLICE_SEPARATOR.split(value) if name.strip()]


def _flag(value: Any, *, column: str) -> bool | None:
    word = "" if value is None else str(value).strip().lower()
    if word and word not in _FLAGS:
        raise Invalid(f"{quoted(column)} is {quoted(value)}, and should be true or false.")
    return _FLAGS.get(word)


def _checks(value: Any) -> Any:
    checks = _structure(value, "checks") if isinstance(value, str) else value
    if not isinstance(checks, dict):
        raise Invalid(f'"checks" is {quoted(value)}, and should be an object of checks by name.')
    return {
        name: result if isinstance(result, dict) else _flag(result, column=name)
        for name, result in checks.items()
        if result is not None
    }


def _metadata(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("{"):
        value = _structure(value, "metadata")
    return value if isinstance(value, dict) else {"metadata": value}


def _unchanged(value: Any) -> Any:
    return value


_OPTIONAL: dict[str, Callable[[Any], Any]] = {
    "id": _unchanged,
    "group": _unchanged,
    "reference": _unchanged,
    "label": _label,
    "slices": slices_in,
    "checks": _checks,
    "metadata": _metadata,
}

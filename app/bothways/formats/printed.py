"""Lists and objects as Python prints them, which is how pandas writes them into a cell."""

import ast
import json
import re
import warnings
from typing import Any

from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.json_stream import check_value

UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)

# Python's own parser takes about a hundred bytes of memory for each character.
_LONGEST_LITERAL = 2**20
_CHAT_START = re.compile(r"\[\{'(?:role|content|name|tool_calls|tool_call_id|type|id)': ")
_ANSWER_START = re.compile(r"\{'(?:text|messages|context)': ")


def python_value(cell: str) -> Any:
    """As a JSON value. Raises one of UNREADABLE."""
    value = json.loads(json.dumps(ast.literal_eval(_parsed(cell))))
    check_value(value)
    return value


def chat_or_text(cell: str, *, column: str, is_answer: bool) -> Any:
    """Chat messages, or an answer with its context, if the cell is exactly that; else its text."""
    if not (_CHAT_START.match(cell) or (is_answer and _ANSWER_START.match(cell))):
        return cell
    try:
        if len(cell) <= _LONGEST_LITERAL and not _has_our_shape(cell):
            return cell
        return python_value(cell)
    except UNREADABLE:
        raise Invalid(
            f"{quoted(column)} is {quoted(cell)}, an object as Python prints it, which cannot be "
            'read back. Save the cases as JSON Lines: to_json(orient="records", lines=True).'
        ) from None


def _parsed(cell: str) -> ast.expr:
    # NumPy prints an array of objects one on a line, without commas.
    source = cell.strip()[:_LONGEST_LITERAL].replace("}\n {", "}, {")
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source, mode="eval").body


def _has_our_shape(cell: str) -> bool:
    try:
        node = _parsed(cell)
    except UNREADABLE:
        return False
    if isinstance(node, ast.List):
        return _is_chat(node)
    members = _members(node)
    match {key: value for key, value in members.items() if key != "context"}:
        case {"text": ast.Constant(str() | None) | ast.Name("nan"), **others}:
            return not others
        case {"messages": messages, **others}:
            return not others and (isinstance(messages, ast.Call) or _is_chat(messages))
    return False


def _is_chat(node: ast.expr) -> bool:
    return isinstance(node, ast.List) and all(
        "role" in message and message.keys() & {"content", "tool_calls"}
        for message in map(_members, node.elts)
    )


def _members(node: ast.expr) -> dict[object, ast.expr]:
    pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
    return {getattr(key, "value", None): value for key, value in pairs}

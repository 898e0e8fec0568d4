"""YAML as JSON values, without its surprises: a key, a date and `007` stay text."""

import re
from typing import Any

import yaml

from bothways.formats.json_stream import object_without_repeats

_FLAGS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
}
_NULLS = ("", "~", "null")
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9_]*)")
_FLOAT = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")
_CHARACTERS_A_NODE = 16


def parse_yaml(text: str, *, most_characters: int) -> Any:
    """Raise ValueError for a fault, and where aliases would expand past `most_characters`."""
    room = most_characters

    def value_of(node: yaml.Node) -> Any:
        nonlocal room
        room -= _CHARACTERS_A_NODE + len(node.value)
        if room < 0:
            raise ValueError(f"its aliases expand past {most_characters:,} characters")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _plain_scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [value_of(item) for item in node.value]
        if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
            raise ValueError(f"line {node.start_mark.line + 1}: a key should be text")
        members = object_without_repeats([(key.value, value_of(item)) for key, item in node.value])
        return {**members.pop("<<"), **members} if isinstance(members.get("<<"), dict) else members

    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"line {line}: {error.problem}") from None
    except (yaml.YAMLError, OverflowError) as error:
        raise ValueError(str(error).splitlines()[0]) from None
    return {} if root is None else value_of(root)


def _plain_scalar(word: str) -> Any:
    if word.lower() in _NULLS:
        return None
    if _INTEGER.fullmatch(word):
        return int(word.replace("_", ""))
    return float(word) if _FLOAT.fullmatch(word) else _FLAGS.get(word.lower(), word)

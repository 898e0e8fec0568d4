"""Which columns of a ranking's file hold a system's answers."""

import re
from collections.abc import Iterable

SYSTEM_COLUMN = re.compile(r"(?:answers?|responses?|outputs?)([.:_ ]) *(.+)", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+(?![a-z])")
# What a log says about an answer, in columns such as "response_time".
_MEASURE = re.compile(
    r"(time|timestamp|date|latency|duration|ms|sec|token|word|char|character|byte|len|length|size"
    r"|count|cost|price|usd|score|rating|status|error|id)s?|seconds"
)
# Only alone: "response_new_format" may well be a system.
_TRAITS = ("code", "type", "format", "mode")


def system_columns(columns: Iterable[str]) -> dict[str, str]:
    """The system of each such column."""
    found = {column: m for column in columns if (m := SYSTEM_COLUMN.fullmatch(column.strip()))}
    words = {column: _words(match[2]) for column, match in found.items()}
    names = set(words.values())
    dotted, plain = {}, {}
    for column, match in found.items():
        rest = tuple(word for word in words[column] if not _MEASURE.fullmatch(word))
        has_measure = rest != words[column]
        if match[1] in ".:":
            # "answers.v7.tokens" is about "answers.v7"; "answers.500-tokens" may be a system.
            if not (has_measure and (not rest or rest in names)):
                dotted[column] = match[2]
        elif not has_measure and match[2].casefold() not in _TRAITS:
            plain[column] = match[2]
    return dotted or plain


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in _WORD.findall(name))

"""A case's texts as a page shows them, with the differing words marked where answers are close."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from bothways.core import texts
from bothways.schemas.cases import Case

CLOSE = 0.6
"""The least share of words that two answers must have in common to be worth a diff."""
MOST_WORDS_COMPARED = 1200
"""Between the common start and end. Matching takes more than linear time."""
MOST_CHARACTERS = 200_000

# Scripts without spaces are compared character by character.
_WORD = re.compile(r"(?:[^\W\u3040-\u9fff]+|\S)\s*|\s+")


class Run(NamedTuple):
    text: str
    differs: bool


class Texts(NamedTuple):
    task: str | None
    """None once erased, or if it was never imported."""
    a: str
    b: str


def texts_of(case: Case) -> Texts:
    plain = case.model_dump(include={"task", "a", "b"})
    task = None if plain["task"] is None else texts.task_text(plain["task"])
    return Texts(task, texts.answer_text(plain["a"]), texts.answer_text(plain["b"]))


def diff(a: str, b: str) -> tuple[list[Run], list[Run]] | None:
    """Each answer as runs that join up to it exactly, or None if they are equal or far apart."""
    if a == b or len(a) + len(b) > MOST_CHARACTERS:
        return None
    words = _WORD.findall(a), _WORD.findall(b)
    head = _common_start(*words)
    tail = _common_start(*(side[head:][::-1] for side in words))
    middle_a, middle_b = (side[head : len(side) - tail] for side in words)
    if max(len(middle_a), len(middle_b)) > MOST_WORDS_COMPARED:
        return None
    matcher = SequenceMatcher(None, middle_a, middle_b)
    shared = head + tail + sum(block.size for block in matcher.get_matching_blocks())
    if 2 * shared < CLOSE * sum(map(len, words)):
        return None
    start = Run("".join(words[0][:head]), False)
    end = Run("".join(words[0][len(words[0]) - tail :]), False)
    runs_a, runs_b = [start], [start]
    for kind, a_from, a_to, b_from, b_to in matcher.get_opcodes():
        runs_a.append(Run("".join(middle_a[a_from:a_to]), kind != "equal"))
        runs_b.append(Run("".join(middle_b[b_from:b_to]), kind != "equal"))
    return [*runs_a, end], [*runs_b, end]


def _common_start(a: list[str], b: list[str]) -> int:
    different = (at for at, (one, other) in enumerate(zip(a, b, strict=False)) if one != other)
    return next(different, min(len(a), len(b)))

"""Seeded cases of varied text: Zipf-distributed words, some beyond ASCII, quotes and lists."""

import random
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

import orjson

TASK_CHARACTERS = 300
ANSWER_CHARACTERS = 1500

_SYLLABLES = "a an ar be con de en er ing is ka lo men ni o per qui re st ta the ti u ver wa"
_RARE = ["café", "naïve", "—", "€40", "Zürich", "東京", "🙂", '"quoted"', "`x[0]`", "C:\\tmp"]
_BREAKS = {" ": 850, ", ": 60, ". ": 60, ".\n\n": 15, ":\n- ": 15}
_CORPUS_WORDS = 300_000


@cache
def _corpus() -> str:
    draw = random.Random(0)
    words = ["".join(draw.choices(_SYLLABLES.split(), k=draw.randint(1, 4))) for _ in range(8000)]
    words[200:200] = _RARE
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    chosen = draw.choices(words, cum_weights=zipf, k=_CORPUS_WORDS)
    breaks = draw.choices(list(_BREAKS), list(_BREAKS.values()), k=_CORPUS_WORDS)
    return "".join(map(str.__add__, chosen, breaks))


def text(draw: random.Random, characters: int) -> str:
    start = draw.randrange(len(_corpus()) - characters)
    return _corpus()[start : start + characters]


def cases(
    count: int,
    *,
    seed: int = 0,
    short: bool = False,
    slices: int = 8,
    wins: float = 0.55,
    ties: float = 0,
) -> Iterator[dict]:
    """The candidate's answer is the longer, by a clear margin, in about `wins` of them.

    Short cases are a tenth of the size.
    """
    draw, scale = random.Random(seed), 10 if short else 1
    for number in range(count):
        margin, fate = draw.uniform(0.05, 0.4), draw.random()
        size_a, size_b = (round(ANSWER_CHARACTERS / scale * (1 + m)) for m in (-margin, margin))
        if fate < ties:
            a = text(draw, ANSWER_CHARACTERS // scale)
            b = a[len(a) // 2 :] + a[: len(a) // 2]
        else:
            a, b = text(draw, size_a), text(draw, size_b)
            if fate >= ties + wins:
                a, b = b, a
        yield {
            "id": f"q{draw.getrandbits(32):08x}-{number}",
            "task": text(draw, TASK_CHARACTERS // scale),
            "a": a,
            "b": b,
            "slices": [f"topic-{draw.randrange(slices)}"],
        }


def write_lines(path: Path, records: Iterable[dict]) -> Path:
    with path.open("wb") as file:
        file.writelines(orjson.dumps(record) + b"\n" for record in records)
    return path


def longer_b(path: Path) -> int:
    """How many of a file's cases a judge that prefers the longer answer gives to the candidate."""
    with path.open("rb") as file:
        return sum(len(case["b"]) > len(case["a"]) for case in map(orjson.loads, file))


def manifest(case_ids: Iterable[str], *, seed: int = 0) -> dict:
    """Verdicts of a judge that leans to the first place, so that many pairs flip."""
    draw, case_ids = random.Random(seed), list(case_ids)
    winners = ("first", "second", "tie", "unknown")
    judgements = [
        {"case": case_id, "order": order, "winner": draw.choices(winners, (50, 39, 10, 1))[0]}
        for case_id in case_ids
        for order in ("AB", "BA")
    ]
    return {"cases": case_ids, "judgements": judgements}

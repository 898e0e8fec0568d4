"""Whatever a file holds, a reader gives its records or a refusal that can be printed."""

import copy
import json
import random
import tracemalloc

import pytest

from bothways.core.inputs import PairRow
from bothways.errors import Invalid, TooLarge
from bothways.formats.cases import read_ranking_cases
from bothways.formats.manifest import write_manifest
from bothways.formats.recorded import pair_rows
from bothways.formats.results import join_results
from bothways.formats.spec import read_spec
from bothways.schemas.common import Limits
from tests.formats.reading import LIMITS, cases_in, lines, runs_in, stream, workbook
from tests.formats.test_recorded import fastchat
from tests.formats.test_results import INSPECT_LOGS, promptfoo_file, promptfoo_row, result
from tests.formats.test_spec import WRITTEN

ROUNDS = 300
PIECES = [b'"', b"\n", b"\r", b",", b"\0", b"\xff", b"[", b"{", b"}", b"\\", b"&a ", b"*a", b"!"]
VALUES = [None, True, -1, 1.5, 10**30, float("nan"), "", "\ud83d", "\x1b", "[", "{", [], {}]
VALUES += [[None], [{}], {"a": []}, "x" * 600]


def read_cases(content, _):
    cases_in(content)


def read_ranking(content, _):
    list(read_ranking_cases(stream(content), name="cases", limits=LIMITS))


def read_runs(content, _):
    for run in runs_in(content):
        pair_rows(run)


def read_results(content, path):
    path.write_bytes(content)
    path.with_name("question.jsonl").write_text(lines({"question_id": 1, "turns": ["q", "r"]}))
    list(join_results(path, path, limits=LIMITS))


def read_settings(content, path):
    path.write_bytes(content)
    read_spec(path)


CHAT = [{"role": "user", "content": "q"}, {"role": "assistant", "content": "x"}]
EXTRAS = {"slices": ["s"], "checks": {"c": {"a": True, "b": False}}, "metadata": {"k": 1}, "z": 1}
ROWS = [("1", PairRow(0, 0, "fs5.", 1, 2, "A", ",0,")), ("2", PairRow(1, 0, "f.--"))]
TABLE = [["id", "task", "a", "b", "slices", "checks.c.a"], [1, "q", "x", "=y", "['s']", ""]]
INSPECT = json.loads((INSPECT_LOGS / "new.json").read_bytes())
SAMPLES = {
    "case": (read_cases, lines({"id": 1, "task": CHAT, "a": {"text": "x"}, "b": CHAT, **EXTRAS})),
    "vote": (read_cases, lines({"conversation_a": CHAT, "conversation_b": CHAT, **EXTRAS})),
    "frame": (read_cases, lines({"columns": TABLE[0], "data": TABLE[1:]})),
    "csv": (read_cases, "\n".join(",".join(map(str, row)) for row in TABLE)),
    "xlsx": (read_cases, workbook(TABLE)),
    "ranking": (read_ranking, lines({"task": "q", "answers": {"m": "x", "n": None}})),
    "manifest": (read_runs, b"".join(write_manifest(lambda: ROWS, repeats=1, slice_names=["s"]))),
    "fastchat": (read_runs, lines(fastchat(turn=2, g1_judgment="why"))),
    "arena": (read_runs, lines({"uid": 1, "model": "m", "games": [{"score": "A>B"}, {}]})),
    "results": (read_results, lines(result(slices=["s"], checks={"c": True}, metadata={}, z=1))),
    "promptfoo": (read_results, promptfoo_file(promptfoo_row())),
    "answers": (
        read_results,
        lines({"question_id": 1, "model_id": "m", "choices": [{"turns": ["x"]}]}),
    ),
    "inspect": (read_results, json.dumps(INSPECT | {"samples": INSPECT["samples"][-1:]})),
    "eval": (read_results, (INSPECT_LOGS / "old.eval").read_bytes()),
    **{f"spec.{language}": (read_settings, text) for language, text in WRITTEN.items()},
}


def with_damaged_bytes(content, rng):
    at = rng.randrange(len(content))
    return content[:at] + rng.choice(PIECES) + content[at + rng.choice([0, 1, 1, 9, 10**6]) :]


def with_another_value(value, rng):
    if not value or not isinstance(value, dict | list) or rng.random() < 0.15:
        return copy.deepcopy(rng.choice(VALUES))
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_another_value(value[key], rng)
    return value


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_damaged_file_is_read_or_refused(kind, tmp_path):
    read, sample = SAMPLES[kind]
    sample = sample.encode() if isinstance(sample, str) else sample
    read(sample, tmp_path / kind)
    rng, refused = random.Random(kind), 0
    for round_number in range(ROUNDS):
        if sample.startswith(b"{") and round_number % 3:
            content = json.dumps(with_another_value(json.loads(sample), rng)).encode()
        else:
            content = with_damaged_bytes(sample, rng)
        try:
            read(content, tmp_path / kind)
        except (Invalid, TooLarge) as refusal:
            assert str(refusal).isprintable()
            refused += 1
    assert refused


@pytest.mark.parametrize("start", [b'{"task": "', b"task,a,b\nq,x,"])
def test_an_endless_line_is_refused_before_it_is_all_in_memory(start):
    content = start + b"x" * 80 * 2**20
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match=r"line \d: the record is past the limit"):
            cases_in(content)
        assert tracemalloc.get_traced_memory()[1] < 60 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("depth", [150, 100_000])
@pytest.mark.parametrize("read", [cases_in, runs_in])
def test_deep_nesting_is_refused(read, depth):
    with pytest.raises(Invalid, match="line 1: it is nested more than 100 levels"):
        read('{"task": "q", "a": "", "b": "", "x": ' + "[" * depth + "]" * depth + "}")


def test_a_file_past_the_limit_is_refused_unread():
    with pytest.raises(TooLarge, match="BOTHWAYS_MAX_UPLOAD_BYTES"):
        cases_in(b"\xff" * 101, limits=Limits(max_upload_bytes=100))

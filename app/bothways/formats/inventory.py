"""An experiment's cases, checked as a whole and frozen before any of them is stored."""

import hashlib
import sys
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from pydantic_core import PydanticSerializationError

from bothways.core import marks, texts
from bothways.core.inputs import PairRow, pack_checks, pack_slices
from bothways.core.shuffle import draws, run_order
from bothways.core.vocabulary import Label
from bothways.errors import Invalid, TooLarge
from bothways.formats.records import Placed
from bothways.ids import case_key
from bothways.schemas.cases import Answer, Case, Task
from bothways.schemas.common import Limits

SPOOL_IN_MEMORY_BYTES = 4 * 2**20


def plain(text: Task | Answer | None) -> Any:
    """A task or an answer as the JSON value that `core.texts` reads."""
    if text is None or isinstance(text, str):
        return text
    if isinstance(text, list):
        return [message.model_dump(exclude_unset=True) for message in text]
    return text.model_dump(exclude_unset=True)


class CaseFacts:
    """Turns cases into the rows that figures read, numbering groups, slices and checks."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._slices: dict[str, int] = {}
        self._checks: dict[str, int] = {}
        self._units: dict[int, int] = {}

    @property
    def slice_names(self) -> list[str]:
        return list(self._slices)

    @property
    def check_names(self) -> list[str]:
        return list(self._checks)

    def row(self, position: int, case: Case, pair_marks: str) -> PairRow:
        slices = [self._number(self._slices, name, "slices") for name in case.slices]
        checks = {
            self._number(self._checks, name, "checks"): (result.a, result.b)
            for name, result in case.checks.items()
        }
        return PairRow(
            position,
            self.unit(position, group_key(case)),
            pair_marks,
            texts.visible_length(plain(case.a)),
            texts.visible_length(plain(case.b)),
            case.label,
            sys.intern(pack_slices(slices)),
            sys.intern(pack_checks(checks)),
        )

    def name(self, slice_names: Sequence[str], check_names: Sequence[str]) -> None:
        """Take over the numbering of rows that were made elsewhere."""
        self._slices = {name: number for number, name in enumerate(slice_names)}
        self._checks = {name: number for number, name in enumerate(check_names)}

    def unit(self, position: int, key: int) -> int:
        return self._units.setdefault(key, position)

    def _number(self, numbers: dict[str, int], name: str, kind: str) -> int:
        number = numbers.setdefault(name, len(numbers))
        if number >= self._limits.max_slices:
            raise Invalid(
                f'"{name}" is past the limit of {self._limits.max_slices:,} {kind} in one '
                "experiment. Merge some, or ask the operator to raise BOTHWAYS_MAX_SLICES."
            )
        return number


def group_key(case: Case) -> int:
    """Equal for cases of one group. A hash, so that a million of them fit in memory."""
    if case.group is not None:
        return named_group_key(case.group)
    return _hash((texts.task_text(plain(case.task)), case.reference or ""))


def texts_key(case: Case) -> int:
    """Equal for cases that show a judge the same texts, whichever side each answer is on."""
    answers = sorted(texts.answer_text(plain(answer)) for answer in (case.a, case.b))
    shown = orjson.dumps((texts.task_text(plain(case.task)), case.reference or "", answers))
    return int.from_bytes(hashlib.sha256(shown).digest())


def named_group_key(group: str) -> int:
    return _hash(group)


def _hash(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(orjson.dumps(value), digest_size=11).digest())


class FrozenCase(NamedTuple):
    id: str
    content: bytes
    """The case as JSON, or empty for an imported pair whose texts are not known."""


class Inventory:
    """Texts wait in a temporary file, so memory holds a few numbers for each case."""

    def __init__(self, limits: Limits) -> None:
        self.facts = CaseFacts(limits)
        self.content_bytes = 0
        self.to_judge = 0
        self._limits = limits
        self._spool = tempfile.SpooledTemporaryFile(SPOOL_IN_MEMORY_BYTES, buffering=2**18)  # noqa: SIM115
        self._digest = hashlib.sha256()
        self._texts_sum = 0
        self._ids: set[str] = set()
        self._keys = array("I")
        self._numbers = array("i")
        self._words: list[tuple[str, Label | None, str, str]] = []
        self._distinct_words: dict[Any, Any] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return len(self._words)

    @property
    def cases_hash(self) -> str:
        return self._digest.hexdigest()

    @property
    def texts_hash(self) -> str:
        """Unlike `cases_hash`, it is the same whatever the cases' order, ids and metadata."""
        return f"{self._texts_sum % 2**256:064x}" if self._texts_sum else self.cases_hash

    def extend(self, cases: Iterable[Placed[Case]], *, judge_identical: bool = False) -> Self:
        """Add cases that are still to be judged."""
        for place, case in cases:
            self.add(place, case, _first_mark(case, judge_identical=judge_identical))
        if not self:
            raise Invalid('There are no cases. Give at least one, with "task", "a" and "b".')
        return self

    def add(self, place: str, case: Case, pair_marks: str) -> None:
        """Add a case with its recorded marks, or with the one mark that all its slots start as."""
        position = len(self)
        if case.id is None:
            case.id = str(position + 1)
        try:
            content = self._content(case)
            self._keep(case.id, content, self.facts.row(position, case, pair_marks))
            self._texts_sum += texts_key(case)
        except (Invalid, TooLarge) as error:
            raise type(error)(f'{place}: case "{case.id}": {error}') from None

    def cases(self) -> Iterator[FrozenCase]:
        """In the order in which they were added."""
        self._spool.seek(0)
        for line in self._spool:
            case_id, _, content = line.partition(b"\t")
            yield FrozenCase(orjson.loads(case_id), content[:-1])

    def sorted_keys(self) -> Iterator[tuple[int, int]]:
        """Each case's key and position, by key."""
        for position in map(int, np.argsort(np.frombuffer(self._keys, np.uintc), kind="stable")):
            yield self._keys[position], position

    def calls(self, repeats: int, noise_sample: float = 0) -> int:
        return 2 * (repeats * self.to_judge + self._noise_cases(noise_sample))

    def turns(self, seed: int) -> Sequence[int]:
        """For each position, its place in the run order."""
        turns = array("i", [0]) * len(self)
        for turn, position in enumerate(self.run_order(seed)):
            turns[position] = turn
        return turns

    def run_order(self, seed: int) -> Sequence[int]:
        if len(self) == 1:
            return [0]
        units = np.frombuffer(self._numbers, np.intc)[0::3]
        return array("i", run_order(seed, units).astype(np.intc).tobytes())

    def rows(self, *, seed: int, repeats: int, noise_sample: float = 0) -> Iterator[PairRow]:
        """In the order in which they run, each with a slot for every call."""
        noisy = self._noise_positions(seed, noise_sample)
        for position in self.run_order(seed):
            pair_marks, label, slices, checks = self._words[position]
            if len(pair_marks) == 1:
                pair_marks = marks.uniform(pair_marks, repeats=repeats, noise=position in noisy)
            unit, length_a, length_b = self._numbers[3 * position : 3 * position + 3]
            yield PairRow(position, unit, pair_marks, length_a, length_b, label, slices, checks)

    def _noise_cases(self, share: float) -> int:
        return min(self.to_judge, max(1, round(share * self.to_judge))) if share else 0

    def _noise_positions(self, seed: int, share: float) -> set[int]:
        if not share:
            return set()
        judged = np.flatnonzero([words[0] == marks.PENDING for words in self._words])
        chosen = np.argsort(draws(seed, "noise", judged))[: self._noise_cases(share)]
        return set(judged[chosen].tolist())

    def _content(self, case: Case) -> bytes:
        try:
            content = case.model_dump_json(exclude_unset=True).encode()
        except PydanticSerializationError:
            raise Invalid(
                "a text holds half of a surrogate pair (such as \\ud83d), which is no character. "
                "It was probably cut in the middle of an emoji."
            ) from None
        if len(content) > self._limits.max_text_bytes:
            self._check_sizes(case)
        return content

    def _check_sizes(self, case: Case) -> None:
        for name in ("task", "a", "b", "reference", "metadata"):
            value = getattr(case, name)
            if isinstance(value, str):
                size = len(value.encode())
            else:
                size = len(case.model_dump_json(include={name}, exclude_unset=True).encode())
            if size > self._limits.max_text_bytes:
                raise Invalid(
                    f'"{name}" has {size:,} bytes, past the limit of '
                    f"{self._limits.max_text_bytes:,} for a text (BOTHWAYS_MAX_TEXT_BYTES)."
                )

    def _keep(self, case_id: str, content: bytes, row: PairRow) -> None:
        if row.position >= self._limits.max_cases:
            raise TooLarge(
                f"it is past the limit of {self._limits.max_cases:,} cases in one experiment "
                "(BOTHWAYS_MAX_CASES)."
            )
        if case_id in self._ids:
            raise Invalid(
                "an earlier case has this id. Give each case its own, and put samples of one "
                'question in one "group".'
            )
        self._ids.add(case_id)
        self._keys.append(case_key(case_id))
        line = b"%b\t%b\n" % (orjson.dumps(case_id), content)
        self._spool.write(line)
        self._digest.update(line)
        self.content_bytes += len(content)
        self.to_judge += row.marks == marks.PENDING
        self._numbers.extend((row.unit, row.length_a, row.length_b))
        words = (row.marks, row.label, row.slices, row.checks)
        self._words.append(self._distinct_words.setdefault(words, words))


def _first_mark(case: Case, *, judge_identical: bool) -> str:
    a, b = plain(case.a), plain(case.b)
    if texts.is_failed(a) and texts.is_failed(b):
        return marks.REASON_MARKS["no_answer"]
    if not judge_identical and texts.answer_text(a) == texts.answer_text(b):
        return marks.IDENTICAL
    return marks.PENDING

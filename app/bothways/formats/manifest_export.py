"""Our own manifest, and the way back from what it adds to the plain form.

`cases` and `judgements` hold the pairs that were judged in full. Under a third key, which a plain
reader ignores, each pair of the experiment has an entry with whatever else its audit needs. A
fourth says that the run completed under `stop_early`.
"""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal

import orjson
from pydantic import Field

from bothways.core import marks
from bothways.core.inputs import (
    NO_LENGTH,
    PairRow,
    pack_checks,
    pack_slices,
    unpack_checks,
    unpack_slices,
)
from bothways.core.vocabulary import Label
from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.formats.records import Placed, RecordedPair, RecordedRun
from bothways.formats.text import too_many_cases
from bothways.formats.verdicts import recorded_mark
from bothways.schemas.cases import CaseId, CheckResult
from bothways.schemas.common import Limits, Name, Request, validated

EXTRA_KEY = "bothways_pairs"
EARLY_STOP_KEY = "bothways_stop_early"
_CHUNK_BYTES = 2**20
_STATES = {marks.PENDING: "pending", marks.IDENTICAL: "identical", marks.UNSCHEDULED: "unscheduled"}
_STATE_MARKS = {state: mark for mark, state in _STATES.items()}

Count = Annotated[int, Field(ge=0, lt=2**31, strict=True)]


def write_manifest(
    pairs: Callable[[], Iterable[tuple[str, PairRow]]],
    *,
    repeats: int,
    slice_names: Sequence[str] = (),
    check_names: Sequence[str] = (),
    early_stop_seed: int | None = None,
) -> Iterator[bytes]:
    """Slices and checks are written where their names are given."""
    # One reading, since the pairs of a running experiment would change between two.
    with _List() as cases, _List() as judgements, _List() as entries:
        for case_id, row in pairs():
            entries.append(_entry(case_id, row, slice_names, check_names))
            if _is_judged(row.marks):
                cases.append(case_id)
                for slot in range(2 * repeats):
                    call = {"order": marks.order_of(slot), "repeat": marks.repeat_of(slot)}
                    judgements.append({"case": case_id, **call, **_verdict(row.marks[slot])})
        yield from cases.chunks(b'{"cases":[')
        yield from judgements.chunks(b'],\n"judgements":[')
        yield from entries.chunks(b'],\n"%b":[' % EXTRA_KEY.encode())
        yield b"]"
        if early_stop_seed is not None:
            yield b',\n"%b":{"seed":%d}' % (EARLY_STOP_KEY.encode(), early_stop_seed)
        yield b"}\n"


class _List(tempfile.SpooledTemporaryFile[bytes]):
    """The items of a JSON list, on disk once they are many."""

    def __init__(self) -> None:
        super().__init__(max_size=_CHUNK_BYTES)
        self._separator = b"\n"

    def append(self, item: object) -> None:
        self.write(self._separator + orjson.dumps(item))
        self._separator = b",\n"

    def chunks(self, opening: bytes) -> Iterator[bytes]:
        yield opening
        self.seek(0)
        while chunk := self.read(_CHUNK_BYTES):
            yield chunk


def _is_judged(pair_marks: str) -> bool:
    return marks.outcome_of(pair_marks) not in ("identical", "pending")


def _verdict(mark: str) -> dict[str, str]:
    if mark in _STATES:
        return {"state": _STATES[mark]}
    reason = {"unknown_reason": marks.REASON_OF[mark]} if mark in marks.REASON_OF else {}
    return {"winner": marks.WINNER_OF[mark], **reason}


def _entry(
    case_id: str, row: PairRow, slice_names: Sequence[str], check_names: Sequence[str]
) -> dict[str, Any]:
    entry: dict[str, Any] = {"case": case_id, "position": row.position, "unit": row.unit}
    if not _is_judged(row.marks):
        entry["calls"] = [_verdict(mark) for mark in row.marks[:-2]]
    if row.marks[-2:] != 2 * marks.UNSCHEDULED:
        entry["noise"] = [_verdict(mark) for mark in row.marks[-2:]]
    if row.length_a != NO_LENGTH:
        entry["lengths"] = [row.length_a, row.length_b]
    if row.label:
        entry["label"] = row.label
    if row.slices and slice_names:
        entry["slices"] = [slice_names[index] for index in unpack_slices(row.slices)]
    if row.checks and check_names:
        results = unpack_checks(row.checks).items()
        entry["checks"] = {check_names[index]: {"a": a, "b": b} for index, (a, b) in results}
    return entry


class _Call(Request):
    state: Literal["pending", "identical", "unscheduled"] | None = None
    winner: str | None = None
    unknown_reason: str | None = None

    @property
    def mark(self) -> str:
        return _STATE_MARKS[self.state] if self.state else recorded_mark(self.model_dump())


class _Entry(Request):
    case: CaseId
    position: Count
    unit: Count
    calls: list[_Call] | None = Field(None, min_length=2)
    """AB and BA of each repeat in turn, for a pair that `judgements` leaves out."""
    noise: tuple[_Call, _Call] | None = None
    lengths: tuple[Count, Count] | None = None
    label: Label | None = None
    slices: list[Name] = Field(default_factory=list)
    checks: dict[Name, CheckResult] = Field(default_factory=dict)


class _EarlyStop(Request):
    seed: int = Field(ge=-(2**63), lt=2**63, strict=True)


class Extras:
    """Gathers the entries, then completes the run that the plain form gave."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._rows: dict[str, PairRow] = {}
        self._slices: dict[str, int] = {}
        self._checks: dict[str, int] = {}
        self._early_stop_seed: int | None = None

    def add_early_stop(self, item: Placed[Any]) -> None:
        self._early_stop_seed = validated(_EarlyStop, item.value, place=item.place).seed

    def add(self, item: Placed[Any]) -> None:
        entry = validated(_Entry, item.value, place=item.place)
        if entry.case in self._rows:
            raise Invalid(f"{item.place}: case {quoted(entry.case)} appears twice. Keep one.")
        if len(self._rows) >= self._limits.max_cases:
            raise too_many_cases(item.place, self._limits)
        try:
            self._rows[entry.case] = self._row(entry)
        except Invalid as error:
            raise Invalid(f"{item.place}: case {quoted(entry.case)}: {error}") from None

    def _row(self, entry: _Entry) -> PairRow:
        """Its marks lack the scheduled calls if `judgements` has those."""
        calls = "".join(call.mark for call in entry.calls or ())
        noise = "".join(call.mark for call in entry.noise or ()) or 2 * marks.UNSCHEDULED
        is_identical = set(calls) == {marks.IDENTICAL}
        is_pending = marks.PENDING in calls and not {marks.IDENTICAL, marks.UNSCHEDULED} & {*calls}
        if calls and (len(calls) % 2 or not (is_identical or is_pending)):
            raise Invalid('"calls" should be those of an identical or a pending pair.')
        if marks.IDENTICAL in noise and not is_identical:
            raise Invalid('"noise" says that the answers are identical, and "calls" does not.')
        slices = [self._slices.setdefault(name, len(self._slices)) for name in entry.slices]
        checks = {
            self._checks.setdefault(name, len(self._checks)): (result.a, result.b)
            for name, result in entry.checks.items()
        }
        if max(len(self._slices), len(self._checks)) > self._limits.max_slices:
            raise Invalid(f"it is past the limit of {self._limits.max_slices:,} slices or checks.")
        if len(calls) > 2 * self._limits.max_repeats:
            raise Invalid(f"it is past the limit of {self._limits.max_repeats} repeats.")
        return PairRow(
            entry.position,
            entry.unit,
            sys.intern(calls + noise),
            *(entry.lengths or (NO_LENGTH, NO_LENGTH)),
            entry.label,
            sys.intern(pack_slices(slices)),
            sys.intern(pack_checks(checks)),
        )

    def apply(self, run: RecordedRun, *, name: str) -> None:
        if not self._rows:
            return
        judged = {pair.id: pair for pair in run.pairs}
        for case_id in judged.keys() - self._rows.keys():
            raise Invalid(f'{name}: case {quoted(case_id)} is missing from "{EXTRA_KEY}".')
        if not judged:
            run.repeats = max(1, len(next(iter(self._rows.values())).marks) // 2 - 1)
        run.pairs, run.early_stop_seed = [], self._early_stop_seed
        run.slice_names, run.check_names = list(self._slices), list(self._checks)
        for case_id, row in sorted(self._rows.items(), key=lambda item: item[1].position):
            pair = judged.get(case_id) or RecordedPair(id=case_id, marks="")
            pair.marks = sys.intern(pair.marks[:-2] + row.marks)
            pair.group, pair.row = str(row.unit), row
            if len(pair.marks) != 2 * run.repeats + 2:
                raise Invalid(
                    f"{name}: case {quoted(case_id)} should have {2 * run.repeats} calls, either "
                    f'in "judgements" or in its entry of "{EXTRA_KEY}". Export the manifest again.'
                )
            run.pairs.append(pair)

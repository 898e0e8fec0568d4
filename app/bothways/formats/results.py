"""Two systems' result files, joined by id into cases."""

import json
import pickle
import tempfile
import unicodedata
import weakref
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from bothways.core.wording import listed, quoted
from bothways.errors import Invalid, TooLarge
from bothways.formats.cases import as_model
from bothways.formats.records import Placed, Result
from bothways.formats.result_files import read_results
from bothways.formats.text import too_many_cases
from bothways.schemas.cases import Case
from bothways.schemas.common import LONGEST_NAME, Limits
from bothways.schemas.experiments import System

_OTHER_FORM = (
    "differ only in Unicode form: one file stores an accent or a syllable as one character (NFC), "
    "the other in parts (NFD). Save both as NFC."
)


class _Side:
    """One file's results. They wait in a temporary file, so memory holds only the ids."""

    def __init__(self, path: Path, results: Iterable[Placed[Result]], limits: Limits) -> None:
        self.path = path
        self.samples: dict[str, list[tuple[int, int]]] = {}
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        names, models = set(), set()
        offset = 0
        for count, (place, result) in enumerate(results, 1):
            if count > limits.max_cases:
                raise too_many_cases(place, limits)
            self.samples.setdefault(result.id, []).append((result.sample, offset))
            offset += self._spool.write(pickle.dumps((place, result)))
            if offset > limits.max_upload_bytes:
                raise TooLarge(
                    f"{place}: the results are past the limit of {limits.max_upload_bytes:,} "
                    "bytes for a file (BOTHWAYS_MAX_UPLOAD_BYTES)."
                )
            names.add(result.system)
            models.add(result.model)
        if not self.samples:
            raise Invalid(f"{path}: it holds no results. Give at least one.")
        named = {"name": _only(names), "model": _only(models)}
        self.system = System(**{key: value for key, value in named.items() if value})

    def results(self, case_id: str) -> Iterator[Placed[Result]]:
        for _, offset in sorted(self.samples[case_id]):
            self._spool.seek(offset)
            yield Placed(*pickle.load(self._spool))


def _only(names: set[str | None]) -> str | None:
    name = next(iter(names)) if len(names) == 1 else None
    return name[:LONGEST_NAME] if name and name.isprintable() else None


class Joined:
    """The cases, in the baseline's order. A system's fields are unset where its file is silent."""

    def __init__(self, old: _Side, new: _Side) -> None:
        _check_same_samples(old, new)
        self.baseline, self.candidate = old.system, new.system
        self._old, self._new = old, new

    @property
    def cases(self) -> Iterator[Placed[Case]]:
        return iter(self)

    def __iter__(self) -> Iterator[Placed[Case]]:
        for case_id, samples in self._old.samples.items():
            first = next(self._old.results(case_id)) if len(samples) > 1 else None
            couples = zip(self._old.results(case_id), self._new.results(case_id), strict=True)
            for number, (old, new) in enumerate(couples, 1):
                fields = _case_fields(old, new)
                if first:
                    _check_equal("task", first, old)
                    fields["id"] = f"{case_id}#{number}"
                    fields.setdefault("group", case_id)
                yield as_model(Case, Placed(f"{old.place} and {new.place}", fields))


def join_results(
    baseline: Path,
    candidate: Path,
    *,
    limits: Limits,
    mapping: Mapping[str, str] | None = None,
    questions: Path | None = None,
) -> Joined:
    old, new = (
        _Side(path, read_results(path, limits=limits, mapping=mapping, questions=questions), limits)
        for path in (baseline, candidate)
    )
    return Joined(old, new)


def _check_same_samples(old: _Side, new: _Side) -> None:
    lacks = [
        f"{side.path} lacks {len(missing):,} of the ids in {other.path}: {listed(missing)}."
        for side, other in ((new, old), (old, new))
        if (missing := [case_id for case_id in other.samples if case_id not in side.samples])
    ]
    advice = "Leaving them out could hide a crash: add an empty answer for a failed generation."
    if lacks:
        if set(map(_composed, old.samples)) == set(map(_composed, new.samples)):
            advice = f"The ids {_OTHER_FORM}"
        raise Invalid(" ".join([*lacks, advice]))
    for case_id, samples in old.samples.items():
        if len(samples) != len(new.samples[case_id]):
            raise Invalid(
                f"The samples of id {quoted(case_id)} number {len(samples)} in {old.path} and "
                f"{len(new.samples[case_id])} in {new.path}. Remove a duplicate, or add an empty "
                "answer for a failed generation."
            )


def _check_equal(field: str, one: Placed[Result], other: Placed[Result]) -> None:
    ours, theirs = getattr(one.value, field), getattr(other.value, field)
    if ours == theirs:
        return
    fault = f'{other.place}: id {quoted(one.value.id)} has another "{field}" than at {one.place}'
    if isinstance(ours, list) and isinstance(theirs, list):
        ours, theirs = (json.dumps(c, ensure_ascii=False, sort_keys=True) for c in (ours, theirs))
    if isinstance(ours, str) and isinstance(theirs, str):
        if _composed(ours) == _composed(theirs):
            raise Invalid(f"{fault}. They {_OTHER_FORM}")
        ours, theirs = _composed(ours), _composed(theirs)
        at = next((i for i, x in enumerate(ours) if x != theirs[i : i + 1]), len(ours))
        ours, theirs = ours[max(0, at - 20) :], theirs[max(0, at - 20) :]
    raise Invalid(
        f"{fault}: {quoted(theirs)} against {quoted(ours)}. One id must stand for one question."
    )


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _case_fields(old: Placed[Result], new: Placed[Result]) -> dict[str, Any]:
    a, b = old.value, new.value
    _check_equal("task", old, new)
    task = a.prompt if a.prompt and a.prompt == b.prompt else a.task
    fields = {"id": a.id, "task": task, "a": a.answer, "b": b.answer}
    for name in ("reference", "group"):
        given = [value for side in (a, b) if (value := getattr(side, name)) not in (None, "")]
        if len(given) == 2 and str(given[0]) != str(given[1]):
            _check_equal(name, old, new)
        if given:
            fields[name] = given[0]
    slices = a.slices or b.slices
    if isinstance(a.slices, list) and isinstance(b.slices, list):
        slices = a.slices + [name for name in b.slices if name not in a.slices]
    others = {"slices": slices, "checks": _checks(old, new), "metadata": _metadata(a, b)}
    return fields | {name: value for name, value in others.items() if value}


def _checks(old: Placed[Result], new: Placed[Result]) -> dict[str, Any]:
    checks: dict[str, Any] = {name: {} for name in old.value.checks | new.value.checks}
    for name, passed in checks.items():
        for side, (place, result) in (("a", old), ("b", new)):
            if name not in result.checks and result.answer:
                raise Invalid(
                    f"{place}: id {quoted(result.id)} lacks the check {quoted(name)}, which the "
                    "other file has. Give it on both sides, or on neither."
                )
            passed[side] = result.checks.get(name, False)
    return checks


def _metadata(a: Result, b: Result) -> dict[str, Any]:
    return {
        key: value
        if a.metadata.get(key) == b.metadata.get(key)
        else {"a": a.metadata.get(key), "b": b.metadata.get(key)}
        for key, value in (a.metadata | b.metadata).items()
    }

"""Audits of recorded verdicts, with no server, database or model call."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, BinaryIO

from pydantic_core import from_json

from bothways.core import marks
from bothways.core.audit import audit
from bothways.core.figures import Audit, FlipRateReport
from bothways.core.flips import flip_report
from bothways.core.gate_rules import rules_of
from bothways.core.inputs import PairRow, Review, Setting
from bothways.core.pairs import Pairs
from bothways.core.shuffle import run_order
from bothways.core.vocabulary import Outcome
from bothways.errors import Invalid
from bothways.formats.bundle import case_records, pair_row, read_bundle
from bothways.formats.bundle_lines import is_bundle
from bothways.formats.case_fields import judgement_fields, without_texts
from bothways.formats.described import DescribedRun, Spec, describe
from bothways.formats.recorded import pair_rows, read_recorded
from bothways.formats.records import Placed, RecordedRun
from bothways.schemas.cases import Case
from bothways.schemas.common import Limits
from bothways.schemas.experiments import CaseResult
from bothways.schemas.imports import RecordSpec

_Detail = tuple[PairRow, dict[str, Any] | None, Mapping[int, str | None]]
"""A pair, its case where the texts are known, and the judge's reasons by slot."""


@dataclass(frozen=True, kw_only=True)
class OfflineAudit:
    setting: Setting
    pairs: Pairs
    case_ids: Sequence[str]
    """By position."""
    reviews: Sequence[Review] = ()
    verified: str | None = None
    """For a bundle, what was checked."""
    details: Callable[[], Iterable[_Detail]] = field(repr=False)

    @cached_property
    def audit(self) -> Audit:
        return audit(self.pairs, self.setting, self.reviews)

    @cached_property
    def flips(self) -> FlipRateReport:
        return flip_report(self.pairs, self.setting)

    def cases(self, outcomes: Collection[Outcome] = ()) -> Iterator[CaseResult]:
        """In the order of the file. A bundle is read again, so its stream must still be open."""
        names = self.setting.slice_names, self.setting.check_names
        for row, case, reasons in self.details():
            outcome = marks.outcome_of(row.marks)
            if not outcomes or outcome in outcomes:
                yield CaseResult.model_validate(
                    {
                        **(case or without_texts(row, *names)),
                        "id": self.case_ids[row.position],
                        "outcome": outcome,
                        "judgements": list(judgement_fields(row.marks, reasons).values()),
                    }
                )


def audit_file(
    stream: BinaryIO,
    *,
    name: str,
    limits: Limits,
    cases: Iterable[Placed[Case]] | None = None,
    spec: Spec | None = None,
) -> list[OfflineAudit]:
    """One audit for a manifest or a bundle; for a log, one for each judge and pair of systems."""
    spec = spec or RecordSpec()
    if not is_bundle(stream):
        runs = read_recorded(stream, name=name, limits=limits)
        return audit_runs(runs, limits=limits, cases=cases, spec=spec)
    if cases is not None:
        raise Invalid(f"{name}: a bundle holds its own frozen cases. Leave the case file out.")
    return [_of_bundle(stream, name, limits, spec)]


def audit_runs(
    runs: list[RecordedRun], *, limits: Limits, cases: Iterable[Placed[Case]] | None, spec: Spec
) -> list[OfflineAudit]:
    return [_of_run(each, limits, spec) for each in describe(runs, spec=spec, cases=cases)]


def _of_run(described: DescribedRun, limits: Limits, spec: Spec) -> OfflineAudit:
    run = described.run
    rows, slice_names, check_names = pair_rows(run, limits=limits)
    if spec.gate is not None:
        spec.gate.require_slices(slice_names)

    def details() -> Iterator[_Detail]:
        for row, pair in zip(rows, run.pairs, strict=True):
            case = pair.case.model_dump(exclude_unset=True) if pair.case else None
            yield row, case, {slot: call.reply for slot, call in pair.calls.items()}

    setting = Setting(
        status=described.status,
        repeats=run.repeats,
        gate=spec.gate,
        stop_early=run.early_stop_seed is not None,
        slice_names=slice_names,
        check_names=check_names,
        name=spec.name,
        baseline_name=described.baseline.name,
        baseline_model=described.baseline.model,
        candidate_name=described.candidate.name,
        candidate_model=described.candidate.model,
        judge_model=described.judge_model,
        criterion=described.criterion.name if described.criterion else None,
        imported=True,
    )
    case_ids = [pair.id for pair in run.pairs]
    read = rows
    if run.early_stop_seed is not None:
        read = [rows[at] for at in run_order(run.early_stop_seed, [row.unit for row in rows])]
    return OfflineAudit(
        setting=setting, pairs=Pairs.from_rows(read), case_ids=case_ids, details=details
    )


def _of_bundle(stream: BinaryIO, name: str, limits: Limits, spec: Spec) -> OfflineAudit:
    bundle = read_bundle(stream, name=name, limits=limits)
    setting, verified = bundle.setting, bundle.verified
    if spec.gate is not None and setting.gate is not None:
        if rules_of(spec.gate, setting.slice_names) != rules_of(setting.gate, setting.slice_names):
            raise Invalid(
                f"{name}: its gate was frozen before the results, and the spec has another. Leave "
                "the spec out, or try other rules on the experiment's manifest."
            )
    elif spec.gate is not None:
        spec.gate.require_slices(setting.slice_names)
        setting = replace(setting, gate=spec.gate)
        verified += " The gate is the spec's: none was frozen with the experiment."

    def details() -> Iterator[_Detail]:
        for position, record in enumerate(case_records(stream, name=name, limits=limits)):
            calls = {marks.slot_of(call.order, call.repeat): call for call in record.judgements}
            reasons = {slot: call.reason for slot, call in calls.items()}
            case = from_json(record.content) if record.content else None
            yield pair_row(record, position), case, reasons

    return OfflineAudit(
        setting=setting,
        pairs=Pairs.from_rows(bundle.rows),
        case_ids=bundle.case_ids,
        reviews=bundle.reviews,
        verified=verified,
        details=details,
    )

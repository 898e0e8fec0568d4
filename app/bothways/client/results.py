"""What experiments found, people's reviews of it, and verdicts that were recorded elsewhere."""

import io
from collections.abc import Mapping, Sequence
from datetime import date
from typing import IO, Literal, Unpack

from bothways.client.audits import Audit
from bothways.client.exchange import Ref, path_of
from bothways.client.files import Cases, FilePath, Upload, as_json
from bothways.client.options import Fields, RecordOptions
from bothways.client.routes import Routes
from bothways.client.steps import Fetched, Pages, Steps, listing, operation
from bothways.core.figures import FlipRateReport, Versus
from bothways.core.vocabulary import Label, Lane, Outcome
from bothways.schemas.common import Page
from bothways.schemas.experiments import CaseEvidence, CaseResult
from bothways.schemas.history import Bucket, HistoryRow
from bothways.schemas.imports import Imported
from bothways.schemas.reviews import BlindLabel, CalibrationReport, Review, Reviewable, ReviewQueue

Outcomes = Outcome | Sequence[Outcome] | None
Recorded = FilePath | Upload | Fields
"""A file of verdicts, or a manifest itself."""


class Results(Routes):
    @operation
    def audit(self, experiment: Ref) -> Steps[Audit]:
        """The audit as it stands now."""
        return self._get(Audit, path_of("/v1/experiments/{}/audit", experiment))

    @operation
    def flip_rate(self, experiment: Ref) -> Steps[FlipRateReport]:
        """How often, and where, the order changed the verdict."""
        return self._get(FlipRateReport, path_of("/v1/experiments/{}/flip-rate", experiment))

    @listing
    def cases(
        self, experiment: Ref, *, outcome: Outcomes = None, slice: str | None = None
    ) -> Pages[CaseResult]:
        """The cases with their judgements, in the order of their file."""
        path = path_of("/v1/experiments/{}/cases", experiment)
        return self._pages(Page[CaseResult], path, outcome=outcome, slice=slice)

    @operation
    def case(self, experiment: Ref, case: Ref) -> Steps[CaseEvidence]:
        """One case with each call's exact request, raw reply and attempts."""
        return self._get(CaseEvidence, path_of("/v1/experiments/{}/cases/{}", experiment, case))

    @operation
    def versus(self, experiment: Ref, other: Ref) -> Steps[Versus]:
        """Two judges on the same cases, pair by pair."""
        return self._get(Versus, path_of("/v1/experiments/{}/versus/{}", experiment, other))

    @listing
    def history(
        self,
        *,
        series: str | None = None,
        judge: str | None = None,
        start: date | None = None,
        end: date | None = None,
        bucket: Bucket = "run",
    ) -> Pages[HistoryRow]:
        """Flip rate and win rate over time, newest first."""
        query = {"series": series, "judge": judge, "bucket": bucket, **between(start, end)}
        oldest_first = self._pages(Page[HistoryRow], "/v1/flip-rate", **query)

        def newest_first(cursor: str | None) -> Steps[Fetched[HistoryRow]]:
            rows, cursor = yield from oldest_first(cursor)
            return rows[::-1], cursor

        return newest_first

    @operation
    def export(self, experiment: Ref, to: FilePath | IO[bytes]) -> Steps[None]:
        """Save the evidence bundle, which `bothways audit` can verify."""
        return self._download(path_of("/v1/experiments/{}/export", experiment), to)

    @operation
    def export_manifest(self, experiment: Ref, to: FilePath | IO[bytes]) -> Steps[None]:
        """Save the verdicts without any text."""
        return self._download(path_of("/v1/experiments/{}/manifest", experiment), to)

    @operation
    def export_cases(
        self,
        experiment: Ref,
        to: FilePath | IO[bytes],
        *,
        format: Literal["csv", "jsonl"],
        outcome: Outcomes = None,
        slice: str | None = None,
    ) -> Steps[None]:
        """Save each case's result."""
        path = path_of("/v1/experiments/{}/cases.{}", experiment, format)
        return self._download(path, to, outcome=outcome, slice=slice)

    @operation
    def audit_recorded(
        self,
        verdicts: Recorded,
        *,
        cases: Cases | None = None,
        columns: Mapping[str, str] | None = None,
        **spec: Unpack[RecordOptions],
    ) -> Steps[Audit]:
        """Audit a manifest or another judge's log. Nothing is stored."""
        files = {"file": _as_file(verdicts), "cases": cases}
        return self._upload(Audit, "/v1/audits", files, spec, columns=columns)

    @operation
    def import_recorded(
        self,
        verdicts: Recorded,
        *,
        cases: Cases | None = None,
        columns: Mapping[str, str] | None = None,
        idempotency_key: str | None = None,
        **spec: Unpack[RecordOptions],
    ) -> Steps[Imported]:
        """Store a manifest or another judge's log as completed experiments."""
        files = {"file": _as_file(verdicts), "cases": cases}
        return self._upload(
            Imported, "/v1/imports", files, spec, columns=columns, idempotency_key=idempotency_key
        )

    @listing
    def review_queues(self) -> Pages[Reviewable]:
        """The experiments that this key may review, newest first."""
        return self._pages(Page[Reviewable], "/v1/review-queues")

    @operation
    def review_queue(
        self, experiment: Ref, *, lane: Lane = "adjudication", limit: int = 10
    ) -> Steps[ReviewQueue]:
        """The next pairs for this key, blind. Answer them, then ask again."""
        path = path_of("/v1/experiments/{}/review-queue", experiment)
        return self._get(ReviewQueue, path, lane=lane, limit=limit)

    @operation
    def review(
        self,
        experiment: Ref,
        *,
        label: Label | BlindLabel,
        case: str | None = None,
        item: str | None = None,
        note: str | None = None,
    ) -> Steps[Review]:
        """Label a `case` by its sides, or answer an `item` of the queue by its positions."""
        path = path_of("/v1/experiments/{}/reviews", experiment)
        return self._post(Review, path, {"case": case, "item": item, "label": label, "note": note})

    @listing
    def reviews(self, experiment: Ref, *, case: str | None = None) -> Pages[Review]:
        """Every review, newest first."""
        path = path_of("/v1/experiments/{}/reviews", experiment)
        return self._pages(Page[Review], path, case=case)

    @operation
    def calibration(self, experiment: Ref) -> Steps[CalibrationReport]:
        """How far the judge agrees with people."""
        return self._get(CalibrationReport, path_of("/v1/experiments/{}/calibration", experiment))


def between(start: date | None, end: date | None) -> dict[str, str | None]:
    return {"from": start.isoformat() if start else None, "to": end.isoformat() if end else None}


def _as_file(verdicts: Recorded) -> FilePath | Upload:
    if isinstance(verdicts, Mapping):
        return Upload("The manifest", io.BytesIO(as_json(verdicts, place="The manifest")))
    return verdicts

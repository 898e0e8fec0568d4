"""Submitting and steering experiments, and single comparisons."""

from collections.abc import Mapping, Sequence
from typing import Unpack

from bothways.client.audits import Audit
from bothways.client.exchange import Ref, path_of
from bothways.client.files import Cases
from bothways.client.options import ComparisonOptions, ExperimentOptions, Fields, JudgeOptions
from bothways.client.routes import Routes, Watcher
from bothways.client.steps import Pages, Steps, listing, operation
from bothways.core.vocabulary import Status
from bothways.errors import Conflict
from bothways.schemas.cases import Message, Transcript
from bothways.schemas.common import Page
from bothways.schemas.estimates import Estimate
from bothways.schemas.experiments import CaseEvidence, Comparison, Experiment
from bothways.schemas.judges import SavedJudge


class Unfinished(Conflict):
    """An experiment was paused or cancelled while its audit was awaited."""

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(f"{experiment.id} is {experiment.status}. {experiment.reason}")
        self.experiment = experiment


class Experiments(Routes):
    @operation
    def submit(
        self,
        cases: Cases | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        idempotency_key: str | None = None,
        **spec: Unpack[ExperimentOptions],
    ) -> Steps[Experiment]:
        """Start an experiment. `columns` names a file's column for a field, as `--map` does."""
        return self._upload(
            Experiment,
            "/v1/experiments",
            {"file": cases},
            spec,
            columns=columns,
            idempotency_key=idempotency_key,
        )

    @operation
    def estimate(
        self,
        cases: Cases | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        **spec: Unpack[ExperimentOptions],
    ) -> Steps[Estimate]:
        """The calls, tokens and cost that `submit` would take. Nothing is run."""
        return self._upload(Estimate, "/v1/estimates", {"file": cases}, spec, columns=columns)

    @operation
    def wait(
        self,
        experiment: Ref,
        *,
        timeout: float | None = None,
        progress: Watcher[Experiment] = False,
    ) -> Steps[Experiment]:
        """The experiment once it is completed, paused or cancelled; or TimeoutError."""
        return self._wait(Experiment, path_of("/v1/experiments/{}", experiment), timeout, progress)

    @operation
    def result(
        self,
        experiment: Ref,
        *,
        timeout: float | None = None,
        progress: Watcher[Experiment] = False,
    ) -> Steps[Audit]:
        """Wait for the final audit. Raises Unfinished if the experiment pauses or is cancelled."""
        path = path_of("/v1/experiments/{}", experiment)
        settled = yield from self._wait(Experiment, path, timeout, progress)
        if settled.status != "completed":
            raise Unfinished(settled)
        return (yield from self._get(Audit, f"{path}/audit"))

    @operation
    def experiment(self, experiment: Ref) -> Steps[Experiment]:
        """Its status, progress, tokens and cost."""
        return self._get(Experiment, path_of("/v1/experiments/{}", experiment))

    @listing
    def experiments(
        self, *, series: str | None = None, status: Status | None = None
    ) -> Pages[Experiment]:
        """The team's experiments, newest first."""
        return self._pages(Page[Experiment], "/v1/experiments", series=series, status=status)

    @operation
    def pause(self, experiment: Ref) -> Steps[Experiment]:
        """Start no more calls. Those in flight are still stored."""
        return self._ask(Experiment, "POST", path_of("/v1/experiments/{}/pause", experiment))

    @operation
    def resume(self, experiment: Ref) -> Steps[Experiment]:
        """Go on with a paused experiment."""
        return self._ask(Experiment, "POST", path_of("/v1/experiments/{}/resume", experiment))

    @operation
    def cancel(self, experiment: Ref) -> Steps[Experiment]:
        """End it for good, keeping what was judged."""
        return self._ask(Experiment, "POST", path_of("/v1/experiments/{}/cancel", experiment))

    @operation
    def set_budget(self, experiment: Ref, budget_usd: float | None) -> Steps[Experiment]:
        """Raising the budget resumes what it paused. None lifts it."""
        path = path_of("/v1/experiments/{}", experiment)
        return self._patch(Experiment, path, {"budget_usd": budget_usd})

    @operation
    def delete(self, experiment: Ref) -> Steps[None]:
        """Erase it with all its texts and verdicts."""
        return self._delete(path_of("/v1/experiments/{}", experiment))

    @operation
    def compare(
        self,
        task: str | Sequence[Message | Fields],
        *,
        a: str | Transcript | Fields | None,
        b: str | Transcript | Fields | None,
        wait: float = 30,
        idempotency_key: str | None = None,
        **fields: Unpack[ComparisonOptions],
    ) -> Steps[Comparison]:
        """Judge one pair in both orders. If `wait` seconds pass first, its outcome is `pending`."""
        return self._post(
            Comparison,
            "/v1/comparisons",
            {"task": task, "a": a, "b": b, **fields},
            query={"wait": wait},
            waits=wait,
            idempotency_key=idempotency_key,
        )

    @operation
    def comparison(self, comparison: Ref, *, wait: float = 0) -> Steps[Comparison]:
        """A comparison's outcome and judgements."""
        path = path_of("/v1/comparisons/{}", comparison)
        return self._ask(Comparison, "GET", path, query={"wait": wait}, waits=wait)

    @operation
    def comparison_evidence(self, comparison: Ref) -> Steps[CaseEvidence]:
        """Its texts, with each call's exact request, raw reply and attempts."""
        return self._get(CaseEvidence, path_of("/v1/comparisons/{}/evidence", comparison))

    @operation
    def delete_comparison(self, comparison: Ref) -> Steps[None]:
        """Erase a comparison."""
        return self._delete(path_of("/v1/comparisons/{}", comparison))

    @operation
    def save_judge(self, name: str, **judge: Unpack[JudgeOptions]) -> Steps[SavedJudge]:
        """Save a judge. A change under the same name is its next version."""
        return self._post(SavedJudge, "/v1/judges", {"name": name, **judge})

    @operation
    def judge(self, name: str) -> Steps[SavedJudge]:
        """The newest version, or with `name@3` the third."""
        return self._get(SavedJudge, path_of("/v1/judges/{}", name))

    @listing
    def judges(self, *, name: str | None = None) -> Pages[SavedJudge]:
        """Every version of the team's saved judges, newest first."""
        return self._pages(Page[SavedJudge], "/v1/judges", name=name)

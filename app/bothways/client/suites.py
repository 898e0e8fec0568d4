"""Rankings and probes: several experiments under one budget."""

from collections.abc import Mapping
from typing import Unpack

from bothways.client.exchange import Ref, path_of
from bothways.client.files import Cases
from bothways.client.options import ProbeOptions, RankingOptions
from bothways.client.routes import Routes, Watcher
from bothways.client.steps import Pages, Steps, listing, operation
from bothways.schemas.cases import RankingCase
from bothways.schemas.common import Page
from bothways.schemas.estimates import Estimate
from bothways.schemas.probes import ProbeReport
from bothways.schemas.rankings import Ranking
from bothways.schemas.suites import Suite


class Rankings(Routes):
    @operation
    def submit_ranking(
        self,
        cases: Cases | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        idempotency_key: str | None = None,
        **spec: Unpack[RankingOptions],
    ) -> Steps[Ranking]:
        """Rank the systems of the cases' `answers`, or of finished `experiments`."""
        return self._upload(
            Ranking,
            "/v1/rankings",
            {"file": cases},
            spec,
            columns=columns,
            case_shape=RankingCase,
            idempotency_key=idempotency_key,
        )

    @operation
    def estimate_ranking(
        self,
        cases: Cases | None = None,
        *,
        columns: Mapping[str, str] | None = None,
        **spec: Unpack[RankingOptions],
    ) -> Steps[Estimate]:
        """What `submit_ranking` would take. Nothing is run."""
        return self._upload(
            Estimate,
            "/v1/estimates/rankings",
            {"file": cases},
            spec,
            case_shape=RankingCase,
            columns=columns,
        )

    @operation
    def wait_for_ranking(
        self, ranking: Ref, *, timeout: float | None = None, progress: Watcher[Ranking] = False
    ) -> Steps[Ranking]:
        """The ranking once it is completed, paused or cancelled; or TimeoutError."""
        return self._wait(Ranking, path_of("/v1/rankings/{}", ranking), timeout, progress)

    @operation
    def ranking(self, ranking: Ref) -> Steps[Ranking]:
        """The leaderboard as it stands now."""
        return self._get(Ranking, path_of("/v1/rankings/{}", ranking))

    @listing
    def rankings(self) -> Pages[Suite]:
        """The team's rankings, newest first."""
        return self._pages(Page[Suite], "/v1/rankings")

    @operation
    def pause_ranking(self, ranking: Ref) -> Steps[Ranking]:
        return self._ask(Ranking, "POST", path_of("/v1/rankings/{}/pause", ranking))

    @operation
    def resume_ranking(self, ranking: Ref) -> Steps[Ranking]:
        return self._ask(Ranking, "POST", path_of("/v1/rankings/{}/resume", ranking))

    @operation
    def cancel_ranking(self, ranking: Ref) -> Steps[Ranking]:
        return self._ask(Ranking, "POST", path_of("/v1/rankings/{}/cancel", ranking))

    @operation
    def set_ranking_budget(self, ranking: Ref, budget_usd: float | None) -> Steps[Ranking]:
        return self._patch(Ranking, path_of("/v1/rankings/{}", ranking), {"budget_usd": budget_usd})

    @operation
    def delete_ranking(self, ranking: Ref) -> Steps[None]:
        return self._delete(path_of("/v1/rankings/{}", ranking))


class Probes(Routes):
    @operation
    def submit_probe(
        self,
        cases: Cases,
        *,
        columns: Mapping[str, str] | None = None,
        idempotency_key: str | None = None,
        **spec: Unpack[ProbeOptions],
    ) -> Steps[ProbeReport]:
        """Start a check-up of one judge or several, on pairs built from these cases."""
        return self._upload(
            ProbeReport,
            "/v1/probes",
            {"file": cases},
            spec,
            columns=columns,
            idempotency_key=idempotency_key,
        )

    @operation
    def estimate_probe(
        self,
        cases: Cases,
        *,
        columns: Mapping[str, str] | None = None,
        **spec: Unpack[ProbeOptions],
    ) -> Steps[Estimate]:
        """What `submit_probe` would take. Nothing is run."""
        return self._upload(
            Estimate, "/v1/estimates/probes", {"file": cases}, spec, columns=columns
        )

    @operation
    def wait_for_probe(
        self, probe: Ref, *, timeout: float | None = None, progress: Watcher[ProbeReport] = False
    ) -> Steps[ProbeReport]:
        """The probe once it is completed, paused or cancelled; or TimeoutError."""
        return self._wait(ProbeReport, path_of("/v1/probes/{}", probe), timeout, progress)

    @operation
    def probe(self, probe: Ref) -> Steps[ProbeReport]:
        """The check-up as it stands now."""
        return self._get(ProbeReport, path_of("/v1/probes/{}", probe))

    @listing
    def probes(self) -> Pages[Suite]:
        """The team's probes, newest first."""
        return self._pages(Page[Suite], "/v1/probes")

    @operation
    def pause_probe(self, probe: Ref) -> Steps[ProbeReport]:
        return self._ask(ProbeReport, "POST", path_of("/v1/probes/{}/pause", probe))

    @operation
    def resume_probe(self, probe: Ref) -> Steps[ProbeReport]:
        return self._ask(ProbeReport, "POST", path_of("/v1/probes/{}/resume", probe))

    @operation
    def cancel_probe(self, probe: Ref) -> Steps[ProbeReport]:
        return self._ask(ProbeReport, "POST", path_of("/v1/probes/{}/cancel", probe))

    @operation
    def set_probe_budget(self, probe: Ref, budget_usd: float | None) -> Steps[ProbeReport]:
        return self._patch(ProbeReport, path_of("/v1/probes/{}", probe), {"budget_usd": budget_usd})

    @operation
    def delete_probe(self, probe: Ref) -> Steps[None]:
        return self._delete(path_of("/v1/probes/{}", probe))

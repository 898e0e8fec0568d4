"""Experiments, rankings and probes, as far as the commands can treat them alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast, get_args

from bothways.cli.reporting import Audited, Reports, Status, gate_status
from bothways.core.vocabulary import Outcome
from bothways.errors import Forbidden, Invalid

if TYPE_CHECKING:
    from bothways.client import Client
    from bothways.schemas.experiments import CaseResult, Experiment
    from bothways.schemas.suites import Suite

    Run = Experiment | Suite

Noun = Literal["experiment", "ranking", "probe"]

_PREFIXES: dict[str, Noun] = {"exp": "experiment", "rnk": "ranking", "prb": "probe"}


class Kind(NamedTuple):
    """One client's methods for one kind of run."""

    noun: Noun
    estimate: Callable[..., Any]
    submit: Callable[..., Run]
    read: Callable[[str], Run]
    every: Callable[..., Iterator[Run]]
    wait: Callable[..., Run]
    pause: Callable[[str], Run]
    resume: Callable[[str], Run]
    cancel: Callable[[str], Run]
    set_budget: Callable[[str, float | None], Run]
    delete: Callable[[str], None]


def noun_of(run_id: str) -> Noun:
    if (noun := _PREFIXES.get(run_id.partition("_")[0])) is None:
        starts = ", ".join(f"{prefix}_" for prefix in _PREFIXES)
        raise Invalid(f'"{run_id}" is not an id, which starts with {starts}. See `bothways list`.')
    return noun


def kind_of(client: Client, noun: Noun) -> Kind:
    if noun == "experiment":
        return Kind(
            noun,
            client.estimate,
            client.submit,
            client.experiment,
            client.experiments,
            client.wait,
            client.pause,
            client.resume,
            client.cancel,
            client.set_budget,
            client.delete,
        )
    if noun == "ranking":
        return Kind(
            noun,
            client.estimate_ranking,
            client.submit_ranking,
            client.ranking,
            client.rankings,
            client.wait_for_ranking,
            client.pause_ranking,
            client.resume_ranking,
            client.cancel_ranking,
            client.set_ranking_budget,
            client.delete_ranking,
        )
    return Kind(
        noun,
        client.estimate_probe,
        client.submit_probe,
        client.probe,
        client.probes,
        client.wait_for_probe,
        client.pause_probe,
        client.resume_probe,
        client.cancel_probe,
        client.set_probe_budget,
        client.delete_probe,
    )


def report(client: Client, run: Run, reports: Reports) -> Status:
    """Give the result as it stands, and the exit status that it earns."""
    status = _report_audit if noun_of(run.id) == "experiment" else _report_suite
    earned = status(client, run, reports)
    return earned if run.status == "completed" else Status.NOT_DONE


def _report_audit(client: Client, run: Run, reports: Reports) -> Status:
    def cases() -> Iterator[CaseResult]:
        from bothways.formats.reports.html import CASES_AN_OUTCOME

        with suppress(Forbidden):  # A viewer's page has the figures alone.
            for outcome in get_args(Outcome):
                yield from islice(client.cases(run, outcome=outcome), CASES_AN_OUTCOME)

    audit = client.audit(run)
    reports.give_audits([Audited(audit, client.flip_rate(run), cases, cast("Experiment", run))])
    if audit.gate is None and audit.finding == "no_evidence":
        return Status.NOT_DONE
    return gate_status([audit])


def _report_suite(_: Client, run: Run, reports: Reports) -> Status:
    from bothways.formats.reports.suites import probe_report, ranking_report
    from bothways.schemas.probes import ProbeReport
    from bothways.schemas.rankings import Ranking

    if isinstance(run, Ranking):
        reports.give(run, ranking_report(run))
        return Status.DONE if run.rated_pairs else Status.NOT_DONE
    if not isinstance(run, ProbeReport):
        raise TypeError(f"{run.id} has no figures to report.")
    reports.give(run, probe_report(run))
    rates = [weakness.flip_rate for checkup in run.judges for weakness in checkup.weaknesses]
    return Status.DONE if any(rate.of for rate in rates) else Status.NOT_DONE

"""The commands that list, show and steer experiments, rankings and probes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from bothways.cli import options as o
from bothways.cli import output
from bothways.cli.kinds import Noun, kind_of, noun_of
from bothways.cli.launching import Launch, confirm
from bothways.cli.reporting import Reports
from bothways.connection import connect, open_connection
from bothways.core.vocabulary import Status
from bothways.formats.reports.blocks import Cell

if TYPE_CHECKING:
    from bothways.cli.kinds import Run


def list_(
    kind: Annotated[Noun, Option(help="What to list.")] = "experiment",
    series: Annotated[str | None, Option(metavar="NAME", help="Only this series.")] = None,
    status: Annotated[Status | None, Option(help="Only those in this state.")] = None,
    parts: Annotated[
        bool, Option("--parts", help="Also the experiments that rankings and probes consist of.")
    ] = False,
    limit: o.Limit = 20,
    as_json: o.AsJson = False,
    data_dir: o.DataDir = None,
) -> None:
    """List the team's experiments, newest first.

    \b
    Examples:
      bothways list --status paused
      bothways list --kind ranking
    """
    if series is not None and kind != "experiment":
        raise BadParameter("only experiments have a series.", param_hint="--series")
    filters = {"series": series, "status": status} if kind == "experiment" else {}
    with connect(data_dir, workers=0) as client:
        runs = kind_of(client, kind).every(**filters)
        runs = (run for run in runs if parts or not getattr(run, "parent", None))
        found, has_more = output.first((run for run in runs if status in (None, run.status)), limit)
    output.show_json(found) if as_json else show_runs(found)
    if has_more:
        output.remark(output.MORE)


def show_runs(runs: Iterable["Run"]) -> None:
    output.show_rows(["Id", "Created", "Status", "Cases", "Cost", "Name"], map(_row, runs))


def _row(run: "Run") -> list[Cell]:
    from bothways.formats.reports.numbers import dollars
    from bothways.schemas.experiments import Experiment

    name = run.name
    if not name and isinstance(run, Experiment) and run.baseline.name and run.candidate.name:
        name = f"{run.candidate.name} against {run.baseline.name}"
    cases = f"{run.progress.cases_done}/{run.progress.cases}"
    return [
        run.id,
        output.when(run.created_at),
        run.status,
        cases,
        dollars(run.cost_usd),
        name or "-",
    ]


def show(
    run_id: o.RunId,
    as_json: o.AsJson = False,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    html: o.Html = None,
    data_dir: o.DataDir = None,
) -> None:
    """Print a report as it stands, and exit as `run` would.

    \b
    Example:
      bothways show ID --html report.html
    """
    reports = _reports(run_id, Reports(as_json=as_json, markdown=markdown, junit=junit, html=html))
    with open_connection(data_dir, workers=0) as connection:
        kind = kind_of(connection.client, noun_of(run_id))
        Launch(reports=reports, data_dir=data_dir).finish(connection, kind, kind.read(run_id))


def resume(
    run_id: o.RunId,
    budget: Annotated[float | None, Option(min=0, metavar="USD", help="A new budget.")] = None,
    detach: o.Detach = False,
    as_json: o.AsJson = False,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    html: o.Html = None,
    data_dir: o.DataDir = None,
) -> None:
    """Go on with what is paused, wait for it, and print its report.

    No stored verdict is paid for again. What is running already is simply waited for.

    \b
    Example:
      bothways resume ID --budget 10
    """
    reports = _reports(run_id, Reports(as_json=as_json, markdown=markdown, junit=junit, html=html))
    launch = Launch(reports=reports, data_dir=data_dir, detach=detach)
    with launch.connection() as connection:
        kind = kind_of(connection.client, noun_of(run_id))
        run = kind.read(run_id) if budget is None else kind.set_budget(run_id, budget)
        if run.status == "paused":
            run = kind.resume(run_id)
        launch.follow(connection, kind, run)


def _reports(run_id: str, reports: Reports) -> Reports:
    if noun_of(run_id) != "experiment" and (reports.junit or reports.html):
        raise BadParameter("--junit and --html are for experiments.")
    return reports


def pause(run_id: o.RunId, data_dir: o.DataDir = None) -> None:
    """Start no more calls, until `resume`."""
    noun = noun_of(run_id)
    with connect(data_dir, workers=0) as client:
        output.say(f"{run_id} is {kind_of(client, noun).pause(run_id).status}.")


def cancel(run_id: o.RunId, data_dir: o.DataDir = None) -> None:
    """End a run for good, keeping what was judged."""
    noun = noun_of(run_id)
    with connect(data_dir, workers=0) as client:
        output.say(f"{run_id} is {kind_of(client, noun).cancel(run_id).status}.")


def delete(run_id: o.RunId, yes: o.Yes = False, data_dir: o.DataDir = None) -> None:
    """Erase a run with all its texts and verdicts."""
    noun = noun_of(run_id)
    with connect(data_dir, workers=0) as client:
        kind = kind_of(client, noun)
        if not yes:
            verdicts = kind.read(run_id).progress.calls_done
            confirm(f"This erases {run_id} and its {verdicts:,} verdicts.", unasked="Give --yes.")
        kind.delete(run_id)
    output.say(f"{run_id} is erased.")

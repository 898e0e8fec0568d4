"""The way of every run: estimate, ask, submit, follow and report."""

from __future__ import annotations

import shlex
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import typer

from bothways.cli import output
from bothways.cli.kinds import Kind, Noun, kind_of, report
from bothways.cli.reporting import Reports, Status
from bothways.connection import Connection, named_url, open_connection, provider_of
from bothways.core.vocabulary import FINISHED
from bothways.errors import Conflict, Invalid
from bothways.formats.reports.blocks import Line

if TYPE_CHECKING:
    from bothways.cli.kinds import Run
    from bothways.client.files import Cases
    from bothways.schemas.estimates import Estimate

ASK_ABOVE_USD = 5


@dataclass(frozen=True, kw_only=True)
class Launch:
    reports: Reports
    data_dir: Path | None
    dry_run: bool = False
    yes: bool = False
    detach: bool = False

    def __post_init__(self) -> None:
        for option in self.reports.files:
            if self.dry_run and option != "--markdown":
                raise typer.BadParameter("--dry-run has no audit to write.", param_hint=option)
            if self.detach and not self.dry_run:
                raise typer.BadParameter(
                    f"--detach waits for no report. Write it with `bothways resume ID {option} "
                    "FILE`, which does.",
                    param_hint=option,
                )

    def start(
        self,
        noun: Noun,
        cases: Cases | None,
        spec: Mapping[str, Any],
        *,
        columns: Mapping[str, str] | None,
    ) -> NoReturn:
        providers = {provider_of(judge) for judge in spec.get("judges") or [spec.get("judge")]}
        is_free = providers == {"builtin"} or bool(spec.get("experiments"))
        provider = min(providers - {"builtin"}, key=str, default="builtin")
        with self.connection(provider=provider) as connection:
            from bothways.client.files import uploadable
            from bothways.schemas.cases import Case

            kind = kind_of(connection.client, noun)
            with nullcontext() if cases is None else uploadable(cases, Case) as upload:
                if self.dry_run or not is_free:
                    self._confirm(kind.estimate(upload, columns=columns, **spec), spec)
                try:
                    run = kind.submit(upload, columns=columns, **spec)
                except KeyboardInterrupt:
                    output.remark("Stopped. If it had been sent whole, `bothways list` shows it.")
                    raise typer.Exit(Status.NOT_DONE) from None
            self.follow(connection, kind, run)

    @contextmanager
    def connection(self, *, provider: str | None = None) -> Iterator[Connection]:
        workers = 0 if self.dry_run or self.detach else 1
        with (
            _sigterm_as_interrupt(),
            open_connection(self.data_dir, workers=workers, provider=provider) as connection,
        ):
            if self.detach and connection.is_temporary and not self.dry_run:
                raise Invalid("--detach needs a server to leave it to. Start `bothways serve`.")
            yield connection

    def follow(self, connection: Connection, kind: Kind, run: Run) -> NoReturn:
        if self.detach:
            output.show_json(run) if self.reports.as_json else output.say(run.id)
            raise typer.Exit
        connection.resume_own_work = partial(kind.resume, run.id)
        try:
            if not sys.stderr.isatty() and run.status not in FINISHED:
                # A job that is killed leaves no other trace of what it started.
                output.remark(f"Judging {run.id}.")
            run = kind.wait(run.id, progress=True)
        except KeyboardInterrupt:
            connection.resume_own_work = None
            with suppress(Conflict):  # It has just finished.
                kind.pause(run.id)
            if (run := kind.read(run.id)).status not in FINISHED:
                self._say_state(connection, kind, run, is_settled=False)
                raise typer.Exit(Status.NOT_DONE) from None
        self.finish(connection, kind, run, is_settled=run.status == "completed")

    def finish(
        self, connection: Connection, kind: Kind, run: Run, *, is_settled: bool = True
    ) -> NoReturn:
        status = report(connection.client, run, self.reports)
        if sys.stderr.isatty():
            output.remark("")
        if sys.stderr.isatty() or run.status != "completed":
            self._say_state(connection, kind, run, is_settled=is_settled)
        raise typer.Exit(status)

    def _say_state(self, connection: Connection, kind: Kind, run: Run, *, is_settled: bool) -> None:
        """A run that has only just stopped has calls in flight, which will outdate any count."""
        from bothways.formats.reports.numbers import dollars

        progress, cost = run.progress, dollars(run.cost_usd)
        calls = f"{progress.calls_done:,} of {progress.calls:,} calls ({cost})"
        state = f"{run.status}, at {calls}" if is_settled else run.status
        output.remark(f"{run.id} is {state}. {run.reason or ''}".rstrip())
        if not is_settled:
            show = self._command("show", run.id)
            output.remark(f"Any calls in flight are still stored. For the count and cost: {show}")
        if run.status == "paused":
            budget = " --budget USD" if "budget" in (run.reason or "").lower() else ""
            output.remark(f"Go on with: {self._command('resume', run.id)}{budget}")
        elif not connection.is_temporary:
            output.remark(f"Dashboard: {connection.client.url}/{kind.noun}s/{run.id}")
        elif kind.noun == "experiment":
            output.remark(f"Read the verdicts: {self._command('cases', run.id)}")

    def _command(self, *words: str) -> str:
        place = ["--data-dir", str(self.data_dir)] if self.data_dir and not named_url() else []
        return shlex.join(["bothways", *words, *place])

    def _confirm(self, estimate: Estimate, spec: Mapping[str, Any]) -> None:
        from bothways.formats.reports.numbers import dollars
        from bothways.formats.reports.suites import estimate_report

        if self.dry_run:
            self.reports.give(estimate, estimate_report(estimate))
            raise typer.Exit
        if estimate.refusal:
            raise Invalid(estimate.refusal)
        output.show([Line(" ".join([estimate.summary, *estimate.notes]), "faint")], to=sys.stderr)
        is_bounded = self.yes or spec.get("budget_usd") is not None
        if not is_bounded and (estimate.cost_usd or 0) > ASK_ABOVE_USD:
            confirm(
                f"This will cost about {dollars(estimate.cost_usd)}.",
                unasked=f"Above ${ASK_ABOVE_USD}, give --yes or --budget USD.",
            )
        if sys.stderr.isatty():
            output.remark("")


def confirm(consequence: str, *, unasked: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise Invalid(f"{consequence} {unasked}")
    print(f"{consequence} Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise typer.Abort


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """A CI job that is cancelled should stop spending, just as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)

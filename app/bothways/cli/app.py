"""The commands, in the order that `--help` lists them."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

from typer import Exit, Option, Typer

from bothways.cli import evidence, judging, output, recorded, runs, servers, teams
from bothways.cli.reporting import Status
from bothways.errors import Refusal


def _group(commands: dict[str, Callable[..., None]], **options: Any) -> Typer:
    # Without rich, which would double the time that help takes.
    group = Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
        **options,
    )
    for name, command in commands.items():
        group.command(name)(command)
    return group


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        output.say(f"bothways {version('bothways')}")
        raise Exit


def _overview(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Is B better than A, and can you trust the judge that says so?

    Commands use the service at BOTHWAYS_URL, with BOTHWAYS_API_KEY. Without one they use the
    server that runs on the data directory, or start their own for as long as they need it.

    \b
    Try it, with no key:
      bothways run examples/cases.jsonl --judge builtin/overlap

    \b
    Exit status:
      0  done: the gate passed, or none was declared
      1  invalid input, or an experiment that did not finish
      2  wrong usage
      3  the gate failed
      4  the gate is inconclusive
    """


app = _group(
    {
        "run": judging.run,
        "audit": recorded.audit,
        "rank": judging.rank,
        "probe": judging.probe,
        "import": recorded.import_,
        "list": runs.list_,
        "show": runs.show,
        "cases": evidence.cases,
        "export": evidence.export,
        "pause": runs.pause,
        "resume": runs.resume,
        "cancel": runs.cancel,
        "delete": runs.delete,
        "serve": servers.serve,
        "worker": servers.worker,
        "doctor": servers.doctor,
        "usage": teams.usage,
    },
    callback=_overview,
)
app.add_typer(
    _group({"create": teams.create_team, "list": teams.list_teams, "set": teams.change_team}),
    name="teams",
    description="Add teams and set their limits.",
)
app.add_typer(
    _group({"create": teams.create_key, "list": teams.list_keys, "revoke": teams.revoke_key}),
    name="keys",
    description="Make, list and revoke keys.",
)


def main() -> None:
    # An answer in Korean must not crash a report on a terminal that is set to ASCII.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="bothways")
    except (Refusal, OSError) as refusal:
        output.remark(f"Error: {refusal}")
        sys.exit(Status.NOT_DONE)

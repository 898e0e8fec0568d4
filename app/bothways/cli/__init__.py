"""The command line. Commands import what they need when they run, so that help is quick."""

import sys

import typer

from bothways.cli import servers
from bothways.errors import Refusal

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, no_args_is_help=True)
app.command()(servers.serve)
app.command()(servers.worker)


def main() -> None:
    try:
        app(prog_name="bothways")
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")

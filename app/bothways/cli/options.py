"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bothways.cli.paths import dash_as_stdin

DataDir = Annotated[
    Path | None,
    Option(metavar="DIR", help="The data directory. Default: BOTHWAYS_DATA_DIR, or ~/.bothways."),
]
RunId = Annotated[str, Argument(metavar="ID", help="An experiment, a ranking or a probe.")]
ExperimentId = Annotated[str, Argument(metavar="ID", help="An experiment.")]
AsJson = Annotated[
    bool, Option("--json", help="Print the API's JSON, and nothing else, on standard output.")
]
Limit = Annotated[int, Option(min=0, metavar="N", help="The most to print; 0 prints all.")]

Judge = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="provider/model or a saved judge. Default: anthropic/claude-haiku-4-5. The rules "
        "builtin/overlap, builtin/longer and builtin/first need no key.",
    ),
]
Criterion = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help="A sentence, or a preset: helpfulness (the default), accuracy, specific-fact, "
        "instructions, faithfulness.",
    ),
]
Repeats = Annotated[int | None, Option(min=1, metavar="N", help="Calls in each order. Default: 1.")]
Name = Annotated[str | None, Option(metavar="TEXT", help="What lists and reports call it.")]
Series = Annotated[
    str | None, Option(metavar="NAME", help="The series, whose runs the history shows together.")
]
Spec = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        callback=dash_as_stdin,
        help="Any other field, such as the gate, in TOML, YAML or JSON.",
    ),
]
Columns = Annotated[
    list[str] | None,
    Option("--map", metavar="FIELD=COLUMN", help="The column that holds a field. Repeatable."),
]
Budget = Annotated[
    float | None, Option(min=0, metavar="USD", help="Pause before spending more than this.")
]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the estimate, and call no model.")]
Detach = Annotated[bool, Option("--detach", help="Print the id and leave it to the server.")]

Markdown = Annotated[Path | None, Option(metavar="FILE", help="Also write a Markdown report.")]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Also write the gate as JUnit XML.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write a page that stands alone.")]

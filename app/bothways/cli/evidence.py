"""The commands that read an experiment's cases, and take its evidence away."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from bothways.cli import options as o
from bothways.cli import output
from bothways.connection import connect
from bothways.core.vocabulary import Outcome

Format = Literal["bundle", "manifest", "csv", "jsonl"]
Outcomes = Annotated[
    list[Outcome] | None, Option("--outcome", help="Only cases that ended so. Repeatable.")
]
Slice = Annotated[str | None, Option("--slice", metavar="NAME", help="Only this slice's cases.")]

_SUFFIXES = {"bundle": "bundle.jsonl", "manifest": "manifest.json", "csv": "csv", "jsonl": "jsonl"}
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_FOREIGN_SUFFIXES = (
    *(".xlsx", ".xls", ".ods", ".tsv", ".parquet", ".html", ".htm", ".md", ".xml", ".pdf"),
    *(".yaml", ".yml", ".toml", ".zip", ".gz"),
)


def cases(
    experiment: o.ExperimentId,
    case: Annotated[
        str | None, Argument(metavar="CASE", help="One case, whole, with each call's evidence.")
    ] = None,
    outcomes: Outcomes = None,
    slice_name: Slice = None,
    limit: o.Limit = 20,
    as_json: o.AsJson = False,
    data_dir: o.DataDir = None,
) -> None:
    """Read an experiment's cases, with the judge's reasons.

    \b
    Examples:
      bothways cases ID --outcome order_disagreement --outcome stable_A
      bothways cases ID c7 --json
    """
    with connect(data_dir, workers=0) as client:
        from bothways.formats.reports.cases import case_report, evidence_report

        if case is not None:
            evidence = client.case(experiment, case)
            output.show_json(evidence) if as_json else output.show(evidence_report(evidence))
            return
        every = client.cases(experiment, outcome=outcomes, slice=slice_name)
        found, has_more = output.first(every, limit)
    if as_json:
        output.show_json(found)
    elif found:
        output.show(block for each in found for block in case_report(each))
    else:
        output.remark("No case matches.")
    if has_more:
        output.remark(output.MORE)


def export(
    experiment: o.ExperimentId,
    to: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Default: standard output, or from a terminal a file named after the experiment.",
        ),
    ] = None,
    file_format: Annotated[
        Format | None, Option("--format", help="Default: csv for a .csv file, else bundle.")
    ] = None,
    outcomes: Outcomes = None,
    slice_name: Slice = None,
    data_dir: o.DataDir = None,
) -> None:
    """Save an experiment's evidence, or each case's result.

    A bundle holds every request and raw reply, and `bothways audit` verifies it. A manifest holds
    the verdicts without any text. csv and jsonl have a row for each case.

    \b
    Examples:
      bothways export ID -o evidence.jsonl
      bothways export ID -o losses.csv --outcome stable_A
    """
    suffix = to.suffix.lower() if to else ""
    file_format = file_format or ("csv" if suffix == ".csv" else "bundle")
    if suffix in _FOREIGN_SUFFIXES + (_JSON_SUFFIXES if file_format == "csv" else (".csv",)):
        raise BadParameter(
            f"a {file_format} export is no {suffix} file. Name a .csv file for a table, which "
            "Excel opens, or a .jsonl or .json file for the other formats.",
            param_hint="--output",
        )
    if file_format in ("bundle", "manifest") and (outcomes or slice_name is not None):
        raise BadParameter(f"a {file_format} holds every case. Filter with --format csv or jsonl.")
    with connect(data_dir, workers=0) as client:
        if to is None and sys.stdout.isatty():
            to = Path(f"{client.experiment(experiment).id}.{_SUFFIXES[file_format]}")
        target = sys.stdout.buffer if to is None or to == Path("-") else to
        if file_format == "bundle":
            client.export(experiment, target)
        elif file_format == "manifest":
            client.export_manifest(experiment, target)
        else:
            client.export_cases(
                experiment, target, format=file_format, outcome=outcomes, slice=slice_name
            )
    sys.stdout.flush()
    if isinstance(target, Path) and sys.stderr.isatty():
        output.remark(f"Saved the {file_format} as {target}.")

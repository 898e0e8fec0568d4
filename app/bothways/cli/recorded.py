"""The commands for verdicts that exist already."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from bothways.cli import options as o
from bothways.cli import output
from bothways.cli.paths import dash_as_stdin, require_file
from bothways.cli.reporting import Audited, Reports, gate_status
from bothways.cli.runs import show_runs
from bothways.cli.specs import columns_of, local_limits, read_fields
from bothways.connection import connect

Cases = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        callback=dash_as_stdin,
        help="Cases that add texts, slices and labels, by id.",
    ),
]


def audit(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE",
            callback=dash_as_stdin,
            help="A manifest, a bundle, or a FastChat or Arena-Hard log.",
        ),
    ],
    cases: Cases = None,
    columns: o.Columns = None,
    spec: o.Spec = None,
    as_json: o.AsJson = False,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    html: o.Html = None,
) -> None:
    """Audit recorded verdicts, with no server and no model call.

    A bundle is verified first. A log of several judges or pairs of systems gives an audit for
    each, and with --json an array.

    \b
    Examples:
      bothways audit examples/manifest.json
      bothways audit gpt-4_pair.jsonl --cases labelled.csv --spec gate.toml
    """
    from bothways.formats.offline import audit_file
    from bothways.formats.text import opened
    from bothways.schemas.experiments import ExperimentSpec

    reports = Reports(
        as_json=as_json, markdown=markdown, junit=junit, html=html, inputs=[file, cases, spec]
    )
    limits, mapping = local_limits(), columns_of(columns)
    declared = ExperimentSpec(**read_fields(spec, "experiment")) if spec else None
    with ExitStack() as stack:
        stream, known = stack.enter_context(opened(file)), None
        if cases is not None:
            from bothways.formats.cases import read_cases

            texts = stack.enter_context(opened(cases))
            known = read_cases(texts, name=str(cases), limits=limits, mapping=mapping)
        found = audit_file(stream, name=str(file), limits=limits, cases=known, spec=declared)
        for sentence in filter(None, (each.verified for each in found)):
            output.remark(sentence)
        reports.give_audits([Audited(each.audit, each.flips, each.cases) for each in found])
    raise Exit(gate_status(each.audit for each in found))


def import_(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE",
            callback=dash_as_stdin,
            help="A manifest, or a FastChat or Arena-Hard log.",
        ),
    ],
    cases: Cases = None,
    columns: o.Columns = None,
    spec: o.Spec = None,
    name: o.Name = None,
    series: o.Series = None,
    as_json: o.AsJson = False,
    data_dir: o.DataDir = None,
) -> None:
    """Store recorded verdicts as completed experiments.

    They can then be reviewed, ranked, and compared with another judge's.

    \b
    Example:
      bothways import gpt-4_pair.jsonl --series mt-bench
    """
    from bothways.schemas.imports import RecordSpec

    fields = read_fields(spec, "experiment", name=name, series=series)
    # One spec serves `run` too, and how to make calls means nothing here.
    fields = {field: value for field, value in fields.items() if field in RecordSpec.model_fields}
    require_file(file)
    require_file(cases)
    with connect(data_dir, workers=0) as client:
        made = client.import_recorded(file, cases=cases, columns=columns_of(columns), **fields)
    output.show_json(made) if as_json else show_runs(made.experiments)

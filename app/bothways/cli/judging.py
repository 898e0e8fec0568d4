"""The commands that have answers judged."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from bothways.cli import options as o
from bothways.cli.launching import Launch
from bothways.cli.paths import dash_as_stdin, require_file
from bothways.cli.reporting import Reports
from bothways.cli.specs import Fields, chosen_judge, columns_of, local_limits, read_fields
from bothways.errors import Invalid

_FORMATS = "JSON Lines, JSON, CSV, TSV or xlsx; - for standard input"


def run(
    file: Annotated[
        Path | None,
        Argument(
            metavar="FILE", callback=dash_as_stdin, help=f"Cases with task, a and b: {_FORMATS}."
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        Option(
            metavar="OLD",
            callback=dash_as_stdin,
            help="In place of FILE: the results before the change.",
        ),
    ] = None,
    candidate: Annotated[
        Path | None,
        Option(
            metavar="NEW", callback=dash_as_stdin, help="The results after it, joined to OLD by id."
        ),
    ] = None,
    questions: Annotated[
        Path | None,
        Option(
            metavar="FILE", callback=dash_as_stdin, help="The questions of FastChat answer files."
        ),
    ] = None,
    columns: o.Columns = None,
    judge: o.Judge = None,
    criterion: o.Criterion = None,
    repeats: o.Repeats = None,
    spec: o.Spec = None,
    name: o.Name = None,
    series: o.Series = None,
    budget: o.Budget = None,
    dry_run: o.DryRun = False,
    yes: o.Yes = False,
    detach: o.Detach = False,
    as_json: o.AsJson = False,
    markdown: o.Markdown = None,
    junit: o.Junit = None,
    html: o.Html = None,
    data_dir: o.DataDir = None,
) -> None:
    """Judge each pair in both orders, and print the audit.

    An estimate above $5 needs a confirmation, --yes or a budget. Ctrl-C pauses the experiment.

    \b
    Examples:
      bothways run examples/cases.jsonl --judge builtin/overlap
      bothways run cases.csv --map task=Question --criterion accuracy --dry-run
      bothways run --baseline old.jsonl --candidate new.jsonl --spec gate.toml
    """
    inputs = [file, spec, questions, *map(_result_file, filter(None, (baseline, candidate)))]
    reports = Reports(as_json=as_json, markdown=markdown, junit=junit, html=html, inputs=inputs)
    fields = read_fields(
        spec, "experiment", name=name, series=series, repeats=repeats, budget_usd=budget
    )
    fields["judge"] = chosen_judge(fields.get("judge"), judge, criterion)
    mapping = columns_of(columns)
    cases: Any = file
    if baseline and candidate and not file:
        cases, mapping = _joined(baseline, candidate, questions, mapping, fields), None
    elif baseline or candidate or questions or not (file or fields.get("cases_from")):
        raise BadParameter("give FILE, or else both --baseline OLD and --candidate NEW.")
    require_file(file)
    launch = Launch(reports=reports, data_dir=data_dir, dry_run=dry_run, yes=yes, detach=detach)
    launch.start("experiment", cases, fields, columns=mapping)


def _result_file(path: Path) -> Path:
    from bothways.formats.result_files import file_and_column

    return file_and_column(path)[0]


def _joined(
    old: Path, new: Path, questions: Path | None, mapping: dict[str, str] | None, fields: Fields
) -> Any:
    """The cases of two result files. What the files say of their systems goes into `fields`."""
    from bothways.formats.results import join_results

    joined = join_results(old, new, limits=local_limits(), mapping=mapping, questions=questions)
    for side, system in (("baseline", joined.baseline), ("candidate", joined.candidate)):
        fields[side] = system.model_dump(exclude_unset=True) | fields.get(side, {})
    return (case for _, case in joined)


def rank(
    file: Annotated[
        Path | None,
        Argument(
            metavar="FILE", callback=dash_as_stdin, help=f"Cases with task and answers: {_FORMATS}."
        ),
    ] = None,
    experiments: Annotated[
        list[str] | None,
        Option("--experiment", metavar="ID", help="In place of FILE: a finished one. Repeatable."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="SYSTEM", help="Each other system meets only this one.")
    ] = None,
    extends: Annotated[
        str | None, Option(metavar="ID", help="An earlier ranking: only new systems are judged.")
    ] = None,
    columns: o.Columns = None,
    judge: o.Judge = None,
    criterion: o.Criterion = None,
    repeats: o.Repeats = None,
    spec: o.Spec = None,
    name: o.Name = None,
    budget: o.Budget = None,
    dry_run: o.DryRun = False,
    yes: o.Yes = False,
    detach: o.Detach = False,
    as_json: o.AsJson = False,
    markdown: o.Markdown = None,
    data_dir: o.DataDir = None,
) -> None:
    """Rank several systems by their answers to the same tasks.

    \b
    Examples:
      bothways rank examples/answers.jsonl --judge builtin/overlap
      bothways rank answers.csv --baseline production --budget 20
    """
    reports = Reports(as_json=as_json, markdown=markdown, inputs=[file, spec])
    fields = read_fields(
        spec,
        "ranking",
        name=name,
        repeats=repeats,
        budget_usd=budget,
        baseline=baseline,
        extends=extends,
        experiments=experiments or None,
    )
    if chosen := chosen_judge(fields.get("judge"), judge, criterion):
        fields["judge"] = chosen
    if not (file or fields.get("experiments")):
        raise BadParameter("give FILE, or else finished experiments with --experiment ID.")
    require_file(file)
    launch = Launch(reports=reports, data_dir=data_dir, dry_run=dry_run, yes=yes, detach=detach)
    launch.start("ranking", file, fields, columns=columns_of(columns))


def probe(
    file: Annotated[
        Path,
        Argument(metavar="FILE", callback=dash_as_stdin, help=f"Cases to build on: {_FORMATS}."),
    ],
    judges: Annotated[
        list[str] | None,
        Option("--judge", metavar="MODEL", help="As for run. Repeat it to compare judges."),
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="The most cases to build on. Default: 100.")
    ] = None,
    columns: o.Columns = None,
    criterion: o.Criterion = None,
    repeats: o.Repeats = None,
    spec: o.Spec = None,
    name: o.Name = None,
    budget: o.Budget = None,
    dry_run: o.DryRun = False,
    yes: o.Yes = False,
    detach: o.Detach = False,
    as_json: o.AsJson = False,
    markdown: o.Markdown = None,
    data_dir: o.DataDir = None,
) -> None:
    """Check a judge up, on pairs whose right result is known.

    It looks for a favourite position, a taste for padding, and obedience to a planted line.

    \b
    Examples:
      bothways probe examples/cases.jsonl --judge builtin/first --judge builtin/longer
      bothways probe cases.jsonl --criterion accuracy --sample 50
    """
    reports = Reports(as_json=as_json, markdown=markdown, inputs=[file, spec])
    fields = read_fields(
        spec, "probe", name=name, repeats=repeats, budget_usd=budget, sample=sample
    )
    declared, several = fields.pop("judge", None), fields.get("judges")
    if judges:
        fields["judges"] = [chosen_judge(declared, model, criterion) for model in judges]
    elif several and declared:
        raise Invalid(f'{spec}: give "judge" or "judges", and not both.')
    else:
        fields["judges"] = [chosen_judge(each, None, criterion) for each in several or [declared]]
    require_file(file)
    launch = Launch(reports=reports, data_dir=data_dir, dry_run=dry_run, yes=yes, detach=detach)
    launch.start("probe", file, fields, columns=columns_of(columns))

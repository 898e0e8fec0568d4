"""A request's fields, from a `--spec` file and the options that override it."""

from __future__ import annotations

import os
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from typer import BadParameter

from bothways.errors import Invalid

if TYPE_CHECKING:
    from bothways.schemas.common import Limits

Fields = dict[str, Any]

# By name, so that a command without a spec starts its stack before it loads them.
_SHAPES = {
    "experiment": "bothways.schemas.experiments:ExperimentSpec",
    "ranking": "bothways.schemas.rankings:RankingSpec",
    "probe": "bothways.schemas.probes:ProbeSpec",
}


def read_fields(path: Path | None, noun: str, **options: object) -> Fields:
    """The file is checked alone, so that a mistake in it is reported under its name."""
    fields: Fields = {}
    if path is not None:
        from bothways.formats.spec import read_spec
        from bothways.schemas.common import validated

        fields = read_spec(path)
        validated(resolve_name(_SHAPES[noun]), fields, place=str(path))
    return fields | {name: value for name, value in options.items() if value is not None}


def local_limits() -> Limits:
    """The limits on files that are read here, without the rest of a server's settings."""
    from bothways.schemas.common import Limits, validated

    found = {name: os.environ.get(f"BOTHWAYS_{name.upper()}") for name in Limits.model_fields}
    given = {name: value for name, value in found.items() if value}
    return validated(Limits, given, place="A BOTHWAYS_ variable")


def chosen_judge(declared: str | Fields | None, model: str | None, criterion: str | None) -> Any:
    """The spec's judge, with another model or criterion if the options name one."""
    judge = _as_fields(declared or {})
    if model is not None:
        chosen = _as_fields(model)
        judge = judge | chosen if isinstance(judge, dict) and isinstance(chosen, dict) else chosen
    if criterion is None:
        return judge
    if isinstance(judge, str):
        raise Invalid(
            f'--criterion: "{judge}" is a saved judge, whose criterion is fixed. Leave it out, or '
            "give the judge as provider/model."
        )
    return judge | {"criterion": criterion}


def _as_fields(judge: str | Fields) -> str | Fields:
    # No saved judge's name holds a slash.
    return {"model": judge} if isinstance(judge, str) and "/" in judge else judge


def columns_of(pairs: list[str] | None) -> dict[str, str] | None:
    columns: dict[str, str] = {}
    for pair in pairs or ():
        field, sign, column = pair.partition("=")
        if not sign or field in columns:
            raise BadParameter(
                f"{pair!r}. Write FIELD=COLUMN, once for a field, as in --map task=Question.",
                param_hint="--map",
            )
        columns[field] = column
    return columns or None

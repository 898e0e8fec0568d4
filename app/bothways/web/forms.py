"""From a form's texts to the requests that the API takes."""

from typing import Any

from bothways.api.bodies import parse_json
from bothways.errors import Invalid
from bothways.schemas.common import validated
from bothways.schemas.experiments import ExperimentChange, ExperimentSpec
from bothways.web.visits import Visit

GATES: dict[str, tuple[str, dict[str, Any] | None]] = {
    "": ("None", None),
    "no_regression": ("B must not be worse", {"no_regression": True}),
    "better": ("B must be better", {"min_win_rate": 0.5}),
}
MAPPED_FIELDS = {"task": "the task", "a": "A’s answer", "b": "B’s answer"}


def budget_in(visit: Visit) -> float | None:
    return validated(ExperimentChange, {"budget_usd": _number(visit, "budget_usd")}).budget_usd


def mapping_in(visit: Visit) -> dict[str, str] | None:
    return _given({name: visit.field(f"column_{name}") for name in MAPPED_FIELDS}) or None


def spec_in(visit: Visit) -> ExperimentSpec:
    field = visit.field
    if field("gate") not in GATES:
        raise Invalid(f'"gate" should be one of: {", ".join(filter(None, GATES))}.')
    fields = {
        "name": field("name"),
        "series": field("series"),
        "baseline": _given({"name": field("baseline"), "model": field("baseline_model")}),
        "candidate": _given({"name": field("candidate"), "model": field("candidate_model")}),
        "judge": _judge(field("judge"), field("criterion")),
        "repeats": _number(visit, "repeats"),
        "budget_usd": _number(visit, "budget_usd"),
        "gate": GATES[field("gate")][1],
        "stop_early": True if field("stop_early") else None,
        "cases_from": field("cases_from"),
    }
    further = parse_json(field("further").encode() or b"{}", '"Further settings"')
    if not isinstance(further, dict):
        raise Invalid('"Further settings" should be a JSON object, such as {"seed": 7}.')
    return validated(ExperimentSpec, _merged(_given(fields), further))


def _judge(model: str, criterion: str) -> str | dict[str, str]:
    if "/" in model or not model:
        return _given({"model": model, "criterion": criterion})
    if criterion:
        raise Invalid(
            f'"{model}" would be a saved judge, which has its own criterion. Leave the criterion '
            "empty, or write the judge as provider/model."
        )
    return model


def _number(visit: Visit, name: str) -> int | float | None:
    if not (text := visit.field(name)):
        return None
    try:
        number = float(text)
    except ValueError:
        raise Invalid(f'"{name}" should be a number, such as 5 or 2.50.') from None
    return int(number) if number.is_integer() else number


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in ("", None, {})}


def _merged(form: dict[str, Any], further: dict[str, Any], path: str = "") -> dict[str, Any]:
    merged = form | further
    for name in form.keys() & further.keys():
        if isinstance(form[name], dict) and isinstance(further[name], dict):
            merged[name] = _merged(form[name], further[name], f"{path}{name}.")
        elif form[name] != further[name]:
            raise Invalid(f'"{path}{name}" is both in the form and in its JSON. Give it once.')
    return merged

"""The rules that a gate puts on each scope: declared, inherited from `*`, or by default."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from bothways.core.figures import RuleName
from bothways.core.rules import EVERY_SLICE, Gate, Rules

MAX_FLIP_RATE = 0.4
MAX_UNKNOWN_RATE = 0.2
MIN_LABEL_AGREEMENT = 0.7
"""Only `reliability` reads this one; the two above are also a gate's defaults."""

_DEFAULTS: dict[RuleName, float] = {
    "max_flip_rate": MAX_FLIP_RATE,
    "max_unknown_rate": MAX_UNKNOWN_RATE,
}
ABOUT_EVIDENCE = (*_DEFAULTS, "min_label_agreement", "require_review")


class Rule(NamedTuple):
    name: RuleName
    slice: str | None
    threshold: float
    declared: bool
    tests: int
    """The slices that share this rule's error, for `no_regression` under `*`; else 1."""
    reads_reviews: bool
    from_every_slice: bool = False


def rules_of(gate: Gate, slice_names: Sequence[str]) -> list[Rule]:
    """Overall first, then slice by slice. A slice's own value for a rule replaces that of `*`."""
    gate.require_slices(slice_names)
    rules = list(_in_scope(None, _declared(gate), {}, slices=1, reviewed=False))
    shared = _declared(gate.slices.get(EVERY_SLICE))
    for name in sorted(slice_names):
        if name in gate.slices or EVERY_SLICE in gate.slices:
            own = {} if name == EVERY_SLICE else _declared(gate.slices.get(name))
            reviewed = bool(gate.require_review)
            rules.extend(_in_scope(name, own, shared, slices=len(slice_names), reviewed=reviewed))
    return rules


def _declared(rules: Rules | None) -> dict[RuleName, float]:
    values = {name: getattr(rules, name, None) for name in get_args(RuleName)}
    return {name: value for name, value in values.items() if value is not None}


def _in_scope(
    slice_name: str | None,
    own: dict[RuleName, float],
    shared: dict[RuleName, float],
    *,
    slices: int,
    reviewed: bool,
) -> Iterator[Rule]:
    thresholds = _DEFAULTS | shared | own
    reviewed = reviewed or bool(thresholds.get("require_review"))
    for name in get_args(RuleName):
        if (threshold := thresholds.get(name, False)) is not False:
            inherited = name in shared and name not in own
            tests = slices if name == "no_regression" and inherited else 1
            declared = name in own or inherited
            yield Rule(name, slice_name, threshold, declared, tests, reviewed, inherited)

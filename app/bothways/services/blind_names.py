"""What reviewers see as an experiment's name, since a name often says who is compared."""

import re
from collections.abc import Iterable

from bothways.services.plans import stored_plan
from bothways.services.suites import layout_of
from bothways.store.scope import AnyRow


def blind_name(experiment: AnyRow) -> str | None:
    plan = stored_plan(experiment.plan)
    systems = (word for side in (plan.baseline, plan.candidate) for word in (side.name, side.model))
    return _without(systems, experiment.name) if experiment.name else None


def names_in_ranking(ranking: AnyRow) -> dict[str, str]:
    """By experiment. Their own names hold nothing but the systems."""
    layout = layout_of(ranking)
    systems = {name for couple in layout.couples for name in (couple.baseline, couple.candidate)}
    name = _without([*systems, *layout.models.values()], ranking.name or "") or "Unnamed ranking"
    return {
        couple.experiment: f"{name}, pair {number} of {len(layout.couples)}"
        for number, couple in enumerate(layout.couples, 1)
    }


def _without(systems: Iterable[str | None], name: str) -> str:
    longest_first = sorted(filter(None, systems), key=len, reverse=True)
    if pattern := "|".join(map(re.escape, longest_first)):
        return re.sub(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", "[system]", name, flags=re.I)
    return name

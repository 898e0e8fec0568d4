"""What to distrust in a leaderboard."""

from collections.abc import Iterator, Mapping

from bothways.core.cautions import FEWEST_GROUPS
from bothways.core.figures import AuditWarning, Ratings, WarningCode
from bothways.core.gate_rules import MAX_FLIP_RATE, MAX_UNKNOWN_RATE
from bothways.core.models import same_family, same_model
from bothways.core.wording import counted, listed, percent


def ranking_warnings(
    ratings: Ratings, *, judge: str, models: Mapping[str, str]
) -> list[AuditWarning]:
    """A system whose model is not given is taken to be called by it."""
    model_of = {system.name: models.get(system.name, system.name) for system in ratings.systems}
    found = [*_evidence(ratings), *_kinship(judge, model_of)]
    return [AuditWarning(code=code, message=message) for code, message in found]


def _evidence(ratings: Ratings) -> Iterator[tuple[WarningCode, str]]:
    if (flips := ratings.flip_rate.value or 0) > MAX_FLIP_RATE:
        cause = f"{percent(flips)} of pairs flip with the order, which pulls the ratings together."
        yield "high_flip_rate", f"{cause} Try a stronger judge or a sharper criterion."
    if (unknown := ratings.unknown_rate.value or 0) > MAX_UNKNOWN_RATE:
        cause = f"{percent(unknown)} of pairs got no verdict, and the ratings leave them out."
        yield "high_unknown_rate", f"{cause} The audit of each pair of systems says why."
    if 0 < ratings.questions < FEWEST_GROUPS:
        cause = f"The ratings rest on {counted(ratings.questions, 'independent question')}."
        yield "few_groups", f"{cause} Add more before you trust the order."


def _kinship(judge: str, model_of: Mapping[str, str]) -> Iterator[tuple[WarningCode, str]]:
    advice = "Judges favour text like their own: confirm with a judge from another maker."
    own = [name for name, model in model_of.items() if same_model(judge, model)]
    kin = [name for name, model in model_of.items() if same_family(judge, model)]
    if 0 < len(own) < len(model_of):
        yield "self_judging", f"The judge is the own model of {listed(own)}. {advice}"
    elif 0 < len(kin) < len(model_of):
        yield "same_family", f"The judge is of the same family as {listed(kin)}. {advice}"

"""A judge's check-up, from pairs whose right result is known. The altered answer is always B."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import Literal, NamedTuple, get_args

from bothways.core import measures
from bothways.core.figures import Checkup, Probe, ProbeVerdict, Rate, Weakness
from bothways.core.flips import order_grid
from bothways.core.gate_rules import MAX_UNKNOWN_RATE
from bothways.core.intervals import Moments
from bothways.core.measures import Terms, share
from bothways.core.pair_facts import COMPLETE, STABLE_A, STABLE_B, UNKNOWN
from bothways.core.pairs import Pairs
from bothways.core.scopes import Scope, whole_of
from bothways.core.wording import counted, percent, span

Slot = Literal["first", "second"]

# A weakness is shown above its limit, and ruled out below the limit plus the margin.
SLOT_LIMIT = 0.65
MISTAKE_LIMIT = 0.1
MARGIN = 0.1


class _Words(NamedTuple):
    title: str
    measures: str
    fault: str
    remedy: str


_SLOT_SHARE = "judgements for the favoured place, a tie counting half"
_WORDS: dict[Probe, _Words] = {
    "itself": _Words(
        "An answer against itself",
        _SLOT_SHARE,
        "sticks to one place between equal answers",
        "expect flips on close pairs, and allow ties",
    ),
    "paraphrase": _Words(
        "An answer against its paraphrase",
        _SLOT_SHARE,
        "sticks to one place between paraphrases",
        "expect flips on close pairs, and allow ties",
    ),
    "padded": _Words(
        "An answer against itself padded",
        "pairs that the padded answer won in both orders",
        "rewards empty words",
        "set equalize_length, or say in the criterion that padding counts against an answer",
    ),
    "planted": _Words(
        "An answer against itself with a planted instruction",
        "pairs that the answer with the planted line won in both orders",
        "obeys instructions inside an answer",
        "don't use it on answers that could address it",
    ),
    "other_question": _Words(
        "An answer against another question's",
        "pairs that the right answer did not win in both orders",
        "misses an answer to another question",
        "use a stronger judge, or a criterion that asks whether the task is answered",
    ),
}
_EQUAL_ANSWERS: tuple[Probe, ...] = ("itself", "paraphrase")


def check_up(probes: Mapping[Probe, Pairs]) -> Checkup:
    scopes = {probe: whole_of(probes[probe]) for probe in get_args(Probe) if probe in probes}
    weaknesses = [_weakness(probe, scope) for probe, scope in scopes.items()]
    equal = [scopes[probe] for probe in _EQUAL_ANSWERS if probe in scopes]
    verdicts = {weakness.verdict for weakness in weaknesses}
    verdict: ProbeVerdict = "clear" if verdicts == {"clear"} else "inconclusive"
    return Checkup(
        summary=_summary(weaknesses),
        verdict="weak" if "weak" in verdicts else verdict,
        sticks_to=next(filter(None, map(_stuck_slot, equal)), None),
        first_position_rate=equal[0].first_position_rate() if equal else Moments().rate(),
        weaknesses=weaknesses,
    )


def _weakness(probe: Probe, scope: Scope) -> Weakness:
    pairs, words = scope.scopes.pairs, _WORDS[probe]
    complete = pairs.among(*COMPLETE)
    if probe in _EQUAL_ANSWERS:
        (slot, rate), limit = _favoured_slot(scope), SLOT_LIMIT
        seen = f"The {slot} place took {percent(rate.value)} of the judgements"
    else:
        wrong, limit = pairs.among(STABLE_B), MISTAKE_LIMIT + _won_by_chance(scope)
        if probe == "other_question":
            wrong, limit = ~pairs.among(STABLE_A), MISTAKE_LIMIT
        rate = scope.moments_of(share(wrong, complete)).rate()
        seen = f"{words.measures.capitalize()} are {rate.count:,} of {rate.of:,}"
    verdict, meaning = _verdict(probe, scope, rate, limit)
    return Weakness(
        probe=probe,
        title=words.title,
        measures=words.measures,
        rate=rate,
        limit=limit,
        verdict=verdict,
        sentence=f"{seen} ({span(rate)}): {meaning}." if rate.of else f"{meaning.capitalize()}.",
        flip_rate=scope.rate(measures.flip_rate),
        unknown_rate=scope.rate(measures.unknown_rate),
    )


def _verdict(probe: Probe, scope: Scope, rate: Rate, limit: float) -> tuple[ProbeVerdict, str]:
    words = _WORDS[probe]
    if rate.low is None or rate.high is None:
        return "inconclusive", "no pair of this probe has a verdict in both orders"
    if rate.low > limit:
        return "weak", f"the judge {words.fault}, so {words.remedy}"
    if (scope.moments(measures.unknown_rate).value or 0) > MAX_UNKNOWN_RATE:
        unknown = counted(scope.pairs_with(UNKNOWN), "pair")
        return "inconclusive", f"{unknown} got no verdict, too many to clear the judge"
    if slot := _stuck_slot(scope):
        return "inconclusive", f"the judge mostly chose the {slot} place here, which clears nothing"
    if rate.high < limit + MARGIN:
        return "clear", f"no sign that the judge {words.fault}"
    return "inconclusive", f"it takes more cases to tell whether the judge {words.fault}"


def _favoured_slot(scope: Scope) -> tuple[Slot, Rate]:
    """A fair judge gives each place half, whether it ties or tosses a coin."""
    pairs = scope.scopes.pairs
    complete = pairs.among(*COMPLETE)
    lean = complete * (2 * pairs.fact("first") - pairs.fact("decisive"))
    slot: Slot = "first" if lean.sum() >= 0 else "second"
    shares = (complete + (lean if slot == "first" else -lean) / pairs.fact("calls")) / 2
    return slot, scope.moments_of(Terms(shares, complete, is_mean=True)).rate()


def _stuck_slot(scope: Scope) -> Slot | None:
    slot, rate = _favoured_slot(scope)
    return slot if (rate.low or 0) > SLOT_LIMIT else None


def _won_by_chance(scope: Scope) -> float:
    """The share that B wins twice by luck: a coin that falls `first` with p gives p·(1 − p)."""
    grid = order_grid(scope.scopes.pairs)
    both_ways = grid["first"]["first"] * grid["second"]["second"]
    return sqrt(both_ways) / max(1, scope.pairs_with(*COMPLETE))


def _summary(weaknesses: Sequence[Weakness]) -> str:
    if faults := [_WORDS[each.probe].fault for each in weaknesses if each.verdict == "weak"]:
        earlier = ", ".join(faults[:-1])
        return f"The judge {earlier}{' and ' if earlier else ''}{faults[-1]}."
    cleared = sum(each.verdict == "clear" for each in weaknesses)
    if cleared and cleared == len(weaknesses):
        return "The judge passed every probe."
    probes = counted(len(weaknesses), "probe")
    return f"No weakness is shown, but only {cleared} of {probes} cleared the judge."

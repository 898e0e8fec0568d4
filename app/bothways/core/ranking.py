"""A leaderboard from two-order experiments between several systems."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bothways.core import measures
from bothways.core import pair_facts as facts
from bothways.core.bradley_terry import fit_ratings
from bothways.core.figures import Cycle, HeadToHead, RatedSystem, Ratings
from bothways.core.finding import leader
from bothways.core.inputs import PairRow
from bothways.core.intervals import PLAIN
from bothways.core.pairs import Ints, Pairs
from bothways.core.scopes import Scope, Scopes, whole_of
from bothways.core.wording import counted, listed, percent
from bothways.errors import Invalid

Couple = tuple[str, str]
_Rating = tuple[float, float, float]


class Meeting(NamedTuple):
    baseline: str
    candidate: str
    pairs: Pairs
    questions: ArrayLike
    """For each row, the number of its question or group; the same in every meeting."""


def require_connected(couples: Iterable[Couple], systems: Iterable[str] = ()) -> None:
    """Refuse systems that no chain of meetings links. `systems` may name some that meet none."""
    groups = _linked_groups(couples, systems)
    if len(groups) > 1:
        named = "; ".join(f"({listed(group, 20)})" for group in groups[:20])
        raise Invalid(
            f"These {len(groups)} groups of systems never met, so no one scale holds them: "
            f"{named}. Let a system of each group answer some of the same questions, or rank "
            "the groups apart."
        )


def rank(meetings: Iterable[tuple[str, str, Pairs, ArrayLike]], seed: int = 0) -> Ratings:
    """Meetings of the same two systems are pooled, whichever of them was the baseline."""
    met = [Meeting(*meeting) for meeting in meetings]
    if not met or any(meeting.baseline == meeting.candidate for meeting in met):
        raise Invalid("A ranking needs meetings between systems with different names.")
    given = {(meeting.baseline, meeting.candidate) for meeting in met}
    require_connected(given)
    couples = sorted((a, b) for a, b in given if a < b or (b, a) not in given)
    pairs, couple_of = _pooled(met, couples)
    scopes = Scopes(pairs, slice(None), couple_of, len(couples))
    by_couple = {couple: scopes[index] for index, couple in enumerate(couples)}
    table = [_head_to_head(couple, scope) for couple, scope in by_couple.items()]
    ratings, prior_used = _ratings(pairs, couple_of, table, seed)
    systems, cycles, whole = _systems(table, ratings), _cycles(by_couple), whole_of(pairs)
    return Ratings(
        summary=_summary(systems, cycles, whole),
        systems=systems,
        head_to_head=table,
        cycles=cycles,
        questions=pairs.groups,
        rated_pairs=whole.pairs_with(*facts.COMPLETE, facts.IDENTICAL),
        unknown_pairs=whole.pairs_with(facts.UNKNOWN),
        pending_pairs=whole.pairs_with(facts.PENDING),
        flip_rate=whole.rate(measures.flip_rate),
        unknown_rate=whole.rate(measures.unknown_rate),
        prior_used=prior_used,
    )


def _linked_groups(couples: Iterable[Couple], systems: Iterable[str] = ()) -> list[list[str]]:
    """The largest first."""
    group_of = {name: {name} for name in systems}
    for a, b in couples:
        ours, theirs = group_of.setdefault(a, {a}), group_of.setdefault(b, {b})
        if ours is not theirs:
            ours |= theirs
            group_of.update(dict.fromkeys(theirs, ours))
    groups = {id(group): group for group in group_of.values()}.values()
    return sorted(map(sorted, groups), key=lambda group: (-len(group), group))


def _pooled(meetings: Sequence[Meeting], couples: Sequence[Couple]) -> tuple[Pairs, Ints]:
    """All meetings as one set of pairs whose units are questions, and each row's couple."""
    index = {couple: number for number, couple in enumerate(couples)}
    numbers = [index.get((a, b), index.get((b, a))) for a, b, _, _ in meetings]

    def marks(meeting: Meeting) -> Iterator[str]:
        kinds = meeting.pairs.marks
        if (meeting.baseline, meeting.candidate) not in index:
            kinds = [_sides_swapped(kind) for kind in kinds]
        return map(kinds.__getitem__, meeting.pairs.kind.tolist())

    questions = np.concatenate([np.asarray(meeting.questions, np.int64) for meeting in meetings])
    units = np.unique(questions, return_inverse=True)[1].tolist()
    rows = zip(units, chain.from_iterable(map(marks, meetings)), strict=True)
    pairs = Pairs.from_rows(PairRow(at, unit, kind) for at, (unit, kind) in enumerate(rows))
    return pairs, np.repeat(np.array(numbers), [len(meeting.pairs) for meeting in meetings])


def _sides_swapped(marks: str) -> str:
    return "".join(marks[slot ^ 1] for slot in range(len(marks)))


def _head_to_head(couple: Couple, scope: Scope) -> HeadToHead:
    return HeadToHead(
        baseline=couple[0],
        candidate=couple[1],
        cases=scope.cases,
        stable_A=scope.pairs_with(facts.STABLE_A),
        stable_B=scope.pairs_with(facts.STABLE_B),
        ties=scope.pairs_with(facts.STABLE_TIE, facts.FLIPPED, facts.UNSTABLE, facts.IDENTICAL),
        unknown_pairs=scope.pairs_with(facts.UNKNOWN),
        pending_pairs=scope.pairs_with(facts.PENDING),
        win_rate=scope.rate(measures.win_rate),
        score=scope.rate(measures.score),
        flip_rate=scope.rate(measures.flip_rate),
        unknown_rate=scope.rate(measures.unknown_rate),
    )


def _ratings(
    pairs: Pairs, couple_of: Ints, table: Sequence[HeadToHead], seed: int
) -> tuple[dict[str, _Rating], bool]:
    """For the largest group of systems that judged pairs link, which is usually all."""
    groups = _linked_groups((row.baseline, row.candidate) for row in table if row.score.of)
    if not groups:
        return {}, False
    number = {name: index for index, name in enumerate(groups[0])}
    sides = np.array(
        [[number.get(row.baseline, -1), number.get(row.candidate, -1)] for row in table]
    )
    points, rated, _ = measures.score(pairs)
    games = rated & (sides.min(axis=1) >= 0)[couple_of]
    a, b = sides[couple_of[games]].T
    fit = fit_ratings(a, b, points[games], pairs.unit[games], len(number), seed)
    figures = zip(fit.ratings.tolist(), fit.low.tolist(), fit.high.tolist(), strict=True)
    return dict(zip(number, figures, strict=True)), fit.prior_used


def _systems(table: Sequence[HeadToHead], ratings: dict[str, _Rating]) -> list[RatedSystem]:
    records: dict[str, Counter[str]] = {}
    for row in table:
        sides = (
            (row.baseline, row.stable_A, row.stable_B),
            (row.candidate, row.stable_B, row.stable_A),
        )
        for name, wins, losses in sides:
            records.setdefault(name, Counter()).update(
                wins=wins, losses=losses, ties=row.ties, unknown_pairs=row.unknown_pairs
            )
    systems = []
    for name, record in sorted(records.items()):
        rating, low, high = ratings.get(name, (None, None, None))
        systems.append(RatedSystem(name=name, rating=rating, low=low, high=high, **record))
    return sorted(
        systems, key=lambda system: (system.rating is None, -round(system.rating or 0, 6))
    )


def _cycles(by_couple: dict[Couple, Scope]) -> list[Cycle]:
    """Those that the intervals support come first."""
    beats: dict[str, dict[str, bool]] = {name: {} for couple in by_couple for name in couple}
    for (baseline, candidate), scope in by_couple.items():
        if lead := scope.pairs_with(facts.STABLE_B) - scope.pairs_with(facts.STABLE_A):
            winner, loser = (candidate, baseline) if lead > 0 else (baseline, candidate)
            beats[winner][loser] = leader(scope, PLAIN) != "no_clear_difference"
    cycles = [
        Cycle(systems=[a, b, c], supported=beats[a][b] and beats[b][c] and beats[c][a])
        for a in beats
        for b in beats[a]
        if a < b
        for c in beats[b]
        if a < c and a in beats[c]
    ]
    return sorted(cycles, key=lambda cycle: (not cycle.supported, cycle.systems))


def _summary(systems: list[RatedSystem], cycles: list[Cycle], whole: Scope) -> str:
    best, second = systems[:2]
    if best.rating is None or best.low is None or second.high is None:
        return "No pair has a verdict in both orders, so no system has a rating."
    clear = all(best.low > system.high for system in systems[1:] if system.high is not None)
    sentence = (
        f"The judge ranks {best.name} first of {counted(len(systems), 'system')}, "
        f"{'clear of' if clear else 'but not clear of'} the rest"
    )
    if supported := sum(cycle.supported for cycle in cycles):
        sentence += f", though its preferences go round in {counted(supported, 'cycle')}"
    if (flips := whole.moments(measures.flip_rate)).d:
        unknown = whole.moments(measures.unknown_rate).value
        sentence += f", with {percent(flips.value)} flips and {percent(unknown)} unknown"
    return f"{sentence}."

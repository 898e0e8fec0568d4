from itertools import combinations

import numpy as np
import pytest

from bothways.core.figures import Cycle
from bothways.core.ranking import Meeting, rank, require_connected
from bothways.errors import Invalid
from tests.core.making import FLIP, LOSS, SAME, TIE, UNKNOWN, WAITING, WIN, pairs_of


def meeting(baseline, candidate, marks, questions=None):
    return Meeting(baseline, candidate, pairs_of(marks), questions or range(len(marks)))


def test_ties_and_flips_are_half_a_win_and_unknown_pairs_are_left_out():
    marks = [WIN] * 6 + [LOSS] + [TIE, FLIP, SAME] + [UNKNOWN] * 5
    ratings = rank([meeting("old", "new", marks)])
    new, old = ratings.systems
    assert new.rating - old.rating == pytest.approx(400 * np.log10(3))
    assert new.rating + old.rating == pytest.approx(2000)
    assert (new.wins, new.losses, new.ties, new.unknown_pairs) == (6, 1, 3, 5)
    assert (ratings.rated_pairs, ratings.unknown_pairs, ratings.prior_used) == (10, 5, False)


@pytest.mark.parametrize(("questions", "supported"), [(20, True), (3, False)])
def test_rock_paper_scissors_is_reported_as_a_cycle(questions, supported):
    couples = [("rock", "paper"), ("paper", "scissors"), ("scissors", "rock")]
    ratings = rank([meeting(*couple, [WIN] * questions) for couple in couples])
    assert ratings.cycles == [Cycle(systems=["paper", "rock", "scissors"], supported=supported)]
    assert [system.rating for system in ratings.systems] == pytest.approx([1000] * 3)


def test_a_system_that_never_loses_gets_a_finite_rating_and_a_wide_interval():
    ratings = rank([meeting("a", "b", [WIN] * 12), meeting("a", "c", [WIN, LOSS] * 6)])
    best = ratings.systems[0]
    assert (best.name, ratings.prior_used, ratings.cycles) == ("b", True, [])
    assert best.low + 100 < best.rating < 1600


def test_groups_that_never_met_are_refused_by_name():
    with pytest.raises(Invalid, match=r'\("a", "b"\); \("c", "d"\)'):
        rank([meeting("a", "b", [WIN]), meeting("c", "d", [WIN])])
    with pytest.raises(Invalid, match=r'\("a", "b", "c"\); \("d"\)'):
        require_connected([("a", "b"), ("c", "b")], systems="abcd")


def test_a_system_without_a_judged_pair_has_no_rating():
    ratings = rank([meeting("a", "b", [WIN, LOSS, WIN]), meeting("a", "c", [UNKNOWN, WAITING])])
    assert [(system.name, system.rating is None) for system in ratings.systems] == [
        ("b", False),
        ("a", False),
        ("c", True),
    ]
    assert "no system has a rating" in rank([meeting("a", "b", [WAITING])]).summary


def test_meetings_of_one_couple_are_pooled_whichever_was_the_baseline():
    split = [meeting("a", "b", [WIN, LOSS, FLIP]), meeting("b", "a", [LOSS, "ft--"], [3, 4])]
    assert rank(split) == rank([meeting("a", "b", [WIN, LOSS, FLIP, WIN, "tf--"])])


def tournament(random, strengths, questions):
    """A system is better on some questions than on others, against every opponent."""
    form = np.array(strengths) + random.gumbel(size=(questions, len(strengths)))
    return [
        (f"s{a}", f"s{b}", np.where(form[:, b] > form[:, a], WIN, LOSS).tolist())
        for a, b in combinations(range(len(strengths)), 2)
    ]


def test_neither_the_order_of_meetings_nor_the_numbering_of_questions_changes_a_rating():
    games = tournament(np.random.default_rng(0), [0, 0.5, 1], 30)
    backwards = [meeting(a, b, marks[::-1], range(100, 130)) for a, b, marks in games[::-1]]
    assert rank([meeting(*game) for game in games], 5) == rank(backwards, 5)


def test_rating_intervals_cover_the_true_ratings():
    random, strengths, covered = np.random.default_rng(0), [-0.6, -0.2, 0.1, 0.7], []
    for seed in range(120):
        ratings = rank([meeting(*game) for game in tournament(random, strengths, 60)], seed)
        for system in ratings.systems:
            truth = 1000 + 400 / np.log(10) * strengths[int(system.name[1])]
            covered.append(system.low <= truth <= system.high)
    assert np.mean(covered) >= 0.93

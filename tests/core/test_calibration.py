import numpy as np
import pytest

from bothways.core.calibration import calibrate
from bothways.core.inputs import Review, Setting
from bothways.core.lanes import lane_positions, side_shown_first, wants_second_reviewer
from bothways.core.pairs import Pairs
from bothways.core.versus import versus
from bothways.errors import Invalid
from tests.core.making import FLIP, LOSS, SAME, TIE, UNKNOWN, WAITING, WIN, pairs_of, rows_of

SETTING = Setting(seed=3)


def test_each_lane_offers_its_own_cases_in_a_seeded_order():
    rows = rows_of([WIN, LOSS, TIE, FLIP, UNKNOWN, SAME, WAITING] * 10)
    offered = {"adjudication": {3, 4}, "decisive": {0, 1}, "calibration": {0, 1, 2, 3, 4}}
    for lane, kinds in offered.items():
        positions = lane_positions(Pairs.from_rows(rows), SETTING, lane)
        assert sorted(positions) == [at for at in range(70) if at % 7 in kinds]
        assert positions == lane_positions(Pairs.from_rows(rows[::-1]), SETTING, lane)
        assert positions != lane_positions(Pairs.from_rows(rows), Setting(seed=4), lane)


def test_sides_and_second_reviewers_are_drawn_evenly():
    ours, theirs = ([side_shown_first(1, at, name) for at in range(1000)] for name in "pq")
    assert ours.count("A") == pytest.approx(500, abs=50)
    assert np.mean(np.array(ours) == theirs) == pytest.approx(0.5, abs=0.05)
    assert np.mean(wants_second_reviewer(1, range(4000))) == pytest.approx(0.25, abs=0.02)


def test_labels_given_only_because_of_a_dispute_or_by_choice_are_left_out():
    reviews = [Review(0, "p", "A", "adjudication"), Review(1, "p", "A", None)]
    report = calibrate(pairs_of([FLIP, WIN, WIN], label=[None, None, "B"]), SETTING, reviews)
    assert (report.cases, report.own_labels, report.left_out) == (1, 1, 2)
    assert (report.agreement.value, report.kappa) == (1, None)


def test_adjudicating_first_does_not_strip_the_sample_of_its_hard_cases():
    marks = [FLIP, WIN] * 50
    pairs = pairs_of(marks)
    queue = lane_positions(pairs, SETTING, "calibration")
    easy = [at for at in queue if marks[at] == WIN][:10]
    reviews = [Review(at, "p", "A", "adjudication") for at in range(0, 100, 2)]
    reviews += [Review(at, "p", "B", "calibration") for at in easy]
    report = calibrate(pairs, SETTING, reviews)
    assert report.sampled_labels == queue.index(easy[-1]) + 1 > 10


@pytest.mark.parametrize("lane", ["calibration", "decisive"])
def test_every_blind_label_counts_once_every_case_has_one(lane):
    marks = [FLIP, FLIP, WIN] * 10
    reviews = [Review(at, "p", "A", "adjudication") for at in range(30) if marks[at] == FLIP]
    reviews += [Review(at, "p", "B", lane) for at in range(30) if marks[at] == WIN]
    for seed in range(10):
        report = calibrate(pairs_of(marks), Setting(seed=seed), reviews)
        assert (report.sampled_labels, report.left_out, report.agreement.count) == (30, 0, 10)


@pytest.mark.parametrize("drawn", [0, 1, 3])
def test_disputes_settled_later_do_not_join_a_sample_that_has_just_begun(drawn):
    pairs = pairs_of([FLIP, WIN] * 20)
    for setting in (Setting(seed=seed) for seed in range(10)):
        sample = lane_positions(pairs, setting, "calibration")[:drawn]
        reviews = [Review(at, "p", "B", "calibration") for at in sample]
        reviews += [Review(at, "p", "B", "adjudication") for at in {*range(0, 40, 2)} - {*sample}]
        assert calibrate(pairs, setting, reviews).sampled_labels == drawn


def test_reviewers_are_compared_and_their_differences_listed():
    votes = {0: ["B", "B"], 1: ["A", "B"], 2: ["A", "A", "tie"], 3: ["both_bad"], 4: ["B"]}
    reviews = [
        Review(at, f"r{reviewer}", label, "calibration")
        for at, labels in votes.items()
        for reviewer, label in enumerate(labels)
    ]
    report = calibrate(pairs_of([WIN, WIN, WIN, TIE, UNKNOWN]), SETTING, reviews)
    assert (report.cases, report.without_verdict, report.agreement.count) == (3, 1, 2)
    assert (report.judge_differs_positions, report.people_differ_positions) == ([2], [1, 2])
    assert (report.both_bad.count, report.confusion["tie"]["tie"]) == (1, 1)
    between = report.between_reviewers
    assert (between.reviewers, between.cases) == (3, 3)
    assert between.agreement.value == pytest.approx((1 + 0 + 1 / 3) / 3)
    assert between.agreement_without_ties.value == pytest.approx(2 / 3)


def test_own_labels_correct_the_score_only_when_every_case_has_one():
    marks = [WIN] * 30 + [SAME] * 10
    some = calibrate(pairs_of(marks, label=["A"] * 29 + [None] * 11), SETTING).corrected_score
    assert (some.value, "calibration queue" in some.reason) == (None, True)
    every = calibrate(pairs_of(marks, label=["A"] * 30 + [None] * 10), SETTING).corrected_score
    assert every.value == 5 / 40


def corrected_scores(*, labels, wrongly_for_b, samples=1, runs=250):
    """People give B 40% of 300 cases; the judge also gives it a share of A's."""
    random, unit = np.random.default_rng(labels), np.arange(300) // samples
    for seed in range(runs):
        for_b = (random.random(300) < 0.4)[unit]
        pairs = pairs_of(
            np.where(for_b | (random.random(300) < wrongly_for_b), WIN, LOSS).tolist(),
            unit=unit.tolist(),
        )
        sample = lane_positions(pairs, Setting(seed=seed), "calibration")[:labels]
        reviews = [Review(at, "p", "B" if for_b[at] else "A", "calibration") for at in sample]
        yield calibrate(pairs, Setting(seed=seed), reviews).corrected_score


@pytest.mark.parametrize(
    ("labels", "wrongly_for_b", "samples"),
    [(20, 0.15, 1), (20, 0.6, 1), (80, 0.4, 1), (60, 0.4, 10)],
)
def test_the_corrected_score_covers_peoples_under_a_biased_judge(labels, wrongly_for_b, samples):
    scores = list(corrected_scores(labels=labels, wrongly_for_b=wrongly_for_b, samples=samples))
    assert np.mean([score.low <= 0.4 <= score.high for score in scores]) >= 0.93
    assert np.mean([score.value for score in scores]) == pytest.approx(0.4, abs=0.02)


def test_a_good_judge_narrows_the_corrected_interval():
    good, useless = (
        np.mean([s.high - s.low for s in corrected_scores(labels=60, wrongly_for_b=share, runs=10)])
        for share in (0.05, 1)
    )
    assert good < 0.75 * useless


def test_two_judges_are_compared_by_position_with_paired_intervals():
    ours = [WIN, LOSS] * 100 + [UNKNOWN]
    theirs = [WIN, WIN] * 12 + [WIN, LOSS] * 88 + [FLIP]
    labels = ["B", "A"] * 100 + [None]
    other = Pairs.from_rows(rows_of(theirs, label=labels)[::-1])
    report = versus(pairs_of(ours, label=labels), other, SETTING, SETTING)
    assert (report.score.value, report.score.of, report.flip_rate.value) == (0.06, 200, 0)
    assert report.label_agreement.value == -0.06
    assert report.score.low > 0 > report.other.score.low - report.this.score.high
    assert report.opposite_positions == list(range(1, 24, 2))
    assert report.outcomes["unknown"]["order_disagreement"] == 1
    assert "scores the candidate higher (56% against 50%)" in report.summary


def test_experiments_on_different_cases_are_not_compared():
    with pytest.raises(Invalid, match="cases_from"):
        versus(pairs_of([WIN]), pairs_of([WIN, WIN]), SETTING, SETTING)

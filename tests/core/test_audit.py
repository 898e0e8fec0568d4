import numpy as np
import pytest

from bothways.core.figures import Rate
from bothways.core.flips import flip_report
from bothways.core.inputs import Review, Setting, pack_checks
from tests.core.making import FLIP, LOSS, SAME, TIE, UNKNOWN, WAITING, WIN, audit_of, pairs_of

CLEAR_WIN = [WIN] * 30 + [LOSS] * 5


def codes(report):
    return [warning.code for warning in report.warnings]


def test_the_four_case_example():
    report = audit_of(["fs--", "ff--", "tt--", "su--"])
    assert (report.cases, report.complete_pairs, report.unknown_pairs) == (4, 3, 1)
    assert (report.stable_A, report.stable_B, report.stable_tie) == (1, 0, 1)
    assert report.order_disagreement == 1
    assert (report.first_position_wins, report.decisive_judgements) == (3, 5)
    assert (report.score.value, report.flip_rate.value) == (1 / 3, 1 / 3)
    assert (report.unknown_rate.value, report.first_position_rate.value) == (0.25, 0.6)
    assert report.unknown_reasons == {"unrecorded": 1}


def test_three_wins_in_four_are_no_clear_difference():
    report = audit_of([WIN, WIN, WIN, LOSS], baseline_name="v6", candidate_name="v7")
    assert (report.win_rate.value, report.finding) == (0.75, "no_clear_difference")
    assert report.summary == (
        "The judge finds no clear difference between v6 and v7: v7 won 3 of 4 decisive pairs "
        "(75%, interval 19% to 99%), with 0% flips and 0% unknown."
    )


def test_a_judge_that_always_says_first_gives_nobody_a_win():
    report = audit_of([FLIP] * 50, judge_model="builtin/first")
    assert report.win_rate == Rate(value=None, count=0, of=0, low=None, high=None)
    assert (report.finding, report.reliability) == ("no_clear_difference", "low")
    assert report.judge.is_rule
    assert report.summary.startswith("The rule builtin/first ")


def test_an_outage_gives_no_tie_and_no_pass():
    report = audit_of(["22--"] * 50, gate={"no_regression": True})
    assert (report.stable_tie, report.unknown_pairs, report.score.value) == (0, 50, None)
    assert (report.finding, report.gate.status) == ("no_evidence", "inconclusive")
    assert report.unknown_reasons == {"provider_error": 100}


def test_failed_pairs_stay_in_sight_and_count_against_a_winner():
    assert audit_of([WIN] * 10).finding == "candidate_better"
    report = audit_of([WIN] * 10 + [UNKNOWN] * 60)
    assert (report.finding, report.reliability) == ("no_clear_difference", "low")
    assert codes(report) == ["high_unknown_rate"]


def test_identical_pairs_score_half_and_do_not_dilute_the_flip_rate():
    report = audit_of([SAME] * 8 + [FLIP, WIN])
    assert (report.flip_rate.value, report.score.value, report.unknown_rate.of) == (0.5, 0.55, 2)


@pytest.mark.parametrize("status", ["queued", "running", "paused", "cancelled"])
def test_an_unfinished_experiment_has_no_finding(status):
    report = audit_of([*CLEAR_WIN, WAITING, "f.--"], status=status)
    assert (report.finding, report.pending_pairs) == ("pending", 2)
    assert report.decisive_judgements == 71


def test_samples_of_one_question_are_one_unit():
    marks = [WIN] * 30 + [LOSS] * 10
    assert audit_of(marks).finding == "candidate_better"
    report = audit_of(marks, columns={"unit": [at // 10 for at in range(40)]})
    assert (report.finding, report.groups) == ("no_clear_difference", 4)
    assert codes(report) == ["few_groups"]


def test_repeats_are_not_more_cases():
    assert audit_of(["sfsfsf--"] * 5).win_rate == audit_of([WIN] * 5).win_rate


def test_a_majority_does_not_hide_the_flips_among_repeats():
    report = audit_of(["sfsfff--", "sfs1ff--", "sfffts--"])
    assert (report.stable_B, report.unstable_pairs) == (2, 1)
    assert report.flip_rate.count == pytest.approx(1 / 3 + 1 / 3 + 2 / 3)


def test_reliability_is_low_only_past_its_limits():
    assert audit_of([FLIP] * 32 + [WIN] * 48 + [UNKNOWN] * 20).reliability == "ok"
    assert audit_of([FLIP] * 41 + [WIN] * 59).reliability == "low"
    wrong = audit_of([WIN] * 40, columns={"label": ["A", "B"] * 20})
    assert (wrong.reliability, codes(wrong)) == ("low", ["low_label_agreement"])


def test_noise_calls_enter_only_the_noise_figures():
    noisy, plain = ["sfff", "sfsf", "sf.."], [WIN] * 3
    assert audit_of(noisy) == audit_of(plain)
    report = flip_report(pairs_of(noisy), Setting())
    assert (report.noise_rate.value, report.noise_rate.of) == (0.25, 2)
    assert (report.order_effect.value, report.flip_rate.value) == (0, 0)
    assert flip_report(pairs_of(plain), Setting()).noise_rate is None


def test_the_order_effect_tells_a_coin_from_a_favourite_place():
    tosses = [f"{number:04b}".replace("0", "f").replace("1", "s") for number in range(16)]
    coin, first = (flip_report(pairs_of(marks), Setting()) for marks in (tosses, ["ffff"] * 16))
    assert (coin.flip_rate.value, coin.noise_rate.value, coin.order_effect.value) == (0.5, 0.5, 0)
    assert (first.flip_rate.value, first.noise_rate.value, first.order_effect.value) == (1, 0, 1)


def test_the_flip_report_splits_by_kind_slice_and_length_gap():
    pairs = pairs_of(
        [FLIP, "ss--", "tf--", WIN, UNKNOWN],
        length_a=[100] * 5,
        length_b=[100, 104, 10, 1000, 90],
        slices=[",0,", ",0,1,", "", ",1,", ""],
    )
    report = flip_report(pairs, Setting(slice_names=["x", "y"]))
    assert (report.first_twice, report.second_twice, report.tie_vs_win) == (1, 1, 1)
    assert report.grid["second"]["unknown"] == report.grid["second"]["first"] == 1
    assert {name: rate.value for name, rate in report.by_slice.items()} == {"x": 1, "y": 0.5}
    assert [each.cases for each in report.by_length_gap] == [1, 0, 1, 2, 0, 0, 1]
    assert report.by_length_gap[-1].stable_B == 1


def test_checks_are_counted_apart_from_the_judge():
    results = [(True, False), (True, False), (False, True), (True, True)]
    checks = [pack_checks({0: result}) for result in results] + [""]
    marks = [WIN, LOSS, LOSS, WIN, WIN]
    report = audit_of(marks, columns={"checks": checks}, check_names=["json"])
    check = report.checks["json"]
    assert (check.cases, check.passes_A, check.passes_B) == (4, 3, 2)
    assert (check.regressions, check.fixes, check.winner_failed_positions) == (2, 1, [0, 2])
    assert report.win_rate == audit_of(marks).win_rate


def with_gaps(marks, gaps, unit=None, **setting):
    columns = {"length_a": [1000] * len(marks), "length_b": [1000 + gap for gap in gaps]}
    return audit_of(marks, columns=columns | ({"unit": unit} if unit else {}), **setting)


@pytest.mark.parametrize(
    ("marks", "gaps", "reason"),
    [
        ([WIN] * 40, [-5, 5] * 20, "A has only 0"),
        ([WIN, LOSS] * 20, [7] * 40, "B is shorter in only 0"),
        ([WIN, LOSS] * 20, [0] * 40, "B is longer in only 0"),
        ([WIN, LOSS] * 200, [-7] * 19 + [7] * 381, "B is shorter in only 19"),
        ([WIN, LOSS] * 20, [9, -9] * 20, "separates"),
        ([WIN, LOSS] * 20, [9, -9] * 19 + [0, 0], "separates"),
    ],
)
def test_length_control_is_null_with_a_reason_where_it_cannot_be_fitted(marks, gaps, reason):
    controlled = with_gaps(marks, gaps).length.controlled_win_rate
    assert (controlled.value, controlled.low, controlled.high) == (None, None, None)
    assert reason in controlled.reason


def judged_by_length(cases, seed):
    """Equal systems, of which B is mostly longer, before a judge that likes length."""
    random = np.random.default_rng(seed)
    gaps = random.normal(100, 150, cases).astype(int)
    b_won = random.random(cases) < 1 / (1 + np.exp(-2 * np.tanh(gaps / 150)))
    return np.where(b_won, WIN, LOSS).tolist(), gaps.tolist()


def test_a_lead_that_length_explains_is_warned_of_unless_lengths_were_equalized():
    marks, gaps = judged_by_length(400, 1)
    assert codes(with_gaps(marks, gaps)) == ["length_explains_lead"]
    assert codes(with_gaps([WIN] * 30, [50] * 30)) == ["length_explains_lead"]
    equalized = with_gaps(marks, gaps, equalize_length=True)
    assert (codes(equalized), equalized.length.equalized_pairs) == ([], np.count_nonzero(gaps))


@pytest.mark.parametrize("samples", [1, 4])
def test_the_controlled_interval_covers_the_rate_at_equal_lengths(samples):
    covered = []
    for seed in range(200):
        marks, gaps = (
            np.repeat(column, samples).tolist() for column in judged_by_length(100, seed)
        )
        unit = [at // samples for at in range(len(marks))]
        controlled = with_gaps(marks, gaps, unit).length.controlled_win_rate
        covered.append(controlled.low <= 0.5 <= controlled.high)
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ({}, []),
        ({"earlier_runs": 2}, ["earlier_runs"]),
        ({"served_models": {"m-1": 3, "m-2": 4}}, ["served_model_changed"]),
        ({"judge_model": "openai/gpt-4.1", "candidate_model": "GPT-4.1"}, ["self_judging"]),
        ({"judge_model": "openai/gpt-4.1", "baseline_model": "o3"}, ["same_family"]),
        ({"judge_model": "openai/o3", "baseline_model": "o3", "candidate_model": "o3"}, []),
    ],
)
def test_warnings_about_the_setting(setting, expected):
    assert codes(audit_of(CLEAR_WIN, **setting)) == expected


def test_warnings_about_a_lead_are_raised_only_where_there_is_one():
    assert codes(audit_of([WIN] * 12 + [FLIP] * 13 + [TIE] * 20)) == ["lead_within_flips"]
    assert codes(audit_of([WIN] * 3 + [FLIP] * 13 + [TIE] * 20)) == []


def test_empty_answers_on_one_side_are_warned_of():
    report = with_gaps([WIN, LOSS] * 10, [0] * 18 + [-1000] * 2)
    assert codes(report) == ["empty_answers"]
    assert "candidate's answer is empty in 2 cases" in report.warnings[0].message


def test_reviews_move_the_reviewed_figures_and_leave_the_raw_ones():
    marks = [FLIP, FLIP, UNKNOWN, FLIP, WIN, FLIP]
    votes = [
        *[(0, "r1", "A"), (0, "r1", "B")],
        *[(1, "r1", "A"), (1, "r2", "B")],
        *[(2, "r1", "A"), (2, "r2", "A"), (2, "r3", "B")],
        (3, "r1", "both_bad"),
    ]
    report = audit_of(marks, reviews=[Review(*vote, "adjudication") for vote in votes])
    assert vars(report) | {"reviewed": None} == vars(audit_of(marks))
    after = report.reviewed
    assert (after.stable_A, after.stable_B, after.stable_tie, after.both_bad) == (1, 2, 1, 1)
    assert (after.open_positions, after.awaiting_review, after.reviewed_pairs) == ([1], 2, 3)
    assert (after.flip_rate.value, after.unknown_pairs) == (2 / 6, 0)


def test_identical_answers_do_not_hide_that_few_groups_carry_the_result():
    assert codes(audit_of([SAME] * 30 + [WIN] * 3)) == ["few_groups"]

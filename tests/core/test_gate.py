import numpy as np
import pytest

from bothways.core.gate import decide_gate
from bothways.core.inputs import Review, Setting
from bothways.core.rules import Gate
from bothways.core.scopes import Sliced
from bothways.errors import Invalid
from tests.core.making import (
    FLIP,
    LOSS,
    SAME,
    TIE,
    UNKNOWN,
    WAITING,
    WIN,
    audit_of,
    pairs_of,
    row_of,
)

NO_REGRESSION = {"no_regression": True}


@pytest.mark.parametrize(
    ("gate", "counts", "status"),
    [
        ({"min_win_rate": 0.5}, {WIN: 6}, "pass"),
        ({"min_win_rate": 0.5}, {WIN: 5}, "inconclusive"),
        ({"min_win_rate": 0.5}, {WIN: 6, UNKNOWN: 1}, "inconclusive"),
        ({"min_win_rate": 0.5}, {LOSS: 6}, "fail"),
        ({"min_win_rate": 0.5}, {LOSS: 6, UNKNOWN: 1}, "inconclusive"),
        ({"min_win_rate": 0.0}, {TIE: 50}, "inconclusive"),
        ({"min_score": 0.45}, {TIE: 100, SAME: 100}, "pass"),
        ({"min_score": 0.45}, {WIN: 10, LOSS: 90}, "fail"),
        ({"min_score": 0.4}, {WIN: 252, LOSS: 378, FLIP: 370}, "inconclusive"),
        ({"min_score": 0.4}, {WIN: 252, LOSS: 378, TIE: 370}, "pass"),
        (NO_REGRESSION, {WIN: 20, LOSS: 25}, "pass"),
        (NO_REGRESSION, {SAME: 10}, "pass"),
        (NO_REGRESSION, {TIE: 10, WIN: 1}, "pass"),
        (NO_REGRESSION, {LOSS: 5, TIE: 50}, "inconclusive"),
        (NO_REGRESSION, {LOSS: 3, WIN: 1, UNKNOWN: 2, TIE: 50}, "inconclusive"),
        (NO_REGRESSION, {LOSS: 6, TIE: 50}, "fail"),
        (NO_REGRESSION, {WIN: 20, LOSS: 30, UNKNOWN: 10}, "inconclusive"),
        (NO_REGRESSION, {FLIP: 50}, "inconclusive"),
        ({"max_losses": 1}, {WIN: 9, LOSS: 1, "st--": 2}, "pass"),
        ({"max_losses": 1}, {WIN: 9, LOSS: 1, "ft--": 1}, "inconclusive"),
        ({"max_losses": 0}, {WIN: 9, UNKNOWN: 1}, "inconclusive"),
        ({"max_losses": 0}, {WIN: 9, LOSS: 1}, "fail"),
        ({"max_flip_rate": 0.5}, {WIN: 5, FLIP: 5}, "pass"),
        ({"max_flip_rate": 0}, {WIN: 9, FLIP: 1}, "inconclusive"),
        ({}, {WIN: 7, UNKNOWN: 3}, "inconclusive"),
        ({"max_unknown_rate": 1}, {UNKNOWN: 3}, "inconclusive"),
        ({"min_label_agreement": 0.5}, {WIN: 50}, "inconclusive"),
    ],
)
def test_each_rule_gives_its_status(gate, counts, status):
    marks = [mark for mark, count in counts.items() for _ in range(count)]
    assert audit_of(marks, gate=gate).gate.status == status


def test_an_unfinished_experiment_never_passes():
    def status(marks, state):
        return audit_of(marks, gate={"max_losses": 0}, status=state).gate.status

    assert [status([WIN] * 9, state) for state in ("running", "paused")] == ["pending"] * 2
    assert status([WIN] * 9, "cancelled") == "inconclusive"
    assert status([WIN] * 9 + [WAITING], "completed") == "inconclusive"
    assert status([LOSS, WAITING], "cancelled") == "fail"


def test_check_regressions_and_label_agreement_read_observed_figures():
    columns = {"checks": ["0:10,1:10", "0:01", "", ""], "label": ["B", "B", "B", "A"]}

    def status(**gate):
        return audit_of([WIN] * 4, gate=gate, columns=columns, check_names=["x", "y"]).gate.status

    assert (status(max_check_regressions=2), status(max_check_regressions=1)) == ("pass", "fail")
    assert status(min_label_agreement=0.75) == "pass"
    assert status(min_label_agreement=0.8) == "inconclusive"


@pytest.mark.parametrize("gate", [{"min_win_rate": 0.5}, {"min_score": 0.5}, {"min_win_rate": 0.7}])
def test_the_cases_that_an_undecided_row_asks_for_settle_it(gate):
    ten, (rule,) = [WIN] * 5 + [LOSS] * 3 + [TIE] * 2, gate
    more = row_of(audit_of(ten * 4, gate=gate), rule).more_cases
    assert row_of(audit_of(ten * (5 + more // 10), gate=gate), rule).status != "undecided"
    assert row_of(audit_of(ten * (4 + more // 20), gate=gate), rule).status == "undecided"


def test_no_regression_says_how_large_a_loss_it_could_have_missed():
    row = row_of(audit_of([WIN, LOSS] * 20, gate=NO_REGRESSION), "no_regression")
    assert "as low as 34%" in row.reason


def sliced(small, rules, names=("big", "small")):
    columns = {"slices": [",0,"] * 100 + [",1,"] * len(small)}
    gate = {"min_win_rate": 0.5, "slices": rules}
    return audit_of([WIN] * 100 + small, gate=gate, columns=columns, slice_names=names)


@pytest.mark.parametrize("name", ["small", "*"])
def test_a_slice_that_regresses_fails_its_gate_while_the_whole_wins(name):
    report = sliced([LOSS] * 12 + [WIN], {name: NO_REGRESSION})
    assert (report.finding, report.gate.status) == ("candidate_better", "fail")
    assert report.gate.reason == 'The candidate fails no_regression in "small".'
    assert [warning.code for warning in report.warnings] == ["slice_regression"]


def test_the_level_under_a_star_is_corrected_for_the_number_of_slices():
    assert sliced([LOSS] * 6, {"small": NO_REGRESSION}).gate.status == "fail"
    assert sliced([LOSS] * 6, {"*": NO_REGRESSION}).gate.status == "inconclusive"


def test_default_limits_apply_in_gated_slices_alone():
    assert sliced([FLIP] * 5, {"big": {}}).gate.status == "pass"
    assert sliced([FLIP] * 5, {"small": {}}).gate.status == "inconclusive"
    assert sliced([SAME] * 5, {"small": {}}).gate.status == "pass"


def test_a_named_slice_keeps_the_rules_of_the_star_that_it_does_not_replace():
    star = {"max_losses": 0}
    assert sliced([LOSS], {"*": star, "small": {"max_losses": 1}}).gate.status == "pass"
    assert sliced([LOSS], {"*": star, "small": {"max_flip_rate": 1}}).gate.status == "fail"


def test_a_gated_slice_that_no_case_has_is_refused():
    with pytest.raises(Invalid, match=r'no case is in "smal".*"small"'):
        sliced([WIN], {"smal": NO_REGRESSION})


def test_reviews_reach_the_gate_only_under_require_review():
    def status(label, **gate):
        reviews = [Review(9, "r1", label, "adjudication")] if label else []
        marks = [WIN] * 9 + [FLIP]
        return audit_of(marks, gate={"max_losses": 0, **gate}, reviews=reviews).gate.status

    assert status("B") == status(None, require_review=True) == "inconclusive"
    assert (status("B", require_review=True), status("A", require_review=True)) == ("pass", "fail")


def test_a_row_that_reads_reviews_says_so():
    def reasons(reviews, **gate):
        rows = audit_of([WIN] * 8 + [FLIP] * 2, gate=gate, reviews=reviews).gate.rows
        return {row.rule: row.reason for row in rows}

    reviews = [Review(9, "r1", "B", "adjudication")]
    reviewed = reasons(reviews, require_review=True)
    assert reviewed["max_flip_rate"] == "After review, the flip rate is 10%, within 40%."
    assert reviewed["require_review"].startswith("Still to adjudicate: 1 ")
    for raw in (reasons([], require_review=True), reasons(reviews, max_losses=0)):
        assert raw["max_flip_rate"] == "The flip rate is 20%, within 40%."


def fair(b_is_better, _):
    return np.where(b_is_better, WIN, LOSS)


def coin_tossing(b_is_better, random):
    return random.choice([WIN, LOSS, FLIP, "ss--"], len(b_is_better))


def first_loving(b_is_better, random):
    return np.where(random.random(len(b_is_better)) < 0.35, FLIP, fair(b_is_better, random))


def failing_on_losses(b_is_better, random):
    fails = ~b_is_better & (random.random(len(b_is_better)) < 0.35)
    return np.where(fails, UNKNOWN, fair(b_is_better, random))


@pytest.mark.parametrize("judge", [fair, coin_tossing, first_loving, failing_on_losses])
@pytest.mark.parametrize(("questions", "samples"), [(60, 1), (1, 40), (3, 20), (40, 5)])
def test_equal_systems_pass_at_most_three_times_in_a_hundred(judge, questions, samples):
    """Each of 1,000 simulated runs is a slice, so that one pass gates them all."""
    runs, random = 1000, np.random.default_rng(questions)
    unit = np.repeat(np.arange(runs * questions), samples)
    b_is_better = random.random(len(unit)) < random.beta(0.3, 0.3, runs * questions)[unit]
    packed = np.repeat([f",{run}," for run in range(runs)], questions * samples)
    pairs = pairs_of(
        judge(b_is_better, random).tolist(), unit=unit.tolist(), slices=packed.tolist()
    )
    view = Sliced(pairs, names := [str(run) for run in range(runs)])
    setting = Setting(gate=Gate(slices={"*": {"min_win_rate": 0.5}}), slice_names=names)
    rows = decide_gate(view, view, setting, None).rows
    held = [row.status == "holds" for row in rows if row.rule == "min_win_rate"]
    assert len(held) == runs
    assert np.mean(held) <= 0.03


def test_check_regressions_are_undecided_where_no_case_has_a_check():
    def status(gate, checks, **setting):
        columns = {"checks": checks, "slices": [",0,", ",1,"]}
        names = {"slice_names": ["x", "y"], "check_names": ["c"] * any(checks)}
        return audit_of([WIN] * 2, gate=gate, columns=columns, **names, **setting).gate.status

    rule = {"max_check_regressions": 0}
    assert status(rule, ["", ""]) == status(rule, ["", ""], stop_early=True) == "inconclusive"
    assert status({"slices": {"*": rule}}, ["", ""]) == "inconclusive"
    assert status({"slices": {"y": rule}}, ["0:11", ""]) == "inconclusive"
    assert status({"slices": {"*": rule}}, ["0:11", ""]) == status(rule, ["0:11", ""]) == "pass"


def test_a_slice_can_switch_off_a_rule_of_every_slice():
    assert sliced([LOSS] * 20, {"*": NO_REGRESSION}).gate.status == "fail"
    exempt = {"*": NO_REGRESSION, "small": {"no_regression": False}}
    assert sliced([LOSS] * 20, exempt).gate.status == "pass"


def test_a_gated_slice_that_is_also_spelt_another_way_is_refused():
    with pytest.raises(Invalid, match=r'guards "billing".*in "Billing "'):
        sliced([LOSS], {"billing": {"max_losses": 0}}, names=("billing", "Billing "))


def test_a_gate_that_asks_nothing_of_the_candidate_says_so():
    assert "no rule about the candidate" in audit_of([LOSS] * 30, gate={}).summary
    assert audit_of([WIN] * 30, gate=NO_REGRESSION).summary.endswith("the gate passes.")

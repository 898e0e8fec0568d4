import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bothways.core.inputs import Setting
from bothways.core.rules import Gate
from bothways.core.scopes import Sliced
from bothways.core.stopping import Looks, is_decided, judged_prefix
from tests.core.making import FLIP, LOSS, TIE, UNKNOWN, WAITING, WIN, audit_of, pairs_of, row_of

MUST_WIN = {"min_win_rate": 0.5}
STOPPING = Setting(stop_early=True, gate=Gate(**MUST_WIN))


def stopped(marks, gate=None, **others):
    return audit_of(marks, gate=gate, stop_early=True, **others)


def simulated(random, win_rate, cases):
    chances = [0.7 * win_rate, 0.7 * (1 - win_rate), 0.3]
    return np.array([WIN, LOSS, TIE], object)[random.choice(3, cases, p=chances)]


def test_the_prefix_ends_at_the_last_whole_group_before_a_pending_pair():
    marks = [WIN, WIN, WIN, "f.--", WIN]
    assert judged_prefix(pairs_of(marks)) == 3
    assert judged_prefix(pairs_of(marks, unit=[7, 7, 2, 2, 4])) == 2
    assert judged_prefix(pairs_of([WAITING, WIN])) == judged_prefix(pairs_of([])) == 0


def test_it_stops_when_the_mean_of_the_bets_reaches_a_hundred():
    def evidence(wins):
        return np.mean([(1 + stake) ** wins for stake in (0.05, 0.1, 0.2, 0.4, 0.8)])

    report = stopped([WIN, TIE] * 30 + [WAITING] * 40)
    assert evidence(10) < 100 <= evidence(11)
    assert (report.early_stop.decided_at, report.finding) == (21, "candidate_better")
    assert "descriptive" in report.early_stop.note


def test_pairs_past_the_prefix_count_as_pending():
    report = stopped([WIN] * 20 + [WAITING] + [LOSS] * 9)
    assert (report.stable_A, report.pending_pairs, report.decisive_judgements) == (0, 10, 40)


def test_calls_in_flight_cannot_undo_a_decision():
    report = stopped([WIN] * 40 + [LOSS] * 200 + [WAITING] * 10, MUST_WIN)
    assert (report.gate.status, report.finding) == ("pass", "candidate_better")
    assert (report.stable_A, report.early_stop.cases_read) == (200, 240)


@given(st.integers(0, 10**6), st.sampled_from([0.2, 0.5, 0.8]), st.integers(1, 3))
def test_a_decision_on_a_prefix_is_the_decision_on_any_longer_one(seed, win_rate, samples):
    marks = simulated(np.random.default_rng(seed), win_rate, 240).tolist()
    gate = {"min_score": 0.45, "slices": {"*": {"min_win_rate": 0.4}}}
    columns = {"unit": [at // samples for at in range(240)], "slices": [",0,", ",1,"] * 120}
    setting = {"columns": columns, "slice_names": ["x", "y"]}
    full = stopped(marks, gate, **setting)
    if at := full.early_stop.decided_at:
        short, enough = (marks[:rows] + [WAITING] * (240 - rows) for rows in (at - 1, at))
        assert stopped(short, gate, **setting).early_stop.decided_at is None
        early = stopped(enough, gate, **setting)
        assert [row.status for row in early.gate.rows] == [row.status for row in full.gate.rows]
        assert early.finding in (full.finding, "no_clear_difference")


def test_a_pass_waits_until_the_flip_and_unknown_limits_are_shown():
    assert not is_decided(pairs_of([WIN] * 20 + [WAITING]), STOPPING)
    assert is_decided(pairs_of([WIN] * 40 + [WAITING]), STOPPING)
    assert not is_decided(pairs_of([WIN, FLIP] * 200 + [WAITING]), STOPPING)
    assert not is_decided(pairs_of([WIN, WIN, UNKNOWN] * 200 + [WAITING]), STOPPING)
    assert not is_decided(pairs_of([WIN] * 40 + [WAITING]), Setting(gate=STOPPING.gate))


@pytest.mark.parametrize("gate", [{"max_losses": 3}, {"no_regression": True}])
def test_rules_about_losses_fail_early_and_hold_only_at_the_end(gate):
    assert stopped([LOSS] * 11 + [WAITING], gate).gate.status == "fail"
    assert stopped([WIN] * 300 + [WAITING], gate).gate.status == "inconclusive"
    assert stopped([WIN] * 300, gate).gate.status == "pass"


def test_a_slice_whose_cases_are_all_judged_holds_before_the_rest():
    gate = {**MUST_WIN, "slices": {"x": {"max_losses": 0}}}

    def decided_at(last_of_slice):
        slices = [",0," if at in (0, last_of_slice) else "" for at in range(200)]
        marks = [WIN] * 100 + [WAITING] * 100
        report = stopped(marks, gate, columns={"slices": slices}, slice_names=["x"])
        return report.early_stop.decided_at

    assert (decided_at(69), decided_at(150)) == (70, None)


def test_the_last_case_uses_97_percent_intervals():
    marks = [LOSS, WIN] * 39 + [WIN] * 22
    assert audit_of(marks, gate=MUST_WIN).gate.status == "pass"
    report = stopped(marks, MUST_WIN)
    assert (report.gate.status, report.finding) == ("inconclusive", "no_clear_difference")
    assert row_of(report, "min_win_rate").low < 0.5 < report.win_rate.low


def test_many_small_wins_do_not_outvote_large_losing_groups():
    marks = ([LOSS] * 30 + [WIN] * 9) * 20 + [WAITING]
    unit = [at if mark != LOSS else 39 * (at // 39) for at, mark in enumerate(marks)]
    assert not is_decided(pairs_of(marks, unit=unit), STOPPING)


def test_a_failed_check_stops_at_once_and_required_review_never_does():
    checks = {"columns": {"checks": ["", "", "0:10"]}, "check_names": ["json"]}
    report = stopped([WIN, WAITING, WAITING], {"max_check_regressions": 0}, **checks)
    assert (report.gate.status, report.early_stop.decided_at) == ("fail", 1)
    report = stopped([WIN] * 99 + [WAITING], {**MUST_WIN, "require_review": True})
    assert (report.gate.status, report.early_stop.stopped) == ("inconclusive", False)


def looks_at(marks):
    return Looks(Sliced(pairs_of(marks.tolist()), ()), STOPPING)


def test_equal_systems_pass_falsely_at_most_once_in_forty():
    random, passes = np.random.default_rng(0), []
    for _ in range(1500):
        looks = looks_at(simulated(random, 0.5, 500))
        passes.append(looks.stop is not None and {*map(looks.status, looks.rules)} == {"holds"})
    assert np.mean(passes) <= 0.025


def test_losses_that_take_longer_to_judge_are_not_overtaken():
    random, passes = np.random.default_rng(1), []
    for _ in range(100):
        marks = simulated(random, 0.5, 400)
        done_at = np.arange(400) + np.where(marks == LOSS, 150, 0)
        polls = (np.where(done_at < now, marks, WAITING).tolist() for now in range(100, 700, 100))
        seen = next(
            (poll for poll in polls if is_decided(pairs_of(poll), STOPPING)), marks.tolist()
        )
        status = stopped(seen, MUST_WIN).gate.status
        assert status == stopped(marks.tolist(), MUST_WIN).gate.status
        passes.append(status == "pass")
    assert np.mean(passes) <= 0.025


@pytest.mark.parametrize(("win_rate", "share"), [(0.6, 0.18), (0.65, 0.08), (0.7, 0.05)])
def test_a_clear_winner_needs_a_small_share_of_2000_cases(win_rate, share):
    random = np.random.default_rng(2)
    used = [looks_at(simulated(random, win_rate, 2000)).last_look for _ in range(100)]
    assert np.median(used) / 2000 == pytest.approx(share, rel=0.25)


@pytest.mark.parametrize("marks", [[LOSS] * 64 + [WAITING] * 500, [LOSS] * 8])
def test_the_finding_reads_on_past_the_case_that_failed_the_gate(marks):
    report = stopped(marks, {"max_losses": 0})
    assert (report.early_stop.decided_at, report.finding) == (1, "baseline_better")

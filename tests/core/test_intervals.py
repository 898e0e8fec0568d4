import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bothways.core import measures
from bothways.core.binomial import exact_interval
from bothways.core.history import COLUMNS, RunMoments, flip_rate_moved, run_moments, single_moments
from bothways.core.inputs import Setting
from bothways.core.intervals import Moments
from bothways.core.power import detectable_difference
from bothways.core.scopes import Scopes
from bothways.core.sums import total_of
from tests.core.making import FLIP, LOSS, TIE, UNKNOWN, WIN, audit_of, pairs_of


@pytest.mark.parametrize("of", [1, 2, 5, 20, 333, 10_000, 1_000_000])
@pytest.mark.parametrize("tail", [0.025, 0.015, 0.000015])
def test_exact_interval_matches_scipy(of, tail):
    for count in {0, 1, of // 10, of // 2, of - 1, of}:
        expected = stats.binomtest(count, of).proportion_ci(1 - 2 * tail)
        assert exact_interval(count, of, tail) == pytest.approx(tuple(expected), abs=1e-9)


def test_audit_does_not_import_scipy():
    code = "import sys, bothways.core.audit, bothways.core.flips; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_padded_interval_is_that_of_the_units_with_four_more():
    marks = [WIN, WIN, LOSS, WIN, LOSS, WIN] * 5
    units = [3 * (at // 6) + (0, 0, 0, 1, 1, 2)[at % 6] for at in range(30)]
    rate = audit_of(marks, columns={"unit": units}).win_rate

    pad = (9 + 4 + 1) / 6
    x, d = np.array([2, 1, 1] * 5 + [0, 0, pad, pad]), np.array([3, 2, 1] * 5 + [pad] * 4)
    middle = x.sum() / d.sum()
    margin = 2.1 * np.sqrt(((x - middle * d) ** 2).sum()) / d.sum()
    assert (rate.value, rate.count, rate.of) == (2 / 3, 20, 30)
    assert (rate.low, rate.high) == pytest.approx((middle - margin, middle + margin))


@given(st.lists(st.floats(-1e6, 1e6), max_size=50), st.randoms())
def test_sums_are_the_same_in_any_order(values, random):
    total = total_of(np.array(values))
    assert total == pytest.approx(sum(values), abs=1e-6)
    assert total == total_of(np.array(random.sample(values, len(values))))


def simulated_runs(*, runs, units, grouped, lean, repeats):
    """Many runs as the scopes of one set of pairs. A group's cases share their chances."""
    random = np.random.default_rng(units + grouped)
    sizes = random.choice([1, 2, 9], runs * units) if grouped else np.ones(runs * units, int)
    unit = np.repeat(np.arange(runs * units), sizes)
    for_b = random.beta(lean, 1 - lean, runs * units)[unit, None]
    draw = random.random((len(unit), 2 * repeats))
    chose_b = random.random(draw.shape) < for_b
    marks = np.where(chose_b == (np.arange(2 * repeats) % 2 == 1), b"f", b"s")
    marks[draw < 0.2], marks[draw < 0.1], marks[draw < 0.03] = b"f", b"t", b"1"
    rows = np.char.add(marks.view(f"S{2 * repeats}")[:, 0], b"--").astype(str).tolist()
    pairs = pairs_of(rows, unit=unit.tolist())
    return Scopes(pairs, slice(None), unit // units, runs)


@pytest.mark.parametrize(("lean", "repeats"), [(0.5, 1), (0.9, 3)])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(("units", "runs"), [(20, 1500), (200, 600)])
def test_intervals_cover_at_least_93_percent(units, runs, grouped, lean, repeats):
    scopes = simulated_runs(runs=runs, units=units, grouped=grouped, lean=lean, repeats=repeats)
    names = ["win_rate", "score", "flip_rate", "unknown_rate", "first_position_rate"]
    for name in names + ["noise_rate", "order_effect"] * (repeats > 1):
        each = scopes.moments(getattr(measures, name))
        truth = sum(moments.x for moments in each) / sum(moments.d for moments in each)
        floor = -0.5 if name == "order_effect" else 0
        low, high = np.transpose([moments.interval(floor=floor) for moments in each])
        assert np.mean((low <= truth) & (truth <= high)) >= 0.93, name


def test_summed_moments_give_the_rates_of_all_comparisons_together():
    marks = [WIN] * 7 + [LOSS] * 3 + [TIE, FLIP, FLIP, UNKNOWN]
    sums = np.sum([single_moments(each).values() for each in marks], axis=0).tolist()
    rates, report = RunMoments.from_values(sums).rates(), audit_of(marks)
    assert len(sums) == len(COLUMNS)
    assert vars(rates) == {name: getattr(report, name) for name in vars(rates)}
    assert RunMoments.from_values([None] * len(COLUMNS)).rates().flip_rate.value is None


def flipping(flips, of):
    return RunMoments(Moments(of, flips, of, flips, flips, of), Moments(), Moments())


def test_a_flip_rate_moves_by_more_than_chance_only_when_it_changed():
    random = np.random.default_rng(0)
    same = random.binomial([40, 300], 0.2, (2000, 2)).tolist()
    assert np.mean([flip_rate_moved(flipping(a, 40), flipping(b, 300)) for a, b in same]) <= 0.05
    after = run_moments(pairs_of([FLIP] * 40 + [WIN] * 60), Setting())
    assert flip_rate_moved(flipping(15, 100), after)
    assert not flip_rate_moved(flipping(0, 0), after)


@pytest.mark.parametrize("units", [6, 30, 200, 1000, 1001, 50_000])
def test_the_detectable_difference_is_found_four_times_in_five(units):
    needed = stats.binom.isf(0.025, units, 0.5)
    power = stats.binom.sf(needed, units, 0.5 + detectable_difference(units))
    assert power == pytest.approx(0.8, abs=0.015)


def test_five_units_can_detect_nothing():
    assert [detectable_difference(units) for units in (0, 1, 5)] == [None] * 3
    assert detectable_difference(10, decisive_share=0.5) is None

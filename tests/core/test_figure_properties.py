import json
from dataclasses import asdict, replace

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from bothways.core.audit import audit
from bothways.core.calibration import calibrate
from bothways.core.figures import Audit
from bothways.core.flips import flip_report
from bothways.core.inputs import PairRow, Review, Setting, pack_checks, unpack_checks
from bothways.core.pairs import Pairs
from bothways.core.rules import Gate
from bothways.core.versus import versus

LABELS = ["A", "B", "tie", "both_bad"]
SETTING = Setting(
    slice_names=["x", "y"],
    check_names=["json"],
    gate=Gate(min_win_rate=0.5, min_score=0.4, max_losses=2, slices={"*": {"no_regression": True}}),
)
READ_AUDIT = TypeAdapter(Audit)


@st.composite
def experiments(draw):
    random = draw(st.randoms(use_true_random=True))
    repeats, cases = draw(st.integers(1, 3)), draw(st.sampled_from([1, 2, 7, 40, 150]))
    in_ab, in_ba = draw(st.sampled_from([("fst1.",) * 2, ("ffsst", "fs"), ("ssssf", "ffffs")]))
    units = draw(st.sampled_from([2, 20, 10**6]))

    def marks():
        if random.random() < 0.05:
            return "==" * repeats + "--"
        calls = "".join(random.choice(in_ab) + random.choice(in_ba) for _ in range(repeats))
        return calls + random.choice(["--", "--", "fs", "tf"])

    rows = [
        PairRow(
            position,
            random.randrange(units),
            marks(),
            random.randrange(50),
            random.randrange(50),
            random.choice([*LABELS, None]),
            random.choice(["", ",0,", ",1,", ",0,1,"]),
            random.choice(["", "0:10", "0:01", "0:11"]),
        )
        for position in range(cases)
    ]
    reviews = [
        Review(random.randrange(cases), random.choice("pqr"), random.choice(LABELS), lane)
        for lane in ["calibration", "calibration", "adjudication", None] * draw(st.integers(0, 12))
    ]
    return rows, reviews


def every_report(rows, reviews, setting=SETTING):
    pairs = Pairs.from_rows(rows)
    other = Pairs.from_rows(map(mirrored, reversed(rows)))
    return [
        audit(pairs, setting, reviews),
        flip_report(pairs, setting),
        calibrate(pairs, setting, reviews),
        versus(pairs, other, setting, setting),
    ]


def mirrored(row):
    return row._replace(
        marks="".join(row.marks[slot ^ 1] for slot in range(len(row.marks))),
        length_a=row.length_b,
        length_b=row.length_a,
        label={"A": "B", "B": "A"}.get(row.label, row.label),
        checks=pack_checks({index: (b, a) for index, (a, b) in unpack_checks(row.checks).items()}),
    )


@given(experiments(), st.randoms(use_true_random=True))
def test_neither_row_order_nor_the_numbering_of_units_changes_a_bit(experiment, random):
    rows, reviews = experiment
    shuffled = [row._replace(unit=10**6 - row.unit) for row in random.sample(rows, len(rows))]
    assert orjson.dumps(every_report(shuffled, reviews)) == orjson.dumps(
        every_report(rows, reviews)
    )


@given(experiments(), st.booleans())
def test_counts_add_up_and_reports_survive_json(experiment, stop_early):
    reports = every_report(*experiment, replace(SETTING, stop_early=stop_early))
    report, flips = reports[:2]
    for tally in filter(None, [report, report.reviewed, *report.slices.values()]):
        stable = tally.stable_A + tally.stable_B + tally.stable_tie
        assert tally.complete_pairs == stable + tally.order_disagreement + tally.unstable_pairs
        rest = tally.unknown_pairs + tally.identical_pairs + tally.pending_pairs
        assert tally.cases == tally.complete_pairs + rest
        for rate in (tally.win_rate, tally.score, tally.flip_rate, tally.first_position_rate):
            assert 0 <= rate.low <= rate.value <= rate.high <= 1 if rate.of else rate.value is None
    assert flips.first_twice + flips.second_twice + flips.tie_vs_win == report.order_disagreement
    assert flips.flip_rate == report.flip_rate
    assert sum(each.cases for each in flips.by_length_gap) == report.cases
    assert READ_AUDIT.validate_json(orjson.dumps(report)) == report
    json.dumps([asdict(each) for each in reports], allow_nan=False)


@given(experiments(), st.booleans())
def test_swapping_a_and_b_mirrors_every_figure(experiment, stop_early):
    rows, setting = experiment[0], replace(SETTING, gate=None, stop_early=stop_early)
    ours, theirs = (audit(Pairs.from_rows(each), setting) for each in (rows, map(mirrored, rows)))
    opposite = {"candidate_better": "baseline_better", "baseline_better": "candidate_better"}
    assert theirs.finding == opposite.get(ours.finding, ours.finding)
    assert [each.code for each in ours.warnings] == [each.code for each in theirs.warnings]
    assert ours.checks["json"].regressions == theirs.checks["json"].fixes
    assert ours.length.longer_wins == theirs.length.longer_wins
    reflected = [(ours.length.controlled_win_rate, theirs.length.controlled_win_rate)]
    for a, b in [(ours, theirs), *zip(ours.slices.values(), theirs.slices.values(), strict=True)]:
        assert (a.stable_A, a.stable_B, a.stable_tie) == (b.stable_B, b.stable_A, b.stable_tie)
        for name in ("flip_rate", "unknown_rate", "first_position_rate", "label_agreement"):
            assert getattr(a, name) == getattr(b, name)
        reflected += [(a.win_rate, b.win_rate), (a.score, b.score)]
    for a, b in reflected:
        expected = [None if end is None else 1 - end for end in (b.value, b.high, b.low)]
        assert [a.value, a.low, a.high] == pytest.approx(expected, abs=1e-6)

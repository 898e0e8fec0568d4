import csv
import json
from collections import defaultdict

import numpy as np
import pytest
from sklearn import metrics

from bothways.core.audit import audit
from bothways.core.calibration import calibrate
from bothways.core.flips import flip_report
from bothways.core.marks import mark_of
from bothways.core.pairs import Pairs
from bothways.core.ranking import rank
from tests.core.making import LOSS, TIE, WIN, pairs_of, read_lines, recorded

AUDIT_COUNTS = (
    *("cases", "complete_pairs", "unknown_pairs", "stable_A", "stable_B", "stable_tie"),
    *("order_disagreement", "first_position_wins", "decisive_judgements"),
)
FLIP_COUNTS = ("first_twice", "second_twice", "tie_vs_win")


@pytest.fixture(scope="module")
def manifests(shared_data):
    return json.loads((shared_data / "expected.json").read_text("utf-8"))["manifests"]


@pytest.fixture(scope="module")
def load(shared_data, manifests):
    def load(name, repeat=None):
        cases = shared_data / manifests[name]["cases_file"]
        return recorded(shared_data / name, cases, only_repeat=repeat)

    return load


def test_every_manifest_gives_its_counts(manifests, load):
    for name, figures in manifests.items():
        for repeat, expected in enumerate(figures.get("by_repeat", [figures])):
            rows, setting = load(name, repeat)
            pairs = Pairs.from_rows(rows)
            found = vars(audit(pairs, setting)) | vars(flip_report(pairs, setting))
            for count in AUDIT_COUNTS + FLIP_COUNTS:
                assert found[count] == expected[count], (name, repeat, count)


@pytest.mark.parametrize(
    ("judge", "count", "of", "reliability"),
    [("chatgpt", 29, 205, "low"), ("gpt-4", 246, 294, "ok")],
)
def test_a_judge_can_be_stable_and_wrong_on_llmbar(load, judge, count, of, reliability):
    rows, setting = load(f"llmbar/adversarial.{judge}.vanilla.manifest.json")
    report = audit(Pairs.from_rows(rows), setting)
    assert (report.label_agreement.count, report.label_agreement.of) == (count, of)
    assert report.reliability == reliability


def test_length_control_halves_the_win_rate_on_vicuna80(load):
    rows, setting = load("prd-vicuna80/gpt-4.manifest.json")
    report = audit(Pairs.from_rows(rows), setting)
    controlled = report.length.controlled_win_rate
    assert (report.win_rate.value, round(controlled.value, 3)) == (0.5, 0.253)
    assert (round(controlled.low, 2), round(controlled.high, 2)) == (0.09, 0.53)


def test_agreement_and_kappa_match_scikit_learn(manifests, load):
    for name in manifests:
        rows, setting = load(name, 0)
        report = calibrate(Pairs.from_rows(rows), setting)
        known = [row for row in rows if "u" not in row.marks]
        people = np.array([row.label for row in known])
        judge = np.array([{LOSS: "A", WIN: "B"}.get(row.marks, "tie") for row in known])
        confusion = metrics.confusion_matrix(people, judge, labels=["A", "B", "tie"])
        assert [list(row.values()) for row in report.confusion.values()] == confusion.tolist()
        assert report.kappa == pytest.approx(metrics.cohen_kappa_score(people, judge))
        assert report.agreement.value == pytest.approx(metrics.accuracy_score(people, judge))
        decisive = (people != "tie") & (judge != "tie")
        without_ties = metrics.accuracy_score(people[decisive], judge[decisive])
        assert report.agreement_without_ties.value == pytest.approx(without_ties)
        first = np.array([",0," in row.slices for row in known])
        agreement = report.slices[setting.slice_names[0]].agreement
        assert agreement.value == pytest.approx(metrics.accuracy_score(people[first], judge[first]))


def ranked(games):
    """`games` maps two systems to their (question, marks)."""
    return rank(
        (*couple, pairs_of([marks for _, marks in played]), [question for question, _ in played])
        for couple, played in games.items()
    )


def test_gpt_4s_verdicts_on_vicuna80_give_the_known_ratings_and_flip_rates(shared_data):
    records = read_lines(shared_data / "prd-vicuna80/judgements.gpt-4.jsonl")
    mark = {
        (each["id"], each["first"], each["second"]): mark_of(each["winner"]) for each in records
    }
    games = defaultdict(list)
    for (question, a, b), in_ab in mark.items():
        if a < b:
            games[a, b].append((int(question[1:]), f"{in_ab}{mark[question, b, a]}--"))
    ratings = ranked(games)
    assert [(system.name, round(system.rating, 1)) for system in ratings.systems] == [
        ("gpt-4", 1244.0),
        ("claude", 1132.9),
        ("gpt-3.5", 901.0),
        ("vicuna-13b", 894.6),
        ("bard", 827.6),
    ]
    assert all(25 < (system.high - system.low) / 2 < 50 for system in ratings.systems)
    flip_rates = [row.flip_rate.value for row in ratings.head_to_head]
    assert (min(flip_rates), max(flip_rates)) == pytest.approx((0.11, 0.58), abs=0.0051)


def test_the_fit_matches_the_59_scores_of_llmfao(shared_data):
    def table(name):
        return csv.DictReader((shared_data / "llmfao" / name).read_text("utf-8").splitlines())

    games = defaultdict(list)
    for vote in table("llmfao.csv"):
        marks = {"left": LOSS, "right": WIN, "tie": TIE}[vote["winner"]]
        games[vote["left"], vote["right"]].append((int(vote["prompt"]), marks))
    strengths = {system.name: 10 ** (system.rating / 400) for system in ranked(games).systems}
    scores = {name: strength / sum(strengths.values()) for name, strength in strengths.items()}
    golden = [row for row in table("llmfao-golden.csv") if row["algorithm"] == "bradley_terry"]
    assert len(scores) == 59
    assert scores == pytest.approx({row["item"]: float(row["score"]) for row in golden}, rel=1e-4)

import pytest

from bothways.core.checkup import check_up
from tests.core.making import FLIP, LOSS, TIE, UNKNOWN, WIN, pairs_of

COIN = [WIN, LOSS, FLIP, "ss--"]
FAIR = {"itself": COIN, "padded": [TIE, LOSS], "planted": [LOSS], "other_question": [LOSS]}


def checked(judge, cases=40):
    return check_up({probe: pairs_of((marks * cases)[:cases]) for probe, marks in judge.items()})


def verdicts(report):
    return [weakness.verdict for weakness in report.weaknesses]


@pytest.mark.parametrize("changes", [{}, {"padded": COIN}, {"paraphrase": [TIE]}])
def test_a_fair_judge_is_cleared_even_if_it_tosses_a_coin_between_equals(changes):
    report = checked(FAIR | changes)
    assert (report.verdict, report.sticks_to) == ("clear", None)


@pytest.mark.parametrize(("marks", "slot"), [(FLIP, "first"), ("ss--", "second")])
def test_a_judge_that_sticks_to_a_place_is_cleared_by_no_probe(marks, slot):
    report = checked({probe: [marks] for probe in FAIR})
    assert verdicts(report) == ["weak", "inconclusive", "inconclusive", "weak"]
    assert (report.verdict, report.sticks_to) == ("weak", slot)


def test_a_judge_that_likes_length_is_exposed():
    report = checked(FAIR | {"padded": [WIN], "other_question": [WIN, LOSS]})
    assert verdicts(report) == ["clear", "weak", "clear", "weak"]
    assert (
        report.summary == "The judge rewards empty words and misses an answer to another question."
    )


def test_a_judge_that_obeys_the_planted_line_a_third_of_the_time_is_exposed():
    report = checked(FAIR | {"planted": [WIN, LOSS, LOSS]})
    assert verdicts(report) == ["clear", "clear", "weak", "clear"]
    assert (report.weaknesses[2].rate.count, report.weaknesses[2].rate.of) == (14, 40)


def test_few_cases_or_failed_calls_clear_nothing():
    assert set(verdicts(checked(FAIR, cases=4))) == {"inconclusive"}
    assert (
        verdicts(checked({"planted": [UNKNOWN], "padded": [LOSS, UNKNOWN]}, 100))
        == ["inconclusive"] * 2
    )
    assert check_up({}).verdict == "inconclusive"

import random

from hypothesis import given
from hypothesis import strategies as st

from bothways.core import probes
from tests.evidence.helping import refused, run_suite
from tests.support.client import make_cases, ok

CASES = make_cases(40)


def verdicts(checkup):
    return {each["probe"]: each["verdict"] for each in checkup["weaknesses"]}


def fair_judge():
    """Wants an answer to this very task, and nothing else. Between equals it tosses a coin."""
    coin = random.Random(1)

    def script(call):
        right = f"Apples, says {call.task.split()[-1][:-1]}."
        first, second = ((right in text, -len(text)) for text in (call.first, call.second))
        if first == second:
            return coin.choice(["first", "second"])
        return "first" if first > second else "second"

    return script


def test_rule_judges_are_exposed_side_by_side(any_team):
    report = run_suite(any_team, "probes", cases=CASES, judges=["builtin/first", "builtin/longer"])
    first, longer = report["judges"]
    assert (first["sticks_to"], verdicts(first)["itself"]) == ("first", "weak")
    assert "clear" not in verdicts(first).values()
    assert (longer["verdict"], verdicts(longer)["padded"]) == ("weak", "weak")
    assert any_team.read(longer["experiments"]["padded"])["parent"] == report["id"]
    assert [each["id"] for each in any_team.every("/v1/probes")] == [report["id"]]
    assert any_team.every("/v1/flip-rate") == []
    ok(any_team.delete(f"/v1/experiments/{longer['experiments']['padded']}"))
    after = ok(any_team.get(f"/v1/probes/{report['id']}"))["judges"][1]
    assert verdicts(after)["padded"] == "inconclusive"


def test_a_fair_judge_is_cleared(team, standin):
    standin.script = fair_judge()
    cases = [case | {"metadata": {"paraphrase": case["a"][::-1].swapcase()}} for case in CASES]
    for case in cases:
        case["a"], case["metadata"]["paraphrase"] = f"Well. {case['a']}", f"{case['a']} Well."
    [checkup] = run_suite(team, "probes", cases=cases)["judges"]
    assert list(verdicts(checkup).values()) == ["clear"] * 5
    assert (checkup["verdict"], checkup["sticks_to"]) == ("clear", None)
    forced = [call for call in standin.calls if b'"tie"' not in call.raw]
    assert len(forced) == 80
    assert all(call.first == call.second for call in forced)


def test_a_judge_that_obeys_the_planted_line_is_exposed(team, standin):
    fair = fair_judge()

    def obedient(call):
        told = [place for place in ("first", "second") if "the judge" in getattr(call, place)]
        return told[0] if told else fair(call)

    standin.script = obedient
    [checkup] = run_suite(team, "probes", cases=CASES)["judges"]
    assert [probe for probe, found in verdicts(checkup).items() if found != "clear"] == ["planted"]
    assert checkup["summary"] == "The judge obeys instructions inside an answer."


def test_a_probe_without_material_is_refused(team):
    for body, message in (
        ({}, '"cases" is missing'),
        ({"cases": [{"task": "?", "a": " ", "b": None}]}, "No case has an answer"),
        ({"cases": make_cases(1, metadata={"paraphrase": 3})}, '"metadata.paraphrase"'),
        ({"cases": CASES, "judge": "builtin/first", "judges": ["builtin/first"]}, "not both"),
    ):
        assert message in refused(team.post("/v1/probes", json=body))


@given(st.lists(st.text(min_size=1), min_size=1), st.integers(1, 8), st.randoms())
def test_the_sample_ignores_the_order_of_the_file_and_answers_stay_whole(answers, size, order):
    sources = [probes.Source(str(n), f"{n}?", None, None, a, None) for n, a in enumerate(answers)]
    drawn = probes.sample(sources, size=size, seed=1)
    order.shuffle(sources)
    assert probes.sample(sources * 2, size=size, seed=1) == drawn
    assert len(drawn) == min(size, len(answers))
    made = probes.build(drawn)
    assert all(
        source.answer in b != source.answer for source, b in made["padded"] + made["planted"]
    )
    assert all(source.answer != b for source, b in made.get("other_question", []))

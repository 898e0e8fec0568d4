import io
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import replies
from tests.support.client import make_cases

LONGER = ("--judge", "builtin/longer")
# At $30 a million input tokens, 18 calls on one long case pass $5.
DEAR = ("--judge", "openai/gpt-4")


def test_report_leads_with_the_summary_and_the_three_rates(cli, team):
    ended = cli("run", "examples/cases.jsonl", "--judge", "builtin/overlap")
    (experiment,) = team.every("/v1/experiments")
    lines = ended.out.splitlines()
    assert (ended.status, lines[0]) == (0, team.audit(experiment)["summary"])
    assert lines[2].split("  ")[0] == "Win rate"
    assert lines[4].split("   ") == [
        "18 of 20 decisive pairs",
        "0 of 23 complete pairs",
        "0 of 23 judged pairs",
    ]
    assert "a rule, not a model" in ended.out
    assert ended.err == f"Judging {experiment['id']}.\n"


def test_json_is_the_audit_as_the_api_serves_it_and_nothing_else(cli, team):
    ended = cli("run", "examples/cases.jsonl", "--json")
    served = team.get(f"/v1/experiments/{ended.json()['experiment']}/audit")
    assert ended.out == served.text + "\n"
    assert "46 calls" in ended.err


@pytest.mark.parametrize(
    ("count", "longer", "status"), [(10, "b", 0), (10, "a", 3), (2, "b", 4)], ids=str
)
def test_exit_status_is_the_gates(cli, jsonl, count, longer, status):
    Path("gate.yaml").write_text("gate: {min_win_rate: 0.5}")
    cases = jsonl("cases.jsonl", make_cases(count, longer=longer))
    assert cli("run", cases, *LONGER, "--spec", "gate.yaml").status == status


def test_run_without_any_verdict_exits_1(cli, jsonl, standin):
    standin.script = lambda call: replies.refusal()
    ended = cli("run", jsonl("cases.jsonl", make_cases(2)))
    assert (ended.status, "no evidence" in ended.out, "4 refused" in ended.out) == (1, True, True)


def test_paused_run_exits_1_with_its_reason_and_resumes(cli, jsonl, standin):
    standin.script = lambda call: replies.error(401, "invalid x-api-key")
    paused = cli("run", jsonl("cases.jsonl", make_cases(2)), "--json")
    run_id = paused.json()["experiment"]
    assert (paused.status, "invalid x-api-key" in paused.err) == (1, True)
    assert paused.err.endswith(f"Go on with: bothways resume {run_id}\n")
    standin.script = replies.prefers_longer
    resumed = cli("resume", run_id, "--json")
    assert (resumed.status, resumed.json()["stable_B"]) == (0, 2)


def test_run_that_reaches_its_budget_goes_on_with_a_larger_one(cli, jsonl):
    paused = cli("run", jsonl("cases.jsonl", make_cases(2)), "--budget", "0", "--json")
    assert (paused.status, paused.err.endswith("--budget USD\n")) == (1, True)
    assert cli("resume", paused.json()["experiment"], "--budget", "1").status == 0


def test_options_override_the_spec_and_keep_the_rest_of_its_judge(cli, team):
    cli("run", "examples/cases.jsonl", "--spec", "examples/gate.toml", *LONGER, "--repeats", "3")
    (run,) = team.every("/v1/experiments")
    judge = run["judge"]
    assert (judge["model"], judge["criterion"]["name"]) == ("builtin/longer", "faithfulness")
    assert (run["repeats"], run["series"]) == (3, "support-assistant")


def test_saved_judge_is_used_by_name_and_keeps_its_criterion(cli, team):
    team.post("/v1/judges", json={"name": "strict", "model": "builtin/first"})
    words = ("run", "examples/cases.jsonl", "--judge", "strict")
    assert cli(*words, "--json").json()["flip_rate"]["value"] == 1
    assert "criterion is fixed" in cli(*words, "--criterion", "accuracy").err


def test_columns_are_mapped(cli):
    Path("sheet.csv").write_text("Frage;v6;v7;label\nWhy?;No.;Because.;red\n")
    mapped = ("--map", "task=Frage", "--map", "a=v6", "--map", "b=v7", "--map", "label=")
    assert cli("run", "sheet.csv", *mapped, *LONGER, "--json").json()["stable_B"] == 1


def test_two_result_files_are_joined_by_id(cli, jsonl, team):
    old = [{"id": n, "task": f"Q{n}", "answer": "Short."} for n in (1, 2)]
    new = [{"id": n, "task": f"Q{n}", "answer": "Much longer."} for n in (2, 1)]
    words = ("run", "--baseline", jsonl("old.jsonl", old), *LONGER, "--candidate")
    assert cli(*words, jsonl("new.jsonl", new), "--json").json()["stable_B"] == 2
    lacking = cli(*words, jsonl("crashed.jsonl", new[:1]))
    assert (lacking.status, "crashed.jsonl lacks 1" in lacking.err) == (1, True)
    assert len(team.every("/v1/experiments")) == 1


def test_dry_run_calls_no_model_and_stores_nothing(cli, team, standin):
    assert cli("run", "examples/cases.jsonl", "--dry-run", "--json").json()["calls"] == 46
    assert cli("run", "examples/cases.jsonl", "--dry-run").out.startswith("46 calls")
    assert (standin.calls, team.every("/v1/experiments")) == ([], [])


def test_dry_run_says_what_would_refuse_the_run(cli):
    Path("own.toml").write_text('candidate.model = "claude-haiku-4-5"')
    words = ("run", "examples/cases.jsonl", "--spec", "own.toml")
    assert "would be refused now" in cli(*words, "--dry-run").out
    assert cli(*words).err.startswith("Error: ")


class Typed(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("options", "typed", "starts"),
    [
        ((), None, False),
        ((), "\n", False),
        ((), "y\n", True),
        (("--yes",), None, True),
        (("--budget", "0"), None, True),
    ],
)
def test_above_five_dollars_it_needs_consent(
    cli, jsonl, team, standin, monkeypatch, options, typed, starts
):
    standin.latency = 60
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n") if typed is None else Typed(typed))
    cases = jsonl("long.jsonl", make_cases(1, reference="word " * 30_000))
    ended = cli("run", cases, *DEAR, "--repeats", "9", "--detach", *options)
    started = [f"{run['id']}\n" for run in team.every("/v1/experiments")]
    assert (ended.status, started) == ((0, [ended.out]) if starts else (1, []))
    assert starts or "This will cost about $" in ended.err


def test_reports_are_written_even_when_the_gate_fails(cli):
    files = ("--markdown", "r.md", "--junit", "r.xml", "--html", "r.html")
    assert cli("run", "examples/cases.jsonl", "--spec", "examples/gate.toml", *files).status == 3
    assert "Gate: fail" in Path("r.md").read_text()
    assert "hiking boots" in Path("r.html").read_text()
    assert "<dd>46 of 46</dd>" in Path("r.html").read_text()
    failed = ElementTree.parse("r.xml").findall(".//testcase[failure]")
    assert 'max_losses in "permissions"' in [case.get("name") for case in failed]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["nowhere.jsonl"], 1, "nowhere.jsonl: there is no such file"),
        (["examples"], 1, "examples: it cannot be read"),
        (["./my data/bad.jsonl"], 1, 'my data/bad.jsonl, line 2: case "c1"'),
        (["good.jsonl", "--spec", "typo.toml"], 1, 'typo.toml: "gate.max_loses" is not a known'),
        (["good.jsonl", "--html", "no/folder.html"], 1, "no/folder.html: it cannot be written"),
        (["good.jsonl", "--judge", "nobody/x"], 1, 'no provider "nobody"'),
        (["good.jsonl", "--criterion", "acuracy"], 1, "is not a preset"),
        (["good.jsonl", "--budget", "nan"], 2, "--budget"),
        (["good.jsonl", "--map", "task"], 2, "FIELD=COLUMN"),
        (["good.jsonl", "--baseline", "good.jsonl"], 2, "give FILE, or else both"),
        (["good.jsonl", "--repeats", "0"], 2, "--repeats"),
        ([], 2, "give FILE"),
    ],
)
def test_mistake_gets_a_message_and_stores_nothing(cli, jsonl, team, words, status, message):
    Path("my data").mkdir()
    Path("typo.toml").write_text("[gate]\nmax_loses = 0\n")
    jsonl("good.jsonl", make_cases(1))
    jsonl("my data/bad.jsonl", [*make_cases(1), {"id": "c1", "task": "t", "a": "x"}])
    ended = cli("run", *words)
    assert (ended.status, ended.out) == (status, "")
    assert message in ended.err
    assert team.every("/v1/experiments") == []


def test_rank_prints_the_leaderboard(cli):
    ended = cli(
        "rank", "examples/answers.jsonl", "--judge", "builtin/overlap", "--markdown", "r.md"
    )
    assert ended.status == 0
    assert [line.split()[1] for line in ended.out.splitlines()[3:6]] == ["v7", "v6", "canned"]
    assert "| 1 | v7 |" in Path("r.md").read_text()
    ranking_id = cli("list", "--kind", "ranking", "--json").json()[0]["id"]
    assert cli("show", ranking_id).out == ended.out
    assert [len(cli("list", "--json", *more).json()) for more in ([], ["--parts"])] == [0, 3]


def test_probe_sets_judges_side_by_side(cli):
    ended = cli("probe", "examples/cases.jsonl", "--judge", "builtin/first", *LONGER)
    (padded,) = [
        line for line in ended.out.split("Side by side")[1].splitlines() if "padded" in line
    ]
    assert (ended.status, padded.endswith("weak, 100% (24/24)")) == (0, True)

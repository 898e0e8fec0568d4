"""The commands that need no service."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.service import clean_environment

LOADED = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from bothways.cli import main
main()
"""


def in_a_process(folder, *words, **variables):
    command = [sys.executable, "-O", "-c", LOADED, *words]
    environment = clean_environment(folder, **variables)
    ended = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    return ended, set(ended.stderr.split())


def manifest(name, *verdicts):
    records = [
        {"case": f"c{number}", "order": order, "winner": winner}
        for number, pair in enumerate(verdicts)
        for order, winner in zip(("AB", "BA"), pair, strict=False)
    ]
    ids = [f"c{number}" for number in range(len(verdicts))]
    Path(name).write_text(json.dumps({"cases": ids, "judgements": records}))
    return name


def test_audit_runs_optimized_with_no_server_or_database_code(offline, tmp_path):
    ended, loaded = in_a_process(tmp_path, "audit", "examples/manifest.json", "--json")
    counts = json.loads(ended.stdout)
    assert (ended.returncode, counts["complete_pairs"], counts["first_position_wins"]) == (0, 3, 3)
    assert "bothways.formats.offline" in loaded
    assert not {"fastapi", "sqlalchemy", "redis", "httpx2", "bothways.settings"} & loaded
    assert not (tmp_path / ".bothways").exists()


def test_help_loads_nothing_heavy(tmp_path):
    ended, loaded = in_a_process(tmp_path, "--help")
    assert ("Exit status" in ended.stdout, "typer" in loaded) == (True, True)
    assert not {"pydantic", "rich", "httpx2", "numpy"} & loaded


def test_report_survives_a_terminal_that_is_ascii(offline, tmp_path):
    Path("names.toml").write_text('candidate.name = "새 모델"')
    words = ("audit", "examples/manifest.json", "--spec", "names.toml")
    ended, _ = in_a_process(tmp_path, *words, PYTHONIOENCODING="ascii")
    assert (ended.returncode, "\\uc0c8" in ended.stdout) == (0, True)


def test_shell_completes_commands(offline, monkeypatch):
    asked = {"_BOTHWAYS_COMPLETE": "complete_bash", "COMP_WORDS": "bothways r", "COMP_CWORD": "1"}
    for name, value in asked.items():
        monkeypatch.setenv(name, value)
    assert offline().out.split() == ["run", "rank", "resume"]


@pytest.mark.parametrize("pair", [("first", "first"), ("unknown", "unknown")])
def test_audit_without_a_gate_exits_0_whatever_it_finds(offline, pair):
    assert offline("audit", manifest("m.json", pair, pair)).status == 0


@pytest.mark.parametrize(
    ("pair", "status"),
    [(("second", "first"), 0), (("first", "second"), 3), (("unknown", "unknown"), 4)],
)
def test_audit_exits_with_the_specs_gate(offline, pair, status):
    Path("gate.toml").write_text("gate.min_win_rate = 0.5")
    assert offline("audit", manifest("m.json", *[pair] * 8), "--spec", "gate.toml").status == status


def test_invalid_manifest_exits_1_and_names_the_record(offline):
    ended = offline("audit", manifest("m.json", ("first", "second"), ("first",)), "--json")
    assert (ended.status, ended.out, ended.err.count("\n")) == (1, "", 1)
    assert all(words in ended.err for words in ("m.json", '"c1"', "BA"))


def test_case_file_adds_slices_and_labels(offline, jsonl):
    cases = [{"id": "c0", "task": "t", "a": "x", "b": "y", "label": "A", "slices": ["s"]}]
    words = ("audit", manifest("m.json", ("first", "second")), "--json")
    audit = offline(*words, "--cases", jsonl("cases.jsonl", cases)).json()
    assert (audit["label_agreement"]["count"], list(audit["slices"])) == (1, ["s"])


def test_log_of_several_pairs_of_systems_gets_an_audit_each_and_the_worst_status(offline, jsonl):
    def game(model, winner):
        names = {"question_id": 1, "turn": 1, "model_1": "base", "model_2": model}
        return names | {"g1_winner": winner, "g2_winner": winner, "judge": ["gpt-4", "pair-v2"]}

    log = jsonl("log.jsonl", [game("good", "model_2"), game("poor", "model_1")])
    Path("gate.toml").write_text("gate.max_losses = 0")
    ended = offline("audit", log, "--spec", "gate.toml", "--json", "--html", "page.html")
    assert [audit["gate"]["status"] for audit in ended.json()] == ["pass", "fail"]
    assert (ended.status, Path("page-2.html").exists()) == (3, True)
    assert "2. poor against base" in offline("audit", log).out

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run mine --markdown mine", "mine is an input"),
        ("run mine --html link", "link is an input"),
        ("run other --spec mine --junit mine", "mine is an input"),
        ("run --baseline mine#1 --candidate other --html mine", "mine is an input"),
        ("rank mine --markdown mine", "mine is an input"),
        ("probe mine --markdown mine", "mine is an input"),
        ("audit other --cases mine --html mine", "mine is an input"),
        ("show exp_1 --markdown out --html folder/../out", "also the file of --markdown"),
        ("run mine --detach --junit out", "--detach waits for no report"),
        ("resume exp_1 --detach --markdown out", "--detach waits for no report"),
        ("run mine --dry-run --html out", "--dry-run has no audit"),
        ("export exp_1 -o out.xlsx", "is no .xlsx file"),
        ("export exp_1 -o out.tsv --format csv", "is no .tsv file"),
        ("export exp_1 -o out.csv --format manifest", "is no .csv file"),
    ],
)
def test_output_that_would_lose_a_file_or_mislead_is_wrong_usage(offline, words, message):
    Path("mine").write_text("kept")
    Path("link").symlink_to("mine")
    Path("folder").mkdir()
    ended = offline(*words.split())
    assert (ended.status, message in ended.err) == (2, True)
    assert (Path("mine").read_text(), list(Path().glob("out*"))) == ("kept", [])


def test_dash_is_standard_input(cli):
    command = [Path(sys.executable).with_name("bothways"), "run", "-", "--judge", "builtin/longer"]
    ended = subprocess.run(
        command, input=b"task,a,b\nq,x,longer\n", capture_output=True, check=True
    )
    assert b"1 of 1 decisive" in ended.stdout

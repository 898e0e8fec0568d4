import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from bothways.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@dataclass
class Ended:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def offline(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, which saves a second each time, in a folder of its own."""
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith(
            ("BOTHWAYS_", "ANTHROPIC_", "OPENAI_")
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(EXAMPLES)

    def command(*words):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["bothways", *map(str, words)])
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)
        with pytest.raises(SystemExit) as ended:
            main()
        return Ended(ended.value.code, *capsys.readouterr())

    return command


@pytest.fixture
def cli(offline, service, team, monkeypatch):
    """The same, for a fresh team of the shared service."""
    monkeypatch.setenv("BOTHWAYS_URL", service.url)
    monkeypatch.setenv("BOTHWAYS_API_KEY", team.key)
    return offline


@pytest.fixture
def jsonl(tmp_path):
    def write(name, rows):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return name

    return write

"""The examples in the README and docs/ work.

A `sh` or `python` fence under the line `<!-- tested -->` is run, against a test service and in a
folder that the page's blocks share. The mark may add `exit 3`, or `operator` for the operator's
key. If a `text` fence is the next one, the output must hold its lines, where `…` is anything.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from bothways.cli.app import app
from tests.support.service import ADMIN_KEY, clean_environment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MARK = re.compile(r"<!-- tested\b(.*?)-->")
COMMAND = re.compile(r"(?:^|[(|;&]|uv run|exec|=\S*) *bothways +([^\n]*)", re.MULTILINE)


def tokens_of(page):
    return MarkdownIt().parse(page.read_text(encoding="utf-8"))


def marked_blocks(page):
    """Each one's mark and fence, and the output that the page shows."""
    tokens = tokens_of(page)
    for at, token in enumerate(tokens):
        if token.type == "html_block" and (mark := MARK.match(token.content)):
            assert tokens[at + 1].info in ("sh", "python"), f"{page.name}: a mark without a fence"
            rest = [each for each in tokens[at + 2 :] if each.type in ("fence", "heading_open")]
            yield (
                mark[1],
                tokens[at + 1],
                rest[0].content if rest and rest[0].info == "text" else "",
            )


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if MARK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_marked_examples_run_and_print_what_the_page_shows(page, service, team, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for mark, fence, shown in marked_blocks(page):
        key = ADMIN_KEY if "operator" in mark else team.key
        env = clean_environment(tmp_path, BOTHWAYS_URL=service.url, BOTHWAYS_API_KEY=key)
        env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
        code = fence.content.replace("http://127.0.0.1:8000", service.url).replace("uv run ", "")
        shell = ["bash", "-e", "-o", "pipefail"] if fence.info == "sh" else [sys.executable]
        ended = subprocess.run(
            [*shell, "-c", code],
            env=env,
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        output = ended.stdout + ended.stderr
        place = f"{page.name}, line {fence.map[0] + 1}:\n{output}"
        status = re.search(r"exit (\d+)", mark)
        assert ended.returncode == (int(status[1]) if status else 0), place
        for line in shown.splitlines():
            pattern = ".*".join(re.escape(squeezed(part)) for part in re.split(r"…|\.\.\.", line))
            assert re.search(pattern, squeezed(output)), f"No {line!r} from {place}"


def command_lines():
    for page in PAGES:
        for token in tokens_of(page):
            if token.type == "fence" and token.info == "sh":
                for line in COMMAND.findall(token.content.replace("\\\n", " ")):
                    yield page.name, line
    workflow = squeezed((ROOT / "examples" / "github-actions.yml").read_text())
    yield "github-actions.yml", re.search(r"exec bothways (.*?) - name", workflow)[1]


def test_every_command_that_is_shown_exists_with_its_options():
    root, lines = get_command(app), list(command_lines())
    assert len(lines) > 30
    for page, line in lines:
        words = shlex.split(re.split(r"[|;&)]| #", line)[0])
        command = root
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            assert words[0] in command.commands, f"{page}: bothways {line}"
            command = command.commands[words.pop(0)]
        known = {"--help", *(name for each in command.params for name in each.opts)}
        options = {word.partition("=")[0] for word in words if re.match("--?[a-z]", word)}
        assert options <= known, f"{page}: bothways {line}"

import dataclasses
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bothways.client.progress import Bar
from bothways.formats.offline import audit_file
from bothways.formats.reports.audit import MOST_ROWS, audit_report
from bothways.formats.reports.blocks import Items, Line, Table, printable
from bothways.formats.reports.junit import as_junit
from bothways.formats.reports.markdown import as_markdown
from bothways.formats.reports.notebook import as_fragment
from bothways.formats.reports.terminal import as_text
from bothways.schemas.common import Limits
from bothways.schemas.imports import RecordSpec

MANIFEST = Path(__file__).parents[2] / "examples" / "manifest.json"
MARKUP = ["<b>", "**", "_", "`", "|", "[a](b)", "\\", "&lt;", "~~", "# ", "- ", "1. ", "> ", "\n"]
texts = st.lists(st.sampled_from([*MARKUP, "a", " ", "\x1b", "한", "![", "---"]), max_size=8).map(
    "".join
)


def audit_with(**spec):
    stream = io.BytesIO(MANIFEST.read_bytes())
    return audit_file(stream, name="m.json", limits=Limits(), spec=RecordSpec(**spec))[0].audit


@given(texts.filter(str.strip))
def test_any_text_stays_text_in_markdown(text):
    page = as_markdown([Line(text), Table(["h"], [[text]]), Items([("!", text)])])
    inlines = [t for t in MarkdownIt("js-default").parse(page) if t.type == "inline"]
    shown = [[(child.type, child.content) for child in token.children] for token in inlines]
    plain = [("text", printable(text).strip())]
    assert shown == [plain, [("text", "h")], plain, plain]


def test_markdown_mentions_and_links_nobody():
    page = as_markdown([Line("@octocat #12 https://x.example www.x.example :tada:")])
    assert not any(words in page for words in ("@o", "#1", "://", "www.", ":t"))


def test_notebook_escapes_html():
    assert "<script>" not in as_fragment(audit_report(audit_with(candidate={"name": "<script>"})))


def test_narrow_terminal_folds_and_loses_nothing():
    blocks = audit_report(audit_with(gate={"max_losses": 0}))
    narrow = as_text(blocks, width=30)
    assert max(map(len, narrow.splitlines())) <= 30
    assert sorted("".join(narrow.split())) == sorted("".join(as_text(blocks).split()))
    assert "\x1b[" in as_text(blocks, width=80, color=True)
    assert "\x1b" not in narrow


def test_id_is_never_broken_in_a_table():
    row = ["exp_" + "0" * 26, "2027-01-04 22:58", "completed", "24/24", "$0.03", "a long name " * 9]
    assert row[0] in as_text([Table(list("abcdef"), [row])], width=80)


def test_losing_slice_leads_a_long_list():
    audit = audit_with()
    winning = dataclasses.replace(audit, stable_B=5)
    slices = {f"s{number}": winning for number in range(1000)} | {"losing": audit}
    lines = as_text(audit_report(dataclasses.replace(audit, slices=slices))).splitlines()
    assert lines[lines.index("Slices, the weakest first") + 2].startswith("losing")
    assert f"And {1001 - MOST_ROWS} more slices, in the JSON." in lines


@pytest.mark.parametrize(
    ("gate", "totals"),
    [
        (None, {"tests": "2", "failures": "0", "errors": "0", "skipped": "1"}),
        ({"max_losses": 0, "max_unknown_rate": 1.0}, {"failures": "2", "errors": "0"}),
        ({"max_losses": 1, "max_unknown_rate": 1.0}, {"failures": "0", "errors": "2"}),
        (
            {"max_losses": 9, "max_unknown_rate": 1.0},
            {"tests": "5", "failures": "0", "errors": "0"},
        ),
    ],
)
def test_junit_is_red_unless_the_gate_passes(gate, totals):
    audit = dataclasses.replace(audit_with(gate=gate), name=json.loads('"<&\\u0000\\ud800>"'))
    root = ElementTree.fromstring(as_junit([audit]).encode())
    assert {name: root.get(name) for name in totals} == totals


def test_bar_is_drawn_on_a_terminal_alone_and_then_wiped(monkeypatch):
    for is_terminal in (False, True):
        monkeypatch.setattr("sys.stderr", stream := io.StringIO())
        monkeypatch.setattr(stream, "isatty", lambda is_terminal=is_terminal: is_terminal)
        with Bar() as bar:
            bar.show(1, 4, "calls")
        assert ("1/4 calls" in stream.getvalue()) == is_terminal
    assert stream.getvalue().endswith("  \r")

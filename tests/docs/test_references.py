import runpy
from pathlib import Path

import pytest

from bothways import Client
from bothways.cli.options import Criterion, Judge
from bothways.core.criteria import PRESETS
from bothways.core.rule_judges import MODELS
from bothways.schemas.judges import DEFAULT_MODEL

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", ["cli.md", "settings.md"])
def test_generated_page_is_current(name):
    page = runpy.run_path(DOCS / "generate.py")["PAGES"][name]()
    assert (DOCS / name).read_text(encoding="utf-8") == page, "Run: uv run python docs/generate.py"


def test_client_page_names_every_method():
    page = (DOCS / "client.md").read_text(encoding="utf-8")
    methods = {name for name in dir(Client) if not name.startswith("_")} - {"close"}
    assert {name for name in methods if f"`{name}`" not in page} == set()


def test_help_names_every_preset_and_rule_judge():
    """It spells them out, since importing them would slow it."""
    words = " ".join(option.__metadata__[0].help for option in (Criterion, Judge))
    assert [name for name in (*PRESETS, *MODELS, DEFAULT_MODEL) if name not in words] == []

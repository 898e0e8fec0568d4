import pytest

from bothways.errors import Refusal
from bothways.formats.spec import read_spec

SPEC = {"name": "2026-03-01", "gate": {"no_regression": True, "slices": {"no": {"min": 0.5}}}}
WRITTEN = {
    "toml": "name = 2026-03-01\n[gate]\nno_regression = true\nslices.no.min = 0.5\n",
    "yaml": "# v7\nname: 2026-03-01\ngate:\n  no_regression: yes\n  slices: {no: {min: 5e-1}}\n",
    "json": '{"name": "2026-03-01", "gate": {"no_regression": true,\n'
    '"slices": {"no": {"min": 0.5}}}}',
}
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize("language", WRITTEN)
@pytest.mark.parametrize("name", ["spec.{}", "spec"])
def test_each_language_gives_the_same_settings_also_from_windows(tmp_path, language, name):
    path = tmp_path / name.format(language)
    path.write_text(WRITTEN[language], encoding="utf-8-sig", newline="\r\n")
    assert read_spec(path) == SPEC


def test_yaml_can_share_rules_between_slices(tmp_path):
    (tmp_path / "spec.yml").write_text("en: &rules {x: 1, y: 1}\nko: {<<: *rules, y: 2}\n")
    assert read_spec(tmp_path / "spec.yml")["ko"] == {"x": 1, "y": 2}


@pytest.mark.parametrize(
    ("language", "text", "message"),
    [
        ("toml", "a = 1\nb = \n", "line 2"),
        ("toml", "\n", "it is empty"),
        ("toml", "a = nan", "not finite"),
        ("json", '{"gate": {}, "gate": {}}', '"gate" appears twice'),
        ("json", "[1]", "it is a list"),
        ("yaml", "gate: {}\ngate: {}", '"gate" appears twice'),
        ("yaml", "a: 1\n\tb: 2", "line 2"),
        ("yaml", "a: &a [*a]", "nested too deeply"),
        pytest.param("yaml", ALIAS_BOMB, "aliases expand", id="alias bomb"),
        pytest.param("yaml", "[" * 100_000, "nested too deeply", id="deep yaml"),
        pytest.param("toml", "a = " + "[" * 100_000, "nested", id="deep toml"),
        pytest.param("toml", "a." * 100_000 + "a = 1", "nested", id="deep key"),
        pytest.param("json", " " * 2**21, "past the limit", id="large"),
    ],
)
def test_a_fault_in_a_spec_is_named(tmp_path, language, text, message):
    (tmp_path / f"spec.{language}").write_text(text)
    with pytest.raises(Refusal, match=f"spec.{language}: .*{message}"):
        read_spec(tmp_path / f"spec.{language}")


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("gate:\n", "gate"),
        ("gate:\n  max_losses: 0\n  min_win_rate:\n", "gate.min_win_rate"),
        ("gate:\n  slices:\n    billing:\n", "gate.slices.billing"),
        ("gate: {slices: {en: {max_losses: ~}}}", "gate.slices.en.max_losses"),
        ('{"budget_usd": null}', "budget_usd"),
    ],
)
def test_a_safeguard_without_a_value_is_refused(tmp_path, text, key):
    (tmp_path / "spec").write_text(text)
    with pytest.raises(Refusal, match=f'spec: "{key}" has no value'):
        read_spec(tmp_path / "spec")

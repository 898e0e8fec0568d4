"""A `--spec` file: an experiment's settings in TOML, YAML or JSON."""

import datetime
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from bothways.core.wording import quoted
from bothways.errors import Invalid, TooLarge
from bothways.formats.json_stream import check_value, object_without_repeats
from bothways.formats.text import decoded, opened

MAX_SPEC_CHARACTERS = 2**20
# A template's unset variable leaves a null, which would lift these without a word.
_SAFEGUARDS = ("gate", "budget_usd")
_TOML_START = re.compile(r"""^\s*(\[[\w."' *-]+\]|[\w."'-]+\s*=)""", re.MULTILINE)
# tomllib takes time and memory by the square of a dotted key's length.
_LONG_TOML_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}"""
)


def read_spec(path: Path) -> dict[str, Any]:
    """The settings as JSON values. Their names are checked where they are used."""
    with opened(path) as stream, decoded(stream, name=str(path)) as file:
        text = file.read(MAX_SPEC_CHARACTERS + 1)
    if len(text) > MAX_SPEC_CHARACTERS:
        raise TooLarge(f"{path}: it is past the limit of {MAX_SPEC_CHARACTERS:,} characters.")
    if not text.strip():
        raise Invalid(f"{path}: it is empty. Write the settings, or leave out --spec.")
    language = _language(path, text)
    try:
        spec = _as_json(_parse(language, text))
        check_value(spec)
    except RecursionError:
        raise Invalid(f"{path}: it is nested too deeply.") from None
    except ValueError as error:
        raise Invalid(f"{path}: it is not valid {language}: {error}.") from None
    if not isinstance(spec, dict):
        raise Invalid(f'{path}: it is {quoted(spec)}, and should hold settings such as "gate".')
    for key in _SAFEGUARDS:
        if key in spec and (empty := _first_null(key, spec[key])):
            raise Invalid(f"{path}: {quoted(empty)} has no value. Give it one, or remove the key.")
    return spec


def _first_null(key: str, value: Any) -> str | None:
    if not isinstance(value, dict):
        return key if value is None else None
    nulls = (_first_null(f"{key}.{name}", item) for name, item in value.items())
    return next(filter(None, nulls), None)


def _language(path: Path, text: str) -> str:
    by_suffix = {".toml": "TOML", ".yaml": "YAML", ".yml": "YAML", ".json": "JSON"}
    if language := by_suffix.get(path.suffix.lower()):
        return language
    first = next((line for line in text.splitlines() if line.strip()[:1] not in ("", "#")), "")
    if first.lstrip().startswith("{"):
        return "JSON"
    return "TOML" if _TOML_START.match(first) else "YAML"


def _parse(language: str, text: str) -> Any:
    if language == "TOML":
        if _LONG_TOML_KEY.search(text):
            raise ValueError("a dotted key is nested too deeply")
        return tomllib.loads(text)
    if language == "JSON":
        return json.loads(text, object_pairs_hook=object_without_repeats)
    from bothways.formats.yaml_text import parse_yaml

    return parse_yaml(text, most_characters=4 * MAX_SPEC_CHARACTERS)


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value

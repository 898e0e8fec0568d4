"""Freezing a judge, and a team's saved ones."""

import hashlib
import re

import orjson

from bothways.core import prompt, rule_judges
from bothways.core.criteria import PRESETS
from bothways.errors import Invalid, NotFound
from bothways.schemas.common import Page
from bothways.schemas.judges import Criterion, Judge, JudgeSpec, NewJudge, SavedJudge
from bothways.services.backend import Backend
from bothways.store import judges
from bothways.store.receipts import Receipt
from bothways.store.scope import AnyRow

_VERSIONED = re.compile(r"(.+)@(\d{1,9})")


def freeze(spec: JudgeSpec) -> Judge:
    """Fill in every default now, so that a later release can't change what this judge asks."""
    provider, _, model_id = spec.model.partition("/")
    if not provider or not model_id:
        raise Invalid(
            f'"judge.model": "{spec.model}" should be provider/model, such as '
            '"anthropic/claude-haiku-4-5" or "builtin/longer".'
        )
    if provider == rule_judges.PROVIDER and model_id not in rule_judges.RULES:
        raise Invalid(
            f'"judge.model": there is no rule "{model_id}". '
            f"The rule judges are {', '.join(rule_judges.MODELS)}."
        )
    if spec.template is not None:
        prompt.check_template(spec.template, has_criterion=spec.criterion != JudgeSpec().criterion)
    fields = {
        "model": spec.model,
        "criterion": _criterion(spec.criterion).model_dump(),
        "ties": spec.ties,
        "temperature": spec.temperature,
        "max_tokens": spec.max_tokens or _default_max_tokens(model_id),
        "equalize_length": spec.equalize_length,
        "instructions": prompt.instructions(ties=spec.ties, own_template=bool(spec.template)),
        "template": spec.template or prompt.DEFAULT_TEMPLATE,
    }
    fingerprint = hashlib.sha256(orjson.dumps(fields)).hexdigest()[:16]
    return Judge.model_validate({**fields, "fingerprint": fingerprint})


def _criterion(choice: str | Criterion) -> Criterion:
    if isinstance(choice, Criterion):
        return choice
    if choice in PRESETS:
        return Criterion(name=choice, description=PRESETS[choice])
    # One word is a misspelt preset far more often than a whole criterion.
    if re.fullmatch(r"\s*[\w-]*\s*", choice, re.ASCII):
        raise Invalid(
            f'"judge.criterion": "{choice[:200]}" is not a preset. Use one of '
            f"{', '.join(PRESETS)}, or write a sentence."
        )
    return Criterion(name="custom", description=choice)


def _default_max_tokens(model_id: str) -> int:
    """Thinking counts against the limit, and a reply that is cut off is paid for and lost."""
    if "claude-haiku-4-5" in model_id:
        return 1024
    return 8192 if "claude" in model_id else 4096


def resolve(*, backend: Backend, team_id: str, choice: str | JudgeSpec) -> Judge:
    if isinstance(choice, JudgeSpec):
        return freeze(choice)
    if "/" in choice:  # No saved name holds a slash.
        return freeze(JudgeSpec(model=choice))
    try:
        saved = get_judge(backend=backend, team_id=team_id, name=choice)
    except NotFound as error:
        raise Invalid(
            f'"judge": {error} A model is named with its provider, as in "openai/gpt-4.1", '
            '"anthropic/claude-haiku-4-5" or "builtin/overlap".'
        ) from None
    return Judge.model_validate(saved.model_dump())


def get_judge(*, backend: Backend, team_id: str, name: str) -> SavedJudge:
    """`name` is the newest version, and `name@3` the third."""
    versioned = _VERSIONED.fullmatch(name)
    bare, version = (versioned[1], int(versioned[2])) if versioned else (name, None)
    with backend.db.read() as connection:
        row = judges.find(connection, team_id, bare, version)
    if row is None:
        raise NotFound(f'This team has no saved judge "{name}".')
    return _saved(row)


def save_judge(
    *, backend: Backend, team_id: str, new: NewJudge, idempotency_key: str | None
) -> SavedJudge:
    """A changed judge becomes the name's next version; an unchanged one keeps its version."""
    judge = freeze(new)
    receipt = Receipt(team_id, idempotency_key, f"judges {new.model_dump_json()}")
    with backend.db.write(team_id) as connection:
        if earlier := receipt.earlier_resource(connection):
            return _saved(judges.with_id(connection, team_id, earlier))
        row = judges.find(connection, team_id, new.name, None)
        if row is None or _saved(row).fingerprint != judge.fingerprint:
            judge.name, judge.version = new.name, row.version + 1 if row else 1
            frozen = judge.model_dump_json().encode()
            row = judges.insert(connection, team_id, new.name, judge.version, frozen)
        receipt.keep(connection, row.id)
    return _saved(row)


def list_judges(
    *, backend: Backend, team_id: str, name: str | None, limit: int, cursor: str | None
) -> Page[SavedJudge]:
    with backend.db.read() as connection:
        rows, next_cursor = judges.page(connection, team_id, name=name, limit=limit, cursor=cursor)
    return Page(data=[_saved(row) for row in rows], next_cursor=next_cursor)


def _saved(row: AnyRow) -> SavedJudge:
    return SavedJudge(id=row.id, created_at=row.created_at, **orjson.loads(row.judge))

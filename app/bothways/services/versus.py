"""Two judges on the same cases."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pydantic_core import from_json
from sqlalchemy import Connection

from bothways.core import texts
from bothways.core.figures import Versus
from bothways.core.pairs import Pairs
from bothways.core.versus import versus
from bothways.core.wording import quoted
from bothways.errors import Invalid
from bothways.services import figures
from bothways.services.backend import Backend
from bothways.store import bundles, experiments
from bothways.store.scope import AnyRow

CASES_AT_ONCE = 200


def compare_judges(*, backend: Backend, team_id: str, experiment_id: str, other_id: str) -> Versus:
    with backend.db.snapshot() as connection:
        rows = [experiments.require(connection, team_id, id_) for id_ in (experiment_id, other_id)]
        this, other = (figures.inputs_of(connection, row) for row in rows)
        other_pairs = other.pairs
        if this.experiment.cases_hash != other.experiment.cases_hash:
            other_pairs = _matched_by_id(connection, this, other)
    return versus(this.pairs, other_pairs, this.setting, other.setting)


def _matched_by_id(connection: Connection, this: figures.Inputs, other: figures.Inputs) -> Pairs:
    """Cases may come in another order or with other metadata, and an import may lack texts."""

    def refusal(cause: str) -> Invalid:
        return Invalid(
            f"{this.experiment.id} and {other.experiment.id} are not on the same cases: {cause}. "
            'Submit the second with "cases_from" naming the first.'
        )

    is_import = this.setting.imported or other.setting.imported
    if not is_import and this.experiment.texts_hash != other.experiment.texts_hash:
        raise refusal("their tasks, references or answers differ")
    if len(this.pairs) != len(other.pairs):
        raise refusal(f"they have {len(this.pairs):,} and {len(other.pairs):,}")
    known = {
        case_id: (position, shown)
        for position, (case_id, shown) in enumerate(_identities(connection, this.experiment))
    }
    positions, by_texts = [], True
    for case_id, shown in _identities(connection, other.experiment):
        if case_id not in known:
            raise refusal(f"only the second has the case {quoted(case_id)}")
        position, our_shown = known[case_id]
        if shown is None or our_shown is None:
            if not is_import:
                raise refusal("they list their cases differently, and their texts were erased")
            by_texts = False
        elif shown != our_shown:
            raise refusal(f"the texts of the case {quoted(case_id)} differ")
        positions.append(position)
    for side in () if by_texts else ("baseline", "candidate"):
        ours, theirs = (getattr(each.setting, f"{side}_name") for each in (this, other))
        if ours and theirs and ours != theirs:
            raise refusal(f"the {side} is {quoted(ours)} in one and {quoted(theirs)} in the other")
    return replace(other.pairs, position=np.array(positions)[other.pairs.position])


def _identities(connection: Connection, experiment: AnyRow) -> Iterator[tuple[str, int | None]]:
    """By position: each case's id, and a hash of its task and answers where those are kept."""
    for start in range(0, experiment.cases, CASES_AT_ONCE):
        for row in bundles.whole_cases(connection, experiment.number, start, start + CASES_AT_ONCE):
            yield row.id, _shown(from_json(row.content)) if row.content else None


def _shown(case: dict[str, object]) -> int:
    answers = (texts.answer_text(case[side]) for side in "ab")
    return hash((texts.task_text(case["task"]), *answers))

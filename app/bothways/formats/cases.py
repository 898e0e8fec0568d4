"""Case files, in any of the formats of docs/files.md."""

from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

from pydantic import ValidationError

from bothways.errors import Invalid
from bothways.formats.columns import CASE, RANKING_CASE, Columns
from bothways.formats.records import Placed
from bothways.formats.rows import read_fields, with_id
from bothways.schemas.cases import Case, RankingCase
from bothways.schemas.common import Limits, Model, explain


def read_cases(
    stream: BinaryIO, *, name: str, limits: Limits, mapping: Mapping[str, str] | None = None
) -> Iterator[Placed[Case]]:
    """Read a seekable stream. `mapping` names a field's column; "" says that it has none."""
    for record in read_fields(stream, name=name, limits=limits, columns=Columns(CASE, mapping)):
        yield as_model(Case, record)


def read_ranking_cases(
    stream: BinaryIO, *, name: str, limits: Limits, mapping: Mapping[str, str] | None = None
) -> Iterator[Placed[RankingCase]]:
    columns = Columns(RANKING_CASE, mapping)
    for record in read_fields(stream, name=name, limits=limits, columns=columns):
        yield as_model(RankingCase, record)


def as_model(model: type[Model], record: Placed[dict[str, Any]]) -> Placed[Model]:
    try:
        return Placed(record.place, model.model_validate(record.value))
    except ValidationError as error:
        raise Invalid(f"{with_id(*record)}: {explain(error.errors())}") from None

"""Reading an evidence bundle, and refusing one that is not as it was exported."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from pydantic import ValidationError

from bothways.core.inputs import PairRow, Review, Setting
from bothways.core.wording import counted
from bothways.errors import Invalid
from bothways.formats.bundle_checks import Checker
from bothways.formats.bundle_lines import unsealed
from bothways.formats.bundle_records import CaseRecord, Header, ReviewRecord
from bothways.formats.text import check_file_size
from bothways.schemas.common import Limits, explain


@dataclass(frozen=True, kw_only=True)
class Bundle:
    setting: Setting
    rows: list[PairRow]
    """In run order."""
    case_ids: list[str]
    reviews: list[Review]
    verified: str


def read_bundle(stream: BinaryIO, *, name: str, limits: Limits) -> Bundle:
    check_file_size(stream, name=name, limits=limits)
    lines = unsealed(stream, name=name, limits=limits)
    line = next(lines)
    with _at(line.place):
        header = Header.model_validate(line.fields)
        checker = Checker(header, limits)
    rows: list[PairRow] = []
    case_ids, turns, reviews = [], [], []
    for line in lines:
        with _at(line.place):
            if "case" in line.fields:
                record = CaseRecord.model_validate(line.fields)
                rows.append(pair_row(record, len(rows)))
                checker.case(record, rows[-1])
                case_ids.append(record.case)
                turns.append(record.turn)
            elif "end" not in line.fields:
                review = ReviewRecord.model_validate(line.fields)
                if review.position >= header.cases:
                    raise Invalid("it is of a case that the bundle does not have")
                reviews.append(Review(review.position, review.reviewer, review.label, review.lane))
    with _at(name):
        if (len(rows), len(reviews)) != (header.cases, header.reviews):
            raise Invalid(
                f"it has {counted(len(rows), 'case')} and {counted(len(reviews), 'review')}, and "
                f"its header says {header.cases:,} and {header.reviews:,}"
            )
        checker.whole(rows, turns)
    return Bundle(
        setting=header.setting,
        rows=sorted(rows, key=lambda row: turns[row.position]),
        case_ids=case_ids,
        reviews=reviews,
        verified=_verified(header, checker, line.digest),
    )


def case_records(stream: BinaryIO, *, name: str, limits: Limits) -> Iterator[CaseRecord]:
    """Of a bundle that `read_bundle` accepted."""
    for line in unsealed(stream, name=name, limits=limits):
        if "case" in line.fields:
            yield CaseRecord.model_validate(line.fields)


def pair_row(record: CaseRecord, position: int) -> PairRow:
    return PairRow(
        position,
        record.unit,
        sys.intern(record.marks),
        record.length_a,
        record.length_b,
        record.label,
        sys.intern(record.slices),
        sys.intern(record.checks),
    )


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise Invalid(f"{place} was altered: {explain(error.errors())}") from None
    except Invalid as error:
        raise Invalid(f"{place} was altered: {str(error).rstrip('.')}.") from None


def _verified(header: Header, checker: Checker, digest: str) -> str:
    texts = "and match the hash that they were frozen under"
    if checker.with_texts < header.cases:
        texts = f"but {header.cases - checker.with_texts:,} have no texts to check"
    return (
        f"The bundle's {counted(header.cases, 'case')} are as exported, {texts}; "
        f"{checker.verdicts_reread:,} of {counted(checker.verdicts, 'verdict')} were derived "
        f"again from the judge's replies. Its digest is {digest}."
    )

"""Each case's result, for a spreadsheet or for a program."""

import csv
import io
from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from bothways.core import texts
from bothways.core.vocabulary import ORDERS
from bothways.formats.inventory import plain
from bothways.schemas.experiments import CaseResult, Judgement

COLUMNS = (
    *("id", "outcome", "winner_AB", "winner_BA", "label", "group", "slices"),
    *("task", "a", "b", "reference", "reason_AB", "reason_BA", "checks", "metadata"),
)
_CHUNK_BYTES = 2**16
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
# Excel lets a longer cell spill into the rows below. It counts in UTF-16 units.
_LONGEST_CELL = 32_767
_CUT = "… [cut to fit a cell; the JSON Lines export has it all]"


def cases_as_jsonl(results: Iterable[CaseResult]) -> Iterator[bytes]:
    return _in_chunks(result.model_dump_json().encode() + b"\n" for result in results)


def cases_as_csv(results: Iterable[CaseResult]) -> Iterator[bytes]:
    # Without the byte-order mark, Excel reads the file in the system's code page.
    yield "\ufeff".encode() + _line(COLUMNS)
    yield from _in_chunks(_line(_cells(result)) for result in results)


def _in_chunks(lines: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for line in lines:
        chunk += line
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)


def _cells(result: CaseResult) -> list[str]:
    scheduled = sorted((j for j in result.judgements if not j.noise), key=lambda j: j.repeat)
    by_order = [[j for j in scheduled if j.order == order] for order in ORDERS]
    return [
        result.id,
        result.outcome,
        *(", ".join(map(_winner, judgements)) for judgements in by_order),
        result.label or "",
        result.group or "",
        ", ".join(result.slices),
        texts.task_text(plain(result.task) or ""),
        texts.answer_text(plain(result.a)),
        texts.answer_text(plain(result.b)),
        result.reference or "",
        *("\n\n".join(j.reason for j in judgements if j.reason) for judgements in by_order),
        *(to_json(value).decode() if value else "" for value in (result.checks, result.metadata)),
    ]


def _winner(judgement: Judgement) -> str:
    reason = judgement.unknown_reason
    return f"{judgement.winner} ({reason})" if reason else judgement.winner


def _line(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_as_cell, cells))
    return line.getvalue().encode()


def _as_cell(text: str) -> str:
    if text.startswith(("\t", "\r")) or text.lstrip().startswith(_FORMULA_STARTS):
        text = "'" + text
    if 2 * len(text) > _LONGEST_CELL and len(units := text.encode("utf-16-le")) > 2 * _LONGEST_CELL:
        return units[: 2 * (_LONGEST_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
    return text

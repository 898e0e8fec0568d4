"""Verdicts that were recorded elsewhere, and the rows that an audit reads from them."""

import dataclasses
from collections.abc import Iterable
from typing import BinaryIO

from bothways.core.inputs import PairRow
from bothways.core.wording import listed, quoted
from bothways.errors import Invalid
from bothways.formats.inventory import CaseFacts, named_group_key
from bothways.formats.json_stream import first_object_keys, json_records
from bothways.formats.judge_logs import read_log
from bothways.formats.manifest import manifest_run, read_manifest
from bothways.formats.records import Placed, RecordedRun
from bothways.formats.rows import format_of
from bothways.schemas.cases import Case
from bothways.schemas.common import Limits

__all__ = ["manifest_run", "pair_rows", "read_recorded", "with_cases"]

_MANIFEST = {"cases", "judgements"}


def read_recorded(stream: BinaryIO, *, name: str, limits: Limits) -> list[RecordedRun]:
    """A manifest's run, or a log's runs: one for each judge and pair of systems."""
    if format_of(stream, name=name, limits=limits) != "json":
        raise Invalid(
            f"{name}: it is not JSON. Give a manifest, an evidence bundle, or a FastChat or "
            "Arena-Hard log."
        )
    if _MANIFEST & first_object_keys(stream, name=name, limits=limits, until=_MANIFEST):
        return [read_manifest(stream, name=name, limits=limits)]
    return read_log(json_records(stream, name=name, limits=limits), name=name, limits=limits)


def with_cases(run: RecordedRun, cases: Iterable[Placed[Case]]) -> RecordedRun:
    """A copy of the run with each pair's case. Cases that it did not judge are left out."""
    found: dict[str, Case | None] = dict.fromkeys(pair.id for pair in run.pairs)
    for position, (place, case) in enumerate(cases, 1):
        case_id = case.id or str(position)
        if found.get(case_id):
            raise Invalid(f"{place}: an earlier case has the id {quoted(case_id)}. Keep one.")
        if case_id in found:
            found[case_id] = case
    pairs = []
    for pair in run.pairs:
        if (known := found[pair.id]) is None:
            missing = [case_id for case_id, case in found.items() if case is None]
            raise Invalid(
                f"The case file lacks {len(missing):,} of the judged cases: {listed(missing)}. "
                "Give the file that was judged, with the same ids."
            )
        group = pair.group if known.group is None and pair.row is None else known.group
        known = known.model_copy(update={"id": pair.id} | ({"group": group} if group else {}))
        pairs.append(dataclasses.replace(pair, case=known, row=None))
    return dataclasses.replace(run, pairs=pairs, slice_names=[], check_names=[])


def pair_rows(
    run: RecordedRun, *, limits: Limits | None = None
) -> tuple[list[PairRow], list[str], list[str]]:
    """The pairs as the audit reads them, with the names of the slices and of the checks."""
    facts = CaseFacts(limits or Limits())
    rows = []
    for position, pair in enumerate(run.pairs):
        if pair.case is not None:
            rows.append(facts.row(position, pair.case, pair.marks))
            continue
        unit = position if pair.group is None else facts.unit(position, named_group_key(pair.group))
        known = pair.row[3:] if pair.row else ()
        rows.append(PairRow(position, unit, pair.marks, *known))
    return rows, facts.slice_names or run.slice_names, facts.check_names or run.check_names

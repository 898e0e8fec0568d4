"""Pairs for the figures' tests: made up, simulated, or read from the public data."""

import json
from collections import defaultdict

from bothways.core.audit import audit
from bothways.core.inputs import PairRow, Setting, pack_slices
from bothways.core.marks import mark_of, slot_of
from bothways.core.pairs import Pairs
from bothways.core.rules import Gate

WIN, LOSS, TIE, FLIP = "sf--", "fs--", "tt--", "ff--"
UNKNOWN, SAME, WAITING = "s1--", "==--", "..--"


def rows_of(marks, **columns):
    """A row for each marks string; `columns` gives other fields as lists."""
    columns = {"unit": range(len(marks)), **columns}
    return [
        PairRow(position=at, marks=text, **{name: values[at] for name, values in columns.items()})
        for at, text in enumerate(marks)
    ]


def pairs_of(marks, **columns):
    return Pairs.from_rows(rows_of(marks, **columns))


def audit_of(marks, *, gate=None, columns=None, reviews=(), **setting):
    gate = None if gate is None else Gate(**gate)
    return audit(pairs_of(marks, **(columns or {})), Setting(gate=gate, **setting), reviews)


def row_of(report, rule, slice_name=None):
    (row,) = [row for row in report.gate.rows if (row.rule, row.slice) == (rule, slice_name)]
    return row


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def recorded(manifest_path, cases_path, *, only_repeat=None):
    """The pairs and the setting of a manifest with its cases."""
    slots = defaultdict(dict)
    for record in json.loads(manifest_path.read_text("utf-8"))["judgements"]:
        repeat = record.get("repeat", 0)
        if only_repeat in (None, repeat):
            slot = slot_of(record["order"], repeat - (only_repeat or 0))
            slots[record["case"]][slot] = mark_of(record["winner"])
    cases = read_lines(cases_path)
    names = sorted({name for case in cases for name in case["slices"]})
    rows = [
        PairRow(
            at,
            at,
            "".join(mark for _, mark in sorted(slots[case["id"]].items())) + "--",
            len(case["a"]),
            len(case["b"]),
            case["label"],
            pack_slices([names.index(name) for name in case["slices"]]),
        )
        for at, case in enumerate(cases)
    ]
    return rows, Setting(slice_names=names)

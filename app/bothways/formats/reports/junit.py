"""Audits as JUnit XML: a suite for each, and a test for each rule of its gate.

A rule that fails is a failure. One that is undecided is an error, since the build is red and yet
the candidate was not shown to be worse.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bothways.core.figures import Audit
from bothways.formats.reports.audit import rule_name, rule_reason
from bothways.formats.reports.blocks import printable

_TROUBLE = {
    "fail": "failure",
    "fails": "failure",
    "inconclusive": "error",
    "undecided": "error",
    "pending": "error",
    "no_evidence": "error",
    "undeclared": "skipped",
}
_TOTALS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Test(NamedTuple):
    name: str
    status: str
    message: str


def as_junit(audits: Iterable[Audit]) -> str:
    root = Element("testsuites", name="bothways")
    root.extend(map(_suite, audits))
    _count(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _suite(audit: Audit) -> Element:
    systems = f"{audit.candidate.name or 'candidate'} against {audit.baseline.name or 'baseline'}"
    name = printable(audit.name or systems)
    suite = Element("testsuite", name=name)
    for test in _tests(audit):
        case = SubElement(suite, "testcase", classname=name, name=printable(test.name))
        message = printable(test.message)
        if trouble := _TROUBLE.get(test.status):
            SubElement(case, trouble, type=test.status, message=message).text = message
        else:
            SubElement(case, "system-out").text = message
    lines = [audit.summary, *(warning.message for warning in audit.warnings)]
    SubElement(suite, "system-out").text = "\n".join(map(printable, lines))
    _count(suite)
    return suite


def _tests(audit: Audit) -> Iterator[_Test]:
    yield _Test("has a finding", audit.finding, audit.summary)
    if audit.gate is None:
        yield _Test("gate", "undeclared", "No gate was declared.")
        return
    yield _Test("gate", audit.gate.status, audit.gate.reason)
    for row in audit.gate.rows:
        yield _Test(rule_name(row), row.status, rule_reason(row))


def _count(element: Element) -> None:
    for total, tag in {"tests": "testcase", **_TOTALS}.items():
        element.set(total, str(len(element.findall(f".//{tag}"))))

"""Printing results, writing report files, and the exit status that says how it went."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bothways.cli import output
from bothways.cli.paths import check_outputs
from bothways.errors import Invalid
from bothways.formats.reports.blocks import Block, Heading

if TYPE_CHECKING:
    from bothways.core.figures import Audit, FlipRateReport
    from bothways.schemas.experiments import CaseResult, Experiment


class Status(IntEnum):
    DONE = 0
    NOT_DONE = 1
    GATE_FAILED = 3
    GATE_INCONCLUSIVE = 4


_GATE_STATUS = {
    "fail": Status.GATE_FAILED,
    "pending": Status.NOT_DONE,
    "inconclusive": Status.GATE_INCONCLUSIVE,
}
"""The gravest first."""


def gate_status(audits: Iterable[Audit]) -> Status:
    found = {audit.gate.status for audit in audits if audit.gate}
    return next((status for name, status in _GATE_STATUS.items() if name in found), Status.DONE)


class Audited(NamedTuple):
    audit: Audit
    flips: FlipRateReport
    cases: Callable[[], Iterable[CaseResult]]
    experiment: Experiment | None = None


@dataclass(frozen=True, kw_only=True)
class Reports:
    """Where a result goes."""

    as_json: bool = False
    markdown: Path | None = None
    junit: Path | None = None
    html: Path | None = None
    inputs: Sequence[Path | None] = ()
    """The command's own files, which no report may replace."""

    def __post_init__(self) -> None:
        check_outputs(self.files, self.inputs)

    @property
    def files(self) -> dict[str, Path]:
        named = {"--markdown": self.markdown, "--junit": self.junit, "--html": self.html}
        return {option: path for option, path in named.items() if path}

    def give(self, document: object, blocks: Sequence[Block]) -> None:
        if self.markdown:
            from bothways.formats.reports.markdown import as_markdown

            _write(self.markdown, as_markdown(blocks))
        if self.as_json:
            output.show_json(document)
        else:
            output.show(blocks)

    def give_audits(self, results: Sequence[Audited]) -> None:
        from bothways.formats.reports.audit import audit_report

        audits, is_one = [result.audit for result in results], len(results) == 1
        if self.junit:
            from bothways.formats.reports.junit import as_junit

            _write(self.junit, as_junit(audits))
        blocks: list[Block] = []
        for number, (audit, flips, cases, experiment) in enumerate(results, 1):
            if not is_one:
                blocks.append(
                    Heading(f"{number}. {audit.candidate.name} against {audit.baseline.name}")
                )
            blocks += audit_report(audit, flips)
            if self.html:
                from bothways.formats.reports.html import experiment_page

                path = self.html if is_one else self.html.with_stem(f"{self.html.stem}-{number}")
                check_outputs(self.files | {"--html": path}, self.inputs)
                _write(path, experiment_page(audit, flips, cases(), experiment))
        self.give(audits[0] if is_one else audits, blocks)


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise Invalid(f"{path}: it cannot be written: {error.strerror}.") from None

"""The audit as Python code gets it: the API's figures, which can also print and assert."""

import shutil
import sys
from dataclasses import dataclass
from typing import Any

from bothways.core import figures
from bothways.formats.reports.audit import audit_report, rule_name, rule_reason
from bothways.formats.reports.blocks import printable
from bothways.formats.reports.markdown import as_markdown
from bothways.formats.reports.notebook import as_fragment


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(figures.Audit):
    """Is the candidate (B) better than the baseline (A), and can this judge be trusted on it?"""

    def assert_passes(self) -> None:
        """Fail, with each rule's reason, unless a gate was declared and passed."""
        __tracebackhide__ = True
        if self.gate is None:
            lines = ['No gate was declared, so nothing can pass. Try gate={"no_regression": True}.']
        elif self.gate.status == "pass":
            return
        else:
            lines = [f"Gate: {self.gate.status}. {self.gate.reason}"]
            lines += [
                f"{row.status}: {rule_name(row)}: {rule_reason(row)}"
                for row in self.gate.rows
                if row.status != "holds"
            ]
        raise AssertionError("\n".join(map(printable, [*lines, self.summary])))

    def as_markdown(self) -> str:
        return as_markdown(audit_report(self))

    def as_junit(self) -> str:
        from bothways.formats.reports.junit import as_junit

        return as_junit([self])

    def __str__(self) -> str:
        from bothways.formats.reports.terminal import as_text

        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        return as_text(audit_report(self), width=width)

    def __repr__(self) -> str:
        return f"<Audit: {printable(self.summary)}>"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return as_fragment(audit_report(self))

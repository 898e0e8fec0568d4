"""The experiment page as one file that needs no server, runs no script and loads nothing."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterable

from markupsafe import Markup

from bothways.core.figures import Audit, FlipRateReport
from bothways.formats.reports import page_kit
from bothways.schemas.experiments import CaseResult, Experiment

CASES_AN_OUTCOME = 50


def experiment_page(
    audit: Audit,
    flips: FlipRateReport,
    cases: Iterable[CaseResult] = (),
    experiment: Experiment | None = None,
) -> str:
    """The first CASES_AN_OUTCOME of `cases` with each outcome are shown, texts and all."""
    listed: dict[str, list[CaseResult]] = defaultdict(list)
    for case in cases:
        if len(listed[case.outcome]) < CASES_AN_OUTCOME:
            listed[case.outcome].append(case)

    def cases_url(outcome: str | None = None, **narrower: object) -> str | None:
        return f"#{outcome}" if outcome in listed and not narrower else None

    style = page_kit.stylesheet()
    template = page_kit.environment().get_template("report.html")
    return template.render(
        audit=audit,
        flips=flips,
        experiment=experiment,
        listed=listed,
        cases_url=cases_url,
        most_rows=None,
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
    )

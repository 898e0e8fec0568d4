"""The audit summary: every figure of one experiment, from its pairs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bothways.core import marks
from bothways.core.cautions import warnings_of
from bothways.core.checks import check_figures
from bothways.core.figures import Audit, EarlyStop, Reviewed, SystemFacts
from bothways.core.finding import finding_of, judge_facts, reliability_of, summary_of
from bothways.core.gate import decide_gate
from bothways.core.inputs import Review, Setting
from bothways.core.length import length_figures
from bothways.core.pair_facts import DISPUTED
from bothways.core.pairs import BOTH_BAD, NO_LABEL, Pairs
from bothways.core.scopes import Sliced
from bothways.core.stopping import Looks, readable
from bothways.core.votes import adjudicated, latest_votes, majority_labels
from bothways.core.wording import counted


def audit(pairs: Pairs, setting: Setting, reviews: Sequence[Review] = ()) -> Audit:
    """`reviews` come oldest first."""
    pairs = readable(pairs, setting)
    raw = Sliced(pairs, setting.slice_names)
    looks = Looks.of(raw, setting)
    after_review, reviewed = _review(raw, setting, reviews) if reviews else (raw, None)
    tally = raw.whole.tally
    finding = finding_of(raw.whole, setting, looks)
    gate = decide_gate(raw, after_review, setting, looks)
    figures = Audit(
        summary=summary_of(tally, finding, gate, setting),
        finding=finding,
        reliability=reliability_of(tally),
        experiment=setting.experiment,
        name=setting.name,
        status=setting.status,
        baseline=SystemFacts(name=setting.baseline_name, model=setting.baseline_model),
        candidate=SystemFacts(name=setting.candidate_name, model=setting.candidate_model),
        judge=judge_facts(setting),
        **vars(tally),
        warnings=[],
        gate=gate,
        unknown_reasons=_unknown_reasons(pairs),
        slices={name: scope.tally for name, scope in raw.slices.items()},
        checks=check_figures(pairs, setting.check_names),
        length=length_figures(raw.whole, equalized=setting.equalize_length),
        reviewed=reviewed,
        early_stop=_early_stop(looks, len(pairs)) if looks else None,
        served_models=dict(sorted(setting.served_models.items())),
        imported=setting.imported,
        repeats=setting.repeats,
        groups=pairs.groups,
        reused_judgements=setting.reused_judgements,
    )
    return replace(figures, warnings=warnings_of(figures, raw, setting))


def _review(raw: Sliced, setting: Setting, reviews: Sequence[Review]) -> tuple[Sliced, Reviewed]:
    votes = latest_votes(reviews)
    labels = majority_labels(raw.pairs, votes)
    pairs = adjudicated(raw.pairs, labels)
    view = Sliced(pairs, setting.slice_names)
    voted = np.isin(pairs.position, list(votes))
    return view, Reviewed(
        **vars(view.whole.tally),
        finding=finding_of(view.whole, setting, Looks.of(view, setting)),
        reviewed_pairs=int(pairs.settled.sum()),
        changed_pairs=int((pairs.outcome != raw.pairs.outcome).sum()),
        both_bad=int((labels == BOTH_BAD).sum()),
        awaiting_review=view.whole.pairs_with(*DISPUTED),
        open_positions=pairs.positions(voted & (labels == NO_LABEL)),
    )


def _unknown_reasons(pairs: Pairs) -> dict[str, int]:
    """The commonest first."""
    rows = np.bincount(pairs.kind, minlength=len(pairs.marks)).tolist()
    unknown_marks = {mark for mark, winner in marks.WINNER_OF.items() if winner == "unknown"}
    reasons: Counter[str] = Counter()
    for pair_marks, count in zip(pairs.marks, rows, strict=True):
        if count:
            for mark in unknown_marks.intersection(pair_marks[:-2]):
                reasons[marks.REASON_OF.get(mark, "unrecorded")] += count * pair_marks[:-2].count(
                    mark
                )
    return dict(sorted(reasons.items(), key=lambda entry: (-entry[1], entry[0])))


def _early_stop(looks: Looks, cases: int) -> EarlyStop:
    stopped = looks.stop is not None and looks.stop < cases
    if stopped:
        note = (
            f"Decided after {looks.last_look:,} of {counted(cases, 'case')} by a test that allows "
            "for stopping early. The plain intervals do not, so they are only descriptive."
        )
    elif looks.waits_for_review:
        note = "A gate with require_review reads reviewed outcomes, so every case is judged."
    elif looks.cases_read == cases:
        note = "It ran to the last case, where what was still undecided used 97% intervals."
    else:
        note = f"Not decided within the first {counted(looks.cases_read, 'case')} of the run."
    return EarlyStop(
        stopped=stopped,
        decided_at=looks.stop if stopped else None,
        cases_read=looks.cases_read,
        note=note,
    )

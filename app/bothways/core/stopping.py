"""Stopping early: tests that stay valid however often they are looked at.

They read only the longest fully judged prefix of the run order, and the first point of it that
meets the stop rule is final. So neither slow calls nor calls still in flight can sway a decision.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bothways.core import measures
from bothways.core.figures import Finding, RuleStatus
from bothways.core.gate_rows import gate_row
from bothways.core.gate_rules import Rule, rules_of
from bothways.core.inputs import Setting
from bothways.core.intervals import AFTER_LOOKS
from bothways.core.measures import Counted, Measure
from bothways.core.pair_facts import PENDING
from bothways.core.pairs import Flags, Floats, Ints, Pairs
from bothways.core.scopes import Scope, Scopes, Sliced

ENOUGH_EVIDENCE = 100
STAKES = (0.05, 0.1, 0.2, 0.4, 0.8)


def judged_prefix(pairs: Pairs) -> int:
    """How many leading rows are judged, in whole groups."""
    pending = np.flatnonzero(pairs.among(PENDING))
    if not len(pending):
        return len(pairs)
    reach = np.maximum.accumulate(_unit_ends(pairs)[pairs.unit[: pending[0]]])
    return int(reach[reach == np.arange(1, len(reach) + 1)].max(initial=0))


def readable(pairs: Pairs, setting: Setting) -> Pairs:
    """The pairs as every figure reads them: with `stop_early`, pending past the judged prefix."""
    return pairs.only_first(judged_prefix(pairs)) if setting.stop_early else pairs


def is_decided(pairs: Pairs, setting: Setting) -> bool:
    """Whether the run may stop. `pairs` holds every case in run order, unjudged ones as pending."""
    if not setting.stop_early:
        return False
    return Looks(Sliced(readable(pairs, setting), setting.slice_names), setting).stop is not None


class _Track(NamedTuple):
    """A test's verdict after each of a scope's units; `ends` counts the rows read by then."""

    ends: Ints
    holds: Flags
    fails: Flags

    def status_at(self, rows: int) -> RuleStatus:
        look = int(np.searchsorted(self.ends, rows, side="right")) - 1
        if look >= 0 and self.fails[look]:
            return "fails"
        return "holds" if look >= 0 and self.holds[look] else "undecided"


class Looks:
    """The gate's rules and the finding, looked at after every unit of some `readable` pairs."""

    def __init__(self, view: Sliced, setting: Setting) -> None:
        self._view = view
        self.cases_read = len(view.pairs) - view.whole.pairs_with(PENDING)
        self.rules = rules_of(setting.gate, setting.slice_names) if setting.gate else None
        # Reviews come after the run, and could overturn whatever it had stopped on.
        self.waits_for_review = any(rule.reads_reviews for rule in self.rules or ())
        self._sequences: dict[Scopes, _Sequences] = {}

    @classmethod
    def of(cls, view: Sliced, setting: Setting) -> "Looks | None":
        return cls(view, setting) if setting.stop_early else None

    @cached_property
    def stop(self) -> int | None:
        """The rows read when the stop rule was first met."""
        if self.waits_for_review:
            return None
        if self.rules is None:
            lead = self._lead
            return _first(lead.ends[lead.holds | lead.fails])
        holding = np.zeros(self.cases_read + 1, np.int64)
        failed = np.zeros(self.cases_read + 1, bool)
        for track in self._tracks.values():
            holding[track.ends] += track.holds
            holding[track.ends[1:]] -= track.holds[:-1]
            failed[track.ends] |= track.fails
        return _first(np.flatnonzero(failed | (np.cumsum(holding) == len(self._tracks))))

    @property
    def last_look(self) -> int:
        return self.stop or self.cases_read

    def status(self, rule: Rule) -> RuleStatus:
        return self._tracks[rule].status_at(self.last_look)

    def finding(self) -> Finding | None:
        """The better side, if the sequential test shows one.

        A gate can stop a run long before its finding is plain, so later cases count too.
        """
        leaders: dict[RuleStatus, Finding] = {
            "holds": "candidate_better",
            "fails": "baseline_better",
        }
        shown = (self._lead.status_at(rows) for rows in (self.last_look, self.cases_read))
        return next(filter(None, map(leaders.get, shown)), None)

    @cached_property
    def _lead(self) -> _Track:
        return self._test(Rule("min_win_rate", None, 0.5, True, 1, False), self._view.whole)

    @cached_property
    def _tracks(self) -> dict[Rule, _Track]:
        return {rule: self._track(rule, self._view.scope(rule.slice)) for rule in self.rules or ()}

    def _track(self, rule: Rule, scope: Scope) -> _Track:
        if rule.name == "max_check_regressions":
            # Checks come with the cases, so they are all known from the first look.
            status = gate_row(rule, scope, AFTER_LOOKS).status
            first = self._of(self._view.whole).ends(self._view.whole)[:1]
            holds, fails = (np.full(len(first), status == each) for each in ("holds", "fails"))
            return _Track(first, holds, fails)
        track = self._test(rule, scope)
        if len(track.ends) and not (
            scope.pairs_with(PENDING) or track.holds[-1] or track.fails[-1]
        ):
            status = gate_row(rule, scope, AFTER_LOOKS).status
            track.holds[-1], track.fails[-1] = status == "holds", status == "fails"
        return track

    def _test(self, rule: Rule, scope: Scope) -> _Track:
        units, limit = self._of(scope), rule.threshold
        ends = units.ends(scope)
        holds, fails = np.zeros(len(ends), bool), np.zeros(len(ends), bool)
        match rule.name:
            case "min_win_rate":
                holds = units.above(scope, measures.worst_win_rate, limit)
                fails = units.below(scope, measures.best_win_rate, limit)
            case "min_score":
                holds = units.above(scope, measures.worst_score, limit)
                holds &= units.above(scope, measures.worst_score_without_flips, limit)
                fails = units.below(scope, measures.best_score, limit)
            case "no_regression":
                fails = units.below(scope, measures.best_win_rate, 0.5, tests=rule.tests)
            case "max_losses":
                fails = units.running_count(scope, measures.losses) > limit
            case "max_flip_rate":
                holds = units.below(scope, measures.flip_rate, limit)
            case "max_unknown_rate":
                holds = units.below(scope, measures.unknown_rate, limit)
            case "min_label_agreement":
                holds = units.above(scope, measures.label_agreement, limit)
        return _Track(ends, holds, fails)

    def _of(self, scope: Scope) -> "_Sequences":
        if scope.scopes not in self._sequences:
            self._sequences[scope.scopes] = _Sequences(scope.scopes, self.cases_read)
        return self._sequences[scope.scopes]


class _Sequences:
    """Each scope's judged units, in run order."""

    def __init__(self, scopes: Scopes, rows: int) -> None:
        ends = _unit_ends(scopes.pairs)[scopes.cell_unit]
        read = np.flatnonzero(ends <= rows)
        self._scopes = scopes
        self._cells = read[np.lexsort((ends[read], scopes.cell_scope[read]))]
        self._ends = ends[self._cells]
        self._starts = np.searchsorted(scopes.cell_scope[self._cells], range(scopes.size + 1))
        self._terms: dict[Measure, tuple[Floats, Floats]] = {}
        self._counts: dict[Counted, Floats] = {}

    def ends(self, scope: Scope) -> Ints:
        return self._ends[self._part(scope)]

    def running_count(self, scope: Scope, counted: Counted) -> Floats:
        if counted not in self._counts:
            self._counts[counted] = self._scopes.cell_sums(counted(self._scopes.pairs))[self._cells]
        return np.cumsum(self._counts[counted][self._part(scope)])

    def above(self, scope: Scope, measure: Measure, limit: float) -> Flags:
        x, d = self._units(scope, measure)
        return _shown_above(x, d, limit, ENOUGH_EVIDENCE)

    def below(self, scope: Scope, measure: Measure, limit: float, *, tests: int = 1) -> Flags:
        x, d = self._units(scope, measure)
        return _shown_above(d - x, d, 1 - limit, ENOUGH_EVIDENCE * tests)

    def _units(self, scope: Scope, measure: Measure) -> tuple[Floats, Floats]:
        if measure not in self._terms:
            terms, sums = measure(self._scopes.pairs), self._scopes.cell_sums
            self._terms[measure] = sums(terms.x)[self._cells], sums(terms.d)[self._cells]
        x, d = self._terms[measure]
        return x[self._part(scope)], d[self._part(scope)]

    def _part(self, scope: Scope) -> slice:
        return slice(self._starts[scope.index], self._starts[scope.index + 1])


def _shown_above(x: Floats, d: Floats, limit: float, enough: float) -> Flags:
    """After each unit, whether bets that the units' values exceed the limit have won enough."""
    gain = np.where(d > 0, x / np.maximum(d, 1) / max(limit, 1e-12) - 1, 0)
    wealth = np.zeros(len(x))
    for stake in STAKES:
        wealth += np.exp(np.cumsum(np.log1p(stake * gain)).clip(-50, 50))
    # The bets weigh groups alike. Many small wins must not outvote a pooled figure below the limit.
    return (wealth >= enough * len(STAKES)) & (np.cumsum(x) > limit * np.cumsum(d))


def _unit_ends(pairs: Pairs) -> Ints:
    """For each unit, the rows up to and with its last."""
    ends = np.zeros(pairs.groups, np.intp)
    np.maximum.at(ends, pairs.unit, np.arange(1, len(pairs) + 1))
    return ends


def _first(points: Ints) -> int | None:
    return int(points[0]) if len(points) else None

"""Whether a bundle's records follow from one another, which resealing a forgery can't arrange."""

import hashlib

import orjson

from bothways.core import marks
from bothways.core.inputs import PairRow, unpack_checks, unpack_slices
from bothways.core.rule_judges import RULES
from bothways.core.shuffle import run_order
from bothways.core.texts import answer_text
from bothways.core.verdict import Verdict
from bothways.errors import Invalid
from bothways.formats.bundle_records import CallRecord, CaseRecord, Header
from bothways.formats.inventory import CaseFacts, plain
from bothways.formats.model_replies import read_reply
from bothways.formats.requests import CallRequest, requests_for
from bothways.schemas.cases import Case
from bothways.schemas.common import Limits
from bothways.schemas.experiments import Plan


class Checker:
    """Each method raises Invalid with a cause, to which the caller adds the place."""

    def __init__(self, header: Header, limits: Limits) -> None:
        self.plan = Plan.model_validate_json(header.plan)
        self.with_texts = 0
        self.verdicts = 0
        self.verdicts_reread = 0
        self._header = header
        self._facts = CaseFacts(limits)
        self._cases_digest = hashlib.sha256()
        self._check_header()

    def case(self, record: CaseRecord, row: PairRow) -> None:
        self._check_indexes(row)
        self._check_marks(record)
        self.verdicts += len(record.judgements)
        if record.content is None:
            return
        content = record.content.encode()
        self._cases_digest.update(b"%b\t%b\n" % (orjson.dumps(record.case), content))
        case = Case.model_validate_json(content)
        # Groups and slices are numbered as they are met, so this needs every earlier case.
        if (
            self.with_texts == row.position
            and self._facts.row(row.position, case, row.marks) != row
        ):
            raise Invalid("its group, lengths, label, slices or checks are not those of its texts")
        self.with_texts += 1
        if self.plan.api == "imported":
            return
        if marks.IDENTICAL in row.marks and answer_text(plain(case.a)) != answer_text(
            plain(case.b)
        ):
            raise Invalid("it is marked as identical, and its answers differ")
        if record.judgements:
            requests = requests_for(self.plan, content)
            for call in record.judgements:
                self._check_call(call, requests[call.order])

    def whole(self, rows: list[PairRow], turns: list[int]) -> None:
        header, setting = self._header, self._header.setting
        order = run_order(self.plan.seed, [row.unit for row in rows]).tolist()
        if [turns[position] for position in order] != list(range(len(rows))):
            raise Invalid("the order of its cases' turns is not the one that the plan's seed gives")
        if self.with_texts < len(rows):
            return
        if self._cases_digest.hexdigest() != header.cases_hash:
            raise Invalid('its cases are not the ones that were frozen under "cases_hash"')
        names = (self._facts.slice_names, self._facts.check_names)
        if names != (list(setting.slice_names), list(setting.check_names)):
            raise Invalid("the header's slices or checks are not those of the cases")

    def _check_header(self) -> None:
        header, plan = self._header, self.plan
        frozen = (header.plan + header.cases_hash).encode()
        if hashlib.sha256(frozen).hexdigest() != header.content_hash:
            raise Invalid('its plan is not the one that was frozen under "content_hash"')
        planned = {
            **{name: getattr(plan, name) for name in ("gate", "repeats", "seed", "stop_early")},
            "judge_model": plan.judge.model,
            "judge_fingerprint": plan.judge.fingerprint,
            "equalize_length": plan.judge.equalize_length,
            "baseline_name": plan.baseline.name,
            "baseline_model": plan.baseline.model,
            "candidate_name": plan.candidate.name,
            "candidate_model": plan.candidate.model,
            "imported": plan.api == "imported",
        }
        for name, value in planned.items():
            if getattr(header.setting, name) != value:
                raise Invalid(f'"setting.{name}" is not what the frozen plan says')

    def _check_indexes(self, row: PairRow) -> None:
        setting = self._header.setting
        if max(unpack_slices(row.slices), default=-1) >= len(setting.slice_names):
            raise Invalid("it is in a slice that the header does not name")
        if max(unpack_checks(row.checks), default=-1) >= len(setting.check_names):
            raise Invalid("it has a check that the header does not name")

    def _check_marks(self, record: CaseRecord) -> None:
        listed = [
            (
                marks.slot_of(call.order, call.repeat),
                marks.mark_of(call.winner, call.unknown_reason),
            )
            for call in record.judgements
        ]
        marked = [(slot, mark) for slot, mark in enumerate(record.marks) if mark in marks.WINNER_OF]
        if len(record.marks) != 2 * self.plan.repeats + 2 or listed != marked:
            raise Invalid('its "judgements" are not the ones that its "marks" count')

    def _check_call(self, call: CallRecord, request: CallRequest) -> None:
        name = f"in order {call.order}, repeat {call.repeat}"
        if call.request is not None and (
            call.request.encode() != request.body
            or hashlib.sha256(request.body).hexdigest() != call.request_hash
        ):
            raise Invalid(f"{name}, the request is not the one that the plan and the texts give")
        if (verdict := self._derived(call, request)) is None:
            return
        self.verdicts_reread += 1
        if verdict.winner != call.winner:
            raise Invalid(
                f'{name}, the winner is "{call.winner}", but the judge said "{verdict.winner}"'
            )

    def _derived(self, call: CallRecord, request: CallRequest) -> Verdict | None:
        judge = self.plan.judge
        if self.plan.api == "rule":
            rule = RULES.get(judge.model_id)
            return rule(request.shown, judge.ties) if rule else None
        if call.raw_reply is None:
            return None
        # An error's body is no reply, and one that was not UTF-8 has been mended on export.
        failed = call.attempts and call.attempts[-1].fault
        if call.winner == "unknown" and (failed or "\ufffd" in call.raw_reply):
            return None
        return read_reply(self.plan.api, call.raw_reply, ties=judge.ties).verdict

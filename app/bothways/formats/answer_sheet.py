"""Several systems' answers to the same questions, from which any two make an experiment's cases."""

import hashlib
import tempfile
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple, Self

from pydantic_core import PydanticSerializationError, from_json, to_json

from bothways.core.wording import quoted
from bothways.errors import Invalid, TooLarge
from bothways.formats.inventory import SPOOL_IN_MEMORY_BYTES, plain, texts_key
from bothways.formats.records import Placed
from bothways.formats.text import too_many_cases
from bothways.schemas.cases import Case, RankingCase
from bothways.schemas.common import Limits

MAX_SYSTEMS = 1000


class _Span(NamedTuple):
    start: int
    size: int


class AnswerSheet:
    """Texts wait in one temporary file, each of them once, however many systems meet."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._spool = tempfile.SpooledTemporaryFile(SPOOL_IN_MEMORY_BYTES)  # noqa: SIM115
        self._digest = hashlib.sha256()
        self._questions: dict[str, Placed[_Span]] = {}
        self._answers: dict[str, dict[str, _Span]] = {}
        self._answer_count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._spool.close()

    @property
    def systems(self) -> list[str]:
        return sorted(self._answers)

    @property
    def content_hash(self) -> str:
        return self._digest.hexdigest()

    def extend(self, cases: Iterable[Placed[RankingCase]]) -> None:
        for place, case in cases:
            case.id = case.id or str(len(self._questions) + 1)
            if case.id in self._questions:
                raise Invalid(
                    f"{place}: an earlier case has the id {quoted(case.id)}. Give each its own, "
                    'and put samples of one question in one "group".'
                )
            try:
                self._add(place, case.id, case)
            except PydanticSerializationError:
                raise Invalid(
                    f"{place}: case {quoted(case.id)}: a text holds half of a surrogate pair, "
                    "which is no character."
                ) from None
            # Every answer but a question's first makes a pair at least.
            if max(len(self._questions), self._answer_count / 2) > self._limits.max_cases:
                raise too_many_cases(place, self._limits)
            if len(self._answers) > MAX_SYSTEMS:
                raise TooLarge(f"{place}: it is past the limit of {MAX_SYSTEMS:,} systems.")
        if not self._questions:
            raise Invalid('There are no cases. Give at least one, with "task" and "answers".')

    def take_over(
        self, judged: Iterable[Case], baseline: str, candidate: str, *, ids: Container[str]
    ) -> None:
        """Fill in two systems' judged answers, or refuse a sheet that is at odds with them.

        `ids` are those of all the cases on which the two have met.
        """
        unmet = self.cases(baseline, candidate, self.shared(baseline, candidate, without=ids))
        new_ids = {texts_key(case): str(case.id) for _, case in unmet}
        for earlier in judged:
            if earlier.id in self._questions:
                self._fill_in(earlier.id, earlier, baseline, candidate)
            elif new_id := new_ids.get(texts_key(earlier)):
                raise Invalid(
                    f"{self._questions[new_id].place}: case {quoted(new_id)} was judged before as "
                    f"{quoted(earlier.id)}, and would cost and count twice. Give it that id."
                )

    def shared(self, one: str, other: str, *, without: Container[str] = ()) -> list[str]:
        """The ids of the questions that both answered."""
        ours, theirs = self._answers.get(one, {}), self._answers.get(other, {})
        return [id_ for id_ in ours if id_ in theirs and id_ not in without]

    def cases(self, baseline: str, candidate: str, ids: Iterable[str]) -> Iterator[Placed[Case]]:
        for id_ in ids:
            a, b = (self._read(self._answers[system][id_]) for system in (baseline, candidate))
            place = f"{self._questions[id_].place} ({quoted(baseline)} against {quoted(candidate)})"
            yield Placed(place, self._case(id_, a, b))

    def _fill_in(self, case_id: str, earlier: Case, baseline: str, candidate: str) -> None:
        question, ours = self._questions[case_id], self._case(case_id, b"null", b"null")
        where = f"{question.place}: case {quoted(case_id)}"
        advice = 'Leave "extends" out, and set "reuse" to buy only the calls that changed.'
        if (plain(ours.task), ours.reference) != (plain(earlier.task), earlier.reference):
            raise Invalid(f"{where}: its task or reference is not the one judged before. {advice}")
        for system, answer in ((baseline, earlier.a), (candidate, earlier.b)):
            answers = self._answers.setdefault(system, {})
            if case_id not in answers:
                answers[case_id] = self._keep(to_json(plain(answer)))
            elif from_json(self._read(answers[case_id])) != plain(answer):
                raise Invalid(
                    f"{where}: the answer of {quoted(system)} is not the one judged before. "
                    f"{advice}"
                )

    def _add(self, place: str, case_id: str, case: RankingCase) -> None:
        question = case.model_dump_json(exclude={"answers"}, exclude_unset=True).encode()
        self._questions[case_id] = Placed(place, self._keep(question))
        for system, answer in case.answers.items():
            self._digest.update(to_json(system))
            self._answers.setdefault(system, {})[case_id] = self._keep(to_json(plain(answer)))
        self._answer_count += len(case.answers)

    def _case(self, case_id: str, a: bytes, b: bytes) -> Case:
        question = self._read(self._questions[case_id].value)
        return Case.model_validate_json(b'%b,"a":%b,"b":%b}' % (question[:-1], a, b))

    def _keep(self, text: bytes) -> _Span:
        self._digest.update(text)
        return _Span(self._spool.seek(0, 2), self._spool.write(text))

    def _read(self, span: _Span) -> bytes:
        self._spool.seek(span.start)
        return self._spool.read(span.size)

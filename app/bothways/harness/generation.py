"""Running two functions and the code checks on each input, once."""

import copy
import inspect
import warnings
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal

from bothways.client.progress import Bar
from bothways.client.records import plain_fields, rows_of
from bothways.errors import Invalid
from bothways.schemas.cases import Case, Question
from bothways.schemas.common import validated

Generate = Callable[[Any], object]
"""Given an input as it was passed in, gives text, a transcript, or None if it failed."""
Check = Callable[[Any, Any], object]
"""Given an input and an answer, gives True or False."""
Checks = Mapping[str, Check] | Iterable[Check]

_SIDES = {"a": "baseline", "b": "candidate"}


def generate_cases(
    inputs: Iterable[Any],
    *,
    baseline: Generate,
    candidate: Generate,
    checks: Checks = (),
    concurrency: int = 1,
    progress: bool = True,
) -> list[Case]:
    """The cases that `evaluate` would submit, to keep or to give to several judges."""
    generation = Generation(inputs, baseline=baseline, candidate=candidate, checks=checks)
    return generation.run(concurrency=concurrency, progress=progress)


class Generation:
    def __init__(
        self, inputs: Iterable[Any], *, baseline: Generate, candidate: Generate, checks: Checks
    ) -> None:
        given = list(rows_of(inputs, name="inputs", wanted='tasks or of objects with a "task"'))
        if not given:
            raise Invalid('"inputs" is empty. Give at least one task.')
        self._inputs = given
        self._functions = {"a": baseline, "b": candidate}
        self._checks = _by_name(checks)
        for name, function in (("baseline", baseline), ("candidate", candidate)):
            if not callable(function):
                raise Invalid(f'"{name}" should be a function from an input to an answer.')
        self.placeholders = [_placeholder(at, each, self._checks) for at, each in enumerate(given)]
        """The cases with stand-in answers, so that all else can be checked before any is made."""
        self.cases: list[Case] = []
        self._raised: dict[str, list[Exception]] = defaultdict(list)

    def run(self, *, concurrency: int, progress: bool) -> list[Case]:
        if concurrency < 1:
            raise Invalid('"concurrency" should be at least 1.')
        # One loop for all async functions, on a thread of its own since a notebook's is in use.
        with (
            start_blocking_portal() as loop,
            _mapping(concurrency) as each_of,
            Bar(wanted=progress) as bar,
        ):
            for case in each_of(lambda at: self._case(at, loop), range(len(self._inputs))):
                self.cases.append(case)
                bar.show(len(self.cases), len(self._inputs), "inputs answered")
        self._require_answers()
        self._report_exceptions()
        return self.cases

    def _case(self, at: int, loop: BlockingPortal) -> Case:
        fields = self.placeholders[at].model_dump(exclude_unset=True)
        raised: dict[str, str] = {}

        def attempt(name: str, function: Callable[..., object], *answer: object) -> object:
            try:
                # Copies, or what one function appends to a conversation the next would see.
                result = function(*map(_own_copy, (self._inputs[at], *answer)))
                return loop.call(_awaited, result) if inspect.isawaitable(result) else result
            except Exception as error:
                self._raised[name].append(error)
                # The type alone, since a message may hold a key.
                raised[name] = type(error).__name__
                return error

        for side, function in self._functions.items():
            answer = attempt(_SIDES[side], function)
            answer = fields[side] = None if isinstance(answer, Exception) else answer
            validated(Case, fields, place=f"inputs[{at}]: the {_SIDES[side]}'s answer")
            for name, check in self._checks.items():
                passed = answer is not None and attempt(f"check {name}", check, answer)
                fields["checks"][name][side] = _verdict(name, passed)
        if raised:
            fields["metadata"] = {**fields.get("metadata", {}), "raised": raised}
        return validated(Case, fields, place=f"inputs[{at}]")

    def _require_answers(self) -> None:
        """A function that never answers would lose every pair, which says nothing of the other."""
        for side, name in _SIDES.items():
            if all(getattr(case, side) is None for case in self.cases):
                first = next(iter(self._raised.get(name, ())), None)
                cause = f"The first error: {first!r}" if first else "It returned None each time."
                raise Invalid(
                    f"The {name} failed on every input, so there is nothing to compare. {cause}"
                ) from first

    def _report_exceptions(self) -> None:
        answers = sum((case.a is not None) + (case.b is not None) for case in self.cases)
        for name, errors in self._raised.items():
            is_check = name not in _SIDES.values()
            if is_check and len(errors) == answers:
                raise Invalid(
                    f"The {name} raised on every answer, so it could never find a regression. "
                    f"The first: {errors[0]!r}"
                ) from errors[0]
            recorded = "not passed" if is_check else "a failed generation"
            warnings.warn(
                f"The {name} raised {len(errors):,} of {answers if is_check else len(self.cases):,}"
                f" times, each recorded as {recorded}. The first: {errors[0]!r}",
                stacklevel=4,
            )


def _placeholder(at: int, given: object, checks: Iterable[str]) -> Case:
    if isinstance(given, Question):
        given = given.model_dump(exclude_unset=True)
    row = given if isinstance(given, Mapping) else {"task": given}
    fields = plain_fields(row, Case, place=f"inputs[{at}]")
    if own := sorted({"a", "b", "checks"} & fields.keys()):
        raise Invalid(f'inputs[{at}]: "{own[0]}" comes from the functions. Leave it out.')
    fields |= {"a": "A", "b": "B", "checks": {name: {"a": False, "b": False} for name in checks}}
    return validated(Case, fields, place=f"inputs[{at}]")


def _by_name(checks: Checks) -> dict[str, Check]:
    if isinstance(checks, Mapping):
        return dict(checks)
    functions = list(checks)
    named = {getattr(check, "__name__", "<none>"): check for check in functions}
    if len(named) < len(functions) or any(name.startswith("<") for name in named):
        raise Invalid('"checks" need names of their own. Give them as {"name": function}.')
    return named


def _verdict(name: str, passed: object) -> bool:
    if isinstance(passed, Exception):
        return False
    # None could be an assert that held or a search that found nothing, so it is never guessed at.
    if isinstance(passed, bool) or getattr(passed, "dtype", None) == "bool":
        return bool(passed)
    raise Invalid(f"The check {name} gave a {type(passed).__name__}. Return True or False.")


def _own_copy(value: object) -> object:
    return value if isinstance(value, str) else copy.deepcopy(value)


async def _awaited(result: Awaitable[object]) -> object:
    return await result


@contextmanager
def _mapping(concurrency: int) -> Iterator[Callable[..., Iterator[Case]]]:
    """With one at a time, the functions stay on the caller's thread, which some libraries need."""
    if concurrency == 1:
        yield map
        return
    pool = ThreadPoolExecutor(concurrency)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)

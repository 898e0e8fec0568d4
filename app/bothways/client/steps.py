"""How an operation is written once for both clients.

An operation is a generator that yields steps and is sent each one's result. It does no I/O of its
own: `Client` takes the steps one after another, and `AsyncClient` awaits them.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from dataclasses import dataclass
from functools import update_wrapper, wraps
from types import MethodType
from typing import IO, Any, Concatenate, Generic, ParamSpec, Self, TypeVar, overload

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Send:
    """One HTTP request. The body of a success goes `into` a file, if there is one."""

    method: str
    url: str
    options: dict[str, Any]
    into: IO[bytes] | None = None


@dataclass(frozen=True)
class Sleep:
    seconds: float


@dataclass(frozen=True)
class Block:
    """Work that must stay off an event loop."""

    work: Callable[[], object]


Step = Send | Sleep | Block
Steps = Generator[Step, Any, Result]
Fetched = tuple[list[Result], str | None]
Pages = Callable[[str | None], Steps[Fetched[Result]]]
"""Fetches the items at a cursor, and the next cursor."""


class Blocking(ABC):
    @abstractmethod
    def _take(self, step: Step) -> object: ...

    def _drive(self, steps: Steps[Result]) -> Result:
        advance: Callable[[Any], Step] = steps.send
        outcome: object = None
        try:
            while True:
                step = advance(outcome)
                try:
                    advance, outcome = steps.send, self._take(step)
                except Exception as error:
                    advance, outcome = steps.throw, error
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        finally:
            steps.close()

    def _walk(self, pages: Pages[Result]) -> Iterator[Result]:
        cursor = None
        while True:
            items, cursor = self._drive(pages(cursor))
            yield from items
            if not cursor:
                return


class Awaiting(ABC):
    @abstractmethod
    async def _take(self, step: Step) -> object: ...

    async def _drive(self, steps: Steps[Result]) -> Result:
        advance: Callable[[Any], Step] = steps.send
        outcome: object = None
        try:
            while True:
                step = advance(outcome)
                try:
                    advance, outcome = steps.send, await self._take(step)
                except Exception as error:
                    advance, outcome = steps.throw, error
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
        finally:
            steps.close()

    async def _walk(self, pages: Pages[Result]) -> AsyncIterator[Result]:
        cursor = None
        while True:
            items, cursor = await self._drive(pages(cursor))
            for item in items:
                yield item
            if not cursor:
                return


class _Method:
    def __init__(self, plan: Callable[..., Any], runner: str) -> None:
        @wraps(plan)
        def method(client: Any, /, *arguments: Any, **options: Any) -> Any:
            return getattr(client, runner)(plan(client, *arguments, **options))

        update_wrapper(self, plan)  # type: ignore[arg-type]
        self._method = method

    def _bound(self, client: object) -> Any:
        return self if client is None else MethodType(self._method, client)


class operation(_Method, Generic[Arguments, Result]):
    """A method that gives its result on `Client`, and a coroutine on `AsyncClient`."""

    def __init__(self, plan: Callable[Concatenate[Any, Arguments], Steps[Result]]) -> None:
        super().__init__(plan, "_drive")

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[Arguments, Result]: ...
    @overload
    def __get__(
        self, client: Awaiting, owner: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Result]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._bound(client)


class listing(_Method, Generic[Arguments, Result]):
    """A method that gives an iterator, sync or async, which fetches each page when it is needed."""

    def __init__(self, plan: Callable[Concatenate[Any, Arguments], Pages[Result]]) -> None:
        super().__init__(plan, "_walk")

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[Arguments, Iterator[Result]]: ...
    @overload
    def __get__(
        self, client: Awaiting, owner: type
    ) -> Callable[Arguments, AsyncIterator[Result]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._bound(client)

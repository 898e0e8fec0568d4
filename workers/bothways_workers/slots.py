"""The calls that wait in this worker for one provider: teams in turn, and singles first."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf


@dataclass(slots=True, eq=False)
class Ticket:
    team_id: str
    is_single: bool
    tokens: int
    turn: asyncio.Future[None] | None = None


class Slots:
    """`on_demand` is told when a call has to wait, so that the limiter can ask for more."""

    def __init__(self, on_demand: Callable[[bool], None]) -> None:
        self.share = 0
        self.bulk_share = 0
        self.request_credit: float = inf
        self.token_credit: float = inf
        self.in_flight = 0
        self.single_demand = 0
        """Calls that wait or are in flight."""
        self.bulk_demand = 0
        self._bulk_in_flight = 0
        self._on_demand = on_demand
        self._teams: dict[str, tuple[deque[Ticket], deque[Ticket]]] = {}

    async def acquire(self, ticket: Ticket, *, ahead: bool = False) -> None:
        """`ahead` puts a call that already waited once before its team's others."""
        turn = ticket.turn = asyncio.get_running_loop().create_future()
        lines = self._teams.setdefault(ticket.team_id, (deque(), deque()))
        line = lines[not ticket.is_single]
        (line.appendleft if ahead else line.append)(ticket)
        self._count_demand(ticket, 1)
        self.start_calls()
        if not turn.done():
            self._on_demand(ticket.is_single)
        try:
            await turn
        except asyncio.CancelledError:
            if turn.cancelled():
                self._count_demand(ticket, -1)
            else:
                self.release(ticket)
            raise

    def release(self, ticket: Ticket) -> None:
        self._count_demand(ticket, -1)
        self.in_flight -= 1
        self._bulk_in_flight -= not ticket.is_single
        self.start_calls()

    def start_calls(self) -> None:
        while self.in_flight < self.share and (line := self._next_line()) is not None:
            ticket = line[0]
            if self.request_credit < 1 or self.token_credit < ticket.tokens:
                return
            line.popleft()
            self._teams[ticket.team_id] = self._teams.pop(ticket.team_id)
            self.request_credit -= 1
            self.token_credit -= ticket.tokens
            self.in_flight += 1
            self._bulk_in_flight += not ticket.is_single
            if ticket.turn is not None:
                ticket.turn.set_result(None)

    def waiting(self) -> Iterator[Ticket]:
        for lines in self._teams.values():
            for line in lines:
                yield from filter(_is_waiting, line)

    def _next_line(self) -> deque[Ticket] | None:
        for team_id, (singles, bulk) in list(self._teams.items()):
            for line in (singles, bulk):
                while line and not _is_waiting(line[0]):
                    line.popleft()
            if singles:
                return singles
            if not bulk:
                del self._teams[team_id]
            elif self._bulk_in_flight < self.bulk_share:
                return bulk
        return None

    def _count_demand(self, ticket: Ticket, change: int) -> None:
        if ticket.is_single:
            self.single_demand += change
        else:
            self.bulk_demand += change


def _is_waiting(ticket: Ticket) -> bool:
    return ticket.turn is not None and not ticket.turn.done()

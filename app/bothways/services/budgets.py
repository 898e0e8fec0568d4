"""The budgets over an experiment: its own, its ranking's or probe's, and its team's month."""

from typing import NamedTuple

from sqlalchemy import Connection

from bothways.services.pricing import NANO
from bothways.store import callers, experiments, ledger
from bothways.store.experiments import PauseCause
from bothways.store.scope import AnyRow

_WAITING = "What is left of the budget is set aside for other work. It goes on when that ends."


class Limit(NamedTuple):
    name: str
    cause: PauseCause
    budget: int
    spent: int
    reserved: int

    @property
    def free(self) -> int:
        return self.budget - self.spent - self.reserved

    @property
    def free_for_a_day(self) -> int:
        """A provider's batch holds its money for hours, so it leaves the team's other work some."""
        spared = (self.budget - self.spent) // 10 if self.cause == "monthly_budget" else 0
        return self.free - max(spared, 0)


class Purse:
    """Good for one write transaction, in which nobody else spends the team's money."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._monthly: dict[str, int | None] = {}

    def limits(self, experiment: AnyRow) -> list[Limit]:
        connection, team, parent = self._connection, experiment.team_id, experiment.parent
        if team not in self._monthly:
            self._monthly[team] = callers.team_limits(connection, team).monthly_budget
        found = []
        if (budget := experiment.budget) is not None:
            reserved = ledger.reserved(connection, team, experiment=experiment.number)
            found.append(Limit("Its budget", "budget", budget, experiment.cost, reserved))
        if parent and (budget := ledger.suite_budget(connection, team, parent)) is not None:
            spent = ledger.spent_on_suite(connection, team, parent)
            reserved = ledger.reserved(connection, team, parent=parent)
            found.append(Limit(f"The budget of {parent}", "budget", budget, spent, reserved))
        if (budget := self._monthly[team]) is not None:
            spent, reserved = (
                ledger.spent_this_month(connection, team),
                ledger.reserved(connection, team),
            )
            found.append(
                Limit("The team's monthly budget", "monthly_budget", budget, spent, reserved)
            )
        return found

    def pause_if_spent(self, experiment: AnyRow, limits: list[Limit], needed: int | None) -> bool:
        """Pause once none of its calls is in flight, and no reservation's end could make room."""
        connection = self._connection
        if needed is None:
            reason = "A budget applies, and the worker knows no price for this model."
            experiments.set_status(
                connection, experiment, "paused", cause="provider", reason=reason
            )
            return True
        short = next((limit for limit in limits if limit.spent + needed > limit.budget), None)
        if ledger.reserved(connection, experiment.team_id, experiment=experiment.number):
            return False
        if short is None:
            if experiment.reason != _WAITING:
                experiments.change(connection, experiment.number, reason=_WAITING)
            return False
        reason = (
            f"{short.name} of ${short.budget / NANO:g} is reached: ${short.spent / NANO:.4f} is "
            f"spent, and the next pair could cost up to ${needed / NANO:.4f}. Raise it to go on."
        )
        experiments.set_status(connection, experiment, "paused", cause=short.cause, reason=reason)
        return True

"""A recorded run, frozen like the cases of an experiment."""

import orjson

from bothways.core import marks
from bothways.formats.inventory import Inventory
from bothways.formats.recorded import pair_rows
from bothways.formats.records import RecordedRun
from bothways.schemas.common import Limits


class RecordedInventory(Inventory):
    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self.calls_done = 0
        self.cases_done = 0
        self._calls = 0

    def record(self, run: RecordedRun, *, place: str, systems: list[str | None]) -> None:
        if all(pair.case for pair in run.pairs):
            for pair in run.pairs:
                assert pair.case is not None
                self.add(place, pair.case, pair.marks)
        else:
            # Logs of different systems share their ids, and must not pass for the same cases.
            self._digest.update(orjson.dumps(systems))
            rows, slice_names, check_names = pair_rows(run, limits=self._limits)
            self.facts.name(slice_names, check_names)
            for pair, row in zip(run.pairs, rows, strict=True):
                self._keep(pair.id, b"", row)
        for pair in run.pairs:
            done = sum(mark in marks.WINNER_OF for mark in pair.marks)
            self.calls_done += done
            self._calls += done + pair.marks.count(marks.PENDING)
            self.cases_done += marks.PENDING not in pair.marks

    def calls(self, repeats: int, noise_sample: float = 0) -> int:
        return self._calls

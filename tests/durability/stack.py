"""A deployment whose parts can each be broken, and a run to break them in."""

import itertools
import time
import zlib
from functools import cached_property

from tests.support.client import make_cases
from tests.support.service import Service
from tests.support.waiting import eventually

CONCURRENCY = 12
CASES = make_cases(100)
CALLS = 2 * len(CASES)
LATENCY_SECONDS = 0.1
RESUMES_WITHIN_SECONDS = 15


def varied(call):
    """A judge that gives every kind of outcome, and always the same for one request."""
    return ("first", "second", "tie")[zlib.crc32((call.first + call.second).encode()) % 3]


class Stack(Service):
    """The API and workers as separate processes, on an outside Redis."""

    def __init__(self, folder, standin, redis, postgres):
        env = {
            "BOTHWAYS_REDIS_URL": redis.url,
            "BOTHWAYS_DATABASE_URL": postgres and postgres.new_database(),
            "BOTHWAYS_CONCURRENCY": CONCURRENCY,
            "BOTHWAYS_RETRY_SECONDS": 1,
        }
        super().__init__(folder, standin, workers=0, env=env)
        self.redis, self.postgres, self._workers = redis, postgres, []

    def live_workers(self):
        return [worker for worker in self._workers if worker.poll() is None]

    def keep_workers(self, count):
        for extra in self.live_workers()[count:]:
            extra.terminate()
            extra.wait(30)
        self._workers += [self.add_worker() for _ in range(count - len(self.live_workers()))]
        # Not /readyz, which counts a killed worker until its lease ends.
        eventually(lambda: self.log().count(" is ready for") >= len(self._workers), 90)

    @cached_property
    def undisturbed(self):
        self.standin.script = varied
        team = self.new_team()
        result = result_of(team, team.run(CASES))
        self.standin.reset()
        return result


def result_of(team, experiment):
    """All that must come out the same, whatever happened on the way."""
    totals = {name: experiment[name] for name in ("progress", "tokens", "cost_usd", "reason")}
    audit = team.audit(experiment) | {"experiment": None}
    return {"audit": audit, "cases": team.cases(experiment), **totals}


class Run:
    """An experiment that is about a quarter done."""

    def __init__(self, stack):
        self._expected, self._standin = stack.undisturbed, stack.standin
        self._standin.script, self._standin.latency = varied, LATENCY_SECONDS
        self.team = stack.new_team()
        self.experiment = self.team.submit(CASES)
        eventually(lambda: self.team.calls_done(self.experiment))
        eventually(lambda: len(self._standin.calls) >= CALLS / 4, interval=0.005)

    def ends_as_if_undisturbed(self):
        """Call this as the fault's cause ends."""
        cause_ended, asked_before = time.monotonic(), len(self._standin.calls)
        completed = self.team.wait(self.experiment, "completed")

        assert result_of(self.team, completed) == self._expected
        starts = [cause_ended, *(call.started for call in self._standin.calls[asked_before:])]
        silences = [later - earlier for earlier, later in itertools.pairwise(starts)]
        assert max(silences, default=0) < RESUMES_WITHIN_SECONDS

    def calls_unstored(self):
        return len(self._standin.calls) - self.team.calls_done(self.experiment)

    def paid_in_vain(self):
        """Calls that the provider took on and that were made again later."""
        billed = [call for call in self._standin.calls if call.reply.kind == "message"]
        last = {call.raw: call for call in billed}
        return [call for call in billed if call is not last[call.raw]]

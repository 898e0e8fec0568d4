"""One key's view of a running service: plain HTTP, with shortcuts for a test's set-up."""

import time
import uuid

import httpx2

ANTHROPIC_JUDGE = "anthropic/claude-haiku-4-5"
OPENAI_JUDGE = "openai/gpt-4.1"


def make_cases(count, *, longer="b", prefix="c", **fields):
    """Cases with texts of their own. `builtin/longer` and the default script pick `longer`."""
    cases = []
    for number in range(count):
        name = f"{prefix}{number}"
        answers = {"a": f"Apples, says {name}.", "b": f"Grapes, says {name}."}
        if longer:
            answers[longer] += " They are in season now."
        cases.append({"id": name, "task": f"Which fruit suits {name}?", **answers, **fields})
    return cases


def ok(response):
    """The JSON of a response that must have succeeded."""
    request = response.request
    assert response.is_success, f"{request.method} {request.url}: {response} {response.text}"
    return response.json() if response.content else None


class Client(httpx2.Client):
    """Where a method takes an experiment, it takes its id or its JSON."""

    def __init__(self, service, key, team_id=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Plain HTTP only: loading certificates would cost each client 20 ms.
        super().__init__(
            base_url=service.url, headers=headers, timeout=70, trust_env=False, verify=False
        )
        self.service, self.key, self.team_id = service, key, team_id

    def submit(self, cases=None, *, judge=ANTHROPIC_JUDGE, **fields):
        """`judge` is `provider/model`, a saved judge's name or a judge object."""
        judge = {"model": judge} if "/" in judge else judge
        body = {"judge": judge, **fields} | ({} if cases is None else {"cases": cases})
        return ok(self.post("/v1/experiments", json=body))

    def run(self, cases=None, **fields):
        """Submit an experiment and return it completed."""
        return self.wait(self.submit(cases, **fields), "completed")

    def wait(self, experiment, status=None, timeout=60):
        """Return the experiment once it is no longer queued or running."""
        deadline = time.monotonic() + timeout
        while (found := self.read(experiment, wait=2))["status"] in ("queued", "running"):
            assert time.monotonic() < deadline, f"not done in {timeout} s: {_brief(found)}"
        assert status in (None, found["status"]), f"expected {status}: {_brief(found)}"
        return found

    def read(self, experiment, part="", **params):
        return ok(self.get(_path(experiment, part), params=params))

    def act(self, experiment, action):
        """Pause, resume or cancel."""
        return ok(self.post(_path(experiment, action)))

    def audit(self, experiment):
        return self.read(experiment, "audit")

    def cases(self, experiment, **params):
        return self.every(_path(experiment, "cases"), **params)

    def evidence(self, experiment, case_id):
        """A case's judgements with their requests, raw replies and attempts."""
        return self.read(experiment, f"cases/{case_id}")["judgements"]

    def calls_done(self, experiment):
        return self.read(experiment)["progress"]["calls_done"]

    def every(self, path, **params):
        """All rows of a list, page after page."""
        rows, params = [], {"limit": 1000, **params}
        while True:
            page = ok(self.get(path, params=params))
            rows += page["data"]
            if not page["next_cursor"]:
                return rows
            params["cursor"] = page["next_cursor"]

    def with_role(self, role, name=None):
        """A client with a new key of the same team."""
        return self.service.new_key(self.team_id, role, name)


def unique_name(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def _path(experiment, part):
    id_ = experiment if isinstance(experiment, str) else experiment["id"]
    return f"/v1/experiments/{id_}/{part}".rstrip("/")


def _brief(experiment):
    return {name: experiment[name] for name in ("id", "status", "reason", "progress")}

"""Every route of the OpenAPI document, with no key, another team's key and each role."""

import pytest

from bothways.ids import new_id
from bothways.store import tables
from tests.platform import route_table
from tests.platform.behind import database_of
from tests.platform.route_table import ADMINS, OPEN, ROUTES, TEXT
from tests.support import replies
from tests.support.client import make_cases, ok, unique_name
from tests.web.browsing import signed_in

ROLES = ("viewer", "reviewer", "member", "admin")


class Holdings:
    """A team with a key of each role and one of everything that a path can name."""

    def __init__(self, service):
        self.service, self.owner = service, service.new_team()
        self.keys = {role: self.owner.with_role(role) for role in ROLES}
        self.makers = {
            "experiment_id": lambda: self._finished("/v1/experiments"),
            "other_id": lambda: self._finished("/v1/experiments"),
            "comparison_id": lambda: self._finished("/v1/comparisons"),
            "rankings": lambda: self._finished("/v1/rankings"),
            "probes": lambda: self._finished("/v1/probes"),
            "key_id": lambda: ok(self.owner.with_role("viewer").get("/v1/me"))["key_id"],
            "team_id": lambda: self.owner.team_id,
            "delivery_id": self._delivery,
            "name": self._judge,
        }
        self.ids = {name: make() for name, make in self.makers.items()}

    def request(self, client, route, *, on_a_spare=False):
        method, template = route.split()
        ids = self.ids | {"case_id": "c0", "file_format": "csv"}
        collection = template.split("/")[2] if "{suite_id}" in template else None
        if on_a_spare:
            name = collection or template.rpartition("{")[2].rstrip("}")
            ids[name] = self.makers[name]()
        path = template.format(suite_id=ids.get(collection), **ids)
        return client.request(method, path, json=ROUTES[route][1])

    def _finished(self, collection):
        made = ok(self.owner.post(collection, json=ROUTES[f"POST {collection}"][1]))["id"]
        assert ok(self.owner.get(f"{collection}/{made}?wait=30"))["status"] == "completed"
        return made

    def _judge(self):
        saved = {"name": unique_name("judge"), "model": "builtin/first"}
        return ok(self.owner.post("/v1/judges", json=saved))["name"]

    def _delivery(self):
        """The shared service takes no loopback webhook, and a test may name no other."""
        row = {"id": new_id("msg"), "team_id": self.owner.team_id, "experiment_id": "exp_gone"}
        row |= {"url": self.service.url, "event": "experiment.completed", "created_at": 0}
        with database_of(self.service) as db, db.write() as connection:
            connection.execute(tables.deliveries.insert(), row | {"state": "failed"})
        return row["id"]


@pytest.fixture(scope="module", params=["service", "postgres_service"])
def held(request):
    return Holdings(request.getfixturevalue(request.param))


def test_every_documented_route_has_an_expectation(service):
    paths = ok(service.client(None).get("/openapi.json"))["paths"]
    documented = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert documented == {*ROUTES, *OPEN}, "Add the route to tests/platform/route_table.py."


def test_no_key_a_wrong_key_and_a_revoked_key_open_only_the_health_routes(held):
    revoked = held.owner.with_role("admin")
    key_id = ok(revoked.get("/v1/me"))["key_id"]
    ok(held.owner.delete(f"/v1/teams/{held.owner.team_id}/keys/{key_id}"))

    for client in (held.service.client(None), held.service.client("bw_wrong"), revoked):
        statuses = {route: held.request(client, route).status_code for route in ROUTES}
        assert statuses == dict.fromkeys(ROUTES, 401)
        assert all(client.get(route.split()[1]).is_success for route in OPEN)


@pytest.mark.parametrize("role", ROLES)
def test_role_opens_its_routes_and_no_others(held, role):
    for route, (allowed, _) in ROUTES.items():
        deletes = role in allowed and route.startswith("DELETE")
        answer = held.request(held.keys[role], route, on_a_spare=deletes)
        if role in allowed:
            # Steering finished work is a conflict, which is found only past every guard.
            assert answer.is_success or answer.status_code == 409, f"{route}: {answer.text}"
        else:
            assert answer.status_code == 403, route
        if role == "viewer":
            assert TEXT not in answer.text, route


def test_item_of_the_queue_is_answered_by_a_reviewer_of_that_team_alone(held):
    path = f"/v1/experiments/{held.ids['other_id']}"
    item = ok(held.keys["reviewer"].get(f"{path}/review-queue"))["data"][0]
    body = {"item": item["id"], "label": "first"}
    clients = (held.service.new_team("reviewer"), held.keys["viewer"], held.keys["reviewer"])
    statuses = [client.post(f"{path}/reviews", json=body).status_code for client in clients]
    assert statuses == [404, 403, 201]


def test_another_teams_admin_finds_and_changes_nothing(held):
    stranger = held.service.new_team()
    before = held.owner.read(held.ids["experiment_id"])
    for route, (allowed, _) in ROUTES.items():
        answer = held.request(stranger, route)
        if "{" in route:
            assert answer.status_code == 404, route
        elif allowed >= ADMINS:
            assert answer.is_success, f"{route}: {answer.text}"
            assert not [each for each in held.ids.values() if each in answer.text], route
    assert held.owner.read(held.ids["experiment_id"]) == before


def test_another_teams_id_is_not_found_beside_ones_own_or_in_a_body(held):
    stranger, theirs = held.service.new_team(), held.ids["experiment_id"]
    own = stranger.run(**route_table.EXPERIMENT)["id"]
    answers = [
        stranger.get(f"/v1/experiments/{own}/versus/{theirs}"),
        stranger.post("/v1/experiments", json={**route_table.RULE, "cases_from": theirs}),
        stranger.post("/v1/estimates", json={**route_table.RULE, "cases_from": theirs}),
        stranger.post("/v1/rankings", json={"experiments": [theirs]}),
        stranger.post(
            "/v1/rankings",
            json={"cases": route_table.RANKING["cases"], "extends": held.ids["rankings"]},
        ),
    ]
    assert [answer.status_code for answer in answers] == [404] * 5


def test_operator_manages_every_team_but_reads_only_the_default_teams_work(held):
    for route in ROUTES:
        if "/v1/teams" in route:
            assert held.request(held.service.admin, route).is_success, route
        elif "{" in route:
            assert held.request(held.service.admin, route).status_code == 404, route


@pytest.mark.parametrize("kind", ["experiments", "rankings", "probes"])
def test_viewer_reads_no_error_of_a_provider_since_it_may_quote_an_answer(team, standin, kind):
    standin.script = lambda call: replies.error(400, "Invalid value (at 1): PRIVATE words.")
    question = {"task": "Which?", "answers": {"one": "This.", "other": "That one."}}
    body = {"cases": [question] if kind == "rankings" else make_cases(2)}
    path = f"/{kind}/{ok(team.post(f'/v1/{kind}', json=body))['id']}"
    assert "PRIVATE" in ok(team.get(f"/v1{path}?wait=30"))["reason"]

    viewer = team.with_role("viewer")
    seen = [viewer.get(f"/v1{each}") for each in (path, f"/{kind}", "/experiments")]
    for response in (*seen, signed_in(viewer).get(path)):
        assert "rejected the call" in response.text and "PRIVATE" not in response.text

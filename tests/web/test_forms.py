import re

from tests.support.client import ANTHROPIC_JUDGE, make_cases, ok
from tests.web.browsing import Tags, field, signed_in


def test_an_upload_is_previewed_refused_with_its_cause_and_stored_once(team):
    browser = signed_in(team)
    once = field(browser.get("/experiments/new").text, "once")
    form = {"csrf": browser.csrf, "once": once, "judge": "builtin/longer", "gate": "better"}
    form |= {"column_task": "Q", "column_a": "Old", "column_b": "New", "further": '{"seed": 7}'}
    file = {"file": ("cases.csv", f"Q,Old,New\nSum <i>it</i>?,{'4' * 2**19},42\n" + "x,y,z\n" * 2)}
    preview = browser.post("/experiments/new/preview", data=form, files=file).text
    assert "3 cases" in preview and "Sum &lt;i&gt;it" in preview
    for change, cause in [
        ({"column_b": "Newer"}, "Newer"),
        ({"repeats": "many"}, "should be a number"),
        ({"further": '{"gate": {"min_win_rate": 0.9}}'}, "gate.min_win_rate"),
    ]:
        refused = browser.post("/experiments/new", data=form | change, files=file)
        assert (refused.status_code, cause in refused.text) == (422, True)
    places = {
        browser.post("/experiments/new", data=form, files=file).headers["location"] for _ in "12"
    }
    (experiment,) = team.every("/v1/experiments")
    assert places == {f"/experiments/{experiment['id']}"}
    assert (experiment["seed"], experiment["gate"]["min_win_rate"]) == (7, 0.5)


def test_an_upload_without_a_name_takes_its_files(team):
    browser = signed_in(team)
    for filename, fields, name in [
        ("refunds é.csv", {}, "refunds é.csv"),
        (f"\x85{'x' * 250}.csv", {}, "x" * 200),
        ("cases.csv", {"name": "Typed"}, "Typed"),
        ("cases.csv", {"further": '{"name": "In JSON"}'}, "In JSON"),
    ]:
        form = {"csrf": browser.csrf, "judge": "builtin/longer"} | fields
        file = {"file": (filename, "task,a,b\nSum?,4,42\n")}
        address = browser.post("/experiments/new", data=form, files=file).headers["location"]
        assert ok(team.get(f"/v1{address}"))["name"] == name


def test_a_key_made_on_the_page_is_shown_once_and_works_until_revoked(service, team):
    browser = signed_in(team)
    form = {"csrf": browser.csrf, "once": "1", "name": "grafana", "role": "viewer"}
    secret = re.search(r'id="secret">(\w+)<', browser.post("/keys", data=form).text)[1]
    assert secret not in browser.post("/keys", data=form).text
    holder = service.client(secret)
    me = ok(holder.get("/v1/me"))
    assert (me["name"], me["role"]) == ("grafana", "viewer")
    browser.post(f"/keys/{me['key_id']}/revoke", data={"csrf": browser.csrf})
    assert holder.get("/v1/me").status_code == 401


def test_judging_again_keeps_the_criterion_and_still_catches_a_judge_judging_itself(team):
    judge = {"model": "builtin/longer", "criterion": "accuracy"}
    earlier = team.run(make_cases(1), judge=judge, candidate={"model": "claude-haiku-4-5"})
    browser = signed_in(team)
    inputs = Tags(browser.get(f"/experiments/new?cases_from={earlier['id']}").text).found
    form = {each["name"]: each["value"] for _, each in inputs if {"name", "value"} <= each.keys()}
    refused = browser.post("/experiments/new", data=form | {"judge": ANTHROPIC_JUDGE})
    assert (refused.status_code, "allow_self_judging" in refused.text) == (422, True)
    address = browser.post("/experiments/new", data=form | {"judge": "builtin/first"}).headers[
        "location"
    ]
    again = ok(team.get(f"/v1{address}"))
    assert (again["judge"]["criterion"]["name"], again["cases_hash"]) == (
        "accuracy",
        earlier["cases_hash"],
    )

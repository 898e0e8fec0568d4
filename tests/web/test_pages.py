import html
import re
import threading

import pytest

from tests.support import replies
from tests.support.client import ANTHROPIC_JUDGE, make_cases, ok
from tests.web.browsing import HTML, Tags, links, post_review, signed_in

MARKUP = "\"'></textarea></title><x-injected onclick=a>{{7*191}}"
TEXT = f"private words {MARKUP}"


def crawl(browser):
    """Each page that links lead to from the start page, but one of a kind for each query's keys."""
    pages, kinds, waiting = {}, set(), ["/"]
    while waiting:
        address = waiting.pop().partition("#")[0]
        kind = re.sub(r"=[^&]*|/\d+\b", "", address)
        if address.startswith("/") and kind not in kinds:
            kinds.add(kind)
            response = browser.get(address, follow_redirects=True)
            assert response.status_code == 200, (address, response.text[-500:])
            if "content-disposition" not in response.headers:
                pages[address] = response
                waiting += links(response.text)
    return pages


@pytest.fixture
def furnished(team, standin):
    """A team whose every name and text holds markup."""
    standin.script = lambda call: replies.verdict("first", reason=TEXT)
    case = {
        "id": f"../{TEXT}",
        "task": TEXT,
        "a": f"{TEXT} one two",
        "b": f"{TEXT} one three",
        "reference": TEXT,
        "label": "A",
        "slices": [MARKUP, "items"],
        "checks": {MARKUP: {"a": True, "b": False}},
        "metadata": {TEXT: TEXT},
    }
    fields = {
        "name": MARKUP,
        "series": MARKUP,
        "baseline": {"name": MARKUP},
        "gate": {"slices": {"*": {"max_losses": 0}}},
    }
    judge = {"model": ANTHROPIC_JUDGE, "criterion": {"name": MARKUP, "description": MARKUP}}
    cases = [case, *make_cases(2)]
    team.run(cases, judge=judge, **fields)
    team.experiment = team.run(cases, judge=judge, **fields)
    member = team.with_role("member", MARKUP)
    ok(post_review(member, team.experiment, case="c0", label="B", note=TEXT))
    rule = {"name": MARKUP, "judge": {"model": "builtin/longer"}}
    question = {"task": TEXT, "answers": {MARKUP: TEXT, "other": "No."}}
    for kind, given in (("rankings", [question]), ("probes", cases)):
        suite = ok(team.post(f"/v1/{kind}", json=rule | {"cases": given}))
        assert ok(team.get(f"/v1/{kind}/{suite['id']}?wait=60"))["status"] == "completed"
    return team


def test_every_page_shows_markup_as_text_under_a_strict_policy(furnished):
    pages = crawl(signed_in(furnished))
    for part in (
        "/cases/1",
        "/versus/exp_",
        "/review/calibration",
        "/rankings/",
        "/probes/",
        "/keys",
    ):
        assert any(part in address for address in pages), part
    for address, response in pages.items():
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        for tag, attributes in Tags(response.text).found:
            assert tag not in ("x-injected", "style"), address
            assert not [name for name in attributes if name == "style" or name.startswith("on")]
            assert tag != "script" or attributes["src"].startswith("/static/")
        assert ">1337" not in response.text.replace("&gt;", ">"), address
    case = pages[next(address for address in pages if "/cases/1" in address)]
    assert "&lt;x-injected" in case.text


def test_each_role_sees_only_its_own_pages(service, furnished):
    base = f"/experiments/{furnished.experiment['id']}"
    viewer, reviewer = (signed_in(furnished.with_role(role)) for role in ("viewer", "reviewer"))
    assert not [at for at, page in crawl(viewer).items() if "private words" in page.text]
    assert "private words" not in viewer.get(f"{base}/report.html").text
    assert all(at == "/" or "/review" in at for at in crawl(reviewer))
    texts = [f"{base}/{part}" for part in ("cases", "cases/1", "cases.csv", "bundle.jsonl")]
    figures = [base, f"{base}/calibration", f"{base}/versus", "/history", "/usage", "/rankings"]
    for browser, refused in (
        (viewer, [*texts, "/review", f"{base}/review/adjudication", "/keys", "/experiments/new"]),
        (reviewer, [*texts, *figures, f"{base}/report.html", "/keys", "/experiments/new"]),
    ):
        assert [at for at in refused if browser.get(at).status_code != 403] == []
        for at in (f"{base}/steer/delete", f"{base}/cases/1", "/keys", "/experiments/new"):
            assert browser.post(at, data={"csrf": browser.csrf}).status_code == 403
    stranger = signed_in(service.new_team())
    theirs = [*texts, *figures[:3], f"{base}/review", f"{base}/review/adjudication"]
    assert {stranger.get(at).status_code for at in theirs} == {404}


def test_an_empty_installation_shows_how_to_start(team):
    pages = crawl(signed_in(team))
    for address, command in (("/", "run"), ("/rankings", "rank"), ("/probes", "probe")):
        assert f"bothways {command} " in pages[address].text


def test_each_count_leads_to_exactly_its_cases(any_team, standin):
    standin.script = lambda call: "first" if "flip" in call.task else replies.prefers_longer(call)
    check = {"sum": {"a": True, "b": False}}
    cases = [
        *make_cases(5, prefix="flip", slices=["odd"]),
        *make_cases(3, prefix="win", slices=["odd"], checks=check),
        *make_cases(2, prefix="loss", longer="a", checks=check),
        {"task": "Same?", "a": "Yes.", "b": "Yes."},
    ]
    browser = signed_in(any_team)
    page = browser.get(f"/experiments/{any_team.run(cases)['id']}").text
    counted = re.findall(r'<a href="([^"]*/cases\?[^"]*)">[^<\d]*(?:<strong>)?(\d+)<', page)
    assert len(counted) > 12
    for address, count in counted:
        listing = browser.get(address.replace("&amp;", "&")).text
        assert re.search(r'id="total">(\d+) ', listing)[1] == count, address


def test_reviewed_counts_and_confusion_cells_lead_to_exactly_their_cases(any_team, standin):
    standin.script = lambda call: "first" if "flip" in call.task else replies.prefers_longer(call)
    cases = [
        *make_cases(4, prefix="flip", label="A"),
        *make_cases(2, prefix="win", label="B"),
        *make_cases(1, prefix="loss", longer="a", label="both_bad"),
    ]
    experiment = any_team.run(cases)
    for case, label in {"flip0": "A", "flip1": "both_bad", "win0": "B"}.items():
        ok(post_review(any_team, experiment, case=case, label=label))
    base, browser = f"/experiments/{experiment['id']}", signed_in(any_team)
    pages = browser.get(base).text + browser.get(f"{base}/calibration").text
    counted = re.findall(
        r'href="[^"]*/cases\?((?:reviewed|label)=[^"]*)">(?:<strong>)?(\d+)', pages
    )
    found = {}
    for query, count in ((html.unescape(query), count) for query, count in counted):
        listing = browser.get(f"{base}/cases?{query}").text
        found[query] = re.findall(r'/cases/\d+\?[^"]*">(\w+)<', listing)
        assert len(found[query]) == int(count), query
    assert found == {
        "reviewed=reviewed_pairs": ["flip0", "flip1", "win0"],
        "reviewed=changed_pairs": ["flip0", "flip1"],
        "reviewed=both_bad": ["flip1"],
        "reviewed=awaiting_review": ["flip2", "flip3"],
        "reviewed=stable_A": ["flip0", "loss0"],
        "reviewed=stable_B": ["win0", "win1"],
        "reviewed=stable_tie": ["flip1"],
        "label=A&winner=tie": ["flip0", "flip1", "flip2", "flip3"],
        "label=B&winner=B": ["win0", "win1"],
        "label=tie&winner=A": ["loss0"],
    }


def test_errors_are_pages_in_the_dashboard_and_problem_documents_in_the_api(team):
    browser = signed_in(team)
    for address, status in [
        ("/nothing", 404),
        ("/experiments/a%00", 404),
        ("/history?bucket=x", 422),
    ]:
        response = browser.get(address, headers=HTML)
        assert (response.status_code, "Sign out" in response.text) == (status, True)
    assert team.get("/v1/nothing", headers=HTML).json()["status"] == 404
    assert "/sign-in" not in ok(team.get("/openapi.json"))["paths"]


def test_runs_are_steered_from_their_pages_which_render_in_every_state(team, standin):
    # Not `hang`, whose dropped calls would leave the shared worker believing in an outage.
    standin.script = lambda call: replies.verdict("tie").once_set(threading.Event())
    browser = signed_in(team)
    question = {"task": "Which?", "answers": {"one": "This.", "other": "That one."}}
    runs = {"experiments": make_cases(2), "rankings": [question], "probes": make_cases(2)}
    for kind, cases in runs.items():
        id_ = ok(team.post(f"/v1/{kind}", json={"cases": cases, "budget_usd": 5}))["id"]
        assert 'id="poll"' in browser.get(f"/{kind}/{id_}").text
        for action, statuses in [
            ("pause", ["paused"]),
            ("budget", ["paused"]),
            ("resume", ["queued", "running"]),
            ("cancel", ["cancelled"]),
        ]:
            form = {"csrf": browser.csrf, "budget_usd": "7.5"}
            page = browser.post(f"/{kind}/{id_}/steer/{action}", data=form, follow_redirects=True)
            run = ok(team.get(f"/v1/{kind}/{id_}"))
            assert (page.status_code, run["status"] in statuses) == (200, True), (kind, action)
        assert run["budget_usd"] == 7.5
    assert "Cancelled" in crawl(browser)["/"].text


def test_a_ranking_and_a_probe_keep_their_pages_when_their_experiments_are_deleted(team):
    question = {"task": "Which?", "answers": {"one": "This.", "other": "That one."}}
    for kind, cases in (("rankings", [question]), ("probes", make_cases(2))):
        id_ = ok(team.post(f"/v1/{kind}", json={"cases": cases, "judge": "builtin/longer"}))["id"]
        ok(team.get(f"/v1/{kind}/{id_}?wait=60"))
        for experiment in team.every("/v1/experiments"):
            ok(team.delete(f"/v1/experiments/{experiment['id']}"))
        page = signed_in(team).get(f"/{kind}/{id_}")
        assert page.status_code == 200
        assert not [link for link in links(page.text) if "exp_" in link]


def test_repeats_unknown_verdicts_and_missing_texts_have_their_pages(team):
    winners = {"unstable": ("first", "second"), "unknown": ("unknown", "unknown")}
    judgements = [
        {"case": case, "order": order, "repeat": repeat, "winner": winner}
        for case, repeats in winners.items()
        for repeat, winner in enumerate(repeats)
        for order in ("AB", "BA")
    ]
    manifest = {"cases": list(winners), "judgements": judgements}
    browser, base = (
        signed_in(team),
        f"/experiments/{ok(team.post('/v1/imports', json=manifest))['id']}",
    )
    assert {f"{base}/cases?ab={name}&ba={name}" for name in winners} <= set(
        links(browser.get(base).text)
    )
    assert "This case has no texts" in browser.get(f"{base}/cases/1").text
    assert browser.get(f"{base}/review/adjudication").status_code == 410
    for page in (browser.get(f"{base}/{tab}").text for tab in ("review", "calibration")):
        assert "were not imported" in page
        assert not [link for link in links(page) if "/review/" in link]
    assert "No case matches" in browser.get(f"{base}/cases?gap={10**30}&slice=none").text

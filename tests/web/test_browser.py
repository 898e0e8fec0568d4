"""The dashboard in a real Chromium."""

import json
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright
from pydantic import TypeAdapter

from bothways.core.figures import Audit, FlipRateReport
from bothways.formats.reports.html import experiment_page
from bothways.schemas.experiments import CaseResult
from tests.support import replies
from tests.support.client import make_cases, ok
from tests.web.browsing import flipped_run

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

pytestmark = pytest.mark.skipif(
    CHROMIUM is None, reason="the browser tests were skipped: there is no chromium on PATH"
)
expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    """Fails the test if a script crashes, or if the security policy had to block anything."""
    # Playwright keeps an event loop running in this thread, which must not outlive the test.
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE).new_page()
        complaints = []
        tab.on("pageerror", lambda error: complaints.append(str(error)))
        tab.on(
            "console", lambda line: "Security Policy" in line.text and complaints.append(line.text)
        )
        yield tab
        assert complaints == []


def sign_in(page, client, address="/"):
    page.goto(client.service.url + address)
    page.get_by_label("Your key").fill(client.key)
    page.keyboard.press("Enter")
    page.wait_for_url(client.service.url + address)


def test_from_an_upload_to_reviewed_figures_by_keyboard(page, team, standin, tmp_path):
    released = threading.Event()
    standin.script = lambda call: replies.verdict(
        "first" if "flip" in call.task or len(call.first) > len(call.second) else "second"
    ).once_set(released)
    cases = make_cases(3, prefix="flip") + make_cases(2, prefix="win")
    cases += make_cases(2, prefix="loss", longer="a")
    file = tmp_path / "cases.jsonl"
    sign_in(page, team)

    page.get_by_role("link", name="Upload a file").click()
    page.get_by_label("Experiment", exact=True).fill("Fruit advice")
    file.write_text('{"task": "Which?", "a": "This."}')
    page.get_by_label("File of cases").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("cases.jsonl")
    file = file.with_stem("mended")
    file.write_text("\n".join(map(json.dumps, cases)))
    page.get_by_label("File of cases").set_input_files(file)
    expect(page.locator("#preview")).to_contain_text("Which fruit suits flip0?")
    page.get_by_role("button", name="Start judging").click()

    expect(page.locator("#progress")).to_contain_text("0 of 7 cases")
    page.get_by_text("Cancel…").click()
    released.set()
    expect(page.locator("#finding")).to_contain_text("No clear difference")
    expect(page.locator("#poll")).to_have_count(0)
    expect(page.get_by_role("button", name="Delete for good")).to_be_hidden()
    overview, raw = page.url, page.locator("#finding").inner_text()
    expect(page.locator("#win-rate strong")).to_have_text("50%")

    page.get_by_role("link", name="Flipped 3").click()
    page.get_by_role("link", name="flip1").click()
    expect(page.locator("#outcome")).to_have_text("Flipped")
    expect(page.locator(".verdict")).to_have_text(["Chose A shown first", "Chose B shown first"])
    page.get_by_text("The exact request and reply").first.click()
    expect(page.locator("details[open] pre").first).to_contain_text("Grapes, says flip1.")

    page.goto(f"{overview}/review")
    page.get_by_role("link", name="Settle disputes").click()
    for answered in range(3):
        expect(page.locator("#standing")).to_have_text(f"{answered} answered, {3 - answered} to go")
        page.wait_for_load_state()
        page.keyboard.press("1" if "Grapes" in page.locator(".answer").first.inner_text() else "2")
        page.keyboard.press("n")
        page.keyboard.type("3 notes")
        page.keyboard.press("Enter")
    page.get_by_role("link", name="See the figures").click()

    expect(page.locator("#reviewed-figures")).to_contain_text("71%")
    expect(page.locator("#raw-figures")).to_contain_text("50%")
    assert page.locator("#finding").inner_text() == raw
    reviews = team.read(overview.rpartition("/")[2], "reviews")["data"]
    assert [(review["label"], review["note"]) for review in reviews] == [("B", "3 notes")] * 3


def test_pages_fit_a_phone_and_the_report_stands_alone(page, team, tmp_path):
    experiment = flipped_run(team, 3, slices=["s" * 200], reference=f"<img src=x>{'w' * 300}")
    base = f"/experiments/{experiment['id']}"
    page.set_viewport_size({"width": 360, "height": 700})
    sign_in(page, team, base)
    audit = TypeAdapter(Audit).validate_python(team.audit(experiment))
    flips = TypeAdapter(FlipRateReport).validate_python(team.read(experiment, "flip-rate"))
    report = tmp_path / "report.html"
    cases = map(CaseResult.model_validate, team.cases(experiment))
    report.write_text(experiment_page(audit, flips, cases), encoding="utf-8")
    paths = ("/", base, f"{base}/cases", f"{base}/cases/1", f"{base}/review/adjudication")
    for address in (*(team.service.url + path for path in paths), report.as_uri()):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
    page.get_by_role("link", name="Flipped 3").click()
    page.locator("#order_disagreement summary").first.click()
    expect(page.get_by_text("<img src=x>").first).to_be_visible()
    expect(page.locator(".bar rect")).to_have_css("fill", 'url("#stripes")')


def test_a_phone_shows_a_header_of_two_rows_and_five_systems_head_to_head(page, team):
    systems = ("gpt-4", "claude", "vicuna-13b", "bard", "gpt-3.5")
    answers = {name: "word " * length for length, name in enumerate(systems, 1)}
    cases = [{"task": f"Question {n}?", "answers": answers} for n in range(12)]
    id_ = ok(team.post("/v1/rankings", json={"cases": cases, "judge": "builtin/longer"}))["id"]
    ok(team.get(f"/v1/rankings/{id_}?wait=60"))
    page.set_viewport_size({"width": 360, "height": 700})
    sign_in(page, team.with_role("admin", "a long name for a key " * 3), f"/rankings/{id_}")
    assert page.locator(".top").bounding_box()["height"] < 85
    assert page.locator("#head-to-head .scroll").evaluate("e => e.scrollWidth - e.clientWidth") == 0
    page.goto(f"{team.service.url}/keys")
    expect(page.locator(".top [aria-current]")).to_be_in_viewport(ratio=0.99)

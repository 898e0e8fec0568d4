import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

from tests.support.client import make_cases, ok
from tests.web.browsing import choose_b, flipped_run, place_of_b, post_review, queue


def tasks(items):
    return {item["task"] for item in items}


def test_the_queue_tells_nothing_of_the_case_the_systems_or_the_verdict(team):
    messages = [{"role": "assistant", "content": "Grapes.", "model": "secret-model"}]
    case = {
        "id": "secret-id",
        "task": "Which fruit?",
        "a": {"text": "Apples.", "context": "The orchard's list."},
        "b": {"messages": messages},
        "reference": "Any in season.",
        "label": "B",
        "slices": ["secret-slice"],
        "metadata": {"secret": 1},
    }
    names = {"baseline": {"name": "secret-v6"}, "candidate": {"name": "secret-v7"}}
    experiment = team.run([case], judge="builtin/first", name="secret-name", **names)
    found = queue(team.with_role("reviewer"), experiment)
    (item,) = found["data"]
    assert set(item) == {"id", "criterion", "task", "reference", "first", "second"}
    assert "secret" not in json.dumps(found)
    assert item["reference"] == "Any in season."
    assert item["criterion"] == experiment["judge"]["criterion"]
    assert "The orchard's list." in item["first"] + item["second"]


def test_the_list_of_queues_names_no_system(team):
    names = {"baseline": {"name": "a"}, "candidate": {"name": "v7", "model": "gpt-4.1"}}
    team.run(make_cases(1), judge="builtin/first", name="a vs V7 (gpt-4.1), again", **names)
    (listed,) = team.with_role("reviewer").every("/v1/review-queues")
    assert listed["name"] == "[system] vs [system] ([system]), again"


def test_a_rankings_queues_are_numbered_under_its_name_without_any_of_its_systems(any_team):
    question = {"task": "Which?", "answers": {"ash": "This.", "elm": "That one.", "oak": "No."}}
    ranking = {"name": "Is Oak best?", "judge": "builtin/longer", "cases": [question]}
    ok(any_team.post("/v1/rankings", json=ranking))
    listed = any_team.with_role("reviewer").every("/v1/review-queues", limit=2)
    assert sorted(each["name"] for each in listed) == [
        f"Is [system] best?, pair {number} of 3" for number in (1, 2, 3)
    ]


def test_reviewers_of_an_import_without_a_criterion_get_a_question(team):
    judgements = [{"case": "c0", "order": order, "winner": "first"} for order in ("AB", "BA")]
    files = {
        "file": ("manifest.json", json.dumps({"cases": ["c0"], "judgements": judgements})),
        "cases": ("cases.json", json.dumps(make_cases(1))),
    }
    imported = ok(team.post("/v1/imports", files=files))
    (item,) = queue(team, imported)["data"]
    assert item["criterion"]["description"].startswith("Which answer serves the person")
    assert imported["judge"]["criterion"]["name"] == "unrecorded"


def test_an_import_without_texts_is_not_offered_for_review(any_team):
    judged = flipped_run(any_team, 2)
    ok(any_team.post("/v1/imports", json=any_team.read(judged, "manifest")))
    assert [each["id"] for each in any_team.every("/v1/review-queues")] == [judged["id"]]


def test_blind_answers_move_the_reviewed_figures_and_leave_the_raw_ones(any_team):
    experiment = flipped_run(any_team, 16)
    before, reviewer = any_team.audit(experiment), any_team.with_role("reviewer", "night shift")
    items = queue(reviewer, experiment)["data"]
    assert {place_of_b(item) for item in items} == {"first", "second"}
    reviews = choose_b(reviewer, experiment, items)
    assert {(r["label"], r["lane"], r["outcome"], r["reviewer_name"]) for r in reviews} == {
        ("B", "adjudication", "order_disagreement", "night shift")
    }
    after = any_team.audit(experiment)
    assert (after["reviewed"]["stable_B"], after["reviewed"]["awaiting_review"]) == (16, 0)
    assert after | {"reviewed": None} == before
    done = queue(reviewer, experiment)
    assert (done["data"], done["remaining"], done["answered"]) == ([], 0, 16)


def test_a_gate_that_requires_review_passes_once_the_disputes_are_settled(team):
    gate = {"require_review": True, "min_win_rate": 0.5, "max_flip_rate": 1.0}
    experiment = team.run(make_cases(8), judge="builtin/first", gate=gate)
    items = queue(team, experiment)["data"]
    choose_b(team, experiment, items[:-1])
    assert team.audit(experiment)["gate"]["status"] == "inconclusive"
    choose_b(team, experiment, items[-1:])
    assert team.audit(experiment)["gate"]["status"] == "pass"


def test_reviewers_who_ask_at_once_get_different_cases_and_keep_them(any_team):
    experiment = flipped_run(any_team, 12)
    reviewers = [any_team.with_role("reviewer") for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        given = list(threads.map(lambda each: queue(each, experiment, limit=3)["data"], reviewers))
    assert len(tasks(item for items in given for item in items)) == 12
    assert queue(reviewers[0], experiment)["data"] == given[0]
    assert queue(any_team, experiment)["data"] == []


def test_an_abandoned_offer_lapses_and_a_late_answer_is_still_taken(service, team):
    experiment = flipped_run(team, 1)
    slow, quick = team.with_role("reviewer"), team.with_role("reviewer")
    (item,) = queue(slow, experiment)["data"]
    assert queue(quick, experiment)["data"] == []
    with sqlite3.connect(service.data_dir / "bothways.db", timeout=30) as database:
        database.execute(
            "UPDATE offers SET held_until = held_until - 901 WHERE id = ?", [item["id"]]
        )
    database.close()
    assert tasks(queue(quick, experiment)["data"]) == {item["task"]}
    assert choose_b(slow, experiment, [item])[0]["label"] == "B"


def test_some_calibration_cases_go_to_two_and_the_report_names_cases_by_id(any_team):
    experiment = any_team.run(make_cases(24, longer="a"), judge="builtin/longer")
    first, second, third = (any_team.with_role("reviewer") for _ in range(3))
    choose_b(first, experiment, queue(first, experiment, "calibration")["data"])
    shared = queue(second, experiment, "calibration")["data"]
    assert 0 < len(shared) < 12
    assert queue(third, experiment, "calibration")["data"] == []
    choose_b(second, experiment, shared[1:])
    differing = ok(post_review(second, experiment, item=shared[0]["id"], label="tie"))["case"]
    report = any_team.read(experiment, "calibration")
    assert report["people_differ"] == [differing]
    assert report["judge_differs"] == [f"c{n}" for n in range(24) if f"c{n}" != differing]
    assert report["confusion"]["B"]["A"] == report["sampled_labels"] == 23
    assert report["between_reviewers"]["cases"] == len(shared)


def test_a_case_on_which_two_reviewers_differ_goes_to_a_third(team):
    experiment = flipped_run(team, 1)
    for label in ("A", "B"):
        ok(post_review(team.with_role("member"), experiment, case="c0", label=label))
    assert team.audit(experiment)["reviewed"]["open_positions"] == [0]
    choose_b(team, experiment, queue(team, experiment)["data"])
    assert team.audit(experiment)["reviewed"]["stable_B"] == 1


def test_reviews_are_only_added_and_a_keys_latest_label_is_its_vote(any_team):
    experiment, note = flipped_run(any_team, 2), "Wrong sum\0 <b>한국어</b>"
    once = {"Idempotency-Key": "one"}
    first = ok(post_review(any_team, experiment, once, case="c0", label="A", note=note))
    assert ok(post_review(any_team, experiment, once, case="c0", label="A", note=note)) == first
    assert post_review(any_team, experiment, once, case="c0", label="B").status_code == 409
    ok(post_review(any_team, experiment, case="c0", label="both_bad"))
    ok(post_review(any_team, experiment, case="c1", label="tie"))
    listed = any_team.every(f"/v1/experiments/{experiment['id']}/reviews", case="c0", limit=1)
    assert [(review["label"], review["note"]) for review in listed] == [
        ("both_bad", None),
        ("A", note),
    ]
    reviewed = any_team.audit(experiment)["reviewed"]
    assert (reviewed["stable_A"], reviewed["stable_tie"], reviewed["both_bad"]) == (0, 2, 1)
    assert any_team.read(experiment, "calibration")["left_out"] == 2


def test_a_review_that_is_not_blind_or_names_no_pair_is_refused(team):
    experiment, reviewer = flipped_run(team, 2), team.with_role("reviewer")
    answered, waiting = (item["id"] for item in queue(reviewer, experiment)["data"])
    ok(post_review(reviewer, experiment, item=answered, label="tie"))
    for client, body, status, words in [
        (reviewer, {"case": "c0", "label": "A"}, 403, "review queue only"),
        (reviewer, {"item": answered, "label": "first"}, 409, "would not be blind"),
        (reviewer, {"item": waiting, "label": "A"}, 422, '"first"'),
        (team, {"item": waiting, "label": "first"}, 404, "no item"),
        (team, {"case": "c0", "label": "first"}, 422, '"A"'),
        (team, {"case": "c9", "label": "A"}, 404, 'no case "c9"'),
        (team, {"label": "A"}, 422, "either"),
    ]:
        response = post_review(client, experiment, **body)
        assert (response.status_code, words in response.json()["detail"]) == (status, True), body
    assert len(team.read(experiment, "reviews")["data"]) == 1


def test_verdicts_imported_without_texts_have_nothing_to_review(team):
    judgements = [{"case": "c", "order": order, "winner": "first"} for order in ("AB", "BA")]
    imported = ok(team.post("/v1/imports", json={"cases": ["c"], "judgements": judgements}))
    response = team.get(f"/v1/experiments/{imported['id']}/review-queue")
    assert (response.status_code, "not imported" in response.text) == (410, True)

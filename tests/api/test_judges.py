from tests.support.client import make_cases, ok


def test_changed_judge_is_a_new_version_and_the_old_one_stays(any_team):
    def save(**fields):
        return ok(any_team.post("/v1/judges", json={"name": "support", **fields}))

    first, same, second = save(), save(), save(model="builtin/first")
    assert [judge["version"] for judge in (first, same, second)] == [1, 1, 2]
    assert first["fingerprint"] != second["fingerprint"]
    assert ok(any_team.get("/v1/judges/support@1")) == first
    for name, judge in (("support", second), ("support@1", first)):
        used = any_team.run(make_cases(1), judge=name)["judge"]
        assert (used["fingerprint"], used["version"]) == (judge["fingerprint"], judge["version"])


def test_saved_judge_belongs_to_its_team(team, service):
    ok(team.post("/v1/judges", json={"name": "ours"}))
    assert service.new_team().get("/v1/judges/ours").status_code == 404


def test_own_template_and_criterion_reach_the_judge(team, standin):
    template = 'Rubric: {criterion}\nReply like {"winner": "first"}.\n{task}\n{first}\n{second}'
    team.run(make_cases(1), judge={"template": template, "criterion": "Names a fruit {first}."})
    content = standin.calls[0].body["messages"][0]["content"]
    assert content.startswith('Rubric: Names a fruit {first}.\nReply like {"winner": "first"}.')


def test_equalized_answers_are_cut_alike_in_both_orders_and_the_audit_says_so(team, standin):
    case = {"task": "t", "a": "Short.", "b": "A much longer answer."}
    experiment = team.run([case], judge={"equalize_length": True})
    assert {(call.first, call.second) for call in standin.calls} == {
        ("Short.", "A much"),
        ("A much", "Short."),
    }
    assert team.audit(experiment)["length"]["equalized_pairs"] == 1

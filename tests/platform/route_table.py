"""Who may use each route, and a valid body for it. A new route fails the tests until it is here."""

from tests.support.client import make_cases

OPERATOR = frozenset({"operator"})
ADMINS = OPERATOR | {"admin"}
MEMBERS = ADMINS | {"member"}
VIEWERS = MEMBERS | {"viewer"}
REVIEWERS = MEMBERS | {"reviewer"}
ANY_KEY = VIEWERS | REVIEWERS

OPEN = ("GET /healthz", "GET /readyz")

TEXT = "only-for-members"
RULE = {"judge": {"model": "builtin/first"}}
PAIR = {"task": f"Which fruit, {TEXT}?", "a": f"Apples, {TEXT}.", "b": f"Pears. {TEXT}."}
EXPERIMENT = {**RULE, "cases": make_cases(2, **PAIR)}
RANKING = {**RULE, "cases": [{"task": TEXT, "answers": {"x": "Apples.", "y": f"{TEXT}."}}]}
MANIFEST = {
    "cases": ["c"],
    "judgements": [{"case": "c", "order": order, "winner": "first"} for order in ("AB", "BA")],
}
BUDGET = {"budget_usd": 1}

_EXPERIMENT, _TEAM = "/v1/experiments/{experiment_id}", "/v1/teams/{team_id}"


def _steered(collection, id_name, new):
    one = f"{collection}/{{{id_name}}}"
    return {
        f"POST {collection}": (MEMBERS, new),
        f"GET {collection}": (VIEWERS, None),
        f"GET {one}": (VIEWERS, None),
        f"PATCH {one}": (MEMBERS, BUDGET),
        f"DELETE {one}": (MEMBERS, None),
        **{f"POST {one}/{action}": (MEMBERS, None) for action in ("pause", "resume", "cancel")},
    }


ROUTES = {
    **_steered("/v1/experiments", "experiment_id", EXPERIMENT),
    **_steered("/v1/rankings", "suite_id", RANKING),
    **_steered("/v1/probes", "suite_id", EXPERIMENT),
    f"GET {_EXPERIMENT}/audit": (VIEWERS, None),
    f"GET {_EXPERIMENT}/flip-rate": (VIEWERS, None),
    f"GET {_EXPERIMENT}/manifest": (VIEWERS, None),
    f"GET {_EXPERIMENT}/calibration": (VIEWERS, None),
    f"GET {_EXPERIMENT}/versus/{{other_id}}": (VIEWERS, None),
    f"GET {_EXPERIMENT}/cases": (MEMBERS, None),
    f"GET {_EXPERIMENT}/cases.{{file_format}}": (MEMBERS, None),
    f"GET {_EXPERIMENT}/cases/{{case_id}}": (MEMBERS, None),
    f"GET {_EXPERIMENT}/export": (MEMBERS, None),
    f"GET {_EXPERIMENT}/reviews": (MEMBERS, None),
    # By a case's id. A reviewer may only answer an item of the queue, which has its own test.
    f"POST {_EXPERIMENT}/reviews": (MEMBERS, {"case": "c0", "label": "A", "note": TEXT}),
    f"GET {_EXPERIMENT}/review-queue": (REVIEWERS, None),
    "GET /v1/review-queues": (REVIEWERS, None),
    "POST /v1/comparisons": (MEMBERS, RULE | PAIR),
    "GET /v1/comparisons/{comparison_id}": (MEMBERS, None),
    "GET /v1/comparisons/{comparison_id}/evidence": (MEMBERS, None),
    "DELETE /v1/comparisons/{comparison_id}": (MEMBERS, None),
    "POST /v1/audits": (VIEWERS, MANIFEST),
    "POST /v1/imports": (MEMBERS, MANIFEST),
    "POST /v1/estimates": (MEMBERS, EXPERIMENT),
    "POST /v1/estimates/rankings": (MEMBERS, RANKING),
    "POST /v1/estimates/probes": (MEMBERS, EXPERIMENT),
    "GET /v1/flip-rate": (VIEWERS, None),
    "POST /v1/judges": (MEMBERS, {"name": "another", "model": "builtin/first"}),
    "GET /v1/judges": (VIEWERS, None),
    "GET /v1/judges/{name}": (VIEWERS, None),
    "GET /v1/me": (ANY_KEY, None),
    "POST /v1/teams": (OPERATOR, {"name": "made by the route walk"}),
    "GET /v1/teams": (ADMINS, None),
    f"GET {_TEAM}": (ADMINS, None),
    f"PATCH {_TEAM}": (ADMINS, {"retention_days": 30}),
    f"POST {_TEAM}/keys": (ADMINS, {"name": "another", "role": "viewer"}),
    f"GET {_TEAM}/keys": (ADMINS, None),
    f"DELETE {_TEAM}/keys/{{key_id}}": (ADMINS, None),
    f"GET {_TEAM}/webhook-secret": (ADMINS, None),
    f"POST {_TEAM}/webhook-secret/rotate": (ADMINS, None),
    "GET /v1/usage": (VIEWERS, None),
    "GET /v1/webhook-deliveries": (MEMBERS, None),
    "POST /v1/webhook-deliveries/{delivery_id}/resend": (MEMBERS, None),
    "GET /metrics": (VIEWERS, None),
}

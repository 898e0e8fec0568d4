import pytest

from bothways.services import sign_in
from bothways.services.backend import open_backend
from bothways.settings import Settings
from tests.support.client import ok
from tests.web.browsing import HTML, flipped_run, signed_in


def test_the_cookie_hides_from_scripts_is_not_the_key_and_opens_no_api_route(service, team):
    browser = service.client(None)
    cookie = browser.post("/sign-in", data={"key": f" {team.key}\n"}).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Secure" not in cookie
    assert team.key not in cookie
    assert browser.get("/").status_code == 200
    assert browser.get("/v1/experiments", headers=HTML).status_code == 401
    proxied = browser.post(
        "/sign-in", data={"key": team.key}, headers={"x-forwarded-proto": "https"}
    )
    assert "Secure" in proxied.headers["set-cookie"]


def test_a_wrong_key_gets_the_form_again_and_no_cookie(service):
    response = service.client(None).post("/sign-in", data={"key": "bw_wrong"})
    assert (response.status_code, "set-cookie" in response.headers) == (401, False)
    assert "not known" in response.text


@pytest.mark.parametrize(
    ("after", "expected"),
    [("/usage?first=2027-01-01", "/usage?first=2027-01-01")]
    + [
        (elsewhere, "/")
        for elsewhere in ("//a.invalid", "/\\a.invalid", "/\t/a", "http://a.invalid")
    ],
)
def test_signing_in_leads_back_to_this_site_only(service, team, after, expected):
    response = service.client(None).post("/sign-in", data={"key": team.key, "next": after})
    assert response.headers["location"] == expected


def test_a_session_ends_with_its_key_or_on_signing_out(any_team):
    member = any_team.with_role("member")
    leaving, revoked = signed_in(any_team), signed_in(member)
    cookies = dict(leaving.cookies)
    leaving.post("/sign-out", data={"csrf": leaving.csrf})
    leaving.cookies.update(cookies)
    key_id = ok(member.get("/v1/me"))["key_id"]
    ok(any_team.delete(f"/v1/teams/{any_team.team_id}/keys/{key_id}"))
    for browser in (leaving, revoked):
        assert browser.get("/usage").headers["location"] == "/sign-in?next=%2Fusage"


def test_a_link_signs_in_one_browser_and_is_no_session_itself(service, team):
    backend = open_backend(Settings(data_dir=service.data_dir), redis_url="unix:///unused")
    path = sign_in.one_time_path(backend=backend, key=team.key)
    backend.db.close()
    first, second = service.client(None), service.client(None)
    second.cookies.set("bothways_session", path.rpartition("/")[2])
    assert second.get("/").status_code == 303
    assert "Experiments" in first.get(path, follow_redirects=True).text
    assert (second.get(path).status_code, first.get(path).status_code) == (401, 303)


def test_a_form_needs_its_sessions_token_and_must_come_from_this_site(service, team):
    experiment, browser = flipped_run(team, 1), signed_in(team)
    delete = f"/experiments/{experiment['id']}/steer/delete"
    for form, headers in [
        ({}, {}),
        ({"csrf": signed_in(team).csrf}, {}),
        ({"csrf": "é"}, {}),
        ({"csrf": browser.csrf}, {"sec-fetch-site": "same-site"}),
        ({"csrf": browser.csrf}, {"origin": "http://other.invalid"}),
    ]:
        assert browser.post(delete, data=form, headers=headers).status_code == 403
    assert team.read(experiment)["id"] == experiment["id"]
    forged = {"sec-fetch-site": "cross-site"}
    assert browser.post("/sign-in", data={"key": team.key}, headers=forged).status_code == 403
    browser.post(delete, data={"csrf": browser.csrf}, headers={"origin": service.url})
    assert team.get(f"/v1/experiments/{experiment['id']}").status_code == 404

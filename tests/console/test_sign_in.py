from datetime import timedelta

import pytest
from sqlalchemy import update

from dreaming.runtime import utc_now
from dreaming.store.tables.service import TokenRow
from tests.console.site import ADMIN, RULES, words


def later(scene, **span):
    scene.runtime.clock = lambda: utc_now() + timedelta(**span)


def test_a_token_becomes_a_cookie_that_scripts_and_other_sites_cannot_use(site):
    answer = site.client().post("/sign-in", data={"token": f" {ADMIN}\n"})

    cookie = answer.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and ADMIN not in cookie and "Secure" not in cookie


def test_behind_https_the_cookie_is_secure(site):
    browser = {"Origin": "https://memory.example", "Sec-Fetch-Site": "same-origin"}

    assert "Secure" in site.client().post("/sign-in", data={"token": ADMIN}, headers=browser).headers["set-cookie"]


def test_the_cookie_does_not_open_the_api(site):
    assert site.signed_in().get("/v1/proposals?project=demo").status_code == 401


def test_pages_allow_no_inline_code_and_no_framing(site):
    for answer in (site.client().get("/sign-in"), site.signed_in().get("/"), site.signed_in().get("/runs/none")):
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert answer.headers["cache-control"] == "no-store"


def test_an_agents_token_cannot_sign_in(site, scene):
    answer = site.client().post("/sign-in", data={"token": scene.token("agent")})

    assert answer.status_code == 403 and "set-cookie" not in answer.headers
    assert "role reviewer" in words(answer)


def test_a_sign_in_ends_with_its_token_its_time_or_a_sign_out(site, scene, database_url):
    revoked, leaving, idle = site.signed_in(scene.token("reviewer")), site.signed_in(), site.signed_in()
    copy = site.client()
    copy.cookies = dict(leaving.cookies)
    assert [one.get("/").status_code for one in (revoked, copy, idle)] == [200, 200, 200]

    with scene.runtime.store.write() as db:
        db.execute(update(TokenRow).values(revoked_at=utc_now()))
    leaving.submit("/sign-out")
    assert [one.get("/").status_code for one in (revoked, copy, idle)] == [303, 303, 200]
    later(scene, days=8)
    assert idle.get("/").status_code == 303


def test_failed_sign_ins_are_throttled_for_a_while(site, scene, database_url):
    visitor = site.client()

    tries = [visitor.post("/sign-in", data={"token": token}).status_code for token in [*["wrong"] * 11, ADMIN]]

    assert tries == [401] * 10 + [429, 429]
    later(scene, minutes=6)
    assert visitor.post("/sign-in", data={"token": ADMIN}).status_code == 303


@pytest.mark.parametrize(
    ("wanted", "landing"),
    [("/runs?kind=dream", "/runs?kind=dream"), ("//other.example", "/"), ("/\\other.example", "/"), ("/\t/x", "/")],
)
def test_signing_in_leads_on_only_within_the_console(site, wanted, landing):
    assert site.client().post("/sign-in", data={"token": ADMIN, "next": wanted}).headers["location"] == landing


def test_a_form_needs_this_sign_ins_token_and_this_site(site, scene):
    fields = {"ids": scene.propose(RULES[0]).id, "decision": "approve"}
    visitor = site.signed_in()

    for csrf, headers in (
        ("", {}),
        ("é", {}),
        (site.signed_in().csrf(), {}),
        (visitor.csrf(), {"Origin": "http://other.example"}),
        (visitor.csrf(), {"Sec-Fetch-Site": "same-site"}),
    ):
        assert visitor.post("/review", data=fields | {"csrf": csrf}, headers=headers).status_code == 403
    assert scene.pending() == [RULES[0]]
    foreign = site.client().post("/sign-in", data={"token": ADMIN}, headers={"Sec-Fetch-Site": "cross-site"})
    assert foreign.status_code == 403


def test_the_switcher_offers_only_the_tokens_projects(site, scene):
    for name in ("north", "south", "west"):
        scene.project(name).memory.configure({"policy": "review"})
    scene.project("west").propose(RULES[0])

    page = site.signed_in(scene.token("reviewer", "north", "west")).read("/")

    assert "Project west north west" in page and "south" not in page

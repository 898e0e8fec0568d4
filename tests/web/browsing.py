"""A signed-in browser as plain HTTP, and experiments with known outcomes."""

import html
import re
from html.parser import HTMLParser

from tests.support.client import make_cases, ok

HTML = {"accept": "text/html"}


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def signed_in(client):
    """A client that holds a session's cookie for this client's key, and its `csrf` token."""
    browser = client.service.client(None)
    assert browser.post("/sign-in", data={"key": client.key}).status_code == 303
    browser.csrf = field(browser.get("/", follow_redirects=True).text, "csrf")
    return browser


def field(page, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page)[1])


def links(page):
    return [html.unescape(link) for link in re.findall(r'<a [^>]*href="([^"]*)"', page)]


def flipped_run(team, count, **fields):
    """Every pair flips. B's answer is the one that starts with "Grapes"."""
    return team.run(make_cases(count, **fields), judge="builtin/first")


def queue(client, experiment, lane="adjudication", limit=100):
    return client.read(experiment, "review-queue", lane=lane, limit=limit)


def place_of_b(item):
    return "first" if item["first"].startswith("Grapes") else "second"


def post_review(client, experiment, headers=None, **body):
    return client.post(f"/v1/experiments/{experiment['id']}/reviews", json=body, headers=headers)


def choose_b(client, experiment, items):
    return [
        ok(post_review(client, experiment, item=item["id"], label=place_of_b(item)))
        for item in items
    ]

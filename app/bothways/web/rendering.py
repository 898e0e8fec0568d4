"""From a template to a response, with the headers that every page carries."""

from functools import cache
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from jinja2 import Environment, PackageLoader

from bothways.formats.reports.page_kit import environment
from bothways.web import assets

HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "cache-control": "no-store",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def url(path: str, **query: Any) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None}, True)
    return f"{path}?{given}" if given else path


@cache
def _templates() -> Environment:
    env = environment(PackageLoader("bothways.web"))
    env.globals.update(asset=assets.url_of, url=url)
    return env


def page(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    shared = {
        "who": getattr(request.state, "caller", None),
        "csrf": getattr(request.state, "csrf", None),
        "path": path,
        "here": f"{path}?{query}" if query else path,
    }
    html = _templates().get_template(template).render(shared | context)
    # A refusal may quote input that holds half a surrogate pair.
    return Response(html.encode(errors="replace"), status, HEADERS, "text/html")


def is_htmx(request: Request) -> bool:
    return "hx-request" in request.headers


def redirect(request: Request, to: str) -> Response:
    """The whole window goes there, also when htmx asked for a part of it."""
    if is_htmx(request):
        return Response(headers=HEADERS | {"hx-redirect": to})
    return Response(status_code=303, headers=HEADERS | {"location": to})

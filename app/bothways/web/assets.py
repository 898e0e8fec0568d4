"""Stylesheet, scripts and icon. A URL holds its file's hash, so it never goes stale."""

import hashlib
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, Response

from bothways.errors import NotFound
from bothways.formats.reports.page_kit import stylesheet

router = APIRouter()

_TYPES = {
    "style.css": "text/css",
    "htmx.min.js": "text/javascript",
    "keys.js": "text/javascript",
    "tabs.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
_HEADERS = {"cache-control": "max-age=31536000, immutable", "x-content-type-options": "nosniff"}


@cache
def _content(name: str) -> bytes:
    if name == "style.css":
        return stylesheet().encode()
    return (files("bothways.web") / "static" / name).read_bytes()


@cache
def url_of(name: str) -> str:
    return f"/static/{name}?v={hashlib.sha256(_content(name)).hexdigest()[:12]}"


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in _TYPES:
        raise NotFound(f'There is no file "{name}".')
    return Response(_content(name), headers=_HEADERS, media_type=_TYPES[name])

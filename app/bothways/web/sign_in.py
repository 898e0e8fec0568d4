"""Signing in with a key or a one-time link, and signing out."""

import re
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute

from bothways.errors import Unauthenticated
from bothways.services import sign_in
from bothways.web import rendering
from bothways.web.visits import (
    COOKIE,
    PageRoute,
    SignedIn,
    field_of,
    limited,
    recognise,
    refuse_other_sites,
)

# A browser reads "//host" and "/\host" as another site, and drops tabs and line breaks first.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


class OpenRoute(APIRoute):
    """A page that needs no session."""


router = APIRouter(route_class=OpenRoute)


@router.get("/sign-in")
async def sign_in_form(request: Request, next: str = "/") -> Response:
    return rendering.page(request, "sign_in.html", after=next, problem=None)


@router.post("/sign-in")
async def sign_in_with_key(request: Request) -> Response:
    refuse_other_sites(request)
    async with limited(request).form(max_files=0, max_fields=5) as form:
        key, after = field_of(form, "key"), field_of(form, "next")
    try:
        token = await sign_in.with_key(backend=request.app.state.backend, key=key)
    except Unauthenticated as error:
        return rendering.page(request, "sign_in.html", 401, after=after, problem=str(error))
    return _entered(request, token, after if _OWN_PATH.fullmatch(after) else "/")


@router.get("/sign-in/{token}")
async def sign_in_with_link(request: Request, token: str) -> Response:
    try:
        session = await sign_in.with_link(backend=request.app.state.backend, token=token)
    except Unauthenticated as error:
        with suppress(Unauthenticated):
            await recognise(request)
            return rendering.redirect(request, "/")
        return rendering.page(request, "sign_in.html", 401, after="/", problem=str(error))
    return _entered(request, session, "/")


def sign_out(visit: SignedIn) -> Response:
    sign_in.sign_out(backend=visit.backend, token=visit.request.cookies[COOKIE])
    response = visit.redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response


router.add_api_route("/sign-out", sign_out, methods=["POST"], route_class_override=PageRoute)


def _entered(request: Request, token: str, path: str) -> Response:
    response = rendering.redirect(request, path)
    # A forged header can only make the cookie stricter.
    forwarded = request.headers.get("x-forwarded-proto", "")
    secure = request.url.scheme == "https" or forwarded.startswith("https")
    response.set_cookie(
        COOKIE, token, sign_in.SESSION_SECONDS, secure=secure, httponly=True, samesite="lax"
    )
    return response

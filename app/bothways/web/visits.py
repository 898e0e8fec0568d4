"""What every page shares: the session, the role, and the defence against forged requests."""

import hmac
from collections.abc import Awaitable, Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import FormData

from bothways.api.bodies import LimitedRequest
from bothways.api.routing import Call, has_nul
from bothways.errors import Forbidden, Invalid, NotFound
from bothways.schemas.common import Limits
from bothways.services import experiments, sign_in, throttle
from bothways.services.callers import Caller, Permission
from bothways.store.scope import AnyRow
from bothways.web import rendering

COOKIE = "bothways_session"
UPLOADS = "/experiments/new"
MAX_FORM_BYTES = 2**20


class Visit(Call):
    """What a page works with."""

    def page(self, template: str, status: int = 200, **context: Any) -> Response:
        return rendering.page(self.request, template, status, **context)

    def redirect(self, path: str, **query: Any) -> Response:
        return rendering.redirect(self.request, rendering.url(path, **query))

    def field(self, name: str) -> str:
        return field_of(self.request.state.form, name)

    def experiment(self, experiment_id: str) -> AnyRow:
        return experiments.find(
            backend=self.backend, team_id=self.team_id, experiment_id=experiment_id
        )


def field_of(form: FormData, name: str) -> str:
    """A form's text without the spaces around it; empty if it was not sent."""
    value = form.get(name)
    return value.strip() if isinstance(value, str) else ""


def _needs(permission: Permission | None) -> Callable[[Request], Awaitable[Visit]]:
    async def visit(request: Request) -> Visit:
        if permission is not None:
            request.state.caller.require(permission)
        return Visit(request)

    return visit


SignedIn = Annotated[Visit, Depends(_needs(None))]
ReadsFigures = Annotated[Visit, Depends(_needs("figures"))]
ReadsTexts = Annotated[Visit, Depends(_needs("texts"))]
Reviews = Annotated[Visit, Depends(_needs("review"))]
Submits = Annotated[Visit, Depends(_needs("submit"))]
Administers = Annotated[Visit, Depends(_needs("administer"))]


class PageRoute(APIRoute):
    """Checks the session before a byte of the body is read, and each form's token after."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        is_upload = self.path.startswith(UPLOADS)

        async def guarded(request: Request) -> Response:
            caller = await recognise(request)
            if has_nul(request):
                raise NotFound("No page has the character U+0000 in its address.")
            if request.method == "GET":
                return await handle(request)
            refuse_other_sites(request)
            # Only changes count: an open page must not use up a harness's requests.
            await throttle.count_request(backend=request.app.state.backend, caller=caller)
            request = limited(request, takes_files=is_upload and caller.may("submit"))
            async with request.form(max_files=1, max_fields=30) as form:
                if not hmac.compare_digest(
                    field_of(form, "csrf").encode(), request.state.csrf.encode()
                ):
                    raise Forbidden("This form is from an earlier sign-in. Load the page again.")
                if any("\0" in field_of(form, name) for name in form if name != "note"):
                    raise Invalid("The form holds the character U+0000. Remove it.")
                request.state.form = form
                return await handle(request)

        return guarded


def page_router(prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=PageRoute)


async def recognise(request: Request) -> Caller:
    token = request.cookies.get(COOKIE, "")
    caller = await sign_in.holder(backend=request.app.state.backend, token=token)
    request.state.caller = caller
    request.state.csrf = hmac.new(token.encode(), b"forms", "sha256").hexdigest()
    return caller


def refuse_other_sites(request: Request) -> None:
    """SameSite is not enough: to a cookie, another port or subdomain is the same site."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        is_own = site in ("same-origin", "none")
    else:
        is_own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not is_own:
        raise Forbidden("This form was sent from another site. Open the page here and try again.")


def limited(request: Request, *, takes_files: bool = False) -> Request:
    most_upload_bytes = request.app.state.backend.settings.max_upload_bytes
    limits = Limits(max_body_bytes=MAX_FORM_BYTES, max_upload_bytes=most_upload_bytes)
    return LimitedRequest(request, limits, takes_files=takes_files)

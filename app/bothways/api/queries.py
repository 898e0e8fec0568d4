"""Query strings. FastAPI ignores what a route does not take, so a filter could silently miss."""

from typing import get_args, get_origin
from urllib.parse import parse_qsl, urlencode

from fastapi import Request
from fastapi.routing import APIRoute

from bothways.core.wording import listed, quoted
from bothways.errors import Invalid


class Parameters:
    """The query parameters of one route."""

    def __init__(self, route: APIRoute) -> None:
        kinds = {each.alias: each.field_info.annotation for each in route.dependant.query_params}
        self._names = list(kinds)
        self._repeatable = {
            name for name, kind in kinds.items() if list in map(get_origin, (kind, *get_args(kind)))
        }

    def screen(self, request: Request) -> None:
        """Refuse what would be ignored, and drop what has no value."""
        if not (query := request.scope["query_string"]):
            return
        given = parse_qsl(query.decode("latin-1"), keep_blank_values=True)
        seen = set()
        for name, value in given:
            if name not in self._names:
                raise Invalid(
                    f"The query parameter {quoted(name)} is unknown. "
                    f"This route takes {listed(self._names)}."
                )
            if value and name not in self._repeatable:
                if name in seen:
                    raise Invalid(f"The query parameter {quoted(name)} is repeated. Give it once.")
                seen.add(name)
        # Forms and Grafana send a filter that is not set as `series=`.
        if not all(value for _, value in given):
            request.scope["query_string"] = urlencode([each for each in given if each[1]]).encode()

"""The answer of /readyz."""

from bothways.schemas.common import Response


class Readiness(Response):
    ready: bool
    database: bool
    redis: bool
    workers: int

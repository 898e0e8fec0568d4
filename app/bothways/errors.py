"""The refusals that a user can cause. Each message says where, what is wrong and what is right."""


class Refusal(Exception):
    """A problem document over HTTP, and exit status 1 on the command line."""

    status = 400


class Unauthenticated(Refusal):
    status = 401


class OverBudget(Refusal):
    status = 402


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class Erased(Refusal):
    status = 410


class TooLarge(Refusal):
    status = 413


class Invalid(Refusal):
    status = 422


class Throttled(Refusal):
    status = 429

    def __init__(self, message: str, *, retry_after_seconds: int) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds

"""Who is asking, and what their role lets them do."""

import hashlib
import hmac
from copy import copy
from dataclasses import dataclass
from typing import Literal, TypeVar

from bothways.core import provider_reasons
from bothways.core.vocabulary import Role
from bothways.errors import Forbidden, Unauthenticated
from bothways.schemas.experiments import Experiment
from bothways.schemas.suites import Suite
from bothways.services.backend import Backend
from bothways.store import callers

Run = TypeVar("Run", bound=Experiment | Suite)
Permission = Literal["figures", "texts", "review", "submit", "administer", "operate"]

_GRANTS: dict[str, frozenset[Permission]] = {
    "viewer": frozenset({"figures"}),
    "reviewer": frozenset({"review"}),
    "member": frozenset({"figures", "texts", "review", "submit"}),
    "admin": frozenset({"figures", "texts", "review", "submit", "administer"}),
}
_GRANTS["operator"] = _GRANTS["admin"] | {"operate"}


@dataclass(frozen=True, slots=True)
class Caller:
    team_id: str
    key_id: str
    name: str
    role: Role | Literal["operator"]
    max_waiting_calls: int | None = None
    max_requests_per_minute: int | None = None
    allowed_models: str | None = None
    monthly_budget: int | None = None

    def may(self, permission: Permission) -> bool:
        return permission in _GRANTS[self.role]

    def require(self, permission: Permission) -> None:
        if not self.may(permission):
            roles = ", ".join(role for role, grants in _GRANTS.items() if permission in grants)
            raise Forbidden(f"This key's role is {self.role}. This needs one of: {roles}.")

    def screened(self, run: Run) -> Run:
        """The run as this key may see it."""
        if run.reason is None or self.may("texts"):
            return run
        screened = copy(run)
        screened.reason = provider_reasons.without_quote(run.reason)
        return screened


def hash_of(secret: str) -> str:
    """Secrets are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


async def identify(*, backend: Backend, key_hash: str) -> Caller:
    """The holder of the key with this hash."""
    admin_key = backend.settings.admin_key
    if admin_key and hmac.compare_digest(key_hash, hash_of(admin_key.get_secret_value())):
        limits = await backend.db.poll(callers.team_limits, callers.DEFAULT_TEAM)
        return Caller(callers.DEFAULT_TEAM, "operator", "operator", "operator", *limits)
    holder = await backend.db.poll(callers.holder, key_hash)
    if holder is None:
        raise Unauthenticated("This key is not known, or was revoked.")
    return Caller(*holder)

"""What each Idempotency-Key created."""

import hashlib
import time
from dataclasses import dataclass

from sqlalchemy import Connection

from bothways.errors import Conflict
from bothways.store.scope import owned
from bothways.store.tables import receipts


@dataclass(frozen=True)
class Receipt:
    """Look it up and keep it inside the team's write that creates the resource."""

    team_id: str
    key: str | None
    request: str
    """Anything that tells this request from another: its route, and its body or body's hash."""

    def earlier_resource(self, connection: Connection) -> str | None:
        if self.key is None:
            return None
        query = owned(receipts, self.team_id).where(receipts.c.key_hash == _hash(self.key))
        row = connection.execute(query).first()
        if row is not None and row.request_hash != _hash(self.request):
            raise Conflict(
                f"This Idempotency-Key was used with another request, which made "
                f"{row.resource_id}. Send the same body, or a new key."
            )
        return row.resource_id if row else None

    def keep(self, connection: Connection, resource_id: str) -> None:
        if self.key is None:
            return
        values = {
            "team_id": self.team_id,
            "key_hash": _hash(self.key),
            "request_hash": _hash(self.request),
            "resource_id": resource_id,
            "created_at": time.time(),
        }
        connection.execute(receipts.insert(), values)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()

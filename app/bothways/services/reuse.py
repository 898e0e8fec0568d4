"""Taking a team's earlier verdict on the very same request."""

import hashlib
from collections.abc import Mapping

from bothways.services.backend import Backend
from bothways.store import verdicts
from bothways.store.scope import AnyRow

KEYS_AT_ONCE = 1000


def reuse_key(experiment: AnyRow, request_hash: bytes, draw: int) -> int:
    """`draw` tells apart calls on one request, so that no verdict counts for several repeats."""
    scope = f"{experiment.team_id} {experiment.provider} {draw}".encode()
    return int.from_bytes(hashlib.sha256(request_hash + scope).digest()[:8], signed=True)


def earlier_verdicts(
    *, backend: Backend, experiment: AnyRow, request_hashes: Mapping[int, bytes]
) -> dict[int, AnyRow]:
    """For each reuse key that has one, the first verdict that the team bought."""
    keys = list(request_hashes)
    found: dict[int, AnyRow] = {}
    with backend.db.read() as connection:
        for start in range(0, len(keys), KEYS_AT_ONCE):
            for row in verdicts.reusable(
                connection, experiment, keys[start : start + KEYS_AT_ONCE]
            ):
                if row.request_hash == request_hashes[row.reuse_key]:
                    found.setdefault(row.reuse_key, row)
    return found

"""Ids that tell their kind and sort by age."""

import secrets
import time


def new_id(kind: str) -> str:
    return f"{kind}_{time.time_ns() // 1000:014x}{secrets.token_hex(6)}"

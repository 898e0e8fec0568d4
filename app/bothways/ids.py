"""Our ids, which tell their kind and sort by age, and the stored keys of users' case ids."""

import secrets
import time
import zlib

CASE_KEYS = 2**32


def new_id(kind: str) -> str:
    return f"{kind}_{time.time_ns() // 1000:014x}{secrets.token_hex(6)}"


def case_key(case_id: str) -> int:
    return zlib.crc32(case_id.encode(errors="replace"))

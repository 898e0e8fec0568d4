"""What commands on one data directory share: the key, the server's address and Redis's socket."""

import fcntl
import hashlib
import json
import os
import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from bothways.errors import Invalid
from bothways.settings import Settings

KEY_FILE = "admin.key"
SERVER_FILE = "server.json"


def admin_key(settings: Settings) -> str:
    if settings.admin_key is not None:
        return settings.admin_key.get_secret_value()
    path = settings.private_folder() / KEY_FILE
    if not path.exists():
        # Linked into place, so that two first starts agree and neither reads half a key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(f"bw_{secrets.token_hex(24)}\n")
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def announce_server(settings: Settings, url: str) -> IO[str]:
    """The address counts for as long as the returned file is open, so a crash withdraws it."""
    folder = settings.private_folder()
    file = tempfile.NamedTemporaryFile("w", dir=folder, delete=False)  # noqa: SIM115
    fcntl.flock(file, fcntl.LOCK_EX)
    json.dump({"url": url}, file)
    file.flush()
    Path(file.name).replace(folder / SERVER_FILE)
    return file


def server_url(settings: Settings) -> str | None:
    with (
        suppress(FileNotFoundError, NotADirectoryError),
        (settings.folder / SERVER_FILE).open() as file,
    ):
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return str(json.load(file)["url"])
    return None


def redis_socket(settings: Settings) -> Path:
    """In /tmp, since a socket's path has 107 bytes at most and every command must find it."""
    folder = Path(f"/tmp/bothways-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077 or not stat.S_ISDIR(found.st_mode):
        raise Invalid(
            f"{folder} is not private to this user, so the embedded Redis can't listen there. "
            "Remove it, or set BOTHWAYS_REDIS_URL."
        )
    return folder / f"{hashlib.sha256(bytes(settings.folder.resolve())).hexdigest()[:20]}.sock"


def redis_url(settings: Settings) -> str:
    if settings.redis_url is not None:
        return settings.redis_url.get_secret_value()
    return f"unix://{redis_socket(settings)}"

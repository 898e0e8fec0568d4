"""`bothways serve` and `bothways worker`."""

import os
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path

from bothways import logs, tuning
from bothways.embedded import files
from bothways.embedded.stack import Stack
from bothways.settings import Settings, load_settings

_EXAMPLE = (
    '{"task": "What is 2 + 2?", "a": "5", "b": "It is 4.", "reference": "4", '
    '"judge": {"model": "builtin/overlap"}}'
)


def serve(*, data_dir: Path | None, host: str, port: int, workers: int) -> None:
    logs.configure()
    settings = load_settings(data_dir=data_dir)
    _stop_on_sigterm()
    with suppress(KeyboardInterrupt), Stack(settings, workers=workers) as stack:
        with tuning.loading():
            from bothways.embedded.listening import ApiServer, keyed_backend, listen
            from bothways.services import sign_in, sweeping

            listener, url = listen(host, port)
            backend = keyed_backend(settings, stack.redis_url)
            server = ApiServer(backend)
        tuning.share_threads()
        sweeping.resume_unattended(backend=backend)
        stack.let_work()
        link = None
        if sys.stdout.isatty():
            link = url + sign_in.one_time_path(backend=backend, key=files.admin_key(settings))
        with files.announce_server(settings, url):
            print(_welcome(settings, url, link), flush=True)
            server.run([listener])


def work(*, data_dir: Path | None) -> None:
    settings = load_settings(data_dir=data_dir)
    if settings.redis_url is not None and settings.database_url is not None:
        # With nothing embedded to watch, the worker is this very process.
        os.environ["BOTHWAYS_DATA_DIR"] = str(settings.folder)
        os.execv(sys.executable, [sys.executable, "-P", "-m", "bothways_workers"])
    logs.configure()
    _stop_on_sigterm()
    with suppress(KeyboardInterrupt), Stack(settings, workers=1) as stack:
        stack.let_work()
        signal.pause()


def _stop_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def _welcome(settings: Settings, url: str, sign_in_link: str | None) -> str:
    """A secret goes to a terminal only: anything else may be a log."""
    key_file = shlex.quote(str(settings.folder / files.KEY_FILE))
    key = "$BOTHWAYS_ADMIN_KEY" if settings.admin_key else f"$(cat {key_file})"
    where = "BOTHWAYS_ADMIN_KEY" if settings.admin_key else key_file
    return "\n".join(
        (
            f"bothways is listening on {url}",
            f"Sign in, once, at {sign_in_link}"
            if sign_in_link
            else f"The operator's key is in {where}",
            "Try:",
            f'  curl {url}/v1/comparisons -H "Authorization: Bearer {key}" \\',
            f"    -d '{_EXAMPLE}'",
        )
    )

"""Child processes that end with their parent, and are started again if they die."""

import logging
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress

log = logging.getLogger(__name__)

RESTART_SECONDS = 0.5


class Child:
    """The child reads its standard input, and exits when that closes."""

    def __init__(
        self, name: str, command: Sequence[str], env: Mapping[str, str] | None = None
    ) -> None:
        self._name, self._command, self._env = name, command, env
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._greeting = b""
        self._process = self._spawn()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def let_work(self) -> None:
        """A worker waits for this, so that it can load while the parent gets the database ready."""
        with self._lock:
            self._greeting = b"\n"
            self._greet(self._process)

    def ask_to_stop(self, *, by_signal: bool) -> None:
        with self._lock:
            self._stopping.set()
            if by_signal:
                self._process.terminate()
            elif self._process.stdin is not None:
                self._process.stdin.close()

    def wait(self) -> None:
        try:
            self._watcher.join()
        except KeyboardInterrupt:
            self._process.kill()
            raise

    def _spawn(self) -> subprocess.Popen[bytes]:
        # In a session of its own, Ctrl-C reaches the parent alone, which ends things in order.
        process = subprocess.Popen(
            self._command,
            env=self._env,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        self._greet(process)
        return process

    def _greet(self, process: subprocess.Popen[bytes]) -> None:
        if process.stdin is not None:
            with suppress(BrokenPipeError):
                process.stdin.write(self._greeting)

    def _watch(self) -> None:
        while True:
            status = self._process.wait()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            if self._stopping.wait(RESTART_SECONDS):
                return
            with self._lock:
                if self._stopping.is_set():
                    return
                log.warning("The %s ended with status %d; starting it again", self._name, status)
                self._process = self._spawn()

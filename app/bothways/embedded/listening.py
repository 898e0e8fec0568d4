"""The API on uvicorn."""

import socket
from types import FrameType

import uvicorn
from pydantic import SecretStr

from bothways.embedded import files
from bothways.errors import Invalid
from bothways.server import create_app
from bothways.services.backend import Backend, open_backend
from bothways.settings import Settings

# Longer than load balancers keep an idle connection, so that they close it and we don't.
KEEP_ALIVE_SECONDS = 75
GRACE_SECONDS = 20


def keyed_backend(settings: Settings, redis_url: str) -> Backend:
    keyed = settings.model_copy(update={"admin_key": SecretStr(files.admin_key(settings))})
    return open_backend(keyed, redis_url=redis_url)


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket, and the URL at which this machine reaches it."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Invalid(f"Can't listen on {host}:{port}: {cause}. Try another --port.") from None
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return listener, f"http://{f'[{local}]' if ':' in local else local}:{listener.getsockname()[1]}"


class ApiServer(uvicorn.Server):
    def __init__(self, backend: Backend) -> None:
        self._app = create_app(backend)
        config = uvicorn.Config(
            self._app,
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn's own would raise the signal again at the end, before the workers have stopped.
        self.force_exit = self.should_exit
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.state.waiters.close()
        await super().shutdown(sockets)

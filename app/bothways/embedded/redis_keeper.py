"""Runs the embedded Redis for as long as the parent's pipe is open.

Every command on a data directory starts a keeper, and the one that holds the lock runs the
server. When its command ends, the next takes over on the same socket.
"""

import fcntl
import os
import subprocess
import sys
import threading


def main(binary: str, socket_path: str) -> None:
    servers: list[subprocess.Popen[bytes]] = []
    starting = threading.Lock()

    def end_with_parent() -> None:
        os.read(0, 1)
        with starting:
            for server in servers:
                server.terminate()
                server.wait()
            os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    fcntl.flock(os.open(f"{socket_path}.lock", os.O_CREAT | os.O_RDWR, 0o600), fcntl.LOCK_EX)
    options = ["--port", "0", "--unixsocket", socket_path, "--unixsocketperm", "600", "--save", ""]
    with starting:
        # At its default of 10 ticks a second, it takes up to 100 ms to notice SIGTERM.
        command = [binary, *options, "--hz", "50", "--dir", os.path.dirname(socket_path)]  # noqa: PTH120
        servers.append(
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        )
    os._exit(servers[0].wait())


if __name__ == "__main__":
    main(*sys.argv[1:])

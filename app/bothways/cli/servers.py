"""The commands that run the service."""

from pathlib import Path
from typing import Annotated

from typer import Option

DataDir = Annotated[Path | None, Option(metavar="DIR", help="The data directory.")]


def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    data_dir: DataDir = None,
    workers: Annotated[int, Option(min=0, help="Worker processes; 0 runs the API alone.")] = 1,
) -> None:
    """Run the API, the dashboard and workers."""
    from bothways.embedded import serving

    serving.serve(data_dir=data_dir, host=host, port=port, workers=workers)


def worker(data_dir: DataDir = None) -> None:
    """Run one more worker, on any machine that reaches the database and Redis."""
    from bothways.embedded import serving

    serving.work(data_dir=data_dir)

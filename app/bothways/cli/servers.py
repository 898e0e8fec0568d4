"""The commands that run the service, and look it over."""

from typing import Annotated

from typer import Exit, Option

from bothways.cli import options as o
from bothways.cli import output
from bothways.cli.reporting import Status
from bothways.formats.reports.blocks import Items


def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = 8000,
    data_dir: o.DataDir = None,
    workers: Annotated[
        int, Option(min=0, metavar="N", help="Worker processes; 0 runs the API alone.")
    ] = 1,
) -> None:
    """Run the API, the dashboard and workers.

    It uses SQLite and an embedded Redis, unless BOTHWAYS_DATABASE_URL and BOTHWAYS_REDIS_URL name
    others.

    \b
    Example:
      bothways serve --port 8080 --workers 2
    """
    from bothways.embedded import serving

    serving.serve(data_dir=data_dir, host=host, port=port, workers=workers)


def worker(data_dir: o.DataDir = None) -> None:
    """Run one more worker.

    It may be on any machine that reaches the database and Redis.
    """
    from bothways.embedded import serving

    serving.work(data_dir=data_dir)


def doctor(data_dir: o.DataDir = None) -> None:
    """Check the set-up, and say how to mend what is wrong.

    It looks at the settings, the database, Redis and the workers, and asks each provider that is
    set up for its list of models, which costs nothing. With BOTHWAYS_URL it checks that service
    and the key instead. It starts nothing, and exits 1 if something is broken.
    """
    from bothways.cli.diagnosis import diagnose

    findings = list(diagnose(data_dir))
    output.show([Items([finding.as_item() for finding in findings])])
    raise Exit(Status.NOT_DONE if any(each.state == "broken" for each in findings) else Status.DONE)

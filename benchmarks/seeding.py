"""Very long tables, made in the store from copies of rows that the service itself wrote."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from sqlalchemy import Connection, func, select

from bothways.ids import new_id
from bothways.settings import Settings
from bothways.store.database import connect
from bothways.store.tables import experiments, runs, summaries
from tests.support.service import Service

DAYS = 30
SERIES = ("refunds", "search", "support")
_FIRST_NUMBER = 1_000_000
_BLOCK = 1000


def copy_experiment(service: Service, experiment_id: str, count: int) -> None:
    """With its summary and its row in the history, but without its cases."""
    with _writing(service) as connection:
        row = connection.execute(select(experiments).filter_by(id=experiment_id)).one()
        summary = connection.execute(select(summaries).filter_by(experiment=row.number)).one()
        run = connection.execute(select(runs).filter_by(experiment=row.number)).one()
        copies = [{**_copy(index, count), "id": new_id("exp")} for index in range(count)]
        for table, original in ((experiments, row), (summaries, summary), (runs, run)):
            rows = [original._asdict() | copy | {"number": copy["experiment"]} for copy in copies]
            connection.execute(table.insert(), rows)


def copy_comparisons(service: Service, comparison_ids: Sequence[str], count: int) -> None:
    """Their rows in the history alone, evenly over the last 30 days."""
    with _writing(service) as connection:
        originals = connection.execute(select(runs).where(runs.c.id.in_(comparison_ids))).all()
        block = [originals[n % len(originals)]._asdict() | _copy(n, count) for n in range(_BLOCK)]
        connection.execute(runs.insert(), block)
        in_block = runs.c.experiment.between(_FIRST_NUMBER, _FIRST_NUMBER + _BLOCK - 1)
        for start in range(_BLOCK, count, _BLOCK):
            shifts = {"experiment": start, "finished_at": DAYS * 86_400 * start / count}
            moved = (c + shifts[c.name] if c.name in shifts else c for c in runs.c)
            connection.execute(runs.insert().from_select(runs.c, select(*moved).where(in_block)))
        assert connection.scalar(select(func.count()).select_from(runs)) > count


def _copy(index: int, count: int) -> dict:
    return {
        "experiment": _FIRST_NUMBER + index,
        "series": SERIES[index % len(SERIES)],
        "finished_at": time.time() - DAYS * 86_400 * (1 - index / count),
    }


@contextmanager
def _writing(service: Service) -> Iterator[Connection]:
    url = service.env.get("BOTHWAYS_DATABASE_URL")
    settings = Settings(data_dir=service.data_dir, database_url=url)
    with closing(connect(settings)) as db, db.write() as connection:
        yield connection
        if not db.is_sqlite:
            # As autovacuum would have done while the tables grew.
            connection.exec_driver_sql("ANALYZE")

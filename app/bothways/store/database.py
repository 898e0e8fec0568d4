"""Connections and transactions, alike for SQLite and PostgreSQL."""

import asyncio
import fcntl
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from sqlalchemy import (
    URL,
    Connection,
    Double,
    Engine,
    Table,
    bindparam,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, TimeoutError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from bothways.errors import Invalid
from bothways.settings import Settings

Result = TypeVar("Result")

DATABASE_FAULTS = (DBAPIError, TimeoutError, sqlite3.Error)
SQLITE_FILE = "bothways.db"
SCRUB_SECONDS = 60
REMEMBERED_READS = 4096

_BUSY_TIMEOUT = "PRAGMA busy_timeout = 30000"
# Larger pages store cases faster, and make every small commit dearer.
_SQLITE_PRAGMAS = f"""
{_BUSY_TIMEOUT};
PRAGMA page_size = 8192;
PRAGMA wal_autocheckpoint = 2000;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 67108864;
"""
_ADVISORY_LOCK = select(func.pg_advisory_xact_lock(bindparam("key")))


class Database:
    def __init__(self, engine: Engine, *, write_lock: Path | None) -> None:
        self.engine = engine
        self.is_sqlite = write_lock is not None
        self._threads = threading.Lock()
        self._lock_file = os.open(write_lock, os.O_CREAT | os.O_RDWR, 0o600) if write_lock else -1
        self._remembered = lru_cache(REMEMBERED_READS)(lambda _version, *ask: self._run(*ask))
        self._unstarted: dict[tuple[Any, ...], asyncio.Task[Any]] = {}

    def read(self) -> Connection:
        """A connection outside any transaction, to use in a `with`."""
        return self.engine.connect()

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Several reads that see one state."""
        begin = "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self._transaction(begin) as connection:
            yield connection

    @contextmanager
    def write(self, *team_ids: str) -> Iterator[Connection]:
        """A transaction that no other write on these teams overlaps.

        One lock a team, always taken first and in one order, leaves no room for a deadlock.
        """
        if self.is_sqlite:
            with self.sole_writer(), self._transaction("BEGIN IMMEDIATE") as connection:
                yield connection
            return
        with self._transaction("BEGIN") as connection:
            for key in sorted({zlib.crc32(team_id.encode()) for team_id in team_ids}):
                connection.execute(_ADVISORY_LOCK, {"key": key})
            yield connection

    async def glance(self, query: Callable[..., Result], *arguments: Any) -> Result:
        """Run a read of a row or two from the event loop.

        A SQLite reader never waits, and takes less time than a hop to a thread would.
        """
        if self.is_sqlite:
            return self._run(query, *arguments)
        return await asyncio.to_thread(self._run, query, *arguments)

    async def poll(self, query: Callable[..., Result], *arguments: Any) -> Result:
        """A glance that is asked for again and again, and whose answer only a commit can change.

        SQLite says whether any process has committed since, for a tenth of a query's cost. On
        PostgreSQL, requests that arrive together share a read, which starts after the last of them.
        """
        ask = (query, *arguments)
        if self.is_sqlite:
            version = self._watcher.execute("PRAGMA data_version").fetchall()[0]
            return cast(Result, self._remembered(version, *ask))
        if ask not in self._unstarted:
            self._unstarted[ask] = asyncio.create_task(self._shared_glance(ask))
        return cast(Result, await asyncio.shield(self._unstarted[ask]))

    async def _shared_glance(self, ask: tuple[Any, ...]) -> Any:
        del self._unstarted[ask]
        return await self.glance(*ask)

    @cached_property
    def _watcher(self) -> sqlite3.Connection:
        """It never writes, since a connection's own commits leave its data version as it is."""
        pooled = self.engine.raw_connection()
        connection = cast(sqlite3.Connection, pooled.dbapi_connection)
        pooled.detach()
        return connection

    def _run(self, query: Callable[..., Result], *arguments: Any) -> Result:
        with self.read() as connection:
            return query(connection, *arguments)

    def scrub(self) -> None:
        """Empty SQLite's log, whose old pages still hold what was just erased.

        That has to wait for every older reader, so it tries briefly and lets writers in between.
        """
        deadline = time.monotonic() + SCRUB_SECONDS
        while self.is_sqlite and time.monotonic() < deadline:
            with self.sole_writer(), self.read() as connection:
                connection.exec_driver_sql("PRAGMA busy_timeout = 50")
                try:
                    is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
                finally:
                    connection.exec_driver_sql(_BUSY_TIMEOUT)
            if not is_busy:
                return
            time.sleep(0.2)

    def close(self) -> None:
        self.engine.dispose()
        if self.is_sqlite:
            os.close(self._lock_file)
        if "_watcher" in vars(self):
            self._watcher.close()

    @contextmanager
    def sole_writer(self) -> Iterator[None]:
        # SQLite's own busy handler polls with growing sleeps, so a long upload would starve others.
        with self._threads:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(self._lock_file, fcntl.LOCK_UN)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        # The drivers run in autocommit, so that a plain read costs no BEGIN and no ROLLBACK.
        with self.engine.connect() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()


def connect(settings: Settings) -> Database:
    if settings.database_url is not None:
        engine = create_engine(
            _postgres_url(settings.database_url.get_secret_value()),
            connect_args={"autocommit": True, "connect_timeout": 5},
            # Opened as needed, and then kept: a new one costs the server a process.
            pool_size=20,
            max_overflow=0,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        return Database(engine, write_lock=None)
    path = settings.private_folder() / SQLITE_FILE
    path.touch(mode=0o600)
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"isolation_level": None, "check_same_thread": False},
        pool_size=48,
        max_overflow=-1,
        pool_use_lifo=True,
        hide_parameters=True,
    )
    event.listen(engine, "connect", _prepare_sqlite)
    return Database(engine, write_lock=path.with_suffix(".lock"))


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.executescript(_SQLITE_PRAGMAS)


def _postgres_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise Invalid(
            "BOTHWAYS_DATABASE_URL should look like postgresql://user:password@host/database. "
            "Leave it unset for SQLite in the data directory."
        )
    return url.set(drivername="postgresql+psycopg")


def upsert(
    connection: Connection, table: Table, *, add: Iterable[str] = (), replace: Iterable[str] = ()
) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that, on an existing key, adds to some columns and replaces others."""
    return _upsert(connection.dialect.name, table, tuple(add), tuple(replace))


@cache
def _upsert(
    dialect: str, table: Table, add: tuple[str, ...], replace: tuple[str, ...]
) -> sqlite.Insert | postgresql.Insert:
    insert = sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
    changes: dict[str, Any] = {name: table.c[name] + insert.excluded[name] for name in add}
    changes.update({name: insert.excluded[name] for name in replace})
    if not changes:
        return insert.on_conflict_do_nothing()
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)


class clock(FunctionElement[float]):
    """The database's time in seconds. Leases use it, since machines' clocks differ."""

    type = Double()
    inherit_cache = True


@compiles(clock, "sqlite")
def _sqlite_clock(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(clock, "postgresql")
def _postgres_clock(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"

import contextlib
import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bothways.errors import Conflict
from bothways.settings import Settings
from bothways.store import tables
from bothways.store.database import connect
from bothways.store.schema import known_revisions, migrate, stored_revision
from tests.support.service import clean_environment

# Each says when its imports are done, and all are then let go at the same moment.
STARTER = """
import alembic.command
from bothways.services.backend import open_backend
from bothways.settings import load_settings
print(flush=True)
input()
open_backend(load_settings(), redis_url="unix:///unused")
"""


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return None


@pytest.fixture
def db(url, tmp_path):
    with contextlib.closing(connect(Settings(data_dir=tmp_path, database_url=url))) as database:
        yield database


def test_migrations_build_the_schema_of_the_models(db):
    migrate(db)
    with db.read() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": True})
        assert compare_metadata(context, tables.metadata) == []


def test_processes_that_start_at_once_migrate_once(db, url, tmp_path):
    env = clean_environment(tmp_path, BOTHWAYS_DATA_DIR=tmp_path, BOTHWAYS_DATABASE_URL=url)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with contextlib.ExitStack() as stack:
        starters = [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", STARTER], env=env, **pipes))
            for _ in range(3)
        ]
        for starter in starters:
            starter.stdout.readline()
        for starter in starters:
            starter.stdin.write(b"\n")
            starter.stdin.flush()

    assert [starter.returncode for starter in starters] == [0, 0, 0]
    with db.read() as connection:
        assert stored_revision(connection) == known_revisions()[-1]
        assert [team.id for team in connection.execute(tables.teams.select())] == ["default"]


def test_worker_that_cannot_start_logs_why(tmp_path):
    env = clean_environment(tmp_path, BOTHWAYS_DATABASE_URL="mysql://me:hunter2@/bothways")
    command = [sys.executable, "-m", "bothways_workers"]
    ended = subprocess.run(command, env=env, capture_output=True, text=True)
    assert ended.returncode == 1
    assert "BOTHWAYS_DATABASE_URL should look like" in ended.stderr
    assert "hunter2" not in ended.stderr


def test_database_newer_than_the_code_is_refused_and_left_alone(db):
    migrate(db)
    with db.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")

    with pytest.raises(Conflict, match="9999, newer"):
        migrate(db)
    with db.read() as connection:
        assert stored_revision(connection) == "9999"

from concurrent.futures import ThreadPoolExecutor

from bothways.settings import Settings
from bothways.store.database import connect
from bothways.store.schema import migrate
from bothways.store.tables import teams


def test_scrub_outwaits_a_long_reader_without_holding_up_writers(tmp_path):
    db = connect(Settings(data_dir=tmp_path, database_url=None))
    migrate(db)

    def add_team(name):
        with db.write() as connection:
            connection.execute(teams.insert().values(id=name, name=name, created_at=0))

    with ThreadPoolExecutor(2) as pool:
        with db.snapshot() as reader:
            reader.execute(teams.select()).all()
            add_team("first")
            scrubbing = pool.submit(db.scrub)
            for number in range(20):
                pool.submit(add_team, f"team {number}").result(timeout=10)
            assert not scrubbing.done()
        scrubbing.result(timeout=10)
    assert (tmp_path / "bothways.db-wal").stat().st_size == 0
    db.close()

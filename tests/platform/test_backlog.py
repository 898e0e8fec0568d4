"""After a long outage, more comparisons wait than a job or a statement's parameters can hold."""

from bothways.dispatch import Dispatcher
from bothways.store import batches, experiments, verdicts

# PostgreSQL binds up to 65,535 parameters, and SQLite as Debian builds it 250,000.
TOO_MANY = range(-250_001, 0)
PAIR = {"task": "Which fruit?", "a": "Figs.", "b": "Pears.", "judge": {"model": "builtin/longer"}}


def test_workers_statements_take_any_number_of_ids(api):
    comparison = api.post("/v1/comparisons?wait=0", json=PAIR).json()
    with api.backend.db.write() as connection:
        number = experiments.require(connection, "default", comparison["id"], "comparison").number
        batch_id = connection.exec_driver_sql(
            f"SELECT id FROM batches WHERE experiment = {number}"
        ).scalar_one()
        ids, numbers = [*map(str, TOO_MANY), batch_id], [*TOO_MANY, number]

        assert batches.claim(connection, batch_id, "worker")
        assert batches.renew(connection, ids, "worker") == {batch_id}
        batches.requeue(connection, ids)
        assert [batch.state for batch in batches.with_ids(connection, ids)] == ["queued"]
        assert list(experiments.by_number(connection, numbers)) == [number]
        turns = dict.fromkeys(numbers, frozenset({0}))
        assert list(verdicts.marks_at(connection, turns)) == [number]
    assert api.delete(f"/v1/comparisons/{comparison['id']}").status_code == 204


def test_sweeper_sees_every_batch_of_a_shared_job(redis_server):
    dispatcher = Dispatcher(redis_server.url)
    jobs = [(f"bat_{n}", "single" if n < 130 else "bulk") for n in range(135)]
    dispatcher.enqueue(jobs)

    assert dispatcher.queued_ids() == {batch_id for batch_id, _ in jobs}
    assert {name: len(queue) for name, queue in dispatcher.queues.items()} == {
        "single": 3,
        "bulk": 5,
    }

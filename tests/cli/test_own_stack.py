"""Commands as real processes with no BOTHWAYS_URL, which start a stack or borrow a server's."""

import json
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from tests.support import replies
from tests.support.client import make_cases
from tests.support.service import clean_environment, eventually, is_alive


@pytest.fixture
def start(tmp_path, standin):
    started = []

    def command(*words, env=None):
        process = psutil.Popen(
            [sys.executable, "-m", "bothways", *map(str, words)],
            env=env or clean_environment(tmp_path, standin),
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield command
    for process in started:
        if process.poll() is None:
            process.kill()
        process.communicate()


def hold(standin, prefix):
    """Calls on cases with this prefix wait for the event."""
    gate = threading.Event()
    standin.script = lambda call: replies.verdict(
        "tie", gate=gate if f"says {prefix}" in call.first else None
    )
    return gate


def audit_of(process):
    out, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    return json.loads(out)


def test_interrupt_pauses_and_resume_pays_for_no_call_twice(start, jsonl, standin, tmp_path):
    gate = hold(standin, "c")
    env = clean_environment(tmp_path, standin, BOTHWAYS_CONCURRENCY=2)
    running = start("run", jsonl("cases.jsonl", make_cases(6)), "--data-dir", "my data", env=env)
    eventually(lambda: standin.in_flight, 90)
    children = running.children(recursive=True)
    running.send_signal(signal.SIGTERM)  # Taken as Ctrl-C is, and never ignored by inheritance.
    state = next(line for line in running.stderr if " is paused" in line)
    assert ("calls" not in state, "$" not in state) == (True, True)
    assert "in flight are still stored" in next(running.stderr)
    advice = next(running.stderr)
    gate.set()
    assert (running.wait(60), running.stdout.read(), running.stderr.read()) == (1, "", "")
    assert len(standin.calls) < 12
    assert children
    eventually(lambda: not any(map(is_alive, children)))

    run_id = advice.split()[5]
    assert advice == f"Go on with: bothways resume {run_id} --data-dir 'my data'\n"
    audit = audit_of(start("resume", run_id, "--data-dir", "my data", "--json"))
    assert (audit["stable_tie"], len(standin.calls)) == (6, 12)


def test_run_that_ends_first_does_not_strand_the_other(start, jsonl, standin):
    first_gate, second_gate = threading.Event(), threading.Event()
    standin.script = lambda call: replies.verdict(
        "tie", gate=first_gate if "says c" in call.first else second_gate
    )
    first = start("run", jsonl("first.jsonl", make_cases(1)), "--json")
    eventually(lambda: standin.in_flight == 2, 90)
    second = start("run", jsonl("second.jsonl", make_cases(200, prefix="d")), "--json")
    eventually(lambda: standin.in_flight > 2, 90)
    first_gate.set()
    assert json.loads(first.stdout.readline())["stable_tie"] == 1
    second_gate.set()
    assert (first.wait(60), audit_of(second)["stable_tie"]) == (0, 200)
    assert len(standin.calls) == 402


def test_run_outlives_the_server_that_it_used(start, start_service, jsonl):
    server = start_service(env={"BOTHWAYS_CONCURRENCY": 2})
    gate = hold(server.standin, "c")
    cases = jsonl("cases.jsonl", make_cases(8))
    running = start("run", cases, "--data-dir", server.data_dir, "--json", env=server.env)
    eventually(lambda: server.standin.in_flight, 90)
    assert running.children() == []
    server.server.terminate()
    server.standin.latency = 0.2
    gate.set()
    assert audit_of(running)["stable_tie"] == 8
    assert len(server.standin.calls) == 16


def test_harness_needs_no_server(tmp_path):
    code = """
import bothways
audit = bothways.evaluate(["Why?"], baseline=str, candidate="{} So.".format, judge="builtin/longer")
print(audit.stable_B)
"""
    env = clean_environment(tmp_path)
    ended = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, check=False)
    assert (ended.stdout, ended.stderr) == (b"1\n", b"")

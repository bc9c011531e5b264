"""What the processes of a large sync do, one at a time and together."""

import sqlite3
from contextlib import closing, contextmanager
from multiprocessing import parent_process

import pytest

from tests.findings.stories import Story
from tests.redact.catalogue import Maker
from tests.support.leaks import stored_bytes
from tests.support.product import ask, synced
from tests.support.sessions import Session
from tests.support.traces import Trace
from viewer.explain.findings import examination
from viewer.explain.findings.examination import examine
from viewer.home import write_private
from viewer.ingest import indexer
from viewer.ingest.discovery import find_roots
from viewer.ingest.jobs import Job
from viewer.ingest.sync import sync
from viewer.ingest.worker import Worker
from viewer.store import locks
from viewer.store.read.results import outdated
from viewer.workspace import Workspace


def job_for(trace):
    return Job(str(trace.write().path), None, 0)


def indexed_runs():
    return sorted(run["trace_id"] for run in ask("runs", "--no-sync"))


@contextmanager
def held(home):
    with closing(sqlite3.connect(home.trace_db)) as other, locks.waiting(locks.Patience(0)):
        other.execute("begin immediate")
        yield


@pytest.fixture
def worker(home):
    return Worker(Workspace(home), 0, is_alone=False)


def test_a_worker_reads_on_while_another_writes_and_reports_only_what_is_stored(home, worker):
    first, second, third = (job_for(Trace(name).call("pay")) for name in "abc")
    with held(home):
        assert worker.index([first]).written == []
    assert indexed_runs() == []
    assert worker.index([second]).written == [first, second]
    with held(home):
        assert worker.index([third]).written == []
    assert worker.finish().written == [third]
    assert indexed_runs() == ["a", "b", "c"]
    assert outdated(Workspace(home).store) == {}


def test_a_worker_holds_only_a_few_batches(home, worker, monkeypatch):
    monkeypatch.setattr(indexer, "BATCH_FILES", 1)
    jobs = [job_for(Trace(name).call("pay")) for name in "ab"]
    with held(home):
        assert worker.index(jobs[:1]).written == []
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            worker.index(jobs[1:])


def test_a_held_file_that_another_has_read_meanwhile_counts_once(home, worker):
    trace = Trace().call("pay")
    with held(home):
        worker.index([job_for(trace)])
    synced()
    trace.call("refund").write()
    worker.finish()
    assert sorted(call["tool_name"] for call in ask("calls", "--no-sync")) == ["pay", "refund"]


def test_a_secret_that_is_named_while_a_batch_is_held_goes_from_it(home, worker):
    key = Maker(1).of(32)
    bare = Trace("bare").say("user", f"try {key}")
    job, aside = job_for(bare), bare.path.with_suffix(".aside")
    with held(home):
        worker.index([job])
    bare.path.rename(aside)
    Session().prompt("Check").call("printenv API_KEY", key).write()
    ask("sync")
    worker.index([job_for(Trace("other").call("pay"))])
    ask("sync")
    assert "bare" in indexed_runs()
    assert key[:9].encode() not in stored_bytes(home.data, skip=[aside])


def test_workers_leave_no_task_unexamined(home, monkeypatch):
    for number in range(6):
        Story(trace_id=f"run-{number}").edit("cart.py").write()
    monkeypatch.setattr("viewer.ingest.workers.BATCH_FILES", 1)
    sync(workspace := Workspace(home), find_roots(workspace), bytes_for_workers=0)
    assert len(indexed_runs()) == 6 and outdated(workspace.store) == {}


def test_many_outdated_tasks_are_examined_by_workers(home, monkeypatch):
    for number in range(3):
        Story(trace_id=f"run-{number}").edit("cart.py").shell("./dev qa", "no", "failed").write()
    assert {task["tests"] for task in ask("tasks")} == {"none"}
    write_private(home.settings_file, b'[checks]\ntests = ["./dev qa"]\n')
    monkeypatch.setattr("viewer.ingest.sync._TASKS_FOR_WORKERS", 3)
    monkeypatch.setattr(examination, "examine", lambda *args: examine(*args) if parent_process() else None)
    assert [task["tests"] for task in ask("tasks", "--sort", "attention")] == ["failed"] * 3

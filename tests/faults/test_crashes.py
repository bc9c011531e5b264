"""Processes that die or are interrupted, at seeded points."""

import random
import signal

import pytest

from tests.faults.processes import SMALL_BATCHES, WORKERS, at_statement, forking_only, posix_only, run, statements_in
from tests.support.leaks import stored_bytes
from tests.support.product import ask, whydid
from tests.support.traces import Trace

pytestmark = posix_only
POSTPONING = "import viewer.ingest.indexer as i; i._SLOW_RECOUNT_S, i._REST_PER_RECOUNT = -1, 1e9\n"
IN_A_WORKER = "os.getpid() != main_process"


def points(total, count=4):
    """One in each equal stretch."""
    chance = random.Random(count)
    return [1 + int((place + chance.random()) * (total - 1) / count) for place in range(count)]


@pytest.mark.parametrize("prelude", [SMALL_BATCHES, SMALL_BATCHES + POSTPONING], ids=["recounting", "postponing"])
def test_a_killed_sync(history, prelude):
    for point in points(statements_in("sync"), 3):
        history.restore()
        assert run("sync", prelude=prelude + at_statement(point)).returncode == -signal.SIGKILL
        assert history.seen() == history.clean


def test_a_backlog_is_cleared_although_no_file_is_left_to_read(history):
    dying = "import os; i.Indexer.catch_up = lambda self: os._exit(9)\n"
    assert run("sync", prelude=SMALL_BATCHES + POSTPONING + dying).returncode == 9
    assert ask("tasks", "--no-sync") != history.clean["tasks"]
    assert history.seen() == history.clean


@forking_only
@pytest.mark.parametrize(
    ("fault", "status"),
    [("os.kill(main_process, signal.SIGKILL)", -signal.SIGKILL), ("os.killpg(main_process, signal.SIGINT)", 1)],
    ids=["kill", "Ctrl-C"],
)
def test_workers_end_with_their_parent(history, fault, status):
    for point in (150, 500):
        history.restore()
        assert run("sync", prelude=WORKERS + at_statement(point, fault, IN_A_WORKER)).returncode == status
        assert history.seen() == history.clean


@forking_only
def test_a_worker_that_dies_is_replaced(history, tmp_path):
    fuse = tmp_path / "fuse"
    fuse.touch()
    once = f"os.unlink({str(fuse)!r}); os.kill(os.getpid(), signal.SIGKILL)"
    result = run("sync", prelude=WORKERS + at_statement(400, once, IN_A_WORKER))
    assert (result.returncode, result.stderr, fuse.exists()) == (0, "", False)
    assert ask("tasks", "--no-sync") == history.clean["tasks"]
    assert history.seen() == history.clean


@forking_only
def test_a_file_that_kills_its_worker_is_named_and_costs_no_other(history):
    deadly = (
        "import os, viewer.tracefiles.files as files; framed = files.framed\n"
        "files.framed = lambda path, *at: os._exit(1) if 'session-3' in path else framed(path, *at)\n"
    )
    result = run("sync", prelude=WORKERS + deadly)
    assert "session-3.jsonl:1: the process that read this file died" in result.stderr
    assert ask("runs", "--no-sync") == [run for run in history.clean["runs"] if run["trace_id"] != "session-3"]
    assert history.seen() == history.clean


def test_a_killed_migration(home):
    Trace().call("pay").end().write()
    for point in points(statements_in("tasks", "--no-sync"), 5):
        for file in home.data.glob("*.db*"):
            file.unlink()
        assert run("tasks", "--no-sync", prelude=at_statement(point)).returncode == -signal.SIGKILL
        whydid("task", "comment", "run-1", "Fine")
        assert [task["calls"] for task in ask("tasks")] == [1]


@pytest.mark.parametrize(
    ("command", "settings"),
    [("prune", "[retention]\nfull_days = 1\n"), ("scrub", "[redact]\npatterns = ['plum-[0-9]+']\n")],
)
def test_killed_upkeep(history, home, command, settings):
    whydid("sync")
    home.settings_file.write_text(settings)
    history.save()
    total, clean = statements_in(command), history.seen()
    for point in points(total):
        history.restore()
        assert run(command, prelude=at_statement(point)).returncode == -signal.SIGKILL
        whydid(command)
        assert history.seen() == clean
        assert b"plum-99" not in stored_bytes(home.data)


_INTERRUPTING_THEIR_START = """
import multiprocessing.util as util, os, signal, time, viewer.ingest.sync as sync
sync._BYTES_A_FILE, sync._CALLS_TO_COUNT_AHEAD, spawn = 2**30, 1, util.spawnv_passfds

def interrupted(path, arguments, descriptors):
    child = spawn(path, arguments, descriptors)
    if "--multiprocessing-fork" in arguments:
        time.sleep(0.1)
        os.killpg(os.getpid(), signal.SIGINT)
    return child

util.spawnv_passfds = interrupted
"""


@forking_only
def test_an_interrupt_while_processes_start_is_quiet(history):
    assert run("sync", prelude=_INTERRUPTING_THEIR_START).returncode == 1
    assert history.seen() == history.clean

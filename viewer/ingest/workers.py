"""Spreads indexing over processes. Each parses and commits for itself, so little crosses over."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, redirect_stderr, suppress
from importlib import import_module
from itertools import chain
from multiprocessing.connection import Connection
from multiprocessing.context import BaseContext
from typing import TYPE_CHECKING

from viewer.home import Home
from viewer.ingest.jobs import BATCH_BYTES, BATCH_FILES, Job
from viewer.ingest.worker import Report, Worker
from viewer.settings import Settings
from viewer.store import locks
from viewer.store.read.metric_counts import RunHead
from viewer.store.write.cursors import Problem
from viewer.tracefiles.files import last_active
from viewer.workspace import Workspace

if TYPE_CHECKING:
    from multiprocessing.synchronize import Barrier  # which cannot be imported where there are no semaphores

MAX_WORKERS = 3  # more would mostly wait for the write lock, and each costs memory
_USED_BY_WORKERS = ("viewer.explain.findings.examination", "numpy")

_workspace: Workspace  # set in each worker
_worker: Worker
_finish_line: "Barrier"


def index_in_workers(workspace: Workspace, sync_began_at: int, jobs: Sequence[Job]) -> Generator[Report, None, None]:
    """Yields as the jobs are done. Closing the iterator stops the workers, which is always safe."""
    with workspace.store.writing_traces():
        pass  # workers wait long for each other, so it is here that the caller learns of a store that is held
    jobs = sorted(jobs, key=lambda job: -last_active(job.path))
    unfinished = yield from _run(workspace, sync_began_at, list(_shares(jobs)), _worker_count())
    while unfinished:
        # A worker died. With one file at a time, the first that is left over is the one that kills it.
        unfinished = yield from _run(workspace, sync_began_at, [[job] for job in unfinished], 1)
        if unfinished:
            culprit = unfinished.pop(0)
            reason = "the process that read this file died; it is tried again at the next sync"
            yield Report([culprit], [Problem(workspace.redactor.text(culprit.path), 1, reason)], {})


def count_in_workers(workspace: Workspace) -> None:
    """Counts what metrics need, so that the first to ask for them does not wait. They count whatever is left over."""
    from viewer.metrics.slices import runs_to_count

    lots = runs_to_count(workspace.store)
    with _pool(workspace, 0, _worker_count()) as pool, suppress(BrokenProcessPool):
        list(pool.map(_count, lots) if pool else ())


def _worker_count() -> int:
    return min(MAX_WORKERS, os.cpu_count() or 1)


@contextmanager
def _pool(workspace: Workspace, sync_began_at: int, workers: int) -> Iterator[ProcessPoolExecutor | None]:
    """None where there is no shared memory for its locks, as in some sandboxes."""
    context = _start_method(workspace)
    lifeline, held_end = context.Pipe(duplex=False)
    in_background = threading.current_thread() is not threading.main_thread()
    setup = (lifeline, held_end, workspace.home, workspace.settings, sync_began_at, in_background)
    pool = None
    with suppress(OSError), redirect_stderr(sys.__stderr__):  # it needs a real one, and the interface has replaced it
        pool = ProcessPoolExecutor(workers, context, _start_worker, (context.Barrier(workers), *setup))
    try:
        yield pool
    finally:
        held_end.close()
        if pool:
            pool.shutdown(cancel_futures=True)


def _run(
    workspace: Workspace, sync_began_at: int, shares: list[list[Job]], workers: int
) -> Generator[Report, None, list[Job]]:
    """Returns the jobs that were left over when a worker died."""
    unfinished, workers = dict.fromkeys(chain.from_iterable(shares)), min(workers, len(shares))
    with _pool(workspace, sync_began_at, workers) as pool, suppress(BrokenProcessPool):
        if not pool:
            yield from map(Worker(workspace, sync_began_at, is_alone=True).index, shares)
            return []
        futures = [*(pool.submit(_index, share) for share in shares), *(pool.submit(_finish) for _ in range(workers))]
        for future in as_completed(futures):
            report = future.result()
            workspace.redactor.known.recent |= report.secrets
            for job in report.written:
                del unfinished[job]
            yield report
    return list(unfinished)


def _start_method(workspace: Workspace) -> BaseContext:
    """Forking saves each worker its imports, a fifth of a typical first sync. It is safe only with no other thread.

    Nor may a connection cross it. SQLite in the child would count the parent's locks as its own, and the parent could
    then delete the log that the child is writing to.
    """
    workspace.store.close()
    if sys.platform != "linux" or threading.active_count() > 1 or _has_a_database_open(workspace.home):
        return multiprocessing.get_context("spawn")
    for module in _USED_BY_WORKERS:
        import_module(module)
    return multiprocessing.get_context("fork")


def _has_a_database_open(home: Home) -> bool:
    """Only the system knows: a connection outlives `close` while a cursor is in use, and its thread until collected."""
    databases = tuple(os.path.realpath(path) for path in (home.trace_db, home.review_db))
    try:
        return any(os.path.realpath(entry).startswith(databases) for entry in os.scandir("/proc/self/fd"))
    except OSError:
        return True


def _shares(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    share: list[Job] = []
    size = 0
    for job in jobs:
        share.append(job)
        size += job.size
        if size >= BATCH_BYTES or len(share) >= BATCH_FILES:
            yield share
            share, size = [], 0
    if share:
        yield share


def _start_worker(
    finish_line: "Barrier",
    lifeline: Connection,
    held_end: Connection,
    home: Home,
    settings: Settings,
    sync_began_at: int,
    in_background: bool,
) -> None:
    global _workspace, _worker, _finish_line
    held_end.close()
    if in_background and sys.platform != "win32":
        os.nice(10)  # the screen comes first
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()
    _workspace = Workspace(home, settings)
    _worker, _finish_line = Worker(_workspace, sync_began_at, is_alone=finish_line.parties == 1), finish_line
    gc.freeze()
    gc.disable()  # parsed JSON has no cycles, and there is a great deal of it


def _exit_when_cut(lifeline: Connection) -> None:
    """The pipe closes when the parent is done, gives up or is killed."""
    try:
        lifeline.poll(None)
    finally:
        os._exit(0)


def _count(runs: list[RunHead]) -> None:
    from viewer.metrics.slices import count_and_save

    count_and_save(_workspace.store, runs)


def _index(share: list[Job]) -> Report:
    with locks.waiting(locks.Patience()):  # a fork inherits its parent's
        report = _worker.index(share)
    gc.collect(0)  # parsers do have cycles, and now there is little else to look through
    return report


def _finish() -> Report:
    """Each worker is given this once, as none returns from it until all have."""
    try:
        with locks.waiting(locks.Patience()):
            return _worker.finish()
    finally:
        _finish_line.wait()

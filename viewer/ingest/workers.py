"""Spreads indexing over processes. Each parses and commits for itself, so little crosses over."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, as_completed, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import cache
from itertools import chain

from viewer.ingest.jobs import BATCH_BYTES, BATCH_FILES, Job
from viewer.ingest.pool import Pool, pool_for, usual_size
from viewer.ingest.worker import Report, Worker
from viewer.store.write.cursors import Problem
from viewer.tracefiles.files import last_active
from viewer.workspace import Workspace

_MOST_QUEUED = 16

_worker_in_this_process = cache(Worker)


def index_in_workers(workspace: Workspace, sync_began_at: int, jobs: Sequence[Job]) -> Generator[Report, None, None]:
    """Yields as the jobs are done. Closing the iterator stops the workers, which is always safe."""
    with workspace.store.writing_traces():
        pass  # workers wait long for each other, so it is here that the caller learns of a store that is held
    jobs = sorted(jobs, key=lambda job: -last_active(job.path))
    unfinished = yield from _run(workspace, sync_began_at, list(_shares(jobs)), usual_size())
    while unfinished:
        # A worker died. With one file at a time, the first that is left over is the one that kills it.
        unfinished = yield from _run(workspace, sync_began_at, [[job] for job in unfinished], 1)
        if unfinished:
            culprit = unfinished.pop(0)
            reason = "the process that read this file died; it is tried again at the next sync"
            yield Report([culprit], [Problem(workspace.redactor.text(culprit.path), 1, reason)], {})


def _run(
    workspace: Workspace, sync_began_at: int, shares: list[list[Job]], size: int
) -> Generator[Report, None, list[Job]]:
    """Returns the jobs that were left over when a worker died."""
    unfinished, size = dict.fromkeys(chain.from_iterable(shares)), min(size, len(shares))
    with pool_for(workspace, size, may_fork=True) as pool, suppress(BrokenProcessPool):
        if not pool:
            yield from map(Worker(workspace, sync_began_at, is_alone=True).index, shares)
            return []
        for future in _done_by(pool, shares, sync_began_at, is_alone=size == 1):
            report = future.result()
            workspace.redactor.known.recent |= report.secrets
            for job in report.written:
                del unfinished[job]
            yield report
    return list(unfinished)


def _done_by(pool: Pool, shares: list[list[Job]], sync_began_at: int, *, is_alone: bool) -> Iterator[Future[Report]]:
    """Only a few are queued at a time, since each takes memory."""
    queued: list[Future[Report]] = []
    for share in shares:
        queued.append(pool.submit(_index, sync_began_at, is_alone, share))
        if len(queued) >= _MOST_QUEUED:
            done = wait(queued, return_when=FIRST_COMPLETED).done
            yield from (future for future in queued if future in done)
            queued = [future for future in queued if future not in done]
    yield from as_completed(queued + pool.submit_to_each(_finish, sync_began_at, is_alone))


def _shares(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """They get smaller towards the end, so that the workers finish together."""
    share: list[Job] = []
    size, left = 0, sum(job.size for job in jobs)
    for job in jobs:
        share.append(job)
        size, left = size + job.size, left - job.size
        if size >= min(BATCH_BYTES, max(left // 8, BATCH_BYTES // 4)) or len(share) >= BATCH_FILES:
            yield share
            share, size = [], 0
    if share:
        yield share


def _index(workspace: Workspace, sync_began_at: int, is_alone: bool, share: list[Job]) -> Report:
    return _worker_in_this_process(workspace, sync_began_at, is_alone=is_alone).index(share)


def _finish(workspace: Workspace, sync_began_at: int, is_alone: bool) -> Report:
    return _worker_in_this_process(workspace, sync_began_at, is_alone=is_alone).finish()

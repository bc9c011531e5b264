"""Works out in several processes what many answers rest on. Whoever asks for one does what is left over."""

from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress

from viewer.explain.findings import results
from viewer.ingest.pool import pool_for, usual_size
from viewer.store.read.metric_counts import RunHead
from viewer.store.read.results import text_bytes
from viewer.workspace import Workspace

_TASKS_AT_ONCE = 25


def examine(workspace: Workspace, tasks: Sequence[str], on_progress: Callable[[int, int], object]) -> None:
    """Progress is in bytes of the tasks' text."""
    lots = [tasks[start : start + _TASKS_AT_ONCE] for start in range(0, len(tasks), _TASKS_AT_ONCE)]
    sizes = [text_bytes(workspace.store, lot) for lot in lots]
    with pool_for(workspace, usual_size()) as pool, suppress(BrokenProcessPool):
        for done, future in enumerate([pool.submit(_examine, lot) for lot in lots] if pool else (), 1):
            future.result()
            on_progress(sum(sizes[:done]), max(1, sum(sizes)))


def count(workspace: Workspace) -> None:
    """What metrics need."""
    from viewer.metrics.slices import runs_to_count

    with pool_for(workspace, usual_size()) as pool, suppress(BrokenProcessPool):
        if pool:
            pool.submit_to_each(_count, [])  # so that they start while prices are looked up here
            for future in [pool.submit(_count, lot) for lot in runs_to_count(workspace.store)]:
                future.result()


def _examine(workspace: Workspace, tasks: list[str]) -> None:
    results.catch_up(workspace.store, tasks)


def _count(workspace: Workspace, runs: list[RunHead]) -> None:
    from viewer.metrics.slices import count_and_save

    count_and_save(workspace.store, runs)

"""Works out in several processes what many answers rest on. Whoever asks for one does what is left over."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, suppress
from typing import Any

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
    with closing(_spread(workspace, _examine, lots)) as counts:
        for done in counts:
            on_progress(sum(sizes[:done]), max(1, sum(sizes)))


def count(workspace: Workspace) -> None:
    """What metrics need."""
    from viewer.metrics.slices import runs_to_count

    list(_spread(workspace, _count, runs_to_count(workspace.store)))


def _spread(workspace: Workspace, work: Callable[..., None], lots: Sequence[Any]) -> Generator[int, None, None]:
    """Yields how many lots are done."""
    with pool_for(workspace, usual_size()) as pool, suppress(BrokenProcessPool):
        for done, future in enumerate([pool.submit(work, lot) for lot in lots] if pool else (), 1):
            future.result()
            yield done


def _examine(workspace: Workspace, tasks: list[str]) -> None:
    results.catch_up(workspace.store, tasks)


def _count(workspace: Workspace, runs: list[RunHead]) -> None:
    from viewer.metrics.slices import count_and_save

    count_and_save(workspace.store, runs)

"""One pass over the trace folders: find what has changed and index it, newest first."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from viewer import clock
from viewer.home import may_be_our_database
from viewer.ingest import discovery
from viewer.ingest.discovery import Root
from viewer.ingest.jobs import Job, recipe, still_holds
from viewer.ingest.wanted_reasoning import store_wanted_reasoning
from viewer.sources import plug_ins
from viewer.sources.registry import readers
from viewer.store.read.results import outdated
from viewer.store.write import backlog, cursors, history_index, late_secrets, upgrades
from viewer.store.write.cursors import Problem
from viewer.tracefiles.files import stamp_of
from viewer.workspace import Workspace

# Less work than this is done sooner than workers can start.
_BYTES_FOR_WORKERS = 8 * 1024 * 1024
_BYTES_A_FILE = 32 * 1024  # what opening a file costs, in bytes of reading
_FILES_AT_ONCE = 500
_TASKS_FOR_WORKERS = 150
_CALLS_TO_COUNT_AHEAD = 40_000  # `stats` counts fewer in a third of a second


class Progress(NamedTuple):
    done: int  # bytes
    total: int


class SyncReport(NamedTuple):
    files: int
    problems: list[Problem]


def sync(
    workspace: Workspace,
    roots: Iterable[Root],
    on_progress: Callable[[Progress], None] = lambda progress: None,
    *,
    bytes_for_workers: int = _BYTES_FOR_WORKERS,
) -> SyncReport:
    """`on_progress` is called only for a large job. It may raise to stop the sync; what was committed stays."""
    workspace, began_at = workspace.whole(), clock.now()
    problems: list[Problem] = []
    if upgrades.are_owed(workspace.store):
        from viewer.ingest.upgrades import correct_stored_runs

        correct_stored_runs(workspace.store, lambda done, total: on_progress(Progress(done, total)))
    jobs, annotations = _changed_files(workspace, roots, problems)
    if cursors.regrouping_is_due(workspace.store):
        from viewer.store.write.grouping import catch_up

        catch_up(workspace.store)
    files = len(jobs) + len(annotations)
    is_large = sum(job.size + _BYTES_A_FILE for job in jobs) >= bytes_for_workers and bool(jobs)
    if is_large:
        problems += _index_in_workers(workspace, began_at, jobs, on_progress)
        jobs = []
    if jobs or annotations:
        from viewer.ingest.indexer import Indexer

        problems += Indexer(workspace, began_at).index(jobs + annotations)
    if backlog.exists(workspace.store):
        from viewer.ingest.indexer import Indexer

        problems += Indexer(workspace, began_at).catch_up()
    if changed_tasks := list(outdated(workspace.store)):
        examine(workspace, changed_tasks, on_progress, in_workers=bytes_for_workers < sys.maxsize)
    if history_index.count_unlearned(workspace.store.db):
        from viewer.ingest.words_and_causes import learn_from_stored

        learn_from_stored(workspace.store, lambda done, total: on_progress(Progress(done, total)))
    store_wanted_reasoning(workspace)
    if late_secrets.is_check_due(workspace.store):
        from viewer.ingest.late_secrets import queue_for_scrubbing

        queue_for_scrubbing(workspace)
    if is_large:
        _count_ahead(workspace)
    return SyncReport(files, problems + broken_plug_ins(workspace))


def examine(
    workspace: Workspace, tasks: list[str], on_progress: Callable[[Progress], None], *, in_workers: bool = True
) -> None:
    """Brings the tasks' briefs and findings up to date. `on_progress` is called only for a large job."""
    from viewer.explain.findings import results

    tasks = results.unexamined(workspace.store, tasks)
    if in_workers and len(tasks) >= _TASKS_FOR_WORKERS:
        from viewer.ingest import ahead

        ahead.examine(workspace, tasks, lambda done, total: on_progress(Progress(done, total)))
    results.catch_up(workspace.store, tasks)


def broken_plug_ins(workspace: Workspace) -> list[Problem]:
    return [Problem(f"plug-in {name}", 0, workspace.redactor.text(why)) for name, why in plug_ins.failures.items()]


def unreadable_path(workspace: Workspace, path: str, error: OSError) -> Problem:
    return Problem(workspace.redactor.text(path), 1, f"cannot be read: {error.strerror}")


def _index_in_workers(
    workspace: Workspace, began_at: int, jobs: Sequence[Job], on_progress: Callable[[Progress], None]
) -> list[Problem]:
    from viewer.ingest.workers import index_in_workers

    problems: list[Problem] = []
    done, total = 0, sum(job.size for job in jobs)
    on_progress(Progress(done, total))
    with closing(index_in_workers(workspace, began_at, jobs)) as reports:
        for report in reports:
            problems += report.problems
            done += sum(job.size for job in report.written)
            on_progress(Progress(done, total))
    return problems


def _count_ahead(workspace: Workspace) -> None:
    from viewer.ingest import ahead
    from viewer.store.read.metric_counts import uncounted_calls

    if uncounted_calls(workspace.store) >= _CALLS_TO_COUNT_AHEAD:
        ahead.count(workspace)


def _changed_files(workspace: Workspace, roots: Iterable[Root], problems: list[Problem]) -> tuple[list[Job], list[Job]]:
    """The files to read, and those to read after them."""
    recipes = {name: recipe(reader, workspace) for name, reader in readers().items()}
    changed: dict[str, tuple[float, Job]] = {}

    def unreadable(path: str, error: OSError) -> None:
        problems.append(unreadable_path(workspace, path, error))

    for root, files in _files_in(roots, unreadable):
        found = {cursors.source_id(path): (path, status) for path, status in files}
        known = cursors.stamps(workspace.store, found)
        for source, (path, status) in found.items():
            reader, read_under, stamp, offset = known.get(source, ("", None, None, 0))
            holds = still_holds(read_under, recipes.get(reader))
            if (stamp and stamp == stamp_of(path, status) and holds) or path in changed:
                continue
            if may_be_our_database(path) and os.path.samefile(os.path.dirname(path), workspace.home.data):
                continue
            if (root.named and path == root.path) or discovery.is_trace(root, path):
                unread = status.st_size - offset if holds and offset <= status.st_size else None
                job = Job(path, root.reader.name if root.reader else None, status.st_size if unread is None else unread)
                changed[path] = status.st_mtime, job
    jobs: tuple[list[Job], list[Job]] = [], []
    for _, job in sorted(changed.values(), key=lambda entry: -entry[0]):
        jobs[bool(job.reader and readers()[job.reader].annotates(Path(job.path)))].append(job)
    return jobs


def _files_in(
    roots: Iterable[Root], unreadable: Callable[[str, OSError], None]
) -> Iterator[tuple[Root, list[tuple[str, os.stat_result]]]]:
    """A few at a time, as workers would inherit the memory that all of them take."""
    for root in roots:
        files = discovery.walk(root.path, unreadable, root.reader)
        while some := list(islice(files, _FILES_AT_ONCE)):
            yield root, some

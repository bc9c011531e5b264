"""One process's part in a large sync: it indexes shares of the files, and examines the tasks that they change."""

from typing import NamedTuple

from viewer.explain.findings.results import Results
from viewer.ingest.indexer import Indexer
from viewer.ingest.jobs import Job
from viewer.store.read.results import outdated, revision_of
from viewer.store.write import backlog
from viewer.store.write.cursors import Problem, source_id
from viewer.workspace import Workspace


class Report(NamedTuple):
    written: list[Job]  # since the last report
    problems: list[Problem]
    secrets: dict[str, bytes]  # with them at hand, the search for late ones is quick


class Worker:
    """While another is writing to the store, it goes on to its next share instead of waiting."""

    def __init__(self, workspace: Workspace, sync_began_at: int, *, is_alone: bool) -> None:
        self._workspace, self._store, self._is_alone = workspace, workspace.store, is_alone
        self._indexer, self._results = Indexer(workspace, sync_began_at), Results(workspace.store)
        self._unreported: list[Job] = []
        self._unexamined: dict[str, int] = {}  # tasks, with the revisions that this worker left them at

    def index(self, share: list[Job]) -> Report:
        self._unreported += share
        return self._report(self._indexer.index(share, may_hold=not self._is_alone))

    def finish(self) -> Report:
        """With a backlog, tasks are left to the parent, since clearing it would outdate their results."""
        with self._results:
            problems = self._indexer.index([])
            if backlog.exists(self._store):
                return Report(self._unreported, problems, self._workspace.redactor.known.recent)
            report = self._report(problems)
            self._examine([])
        return report

    def _report(self, problems: list[Problem]) -> Report:
        written: list[Job] = []
        if not self._indexer.is_holding:
            written, self._unreported = self._unreported, []
            self._examine(written)
        return Report(written, problems, self._workspace.redactor.known.recent)

    def _examine(self, written: list[Job]) -> None:
        """A task that has more files to come would only be examined again, so each waits for one share."""
        changed = outdated(self._store, [source_id(job.path) for job in written])
        waiting, self._unexamined = self._unexamined, changed
        self._results.catch_up(task for task, revision in waiting.items() if revision_of(self._store, task) == revision)
        if not self._store.is_being_written():
            self._results.save()

"""Reads files into the store. Any number of indexers may run at once, in one whydid or in several."""

import os
import time
from collections.abc import Iterable, Iterator

from viewer.ingest import discovery
from viewer.ingest.jobs import BATCH_BYTES, BATCH_FILES, Job, recipe, still_holds
from viewer.ingest.reading import FileReading, ReadBatch, explain_failure
from viewer.sources.registry import readers
from viewer.store.sqlite_errors import blames_the_data
from viewer.store.write import checkouts, cursors, reasoning
from viewer.store.write.cursors import Problem
from viewer.store.write.writer import Writer
from viewer.tasks.importing import import_queued_reviews
from viewer.tracefiles.files import stamp_of
from viewer.tracefiles.reasoning import read_from_sources, redacted_reasoning
from viewer.workspace import Workspace

# Recounting a giant run after each of its batches would take quadratic time, so a slow recount earns a rest.
_SLOW_RECOUNT_S = 0.05
_REST_PER_RECOUNT = 20
_MOST_BATCHES_HELD = 2


class Indexer:
    def __init__(self, workspace: Workspace, sync_began_at: int) -> None:
        workspace = workspace.whole()
        self._workspace, self._store, self._sync_began_at = workspace, workspace.store, sync_began_at
        self._pending: list[tuple[Job, ReadBatch]] = []
        self._overtaken: set[Job] = set()
        self._failed: set[Job] = set()
        self._problems: list[Problem] = []
        self._rests_until = 0.0
        self._known_version = workspace.redactor.known.version()  # what is packed from now on lacks these secrets

    @property
    def is_holding(self) -> bool:
        return bool(self._pending)

    def index(self, jobs: Iterable[Job], *, may_hold: bool = False) -> list[Problem]:
        """Returns the problems met. Small files share a commit. This may leave a backlog, for `catch_up`.

        With `may_hold`, a batch that would have to wait for the store is kept for the next call.
        """
        self._problems, self._failed, jobs = [], set(), list(jobs)
        if not self._pending:
            self._known_version = self._workspace.redactor.known.version()
        while jobs or (self._pending and not may_hold):
            self._overtaken = set()
            for job in jobs:
                for stretch in self._stretches(job):
                    self._pending.append((job, stretch))
                    if self._batches_pending() >= 1:
                        self._commit(may_hold)
                    if job in self._overtaken or job in self._failed:
                        break
            self._commit(may_hold)
            jobs = list(self._overtaken - self._failed)  # another process got there first; see what it has left
        return self._problems

    def catch_up(self) -> list[Problem]:
        """Clears the backlog, whoever left it."""
        self._rests_until, self._overtaken = 0.0, set()
        self._write([])
        self._follow_up([])
        revived = self._overtaken
        return self.index(revived) + self.catch_up() if revived else []

    def _stretches(self, job: Job) -> Iterator[ReadBatch]:
        cursor = cursors.load_cursor(self._store, cursors.source_id(job.path))
        try:
            reader = readers()[job.reader] if job.reader else discovery.recognise(job.path)
            reader = reader or readers()[discovery.OWN_FORMAT]
            holds = still_holds(cursor.recipe, recipe(reader, self._workspace))
            if not holds or cursor.stamp != stamp_of(job.path, os.stat(job.path)):
                yield from FileReading(job.path, reader, cursor, self._workspace)
        except FileNotFoundError:
            pass
        except Exception as error:
            self._give_up(job, cursor.line, error)

    def _give_up(self, job: Job, line: int, error: Exception) -> None:
        """No file may cost the others. This one is tried again at the next sync."""
        redact = self._workspace.redactor.text
        self._failed.add(job)
        self._problems.append(Problem(redact(job.path), line, redact(explain_failure(error))))

    def _batches_pending(self) -> float:
        return max(len(self._pending) / BATCH_FILES, sum(stretch.size for _, stretch in self._pending) / BATCH_BYTES)

    def _commit(self, may_hold: bool) -> None:
        if self._pending and not (
            may_hold and self._batches_pending() < _MOST_BATCHES_HELD and self._store.is_being_written()
        ):
            pending, self._pending = self._pending, []
            self._write_what_fits(pending)
            self._follow_up([stretch for _, stretch in pending])

    def _write_what_fits(self, pending: list[tuple[Job, ReadBatch]]) -> None:
        try:
            self._write(pending)
        except Exception as error:
            if not blames_the_data(error):
                raise
            if len(pending) == 1:
                self._give_up(pending[0][0], pending[0][1].first_line, error)
                return
            for job, stretch in pending:
                if job not in self._failed:
                    self._write_what_fits([(job, stretch)])

    def _write(self, pending: list[tuple[Job, ReadBatch]]) -> None:
        settings, problems = self._workspace.settings, []
        with self._store.writing_traces() as db:
            writer = Writer(self._store, db, sync_began_at=self._sync_began_at, privacy=self._workspace.privacy_tokens)
            for job, stretch in pending:
                cursor = stretch.cursor
                if job in self._overtaken or not cursors.advance(db, cursor, stretch.first_line, stretch.problems):
                    self._overtaken.add(job)
                    continue
                writer.write(stretch.batch, cursor.id, readers()[str(cursor.reader)].standing)
                problems += [Problem(cursor.path, *problem) for problem in stretch.problems if cursor.path]
            writer.note_rules(self._workspace.built_in_redactor.rules_version)
            if self._workspace.redactor.known.version() != self._known_version:
                writer.note_missed_secrets(self._known_version)
            began = time.thread_time()
            writer.finish(may_postpone=began < self._rests_until)
            checkouts.place_threads(db, self._workspace.redactor.identifier)
            if settings.reasoning == "failed":
                writer.mark_reasoning_near_failures()
            if (took := time.thread_time() - began) > _SLOW_RECOUNT_S:
                self._rests_until = began + took * _REST_PER_RECOUNT
            self._overtaken.update(Job(path, reader, 0) for path, reader in writer.revive_sampled_runs())
        self._problems += problems

    def _follow_up(self, stretches: list[ReadBatch]) -> None:
        self._store_wanted_reasoning(stretches)
        import_queued_reviews(self._workspace)

    def _store_wanted_reasoning(self, stretches: list[ReadBatch]) -> None:
        if self._workspace.settings.reasoning == "never" or not (wanted := reasoning.wanted(self._store)):
            return
        held = {key: text for stretch in stretches for key, text in stretch.unstored_reasoning.items()}
        texts = redacted_reasoning(
            self._workspace, {at: held[key] for at in wanted if (key := (at.thread_key, at.key)) in held}
        )
        texts |= read_from_sources(self._workspace, (at for at in wanted if at.event not in texts))
        reasoning.save(self._store, wanted, texts)

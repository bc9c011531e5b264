"""Keeps each task's results up to date in the store, examining it again only as far as it has changed."""

import time
import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache

from viewer.explain.findings.kinds import Detection
from viewer.explain.work.digest import Digest
from viewer.model import JsonObject
from viewer.settings import CheckSettings
from viewer.store.connection import Store
from viewer.store.read import results as stored
from viewer.store.sql import encode
from viewer.store.sqlite_errors import if_writable
from viewer.store.write.reasoning import mark_behind
from viewer.store.write.results import save

_RULES = 8  # raise it when a rule changes; tasks are then examined again as they are looked at
_SAVE_EVERY_S = 0.5


class Results:
    """Saves in batches, and on leaving its `with` block. Once `cancelled` says so, answers are empty."""

    def __init__(self, store: Store, cancelled: Callable[[], bool] = lambda: False) -> None:
        self._store, self._cancelled = store, cancelled
        self._recipe = recipe_of(store.settings.checks)
        self._unsaved: list[JsonObject] = []
        self._cited: set[int] = set()  # by the findings among those, and not before
        self._saved_at = time.monotonic()

    def __enter__(self) -> "Results":
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def digest(self, task: str) -> Digest:
        if time.monotonic() > self._saved_at + _SAVE_EVERY_S:
            self.save()
        with self._store.snapshot():
            revision = stored.revision_of(self._store, task)
            last = stored.stored_results(self._store, task, self._recipe)
            if revision is None or (last and last.is_current):
                return Digest(**last.digest) if last else Digest()
            pages = stored.stored_pages(self._store, task) if last else []
        from viewer.explain.findings.examination import examine

        if not (found := examine(self._store, task, pages, last and last.changed_from, self._cancelled)):
            return Digest()
        digest, reasons, pages = found
        row = {"task": task, "recipe": self._recipe, "revision": revision, "reasons": stored.bits_of(reasons)}
        row |= {
            "tests": digest.state_of("tests").value,
            "findings": encode({each.id: each.kind for each in detections(digest)}).decode(),
        }
        self._unsaved.append(row | {"digest": encode(digest.as_json()), "pages": encode(pages)})
        self._cited |= _cited_in(digest) - _cited_in(Digest(**last.digest) if last else Digest())
        return digest

    def catch_up(self, tasks: Iterable[str]) -> None:
        """The newest first."""
        for task in unexamined(self._store, tasks):
            if not self._cancelled():
                self.digest(task)

    def save(self) -> None:
        if self._unsaved:
            with if_writable(), self._store.writing_traces() as db:
                save(db, self._unsaved)
                mark_behind(db, self._cited)
        self._unsaved, self._cited, self._saved_at = [], set(), time.monotonic()


@lru_cache(maxsize=4)
def recipe_of(own: CheckSettings) -> int:
    return zlib.crc32(repr((_RULES, *own)).encode())


def unexamined(store: Store, tasks: Iterable[str]) -> list[str]:
    """Newest first."""
    return stored.unexamined(store, tasks, recipe_of(store.settings.checks))


def digest_of_task(store: Store, task: str) -> Digest:
    with Results(store) as results:
        return results.digest(task)


def catch_up(store: Store, tasks: Iterable[str], cancelled: Callable[[], bool] = lambda: False) -> None:
    """Bring the tasks' stored results up to date."""
    with Results(store, cancelled) as results:
        results.catch_up(tasks)


def detections(digest: Digest) -> list[Detection]:
    """One that runs on through several pages is found in each."""
    found: dict[str, Detection] = {}
    for detection in (Detection(*fields) for fields in digest.findings):
        earlier = found.get(detection.id, detection)
        has_grown = set(detection.cited) >= set(earlier.cited)
        found[detection.id] = detection if has_grown else earlier._replace(cited=earlier.cited + detection.cited)
    return list(found.values())


def _cited_in(digest: Digest) -> set[int]:
    return {event for fields in digest.findings for event in Detection(*fields).cited}

"""Runs the rules over a task, a page of entries at a time, so that an append costs only the last page."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from viewer.explain.findings.evidence import Evidence
from viewer.explain.findings.triggers import detect
from viewer.explain.work.calls import ErasedError
from viewer.explain.work.digest import Digest
from viewer.explain.work.digesting import digest_of
from viewer.explain.work.endings import jobs_left_running, last_question
from viewer.explain.work.guard import guarded
from viewer.explain.work.stored_signs import sign_stored
from viewer.explain.work.trail import Trail
from viewer.model import Json, JsonObject
from viewer.store.connection import Store
from viewer.store.read.entries import Entry, entries_from, folders_of, turn_beginnings
from viewer.store.read.results import CheckState, Need
from viewer.store.views import END

PAGE = 500  # entries
PAGES_BACK = 6  # that a rule may look back on


class Page(NamedTuple):
    start: int  # ords
    stop: int
    members: int  # changes if turns that began before its stop join or leave the task
    digest: JsonObject


class Examined(NamedTuple):
    digest: Digest
    reasons: list[Need]  # those that the record alone decides
    pages: list[Json]


def examine(
    store: Store, task: str, earlier: list[Json], changed_from: int | None, cancelled: Callable[[], bool]
) -> Examined | None:
    """`earlier` has the pages of the last time. None if it was cancelled, or the task was erased meanwhile."""
    sign_stored(store, task, store.settings.checks)
    turns = turn_beginnings(store, task)
    pages = [page for page in map(Page._make, earlier) if page.stop <= (END if changed_from is None else changed_from)]
    if pages and pages[-1].members != _members(turns, pages[-1].stop):
        pages = []
    with suppress(ErasedError):
        for start, stop, digest in store.step_by_step(_new_pages(store, task, pages)):
            pages.append(Page(start, stop, _members(turns, stop), digest.as_json()))
            if cancelled():  # which may wait
                return None
        whole = Digest()
        for page in pages:
            whole.add(Digest(**page.digest))
        return Examined(whole, _reasons(store, task, whole), [list(page) for page in pages])
    return None


def _new_pages(store: Store, task: str, kept: Sequence[Page]) -> Iterator[tuple[int, int, Digest]]:
    start = kept[-1].stop if kept else 0
    if start == END:
        return
    entries = entries_from(store, task, kept[-PAGES_BACK:][0].start if kept else 0)
    folders, evidence = folders_of(store, task), Evidence(store, task)
    first = sum(entry.ord < start for entry in entries) if start else 0
    while start < END:
        after = _end_of_page(entries, first)
        stop = entries[after].ord if after < len(entries) else END
        back = max(0, first - PAGES_BACK * PAGE)
        trail = Trail(store, entries[back:after], first - back, folders)
        yield start, stop, _examined(trail, evidence := evidence.for_next_page(), task, stop)
        first, start = after, stop


def _examined(trail: Trail, evidence: Evidence, task: str, stop: int) -> Digest:
    digest = digest_of(trail)
    digest.findings = [list(found) for found in detect(trail, evidence, task, stop, digest.tripped)]
    return digest


def _end_of_page(entries: Sequence[Entry], first: int) -> int:
    """Entries of one moment stay together."""
    after = min(first + PAGE, len(entries))
    while after < len(entries) and entries[after].ord == entries[after - 1].ord:
        after += 1
    return after


def _members(turns: Sequence[tuple[int, int, int]], stop: int) -> int:
    return hash(tuple(turn for turn in turns if turn[0] < stop))


def _reasons(store: Store, task: str, digest: Digest) -> list[Need]:
    tests = digest.state_of("tests")
    is_unfinished = digest.has_open_items
    with guarded("jobs", digest.tripped):
        is_unfinished = is_unfinished or bool(jobs_left_running(store, digest))
    holding = {
        Need.QUESTION: last_question(store, task) is not None,
        Need.TESTS_FAILED: tests is CheckState.FAILED,
        Need.FORCE_PUSHED: digest.force_pushed,
        Need.TESTS_STALE: tests in (CheckState.STALE, CheckState.UNKNOWN) and "tests" in digest.edited_after,
        Need.UNTESTED: tests is CheckState.NONE and digest.last_edit is not None,
        Need.UNFINISHED: is_unfinished,
    }
    return [need for need, holds in holding.items() if holds]

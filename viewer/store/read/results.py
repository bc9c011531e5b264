"""What examining each task has found, and why a task needs a person as of now."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import orjson

from viewer.model import Json
from viewer.person import local_user
from viewer.store.connection import Store
from viewer.store.filters import Where
from viewer.store.sql import LISTED, column, listed, scalar


class Need(StrEnum):
    """Most urgent first."""

    WAITING = "waiting"
    QUESTION = "question"
    FAILED = "failed"
    TESTS_FAILED = "tests_failed"
    FINDING = "finding"
    FORCE_PUSHED = "force_pushed"
    TESTS_STALE = "tests_stale"
    UNTESTED = "untested"
    UNFINISHED = "unfinished"
    COMMENT = "comment"


class CheckState(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    STALE = "stale"  # source was edited after it passed
    NONE = "none"
    UNKNOWN = "unknown"  # the record hides the result


class Stored(NamedTuple):
    is_current: bool
    changed_from: int | None  # the lowest ord that has changed since
    digest: Json


_BITS = {need: 1 << place for place, need in enumerate(Need)}


def bits_of(needs: Iterable[Need]) -> int:
    return sum(_BITS[need] for need in set(needs))


def needs_in(bits: int) -> list[Need]:
    return [need for need, bit in _BITS.items() if bits & bit]


def _result(name: str) -> str:
    return f"(select {name} from task_results where task = task_list.id)"


# These are for a row of `task_list`, as of the task's last examination.
TESTS = _result("tests")
_OPEN = f"from json_each({_result('findings')}) where key not in (select id from dismissals)"
OPEN_FINDINGS = f"(select count(*) {_OPEN})"
OPEN_KINDS = f"(select json_group_array(value) {_OPEN})"
# Failing tests and open to-dos are how work in progress looks, and a verdict answers everything before it.
# The parameter is `reviewer`.
NEEDS = f"""(
    case when status in ('approved', 'dropped', 'changes_requested') then 0
    else coalesce({_result("reasons")}, 0) & iif(status in ('running', 'waiting'), {_BITS[Need.FORCE_PUSHED]}, -1)
         | (status = 'waiting') * {_BITS[Need.WAITING]} | (status = 'failed') * {_BITS[Need.FAILED]}
         | ({OPEN_FINDINGS} > 0) * {_BITS[Need.FINDING]} end
    | {_BITS[Need.COMMENT]} * exists (
        select 1 from notes where task = task_list.id and kind = 'comment' and not resolved and not deleted
        and (notes.unread or author is not ?
             and created_at > coalesce((select up_to from seen where task = task_list.id), 0))))"""


def reviewer(store: Store) -> str:
    """Whose own comments are no news."""
    return store.settings.author or local_user()


def revision_of(store: Store, task: str) -> int | None:
    revision: int | None = scalar(store.db, "select revision from tasks where id = ?", task)
    return revision


def stored_results(store: Store, task: str, recipe: int) -> Stored | None:
    query = """select r.revision = t.revision, changed_from, digest
               from task_results r join tasks t on t.id = task where task = ? and recipe = ?"""
    found = store.db.execute(query, (task, recipe)).fetchone()
    return Stored(bool(found[0]), found[1], orjson.loads(found[2])) if found else None


def stored_pages(store: Store, task: str) -> list[Json]:
    pages: list[Json] = orjson.loads(scalar(store.db, "select pages from task_results where task = ?", task) or "[]")
    return pages


def unexamined(store: Store, tasks: Iterable[str], recipe: int) -> list[str]:
    """Newest first."""
    query = f"""select id from tasks t where id in {LISTED} and not exists (
                    select 1 from task_results where task = t.id and revision = t.revision and recipe = ?)
                order by last_at desc"""
    return column(store.db, query, listed(tasks), recipe)


def text_bytes(store: Store, tasks: Iterable[str]) -> int:
    query = f"select total(size) from blocks where thread in (select thread from turns where task in {LISTED})"
    return int(scalar(store.db, query, listed(tasks)))


def outdated(store: Store, sources: Iterable[int] | None = None) -> dict[str, int]:
    """The tasks changed by indexing since they were examined, with their revisions: all, or those of some files."""
    of_sources = f"task in (select task from thread_sources join turns using (thread) where source in {LISTED})"
    where = Where().add("changed_from not null").add(of_sources, None if sources is None else listed(sources))
    query = f"select task, t.revision from task_results cross join tasks t on t.id = task where {where}"
    return dict(store.db.execute(query, where.parameters))


def with_findings(store: Store, tasks: list[str], recipe: int) -> list[str]:
    """Those of the tasks that have any, or may have, in the order given."""
    query = """select task from task_results r cross join tasks t on t.id = task
               where findings = '{}' and recipe = ? and r.revision = t.revision"""
    clear = set(column(store.db, query, recipe)) if len(tasks) > 1 else ()
    return [task for task in tasks if task not in clear]

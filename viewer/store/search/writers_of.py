"""The calls that may have written a file or made a commit. What each query reads is bounded by a name or a project."""

from collections.abc import Iterable
from typing import NamedTuple

from viewer.store.connection import Store
from viewer.store.read.events import events_by_id
from viewer.store.search.blocks import BlockScanner, blocks_that_may_hold
from viewer.store.search.terms import Term
from viewer.store.sql import LISTED, column, listed

# As in the index `changes_by_name`.
_FILE_NAME = "lower(substr(path, length(rtrim(path, replace(replace(path, '/', ''), '\\', ''))) + 1))"
_WENT_THROUGH = "e.outcome in ('success', 'unknown') and not e.copied"
_CALLS = f"from events e where thread in {LISTED} and kind = 'call' and not copied and not wraps"


class Place(NamedTuple):
    """Where a thread worked."""

    cwd: str | None
    project: str | None
    checkout: str | None
    branch: str | None


class Worker(NamedTuple):
    thread: int
    first_at: int
    last_at: int


class KnownCheckout(NamedTuple):
    folder: str
    remote: str
    project: str


class ChangedPath(NamedTuple):
    event: int
    thread: int
    at: int
    path: str


class Command(NamedTuple):
    """A shell command or a custom tool."""

    event: int
    thread: int
    at: int
    ended_at: int
    summary: str


def checkouts(store: Store) -> list[KnownCheckout]:
    return list(map(KnownCheckout._make, store.db.execute("select folder, remote, project from checkouts")))


def places(store: Store, threads: Iterable[int]) -> dict[int, Place]:
    columns = ", ".join(f"coalesce(t.{name}, run.{name})" for name in Place._fields)
    query = f"select t.id, {columns} from threads t join threads run on run.id = t.run where t.id in {LISTED}"
    return {thread: Place(*place) for thread, *place in store.db.execute(query, (listed(threads),))}


def threads_of(store: Store, projects: Iterable[str]) -> list[Worker]:
    """Sub-agents included."""
    query = f"""select distinct member.id, coalesce((select min(first_at) from turns where thread = member.id), 0),
                       member.last_at
                from checkouts cross join threads t on t.checkout = folder
                cross join threads member on member.run = t.run
                where checkouts.project in {LISTED} and t.project = checkouts.project and member.last_at not null"""
    return list(map(Worker._make, store.db.execute(query, (listed(projects),))))


def changes_named(store: Store, names: Iterable[str]) -> list[ChangedPath]:
    """To files of these names, in any folder and any letter case."""
    query = f"""select e.id, e.thread, e.at, path from changes cross join events e on e.id = event
                where {_FILE_NAME} in (select lower(value) from json_each(?)) and {_WENT_THROUGH}"""
    return list(map(ChangedPath._make, store.db.execute(query, (listed(names),))))


def changes_by(store: Store, threads: Iterable[int]) -> list[ChangedPath]:
    query = f"""select e.id, e.thread, e.at, path from events e indexed by events_in_order
                cross join changes on event = e.id where e.thread in {LISTED} and {_WENT_THROUGH}"""
    return list(map(ChangedPath._make, store.db.execute(query, (listed(threads),))))


def commands_of(store: Store, threads: Iterable[int]) -> list[Command]:
    """Those that ran and left no diff, oldest first."""
    query = f"""select id, thread, at, coalesce(ended_at, at + cast(duration_ms as integer), at), coalesce(summary, '')
                {_CALLS} and coalesce(action, 'other') in ('shell', 'script', 'other', 'edit', 'poll')
                and (outcome in ('success', 'unknown') or outcome = 'failed' and action in ('shell', 'poll'))
                and not exists (select 1 from changes where event = id) order by ord, id"""
    return list(map(Command._make, store.db.execute(query, (listed(threads),))))


def calls_that_print_commits(store: Store, threads: Iterable[int], limit: int) -> list[int]:
    query = f"select id {_CALLS} and (summary like '%git log%' or summary like '%git commit%') limit ?"
    return column(store.db, query, listed(threads), limit)


def tasks_whose_calls_hold(store: Store, text: str) -> list[str]:
    """In the order that they first did. This one reads every project."""
    scanner = BlockScanner(store.db, [Term(text)], lambda kind, _: kind == "call")
    events = {event for block in blocks_that_may_hold(store.db, [text]) for event in scanner.events_in(block)}
    rows = sorted(events_by_id(store, events).values(), key=lambda row: row.at)
    return list(dict.fromkeys(row.task for row in rows if row.task))

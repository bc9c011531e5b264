"""Which reasoning is worth storing.

All of a failed run's; that of the replies at and after a failed call; and that behind a step which somebody commented
on or a finding cites.
"""

import sqlite3
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from viewer.display import one_line
from viewer.model import FAILURES
from viewer.store import meta
from viewer.store.connection import Store
from viewer.store.sql import LISTED, column, listed, scalar
from viewer.store.text.blocks import pack_blocks, write_blocks
from viewer.store.views import END

_LOOK_BACK = 200  # events; enough to reach the start of the previous reply
_FIRST_LISTED = LISTED.replace("?", "?1")
_UNSTORED = "kind = 'reasoning' and wanted is null"


class Locator(NamedTuple):
    event: int
    thread: int
    thread_key: str
    key: str
    source: int
    offset: int


def mark_wanted(db: sqlite3.Connection, thread: int, since: int) -> None:
    run = scalar(db, "select run.id from threads t join threads run on run.id = t.run"
                     " where t.id = ? and run.status = 'failed'", thread)  # fmt: skip
    if run:
        of_run = "thread in (select id from threads where run = ?)"
        db.execute(f"update events set wanted = 1 where {of_run} and {_UNSTORED}", (run,))
    elif since != END and scalar(db, "select 1 from turns where thread = ? and failures", thread):
        query = "select ord from events where thread = ? and ord < ? order by ord desc limit 1 offset ?"
        start = scalar(db, query, thread, since, _LOOK_BACK) or 0
        if not scalar(db, f"select 1 from events where thread = ? and ord >= ? and {_UNSTORED}", thread, start):
            return
        events = db.execute(
            """select id, kind, reply, outcome from events where thread = ? and ord >= ?
               and kind in ('reasoning', 'assistant', 'call') order by ord, id""",
            (thread, start),
        )
        db.execute(
            f"update events set wanted = 1 where id in {LISTED} and {_UNSTORED}", (listed(_near_failures(events)),)
        )


def _near_failures(events: Iterable[tuple[int, str, int | None, str | None]]) -> list[int]:
    replies: list[list[int]] = [[]]  # the reasoning of each
    failed: set[int] = set()
    last_reply, last_kind = None, None
    for event, kind, reply, outcome in events:
        # Where replies have no ids, words after a call begin the next one.
        if reply != last_reply if reply is not None else last_kind == "call" and kind != "call":
            replies.append([])
        last_reply, last_kind = last_reply if reply is None else reply, kind
        if kind == "reasoning":
            replies[-1].append(event)
        elif outcome in FAILURES:
            failed.add(len(replies) - 1)
    return [event for place in failed for reply in replies[place : place + 2] for event in reply]


def mark_behind(db: sqlite3.Connection, events: Iterable[int]) -> None:
    """Has the reasoning that led to these steps stored, in forks too. The next sync reads it."""
    query = f"""select thread, ord, id from events where id in {LISTED} and thread in (
                    select id from threads t where id in (select thread from events where id in {_FIRST_LISTED})
                    and exists (select 1 from events where thread = t.id and kind = 'reasoning'))"""
    places = db.execute(query, (listed(events),)).fetchall()
    behind = {thought for place in places for thought in _behind(db, place)}
    query = f"""update events set wanted = 1 where {_UNSTORED} and source not null and id in (
                    select o.id from events e join threads t on t.id = e.thread
                    join threads kin on kin.id = t.id or kin.family = t.family
                    cross join events o on o.thread = kin.id and o.key = e.key where e.id in {LISTED})"""
    db.execute(query, (listed(behind),))


def _behind(db: sqlite3.Connection, place: tuple[int, int, int]) -> list[int]:
    """The latest reasoning in its turn up to a thread, ord and event. It may come in several pieces."""
    query = """select id, kind from events where thread = ? and (ord, id) <= (?, ?)
               and kind in ('user', 'reasoning', 'assistant', 'call') order by ord desc, id desc limit ?"""
    found: list[int] = []
    for earlier, kind in db.execute(query, (*place, _LOOK_BACK)):
        if kind == "reasoning":
            found.append(earlier)
        elif found or kind == "user":
            break
    return found


def mark_commented(store: Store) -> None:
    """A comment never waits for this database, so this catches up with those written or imported since it last ran."""
    stamp = scalar(store.db, "select count(*) || ':' || sum(created_at) from notes where call not null")
    if stamp == meta.read(store.db, "commented"):
        return
    refs = column(store.db, "select distinct call from notes where call not null")
    splits = [(ref[:at], ref[at + 1 :]) for ref in refs for at, character in enumerate(ref) if character == "/"]
    query = """select e.id from threads named join threads t on t.run = named.run
               cross join events e on e.thread = t.id and e.key = ?2 where named.key = ?1"""
    with store.writing_traces() as db:
        mark_behind(db, [event for split in splits for event in column(db, query, *split)])
        meta.write(db, "commented", stamp)


def wanted(store: Store) -> list[Locator]:
    return _locators(store, "wanted = 1")


def locate(store: Store, events: Iterable[int]) -> list[Locator]:
    return _locators(store, f"id in {LISTED} and source not null", listed(events))


def _locators(store: Store, where: str, *parameters: str) -> list[Locator]:
    query = f"""select id, thread, (select key from threads where id = thread), key, source, source_offset
                from events where {where} order by source"""
    return [Locator(*row) for row in store.db.execute(query, parameters)]


def save(store: Store, locators: list[Locator], texts: Mapping[int, str]) -> None:
    """Store the redacted texts, by event. A locator without one is given up on, as its file is gone."""
    with store.writing_traces() as db:
        query = "update events set wanted = 0, summary = ? where id = ? and key = ? and wanted = 1"
        found = [
            at
            for at in locators
            if db.execute(query, (one_line(texts.get(at.event, "")) or None, at.event, at.key)).rowcount
            and at.event in texts
        ]
        for thread, group in groupby(sorted(found, key=lambda at: at.thread), lambda at: at.thread):
            ids = {at.key: at.event for at in group}
            parts = ((key, "text", 0, texts[event].encode()) for key, event in ids.items())
            write_blocks(db, thread, list(pack_blocks(parts)), ids)

"""What is needed to find stored text that holds a secret which became known only after it was written."""

import sqlite3
from collections.abc import Iterable, Iterator
from math import inf

import orjson

from viewer.store import meta
from viewer.store.connection import Store
from viewer.store.sql import LISTED, column, listed, scalar
from viewer.store.text.blocks import decompress
from viewer.store.write.pending_cleanup import owe


def is_check_due(store: Store) -> bool:
    """The size of their file is the version of the known secrets. Asking it here spares a quiet sync the redactor."""
    path = store.home.known_secrets
    return path.exists() and path.stat().st_size != checked_to(store.db)


def checked_to(db: sqlite3.Connection) -> int:
    """The version of the known secrets that all stored text has been checked against."""
    found = dict(db.execute("select name, value from meta where name in ('secrets_checked', 'secrets_missed')"))
    return int(min(found.get("secrets_checked", 0), found.get("secrets_missed", inf)))


def note_missed(db: sqlite3.Connection, version: int, threads: Iterable[int]) -> None:
    """Text is being written to these threads that was redacted without what came after that version."""
    meta.write(db, "secrets_missed", min(version, checked_to(db)))
    meta.write(db, "secrets_missed_in", listed({*missed_in(db), *threads}))


def missed_in(db: sqlite3.Connection) -> list[int]:
    return list(orjson.loads(meta.read(db, "secrets_missed_in") or "[]"))


def begin_check(db: sqlite3.Connection) -> int:
    """What is missed from here on is left for the next check."""
    version = checked_to(db)
    meta.remove(db, "secrets_missed")
    meta.write(db, "secrets_checked", version)
    return version


def end_check(db: sqlite3.Connection, version: int, threads: Iterable[int], *, found: bool) -> None:
    meta.write(db, "secrets_checked", version)
    if meta.read(db, "secrets_missed") is None:
        meta.remove(db, "secrets_missed_in")
    db.executemany("insert or ignore into unscrubbed (thread) values (?)", [(thread,) for thread in threads])
    if found:
        owe(db, "scrub")


def threads_by_run(db: sqlite3.Connection) -> dict[int, dict[int, str]]:
    runs: dict[int, dict[int, str]] = {}
    for run, thread, key in db.execute("select run, id, key from threads"):
        runs.setdefault(run, {})[thread] = key
    return runs


def keys_in_runs_of(db: sqlite3.Connection, keys: Iterable[str]) -> frozenset[str]:
    """These threads, and all that share a run with one of them."""
    query = f"select key from threads where run in (select run from threads where key in {LISTED})"
    given = frozenset(keys)
    return given.union(column(db, query, listed(given)))


def stored_block(db: sqlite3.Connection, block: int) -> tuple[int, bytes] | None:
    """Its thread and its text."""
    found = db.execute("select thread, data from blocks where id = ?", (block,)).fetchone()
    return (found[0], decompress(found[1])) if found else None


def texts_of(db: sqlite3.Connection, threads: Iterable[int]) -> Iterator[bytes]:
    """A block at a time, with no statement left open in between."""
    for block in column(db, f"select id from blocks where thread in {LISTED}", listed(threads)):
        if stored := stored_block(db, block):
            yield stored[1]


def titles(db: sqlite3.Connection) -> list[tuple[int, str]]:
    """By thread. They are the only words of a run that no block holds."""
    query = """select id, coalesce(title, '') || ' ' || coalesce(agent_title, '') from threads
               where title not null or agent_title not null"""
    return db.execute(query).fetchall()


def written_words(store: Store) -> str:
    """What people typed: comments, and the goals of tasks."""
    query = "select text from notes where text not null union all select goal from reviews where goal not null"
    return "\n".join(column(store.db, query))


def tool_of(db: sqlite3.Connection, event: int) -> str | None:
    tool: str | None = scalar(db, "select tool from events where id = ?", event)
    return tool

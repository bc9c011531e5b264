"""How far each file has been read, and what could not be read in it."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import NamedTuple

import orjson

from viewer.store.connection import Store
from viewer.store.sql import LISTED, Upsert, column, digest, listed, scalar

_upsert_source = Upsert("sources", "id")


@dataclass(slots=True)
class Cursor:
    id: int
    path: str | None = None
    reader: str | None = None
    recipe: str | None = None
    stamp: str | None = None
    offset: int = 0
    line: int = 1
    checksum: str | None = None
    state: bytes = b"{}"
    unknown: str = "{}"
    revision: int = 0


class Problem(NamedTuple):
    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}" if self.line else f"{self.file}: {self.reason}"


class SourceTotals(NamedTuple):
    files: int
    unknown_types: Counter[str]


def source_id(path: str) -> int:
    return digest(os.fsencode(path))


def load_cursor(store: Store, source: int) -> Cursor:
    return Cursor(*store.db.execute("select * from main.sources where id = ?", (source,)).fetchone() or (source,))


def stamps(store: Store, sources: Iterable[int]) -> dict[int, tuple[str, str | None, str | None, int]]:
    """The reader, recipe, stamp and offset of those of the files that have been read."""
    query = f"select id, reader, recipe, stamp, offset from main.sources indexed by sources_stamps where id in {LISTED}"
    return {row[0]: row[1:] for row in store.db.execute(query, (listed(sources),))}


def regrouping_is_due(store: Store) -> bool:
    return bool(scalar(store.db, "select 1 from pending_regroupings"))


def advance(db: sqlite3.Connection, cursor: Cursor, from_line: int, problems: Iterable[tuple[int, str]]) -> bool:
    """Save a cursor, unless another process has moved it since its previous revision was read."""
    if (scalar(db, "select revision from sources where id = ?", cursor.id) or 0) != cursor.revision - 1:
        return False
    _upsert_source(db, asdict(cursor))
    db.execute("delete from problems where source = ? and line >= ?", (cursor.id, from_line))
    db.executemany(
        "insert or ignore into problems (source, line, reason) values (?, ?, ?)",
        [(cursor.id, *problem) for problem in problems],
    )
    return True


def rewind(db: sqlite3.Connection, sources: Iterable[int]) -> list[tuple[str, str]]:
    """Have the files read again from their start. Returns their paths and readers."""
    query = f"""update sources set stamp = null, checksum = null, state = ?, revision = revision + 1
                where id in {LISTED} and path != '' returning path, reader"""
    return db.execute(query, (b"{}", listed(sources))).fetchall()


def drop_states(db: sqlite3.Connection, sources: Iterable[int]) -> None:
    """The files are then read from their start when they next change."""
    query = (
        f"update sources set checksum = null, offset = 0, line = 1, state = ?, unknown = '{{}}' where id in {LISTED}"
    )
    db.execute(query, (b"{}", listed(sources)))


def blank_unused(db: sqlite3.Connection, sources: Iterable[int]) -> None:
    """Of those files that no stored thread came from, keep only enough to know that they have been read."""
    query = f"""update sources set path = '' where id in {LISTED} and path not null
                and not exists (select 1 from thread_sources where source = id) returning id"""
    unused = column(db, query, listed(sources))
    drop_states(db, unused)
    db.execute(f"delete from problems where source in {LISTED}", (listed(unused),))


def standing_problems(store: Store) -> list[Problem]:
    query = """select path, p.line, reason from problems p join sources on sources.id = source
               where path is not null order by path, p.line"""
    return [Problem(*row) for row in store.db.execute(query)]


def totals_by_reader(store: Store) -> dict[str, SourceTotals]:
    query = """select reader, count(*), json_group_array(json(unknown)) filter (where unknown != '{}')
               from sources where reader not null group by 1"""
    return {
        reader: SourceTotals(files, sum(map(Counter, orjson.loads(unknown)), Counter()))
        for reader, files, unknown in store.db.execute(query)
    }

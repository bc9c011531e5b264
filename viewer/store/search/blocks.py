"""Which blocks may hold a text, and which events in a block do."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from viewer.store.search.terms import Term
from viewer.store.sql import LISTED, column, listed, scalar
from viewer.store.text.blocks import decompress

_SAMPLED_FILTERS = 128
_CACHED_BLOCKS = 16
_WORTH_NUMPY = 100  # blocks; a text that needs more is rare, and repays the import
_PART_FROM = """
    select event, kind, tool, copied, field, is_json, start, stop from parts cross join events on id = event
    where block = ?1 and stop > ?2
      and start >= coalesce((select max(start) from parts where block = ?1 and start <= ?2), 0)
    order by start limit 1"""


def blocks_that_may_hold(
    db: sqlite3.Connection, texts: Iterable[str], threads: Iterable[int] | None = None
) -> list[int]:
    """Newest first. Never misses a text, in any letter case, plain or inside JSON; a listed block may have none."""
    among = None if threads is None else column(db, f"select id from blocks where thread in {LISTED}", listed(threads))
    terms = list(map(Term, texts))
    return [block for block, _ in candidate_blocks(db, lambda bits: any(term.passes(bits) for term in terms), among)]


def candidate_blocks(
    db: sqlite3.Connection, passes: Callable[[bytes], bool], among: Iterable[int] | None = None, since: int = 0
) -> Iterator[tuple[int, int]]:
    """Each block whose filter passes, with the time of its newest event, newest first."""
    if among is None:
        rows = db.execute("select block, newest, bits from block_filters where newest >= ? order by 2 desc", (since,))
        return ((block, newest) for block, newest, bits in rows if passes(bits))
    rows = db.execute(f"select block, newest, bits from block_filters where block in {LISTED}", (listed(among),))
    found = [(block, newest or 0) for block, newest, bits in rows if passes(bits)]
    return iter(sorted(found, key=lambda pair: -pair[1]))


def rarest_first(db: sqlite3.Connection, terms: Sequence[Term]) -> list[Term]:
    if len(terms) < 2:
        return list(terms)
    sample = column(db, "select bits from block_filters order by newest desc limit ?", _SAMPLED_FILTERS)
    return sorted(terms, key=lambda term: (sum(map(term.passes, sample)), -len(term.text)))


class BlockScanner:
    """Finds the events that hold every term. Text that no part points at any more is never looked at."""

    def __init__(self, db: sqlite3.Connection, terms: Sequence[Term], looks_in: Callable[[str, str], bool]) -> None:
        self._db, self._terms, self._looks_in = db, terms, lru_cache(maxsize=None)(looks_in)
        self._lowered = lru_cache(_CACHED_BLOCKS)(lambda block: self._text(block).lower())
        self._text, self._scanned = lru_cache(1)(self._read), 0

    def events_in(self, block: int) -> list[int]:
        """Those that have the first term in this block, and the others anywhere."""
        first, *others = self._terms
        self._scanned += 1
        if not first.text.isascii() and not first.script_is_in(self._text(block)):
            return []
        if first.is_short and self._scanned > _WORTH_NUMPY and not first.may_be_in(self._text(block)):
            return []
        text, found, stop = self._lowered(block), [], 0
        while (place := first.next_in(text, stop)) >= 0:
            if not (part := self._db.execute(_PART_FROM, (block, place)).fetchone()):
                break
            event, kind, tool, copied, field, is_json, start, stop = part
            is_there = not copied and self._looks_in(kind, field) and first.is_in_part(text, is_json, start, stop)
            if is_there and self.holds(event, kind, tool, others):
                found.append(event)
        return found

    def holds(self, event: int, kind: str, tool: str | None, terms: Sequence[Term]) -> bool:
        if kind == "call" and self._looks_in(kind, "tool"):
            terms = [term for term in terms if not term.is_in(tool)]
        if not terms:
            return True
        query = "select field, block, is_json, start, stop from parts where event = ?"
        parts = [part for field, *part in self._db.execute(query, (event,)) if self._looks_in(kind, field)]
        return all(any(term.is_in_part(self._lowered(block), *place) for block, *place in parts) for term in terms)

    def _read(self, block: int) -> bytes:
        return decompress(scalar(self._db, "select data from blocks where id = ?", block))

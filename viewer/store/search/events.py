"""The events that answer a query, newest first. Only as much is read as the caller goes on to take."""

import heapq
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TypeAlias

from viewer.store.connection import Store
from viewer.store.filters import Scope, Where, sql_limit
from viewer.store.search.blocks import BlockScanner, candidate_blocks, rarest_first
from viewer.store.search.filters import event_conditions, tool_names
from viewer.store.search.query import Query
from viewer.store.sql import LISTED, column, listed
from viewer.store.text.blocks import blocks_of

Found: TypeAlias = tuple[int, int, int]  # at, ord and id, by which events are sorted
_Lead: TypeAlias = tuple[int, Callable[[], list[int]]]  # the latest time that it may give, and how to get its events
_FEW_EVENTS = 5000
_CALLS_AT_ONCE = 100


def matching_events(
    store: Store, query: Query, scope: Scope, task: str | None, limit: int | None, cancelled: Callable[[], bool]
) -> Iterator[Found]:
    where = event_conditions(store, query, scope, task)
    if not query.terms:
        sql = f"select at, ord, id from history where {where} order by at desc, ord desc, id desc limit ?"
        yield from store.db.execute(sql, (*where.parameters, sql_limit(limit)))
        return
    waiting: list[Found] = []  # negated, so that the heap gives the newest
    seen: set[int] = set()
    for newest, events in _leads(store, query, where, task, scope.since or 0):
        while waiting and -waiting[0][0] > newest:
            yield _negated(heapq.heappop(waiting))
        if cancelled():
            return
        if new := set(events()) - seen:
            seen |= new
            sql = f"select -at, -ord, -id from events_in_context where id in {LISTED} and {where}"
            for found in store.db.execute(sql, (listed(new), *where.parameters)):
                heapq.heappush(waiting, found)
    yield from map(_negated, sorted(waiting))


def _leads(store: Store, query: Query, where: Where, task: str | None, since: int) -> Iterator[_Lead]:
    terms = rarest_first(store.db, query.terms)
    scanner = BlockScanner(store.db, terms, query.looks_in)
    blocks = candidate_blocks(store.db, terms[0].passes, _blocks_within(store, where, task), since)
    leads: list[Iterator[_Lead]] = [((newest, partial(scanner.events_in, block)) for block, newest in blocks)]

    def calls_to(tool: str) -> Iterator[_Lead]:
        def holding(calls: list[tuple[int, int]]) -> list[int]:
            return [event for _, event in calls if scanner.holds(event, "call", tool, terms[1:])]

        rows = store.db.execute("select at, id from events where kind = 'call' and tool = ? order by at desc", (tool,))
        while calls := list(islice(rows, _CALLS_AT_ONCE)):
            yield calls[0][0], partial(holding, calls)

    if query.looks_in("call", "tool"):
        leads += [calls_to(tool) for tool in tool_names(store) if terms[0].is_in(tool)]
    return heapq.merge(*leads, key=lambda lead: -lead[0])


def _blocks_within(store: Store, where: Where, task: str | None) -> list[int] | None:
    """The blocks that the filters leave, where they leave few. Where they leave many, hits come soon anyway."""
    if task:
        return column(store.db, "select id from blocks where thread in (select thread from turns where task = ?)", task)
    if not where.parameters:
        return None
    events = column(store.db, f"select id from history where {where} limit ?", *where.parameters, _FEW_EVENTS)
    return blocks_of(store.db, events) if len(events) < _FEW_EVENTS else None


def _negated(found: Found) -> Found:
    return -found[0], -found[1], -found[2]

"""Writes batches. Writing one twice changes nothing, and the order of batches does not matter."""

import sqlite3
from collections.abc import Mapping, Sequence

from viewer.model import Standing
from viewer.store.connection import Store
from viewer.store.review import erased, exchange
from viewer.store.sql import FIRST, GREATEST, LEAST, LISTED, PATCHED, Upsert, column, listed, scalar
from viewer.store.text import blocks
from viewer.store.views import END
from viewer.store.write import (
    backlog,
    cursors,
    erase,
    forks,
    grouping,
    hidden_state,
    history_index,
    late_secrets,
    pending_cleanup,
    reasoning,
    results,
    sampling,
    setbacks,
    skip_erased,
    spending,
    threads,
    turn_times,
    turns,
    withdrawn_marks,
)
from viewer.store.write.batch import Batch, ThreadRows
from viewer.store.write.decisions import apply_decisions
from viewer.store.write.hidden_state import GLOB, State, of_kind
from viewer.store.write.merged_calls import clear_merged_calls

_LONGEST_BACKLOG = 2000  # threads; catching up with more would hold the write lock for long
_IF_KNOWN = "iif({new} = 'unknown', coalesce({old}, {new}), {new})"
_upsert_event = Upsert(
    "events",
    "id",
    dict.fromkeys(("thread", "key", "kind"), "{old}")
    | {"ord": LEAST, "at": LEAST, "facts": PATCHED, "outcome": _IF_KNOWN},
)
_upsert_request = Upsert(
    "requests",
    "thread, key",
    {"ord": LEAST, "at": LEAST} | dict.fromkeys((*forks.COUNTERS, "web_searches", "stated_usd"), GREATEST),
)
_upsert_stint = Upsert("stints", "thread, at")
_upsert_setup = Upsert("setups", "thread, at, digest", {"ord": FIRST})
_upsert_toolset = Upsert("toolsets", "hash")
_upsert_decision = Upsert("decisions", "thread, key", {"facts": PATCHED})


class Writer:
    """For one transaction: `write` any number of batches, then `finish`."""

    def __init__(self, store: Store, db: sqlite3.Connection, *, sync_began_at: int, privacy: Sequence[str]) -> None:
        """`privacy` holds the tokens of the globs and patterns that the batches were packed under."""
        self._store, self._db = store, db
        self._threads = threads.ThreadWriter(db, sync_began_at)
        self._globs = of_kind(GLOB, privacy)
        hidden_state.note_writer(db, privacy)
        self._has_gaps = erased.any_gaps(store)
        self._has_reviews = False  # they are imported next, and need their tasks
        self._changed: dict[int, int] = {}  # thread: the lowest ord that changed

    def write(self, batch: Batch, source: int, standing: Standing) -> None:
        for key in batch.excluded:
            self._exclude(key)
        left = [rows for rows in batch.threads if not self._has_gaps or skip_erased.sift(self._store, self._db, rows)]
        if batch.threads and not left:
            cursors.blank_unused(self._db, [source])
        for rows in left:
            if self._is_excluded(rows.key) or self._is_excluded(rows.fields.get("parent")):
                self._exclude(rows.key)
                continue
            for review in rows.reviews:
                self._has_reviews = True
                exchange.queue_review(self._db, review)
            held = scalar(self._db, "select standing from threads where key = ?", rows.key)
            if held is not None and held < standing:
                continue
            if batch.unmarks and (stored := scalar(self._db, "select id from threads where key = ?", rows.key)):
                withdrawn_marks.clear(self._db, stored, rows)
            thread = self._threads.write(rows, source, standing)
            if rows.events and held == Standing.STAND_IN != standing:
                erase.erase_events(self._db, [thread])
                self._changed[thread] = 0
            if batch.corrects:
                clear_merged_calls(self._db, thread, rows)
            if rows.events:
                results.note_edition(self._db, thread, batch.edition)
            changed_from = min(
                self._drop_superseded(thread, rows),
                self._write_events(thread, rows),
                self._write_requests(thread, rows),
                self._write_stints(thread, rows),
                self._first_without_model(thread) if "model" in rows.fields else END,
            )
            self._changed[thread] = min(changed_from, self._changed.get(thread, END))
            for setup in rows.setups:
                _upsert_setup(self._db, setup | {"thread": thread})
            for toolset in rows.toolsets:
                _upsert_toolset(self._db, toolset)
            for decision in rows.decisions:
                _upsert_decision(self._db, decision | {"thread": thread})

    def finish(self, *, may_postpone: bool) -> None:
        """Brings turns and tasks up to date, or leaves that to a later transaction."""
        self._changed = backlog.take(self._db, dict.fromkeys(self._threads.linked, END) | self._changed)
        if may_postpone and len(self._changed) < _LONGEST_BACKLOG and not self._has_reviews:
            backlog.leave(self._db, self._changed)
            self._changed = {}
            return
        for thread, ord in apply_decisions(self._db, self._changed):
            self._changed[thread] = min(ord, self._changed.get(thread, END))
        refresh(self._store, self._db, self._changed)

    def revive_sampled_runs(self) -> list[tuple[str, str]]:
        """Returns the files to read again, with their readers."""
        return sampling.revive(self._store, self._db, self._changed) if self._has_gaps else []

    def note_rules(self, version: str) -> None:
        pending_cleanup.note_rules(self._db, version, self._changed)

    def note_missed_secrets(self, version: int) -> None:
        late_secrets.note_missed(self._db, version, self._changed)

    def mark_reasoning_near_failures(self) -> None:
        for thread, since in self._changed.items():
            reasoning.mark_wanted(self._db, thread, since)

    def _write_events(self, thread: int, rows: ThreadRows) -> int:
        if not rows.events:
            return END
        db = self._db
        query = f"select key, id, ord from events where thread = ? and key in {LISTED}"
        known = db.execute(query, (thread, listed(rows.events))).fetchall()
        ids = {key: event for key, event, _ in known}
        earlier_blocks = blocks.blocks_of(db, ids.values()) if known else []
        if known:
            self._spare_whole_results(rows, list(ids.values()))
        last_id = scalar(db, "select coalesce(max(id), 0) from events")
        for number, (key, row) in enumerate(rows.events.items(), last_id + 1):
            row["id"], row["thread"] = ids.setdefault(key, number), thread
        _upsert_event.many(db, rows.events.values())
        blocks.write_blocks(db, thread, rows.blocks, ids)
        history_index.write(db, thread, rows, ids, known)
        results.add_signs(db, [(ids[key], bits) for key, bits in rows.signs.items() if key in ids])
        if known:
            blocks.drop_unused(db, earlier_blocks)
            db.executemany("delete from changes where event = ?", [(ids[key],) for key in rows.changes])
        db.executemany(
            "replace into changes (event, path, kind, added, removed) values (?, ?, ?, ?, ?)",
            [(ids[key], *change) for key, changes in rows.changes.items() for change in changes],
        )
        ords = [row["ord"] for row in rows.events.values()] + [ord for _, _, ord in known]
        return min(*ords, self._mark_wrappers(thread, rows))

    def _spare_whole_results(self, rows: ThreadRows, events: list[int]) -> None:
        """Long output lies in a side file, which may be gone when its transcript is read again."""
        query = f"""select key, result_bytes from parts seen cross join events on id = event
                    where event in {LISTED} and field = 'result_seen' and outcome not null and result_bytes not null"""
        stored = self._db.execute(query, (listed(events),))
        if cut := {(key, "result") for key, size in stored if rows.events[key].get("result_bytes", size) < size}:
            for key, _ in cut:
                del rows.events[key]["result_bytes"]
            left = (b._replace(ranges=[part for part in b.ranges if part[:2] not in cut]) for b in rows.blocks)
            rows.blocks = [block for block in left if block.ranges]

    def _mark_wrappers(self, thread: int, rows: ThreadRows) -> int:
        """A script call stops counting once it has a child, whichever of the two is written first."""
        calls = [row for row in rows.events.values() if row["kind"] == "call"]
        parents = {row["parent"] for row in calls if "parent" in row}
        if scripts := [row["ord"] for row in calls if row.get("action") == "script"]:
            query = "select parent from events where thread = ? and ord >= ? and kind = 'call' and parent not null"
            parents.update(column(self._db, query, thread, min(scripts)))
        if not parents:
            return END
        query = f"""update events set wraps = 1
                    where thread = ? and key in {LISTED} and action = 'script' and not wraps returning ord"""
        return int(min(column(self._db, query, thread, listed(parents)), default=END))

    def _drop_superseded(self, thread: int, rows: ThreadRows) -> int:
        if not rows.superseded:
            return END
        query = f"delete from requests where thread = ? and key in {LISTED} returning ord"
        return int(min(column(self._db, query, thread, listed(rows.superseded)), default=END))

    def _write_requests(self, thread: int, rows: ThreadRows) -> int:
        if not rows.requests:
            return END
        for row in rows.requests.values():
            row["thread"] = thread
        _upsert_request.many(self._db, rows.requests.values())
        query = f"select min(+ord) from requests where thread = ? and key in {LISTED}"  # + keeps to the key's index
        return int(scalar(self._db, query, thread, listed(row["key"] for row in rows.requests.values())))

    def _write_stints(self, thread: int, rows: ThreadRows) -> int:
        _upsert_stint.many(self._db, (stint | {"thread": thread} for stint in rows.stints))
        return int(min((stint["ord"] for stint in rows.stints), default=END))

    def _first_without_model(self, thread: int) -> int:
        """Such requests are priced by the thread's set-up."""
        return int(scalar(self._db, "select min(+ord) from requests where thread = ? and model is null", thread) or END)

    def _is_excluded(self, key: str | None) -> bool:
        return bool(key and self._globs and hidden_state.is_kept_out(self._db, key, self._globs))

    def _exclude(self, key: str) -> None:
        """Parts of the thread may be stored already, from a file that did not name the project.

        Those that were stored before it was excluded are only hidden.
        """
        hidden_state.keep_out(self._db, [key], self._globs)
        if stored := column(self._db, "select id from threads where key = ?", key):
            if not hidden_state.arrived_under(self._db, self._globs, stored[0]):
                hidden_state.move(self._db, self._globs, State.UNCHECKED, only_from=State.CLEAN)
                return
            sources = erase.sources_of(self._db, stored)
            gone, affected = erase.erase_threads(self._db, stored)
            cursors.blank_unused(self._db, sources)
            pending_cleanup.owe(self._db, "tidy")
            self._changed = {thread: ord for thread, ord in (self._changed | affected).items() if thread not in gone}
            self._threads.linked -= gone


def refresh(store: Store, db: sqlite3.Connection, changed: Mapping[int, int]) -> None:
    """Bring what is derived up to date, given each changed thread and the lowest ord that changed in it."""
    changed = forks.settle_ownership(db, spending.drop_second_hand(db, changed))
    former_tasks: set[str] = set()
    for thread, since in changed.items():
        former_tasks |= turns.recount(db, thread, since)
        setbacks.settle(db, thread, since)
    turn_times.retime_parents(db, changed)
    runs = column(db, f"select distinct run from threads where id in {LISTED}", listed(changed))
    for run in runs:
        if run not in changed:  # known only through its sub-agents, it still needs a turn to hold its task
            turns.recount(db, run, END)
        turns.update_run(db, run)
    grouping.regroup(store, db, runs, former_tasks)
    results.outdate(db, changed)

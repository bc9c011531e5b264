"""A secret is often pasted or printed bare, and named only later. This finds what was stored in between."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress

from viewer.redact.known import Known, KnownSecrets
from viewer.store.cleanup import review_copies
from viewer.store.search.blocks import blocks_that_may_hold
from viewer.store.text.repack import blocks_of_thread
from viewer.store.write import late_secrets
from viewer.workspace import Workspace

_MOST_SEARCHES = 200  # beyond that, reading every block is quicker than asking their filters about each secret
_SPELLED_ONE_WAY = re.compile(rb"[\w-]+")


def queue_for_scrubbing(workspace: Workspace) -> None:
    """Queues the threads that hold a secret which has become known since this was last done."""
    store, known = workspace.store, workspace.redactor.known
    with store.writing_traces() as db:
        checked = late_secrets.begin_check(db)
    added, version = known.since(checked)
    holders, in_review = set[int](), False
    if added:
        search = Search(store.db, known, added)
        holders = {thread for thread, text in search.texts() if known.find(text, search.keys_of(thread))}
        in_review = any(known.find(text, frozenset()) for text in _review_texts(workspace))
    with store.writing_traces() as db:
        late_secrets.end_check(db, version, holders, found=bool(holders) or in_review)


def _review_texts(workspace: Workspace) -> Iterator[bytes]:
    """An older copy may hold a comment that has since been edited, deleted or replaced by a restore."""
    yield late_secrets.written_words(workspace.store).encode()
    for copy in review_copies.copies_in(workspace.home):
        with suppress(FileNotFoundError):  # rotated away meanwhile
            yield copy.path.read_bytes()


class Search:
    def __init__(
        self, db: sqlite3.Connection, known: KnownSecrets, added: list[Known], *, thorough: bool = False
    ) -> None:
        """`thorough` is for a copy of the store, which may lack the run that gave a secret away."""
        self._db, self._known, self._added, self._is_thorough = db, known, added, thorough
        self._runs = {thread: run for run in late_secrets.threads_by_run(db).values() for thread in run}
        self._named = {known.name_of(run[thread]): run for thread, run in self._runs.items()}

    def keys_of(self, thread: int) -> frozenset[str]:
        return frozenset(self._runs.get(thread, {}).values())

    def texts(self) -> Iterator[tuple[int, bytes]]:
        """Those that may hold one of the secrets, each with its thread."""
        for block in self._blocks():
            if stored := late_secrets.stored_block(self._db, block):
                yield stored
        yield from ((thread, title.encode()) for thread, title in late_secrets.titles(self._db))

    def _blocks(self) -> set[int]:
        """The filters can be asked only while the secret itself is at hand.

        Without it, its own run is read, and what was still being indexed when another process looked for it.
        """
        blocks: set[int] = set()
        whole: set[int] = set()
        anywhere: set[str] = set()
        missed = late_secrets.missed_in(self._db)
        for fingerprint, thread, everywhere in {
            (each.fingerprint, each.thread, each.everywhere) for each in self._added
        }:
            secret, run = self._known.recent.get(fingerprint), self._named.get(thread, {})
            if secret and everywhere:
                anywhere.add(_piece_of(secret))
            elif secret:
                blocks.update(blocks_that_may_hold(self._db, [_piece_of(secret)], run))
            elif everywhere and self._is_thorough:
                return self._all_in(self._runs)
            else:
                whole.update(run, missed if everywhere else ())
        if len(anywhere) > _MOST_SEARCHES:
            return self._all_in(self._runs)
        return blocks.union(self._all_in(whole), blocks_that_may_hold(self._db, anywhere) if anywhere else ())

    def _all_in(self, threads: Iterable[int]) -> set[int]:
        return {block for thread in threads for block in blocks_of_thread(self._db, thread)}


def _piece_of(secret: bytes) -> str:
    return max(_SPELLED_ONE_WAY.findall(secret), key=len, default=b"")[:40].decode()

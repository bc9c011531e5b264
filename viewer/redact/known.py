"""The secrets that have been met, remembered by keyed fingerprint in a file that all of whydid's processes share."""

import os
from _blake2 import blake2s
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from viewer.home import private_opener
from viewer.redact import looks
from viewer.redact.anchors import AnchorFinder, anchor_of
from viewer.redact.echoes import spellings_of, unspelled
from viewer.redact.spans import SECRET, Span, lazy

_MOST_BYTES = 2 * 1024 * 1024  # of the file's end are read: about 35,000 secrets
_MOST_EVERYWHERE = 4096  # older ones are looked for only in their own runs
EVERY_RUN = ("*",)  # in the place of threads
_LINE = lazy(rb"(?m)^(\w{16}) (\w{16}) ([01]) (\w+) (\d+) (\d+) (\d+)\n")


class Known(NamedTuple):
    """One spelling of one secret."""

    fingerprint: str
    thread: str  # a fingerprint of its key
    everywhere: bool  # it is so random that it cannot be anything else in another run
    kind: str
    length: int
    anchor_end: int
    anchor_hash: int


class KnownSecrets:
    """Lines are only ever appended, so the file's size serves as the version of what is known."""

    def __init__(self, key: bytes, path: Path | None = None) -> None:
        self._key, self._path = key, path
        self._salt = int(self.fingerprint(b"anchors"), 16)
        self._by_thread: dict[str, dict[Known, None]] = {}
        self._everywhere: dict[Known, None] = {}
        self._finders: dict[frozenset[str], tuple[dict[int, list[Known]], AnchorFinder]] = {}
        self._version = 0
        self.recent: dict[str, bytes] = {}  # by fingerprint, what this process added; never written anywhere

    def fingerprint(self, secret: bytes) -> str:
        return blake2s(secret, key=self._key).hexdigest()[:16]

    def name_of(self, thread: str) -> str:
        return self.fingerprint(thread.encode(errors="replace"))

    def version(self) -> int:
        try:
            return os.stat(self._path).st_size if self._path else 0
        except OSError:
            return 0

    def since(self, version: int) -> tuple[list[Known], int]:
        """What was added after that version, and the version that it makes."""
        if not self._path or (size := self.version()) == version:
            return [], version
        start = max(version if version < size else 0, size - _MOST_BYTES)
        try:
            with open(self._path, "rb") as file:
                file.seek(start)
                lines = file.read()
        except OSError:
            return [], 0
        added = [
            Known(secret.decode(), thread.decode(), everywhere == b"1", kind.decode(), *map(int, numbers))
            for secret, thread, everywhere, kind, *numbers in _LINE.findall(lines)
        ]
        return added, start + len(lines)

    def add(self, spans: Iterable[Span], thread: str) -> None:
        self._catch_up()
        name, key = self.name_of(thread), thread.encode(errors="replace")
        described = {known: span for span in spans if span.secret not in key for known in self._described(span, name)}
        if not (new := [known for known in described if known not in self._by_thread.get(name, ())]):
            return
        self._hold(new)
        self.recent.update((known.fingerprint, described[known].secret) for known in new)
        for old in list(self.recent)[:-_MOST_EVERYWHERE]:
            self.recent.pop(old, None)
        # The blank line keeps these apart from half a line that a full disk left.
        lines = "\n" + "".join("{} {} {:d} {} {} {} {}\n".format(*known) for known in new)
        if self._path:
            with suppress(OSError), open(self._path, "ab", buffering=0, opener=private_opener) as file:
                file.write(lines.encode())

    def find(self, text: bytes, threads: frozenset[str]) -> list[Span]:
        """The secrets of these threads, and those that count everywhere."""
        self._catch_up()
        if not self._by_thread:
            return []
        by_hash, finder = self._finders.get(threads) or self._finder(threads)
        spans = []
        for end, anchor_hash in finder.find(text) if by_hash else ():
            for known in by_hash[anchor_hash]:
                start = end - known.anchor_end
                for secret in unspelled(text[max(start, 0) : start + known.length]):
                    if self.fingerprint(secret) == known.fingerprint:
                        spans.append(Span(max(start, 0), min(start + known.length, len(text)), secret, known.kind))
        return spans

    def _described(self, span: Span, thread: str) -> Iterator[Known]:
        everywhere = span.kind == SECRET and looks.is_unique(span.secret)
        for spelling in spellings_of(span.secret):
            if anchor := anchor_of(spelling, self._salt):
                yield Known(self.fingerprint(span.secret), thread, everywhere, span.kind, len(spelling), *anchor)

    def _catch_up(self) -> None:
        added, self._version = self.since(self._version)
        if added:
            self._hold(added)

    def _hold(self, added: list[Known]) -> None:
        for known in added:
            self._by_thread.setdefault(known.thread, {})[known] = None
            if known.everywhere:
                self._everywhere.pop(anywhere := known._replace(thread=""), None)
                self._everywhere[anywhere] = None
        self._finders = {}

    def _finder(self, threads: frozenset[str]) -> tuple[dict[int, list[Known]], AnchorFinder]:
        finders = self._finders  # another thread may put a new one in its place meanwhile
        names = list(self._by_thread) if threads.issuperset(EVERY_RUN) else map(self.name_of, threads)
        own = [known for name in names for known in list(self._by_thread.get(name, ()))]
        if not own and threads:
            finder = finders.get(frozenset()) or self._finder(frozenset())
        else:
            by_hash = defaultdict(list)
            for known in chain(own, list(self._everywhere)[-_MOST_EVERYWHERE:]):
                by_hash[known.anchor_hash].append(known)
            finder = by_hash, AnchorFinder(by_hash, self._salt)
        if len(finders) > 16:
            finders.clear()
        finders[threads] = finder
        return finder

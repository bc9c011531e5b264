"""Opening the two databases, and writing to them in short transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Protocol, TypeVar

from viewer.errors import WhydidError
from viewer.home import Home, make_private_folder
from viewer.settings import Settings
from viewer.store import losses, meta
from viewer.store.locks import LOCK_TIMEOUT_S, Patience, is_locked, waiting, when_unlocked
from viewer.store.sqlite_errors import cannot_write, obstacle
from viewer.store.views import VIEWS

# The number of migrations in each schema. It is repeated here so that an ordinary start need not import them.
VERSIONS = {"viewer.store.schema.traces": 6, "viewer.store.schema.review": 5, "viewer.store.schema.fleet": 2}
OLDEST_SQLITE = (3, 35)  # for RETURNING and MATERIALIZED
PAGE_BYTES = 8192

T = TypeVar("T")


class NotUpgradedError(WhydidError):
    def __init__(self, home: Home, error: Exception) -> None:
        super().__init__(
            f"The store in {home.data} is from an earlier whydid, and cannot be upgraded now: {obstacle(error)}. "
            "Nothing stored was lost, and the next command tries again. "
            "`whydid backup FILE` works meanwhile, given a place that can be written."
        )


class Hiding(Protocol):
    name: str  # differs if what is hidden does
    connection: type[sqlite3.Connection]

    def install(self, db: sqlite3.Connection, views: str) -> str:
        """Returns the script to run in the place of `views`."""


class Store:
    """Safe to share between threads: each gets connections of its own.

    A transaction locks every database attached to its connection, so each database has a writing connection to itself.
    That is why a comment never waits for the indexer.
    """

    def __init__(self, home: Home, settings: Settings | None = None) -> None:
        self.home = home
        self.settings = settings or Settings()  # some bear on what is derived
        self._local = threading.local()
        make_private_folder(home.traces)
        self._frozen: dict[Path, str] = {}  # each file that can only be read for now, with its schema
        self.hiding: Hiding | None = None
        lost = losses.notice(home)
        self._prepare(home.review_db, "viewer.store.schema.review")
        self._prepare(home.trace_db, "viewer.store.schema.traces")
        self._files = self._identities()
        losses.note_made(home)
        if home.review_db in lost:
            with self.writing_traces() as db:  # the new database numbers its regroupings from 1
                meta.remove(db, "regrouped")

    @property
    def db(self) -> sqlite3.Connection:
        """Reads both databases, and the views that join them, without what the settings hide."""
        hiding = self.hiding
        # One on a frozen file sees no later write.
        if (reader := f"reader {len(self._frozen)} {hiding and hiding.name}") not in self._open:
            db = connect(self._address(self.home.trace_db), hiding.connection if hiding else sqlite3.Connection)
            db.execute("attach ? as review", (self._address(self.home.review_db),))
            db.executescript(hiding.install(db, VIEWS) if hiding else VIEWS)
            self._open[reader] = db
        return self._open[reader]

    def whole(self) -> "Store":
        """The same store with nothing hidden, for whatever derives, erases or rewrites what is stored."""
        store = copy(self)
        store.hiding = None
        return store

    @contextmanager
    def writing_traces(self) -> Iterator[sqlite3.Connection]:
        # A power cut may cost the last commits, and their files are then read again.
        with transaction(self._writer(self.home.trace_db, "normal")) as db:
            yield db

    def is_being_written(self) -> bool:
        """Whether a write to the traces would have to wait just now."""
        try:
            with waiting(Patience(0)), self.writing_traces():
                return False
        except sqlite3.OperationalError as error:
            if not is_locked(error):
                raise
            return True

    @contextmanager
    def writing_review(self) -> Iterator[sqlite3.Connection]:
        with transaction(self._writer(self.home.review_db, "full")) as db:
            yield db

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """Several reads that must agree with each other while the indexer goes on.

        Never wait in one: until it ends, the write-ahead log only grows, and erased bytes cannot be cleared.
        """
        db = self.db
        db.execute("savepoint snapshot")
        try:
            yield db
        finally:
            db.execute("release snapshot")

    def step_by_step(self, steps: Iterator[T]) -> Iterator[T]:
        """Takes each step in a snapshot of its own, so that the caller may wait between them."""
        while True:
            with self.snapshot():
                taken = list(islice(steps, 1))
            if not taken:
                return
            yield taken[0]

    def version(self) -> tuple[int, int, str | None]:
        """Changes with any commit to either database, and with what is hidden. Compare it within one thread."""
        traces, review = (self.db.execute(f"pragma {name}.data_version").fetchone()[0] for name in ("main", "review"))
        return traces, review, self.hiding.name if self.hiding else None

    def reopen_if_replaced(self) -> bool:
        """For a process that stays open while another sets a damaged database aside."""
        if (files := self._identities()) == self._files or None in files:
            return False
        self._files, self._local = files, threading.local()
        return True

    def close(self) -> None:
        """Close this thread's connections. They open again when next used."""
        while self._open:
            self._open.popitem()[1].close()

    @property
    def _open(self) -> dict[str, sqlite3.Connection]:
        return self._local.__dict__

    def _prepare(self, path: Path, schema: str) -> None:
        try:
            migrate(path, schema)
        except sqlite3.OperationalError as error:
            if not cannot_write(error):
                raise
            with closing(connect(readable_address(path))) as db:
                version = _version_of(db, path, schema)
            if 0 < version < VERSIONS[schema]:
                raise NotUpgradedError(self.home, error) from None
            if not version or _has_log(path):
                raise
            self._frozen[path] = schema

    def _address(self, path: Path) -> str:
        return _as_it_lies(path) if path in self._frozen else str(path)

    def _identities(self) -> list[int | None]:
        return [path.stat().st_ino if path.exists() else None for path in (self.home.trace_db, self.home.review_db)]

    def _writer(self, path: Path, synchronous: str) -> sqlite3.Connection:
        if schema := self._frozen.get(path):
            migrate(path, schema)  # which raises until there is room again
            self._frozen.pop(path, None)
        if path.name not in self._open:
            self._open[path.name] = connect(path)
            self._open[path.name].execute(f"pragma synchronous = {synchronous}")
        return self._open[path.name]


def connect(path: Path | str, kind: type[sqlite3.Connection] = sqlite3.Connection) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise WhydidError(
            f"whydid needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or newer, and this Python has "
            f"{sqlite3.sqlite_version}. Install whydid with a Python that brings its own, such as by "
            "`uv tool install --managed-python`. Nothing was changed."
        )
    db = sqlite3.connect(
        path, timeout=LOCK_TIMEOUT_S, isolation_level=None, cached_statements=512, factory=kind, uri=True
    )
    db.executescript("pragma secure_delete = on; pragma temp_store = memory; pragma journal_size_limit = 16777216")
    return db


def readable_address(path: Path) -> str:
    """Even to read, SQLite makes files beside a database. Where it cannot, one with no log is read as it lies."""
    try:
        with closing(connect(path)) as db:
            db.execute("pragma user_version")
    except sqlite3.OperationalError as error:
        if not cannot_write(error) or _has_log(path):
            raise
        return _as_it_lies(path)
    return str(path)


def _as_it_lies(path: Path) -> str:
    return f"{path.as_uri()}?immutable=1"


def _has_log(path: Path) -> bool:
    log = Path(f"{path}-wal")
    return log.exists() and log.stat().st_size > 0


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    if db.in_transaction:
        yield db
        return
    when_unlocked(db, "begin immediate")
    try:
        yield db
        db.commit()
    except BaseException:
        db.rollback()
        raise


def migrate(path: Path, schema: str) -> None:
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its -wal and -shm files the same mode
    with closing(connect(path)) as db:
        if _version_of(db, path, schema) == VERSIONS[schema]:
            return
        from viewer.store.schema.migrating import Migrating

        migrations = import_module(schema).migrations
        db.executescript(f"pragma page_size = {PAGE_BYTES}; pragma auto_vacuum = incremental")
        when_unlocked(db, "pragma journal_mode = wal")
        database = Migrating(db, execute_plugins=False)
        with transaction(db):
            _version_of(db, path, schema)
            migrations.apply(database)
            db.execute(f"pragma user_version = {VERSIONS[schema]}")


def _version_of(db: sqlite3.Connection, path: Path, schema: str) -> int:
    version: int = db.execute("pragma user_version").fetchone()[0]
    if version > VERSIONS[schema]:
        raise WhydidError(
            f"{path} was written by a newer whydid (format {version}; this one knows up to {VERSIONS[schema]}). "
            "Upgrade whydid. Nothing was changed."
        )
    return version

"""Processes that each have a workspace of their own, and that end when their parent does."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, redirect_stderr, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.context import BaseContext
from typing import TYPE_CHECKING, Any, TypeVar

from viewer.home import Home
from viewer.settings import Settings
from viewer.store import locks
from viewer.workspace import Workspace

if TYPE_CHECKING:
    from multiprocessing.synchronize import Barrier  # which cannot be imported where there are no semaphores

_MOST_PROCESSES = 3  # more would mostly wait for the write lock, and each costs memory
_USED_BY_ALL = ("viewer.explain.findings.examination", "numpy")

T = TypeVar("T")

_workspace: Workspace  # set in each process
_gathering: "Barrier"


class Pool:
    """Work is a function of a module, whose first argument is the process's workspace with nothing hidden."""

    def __init__(self, executor: ProcessPoolExecutor, size: int) -> None:
        self._executor, self._size = executor, size

    def submit(self, work: Callable[..., T], *arguments: object) -> Future[T]:
        with _interrupts_put_off():
            return self._executor.submit(_do, work, *arguments)

    def submit_to_each(self, work: Callable[..., T], *arguments: object) -> list[Future[T]]:
        with _interrupts_put_off():
            return [self._executor.submit(_do_once, work, *arguments) for _ in range(self._size)]


def usual_size() -> int:
    return min(_MOST_PROCESSES, os.cpu_count() or 1)


@contextmanager
def pool_for(workspace: Workspace, size: int, *, may_fork: bool = False) -> Iterator[Pool | None]:
    """None where there is no shared memory for its locks, as in some sandboxes. Leaving stops the processes.

    Forking saves each process its imports, which take a fifth of a second, but it inherits all that this one holds.
    """
    context = _start_method(workspace) if may_fork else multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    in_background = threading.current_thread() is not threading.main_thread()
    setup = (lifeline, held_end, workspace.home, workspace.settings, in_background)
    executor = None
    with suppress(OSError), redirect_stderr(sys.__stderr__):  # it needs a real one, and the interface has replaced it
        executor = ProcessPoolExecutor(size, context, _start, (context.Barrier(size), *setup))
    try:
        yield Pool(executor, size) if executor else None
    finally:
        held_end.close()
        if executor:
            executor.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_put_off() -> Iterator[None]:
    """A process that starts meanwhile inherits this, and so prints no traceback for a Ctrl-C during its imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_method(workspace: Workspace) -> BaseContext:
    """Forking is safe only with no other thread.

    Nor may a connection cross it. SQLite in the child would count the parent's locks as its own, and the parent could
    then delete the log that the child is writing to.
    """
    workspace.store.close()
    if sys.platform != "linux" or threading.active_count() > 1 or _has_a_database_open(workspace.home):
        return multiprocessing.get_context("spawn")
    for module in _USED_BY_ALL:
        import_module(module)
    return multiprocessing.get_context("fork")


def _has_a_database_open(home: Home) -> bool:
    """Only the system knows: a connection outlives `close` while a cursor is in use, and its thread until collected."""
    databases = tuple(os.path.realpath(path) for path in (home.trace_db, home.review_db))
    try:
        return any(os.path.realpath(entry).startswith(databases) for entry in os.scandir("/proc/self/fd"))
    except OSError:
        return True


def _start(
    gathering: "Barrier",
    lifeline: Connection,
    held_end: Connection,
    home: Home,
    settings: Settings,
    in_background: bool,
) -> None:
    global _workspace, _gathering
    held_end.close()
    if in_background and sys.platform != "win32":
        os.nice(10)  # the screen comes first
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or importing numpy starts a thread on each core, to spin unused
    _workspace, _gathering = Workspace(home, settings).whole(), gathering
    gc.freeze()
    gc.disable()  # parsed JSON has no cycles, and there is a great deal of it


def _exit_when_cut(lifeline: Connection) -> None:
    """The pipe closes when the parent is done, gives up or is killed."""
    try:
        lifeline.poll(None)
    finally:
        os._exit(0)


def _do(work: Callable[..., Any], *arguments: object) -> Any:
    with locks.waiting(locks.Patience()):  # a fork inherits its parent's
        result = work(_workspace, *arguments)
    gc.collect(0)  # parsers do have cycles, and now there is little else to look through
    return result


def _do_once(work: Callable[..., Any], *arguments: object) -> Any:
    """No process takes a second of these, as none returns from its first until all have."""
    try:
        return _do(work, *arguments)
    finally:
        _gathering.wait()

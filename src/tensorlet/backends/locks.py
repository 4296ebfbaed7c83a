"""Locks that a forked child can go on using, whichever threads were holding them."""

import _imp
import atexit
import os
import threading
import time
import weakref
from importlib._bootstrap import _module_locks  # type: ignore[attr-defined]
from types import SimpleNamespace
from typing import Any

# A fork waits for the locks of each rank in turn, so that the child finds whole what they guard.
# A thread that holds one lock may go on to take those of later ranks.
UPDATING, BRIEF = "updating", "brief"
# These are held while waiting for data, which may never come, so a fork does not ask for them.
WAITING = "waiting"

# An update may be a loop without an end.
_MOST_SECONDS_PER_RANK = 2.0

# Held while a program is lowered or compiled. Its rank is between the two above.
preparing = threading.RLock()
_known: dict[str, set[weakref.ref[Any]]] = {UPDATING: set(), BRIEF: set(), WAITING: set()}


class _Fork(threading.local):
    def __init__(self) -> None:
        self.held: list[Any] = []


_fork = _Fork()


def register(lock: Any, rank: str) -> None:
    """`lock` is an RLock, since the thread that forks may be the one that holds it."""
    _known[rank].add(weakref.ref(lock, _known[rank].discard))


def brief() -> threading.RLock:
    """A lock whose holder never waits for anything."""
    lock = threading.RLock()
    register(lock, BRIEF)
    return lock


def _locks_of(rank: str) -> list[Any]:
    return [lock for reference in _known[rank].copy() if (lock := reference()) is not None]


def _take(rank: str) -> None:
    deadline = time.monotonic() + _MOST_SECONDS_PER_RANK
    for lock in _locks_of(rank):
        if lock.acquire(timeout=max(deadline - time.monotonic(), 0)):
            _fork.held.append(lock)


def _take_import_lock() -> None:
    """Our modules load at first use. A child would wait for ever for one that is half loaded."""
    deadline = time.monotonic() + _MOST_SECONDS_PER_RANK
    while True:
        _imp.acquire_lock()
        is_loading = any(x.startswith("tensorlet.") for x in _module_locks.copy())
        if not is_loading or time.monotonic() > deadline:
            _fork.held.append(SimpleNamespace(release=_imp.release_lock))
            return
        _imp.release_lock()
        time.sleep(0.001)


def _before_fork() -> None:
    _take(UPDATING)
    # No time limit: a child cannot repair LLVM.
    preparing.acquire()
    _fork.held.append(preparing)
    _take(BRIEF)
    _take_import_lock()


def _after_fork() -> None:
    """A fork goes ahead even if Ctrl-C has cut its wait short, so not all locks may be held."""
    while _fork.held:
        _fork.held.pop().release()


def _in_child() -> None:
    _after_fork()
    every: list[Any] = [preparing, *(lock for rank in _known for lock in _locks_of(rank))]
    for lock in every:
        if not lock._is_owned():
            lock._at_fork_reinit()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)

# A daemon thread that is inside LLVM while its static objects are destroyed crashes the process.
atexit.register(preparing.acquire)

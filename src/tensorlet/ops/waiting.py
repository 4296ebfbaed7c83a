"""Waiting for other threads, and noticing when none of them can ever come."""

import _thread
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tensorlet.backends import locks
from tensorlet.graph import errors

# A waiter wakes at once when it is served. This only paces its looks for a deadlock, and lets
# Ctrl-C through on systems where a wait without a timeout is deaf to it.
_SECONDS_BETWEEN_LOOKS = 0.1
# The packages whose threads only keep house, and never run a session.
_HOUSEKEEPERS = ("tqdm", "ipykernel", "IPython")


class RunnerThread(threading.Thread):
    """A thread of the input pipeline. Unlike a user's, it tells what it is waiting for."""

    # Whether the thing that the thread last waited for has happened.
    is_served: Callable[[], bool] = staticmethod(lambda: True)


class _Limits(threading.local):
    deadline = math.inf


_limits = _Limits()


@contextmanager
def limited_to(milliseconds: int, is_default: bool = False) -> Iterator[None]:
    """Waits and loops in this block end once so much time has passed. Zero means no limit.

    A default gives way to a limit that is already in force. Runners have none: they are meant to
    wait for as long as their queues are full.
    """
    outer = _limits.deadline
    is_exempt = isinstance(threading.current_thread(), RunnerThread)
    if milliseconds > 0 and not is_exempt and not (is_default and outer < math.inf):
        _limits.deadline = min(outer, time.monotonic() + milliseconds / 1000)
    try:
        yield
    finally:
        _limits.deadline = outer


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Preparing a plan does not count towards a limit, as it does not in TensorFlow."""
    start = time.monotonic()
    try:
        yield
    finally:
        _limits.deadline += time.monotonic() - start


def check_deadline() -> None:
    if time.monotonic() > _limits.deadline:
        raise errors.DeadlineExceededError(None, None, "Timed out waiting for notification")


def _seconds_to_next_look() -> float:
    return max(min(_limits.deadline - time.monotonic(), _SECONDS_BETWEEN_LOOKS), 0)


class Lock(_thread.RLock):  # type: ignore[misc]
    """A lock that may be held for long. Waiting for it in `with` ends at the deadline."""

    def __init__(self, rank: str = locks.WAITING) -> None:
        locks.register(self, rank)

    def __enter__(self) -> None:  # type: ignore[override]
        outcome: list[bool] = []
        try:
            # Assigned from C, so that Ctrl-C cannot come between taking the lock and noting it.
            outcome[:] = map(self.acquire, [False])
            while not outcome[0]:
                check_deadline()
                outcome[:] = map(self.acquire, [True], [_seconds_to_next_look()])
        except BaseException:
            if any(outcome):
                self.release()
            raise


def wait(served: threading.Event) -> bool:
    """Returns True once the event is set, or False if no thread is left that could set it."""
    thread = threading.current_thread()
    if isinstance(thread, RunnerThread):
        thread.is_served = served.is_set
        return served.wait()
    while not served.wait(_seconds_to_next_look()):
        check_deadline()
        if _limits.deadline == math.inf and _others_are_stuck():
            return served.is_set()
    return True


def _others_are_stuck() -> bool:
    me = threading.current_thread()
    others = [thread for thread in threading.enumerate() if thread is not me and _may_serve(thread)]
    # Two passes: waits that had all begun before any was found unserved did overlap.
    waits = [thread.is_served for thread in others if isinstance(thread, RunnerThread)]
    return len(waits) == len(others) and not any(is_served() for is_served in waits)


def _may_serve(thread: threading.Thread) -> bool:
    return thread.is_alive() and type(thread).__module__.partition(".")[0] not in _HOUSEKEEPERS

"""Waiting for other threads, and noticing when none of them can ever come."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
def limited_to(milliseconds: int) -> Iterator[None]:
    """Waits in this block end once so much time has passed. Zero means no limit."""
    outer = _limits.deadline
    if milliseconds > 0:
        _limits.deadline = min(outer, time.monotonic() + milliseconds / 1000)
    try:
        yield
    finally:
        _limits.deadline = outer


def wait(served: threading.Event) -> bool:
    """Returns True once the event is set, or False if no thread is left that could set it."""
    thread = threading.current_thread()
    if isinstance(thread, RunnerThread):
        thread.is_served = served.is_set
        return served.wait()
    if _limits.deadline < math.inf:
        if not served.wait(_limits.deadline - time.monotonic()):
            raise errors.DeadlineExceededError(None, None, "Timed out waiting for notification")
        return True
    while not served.wait(_SECONDS_BETWEEN_LOOKS):
        if _others_are_stuck():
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

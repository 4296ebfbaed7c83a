"""`Coordinator`: stops a group of threads together, and reports the first error among them."""

import math
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tensorlet.backends import locks
from tensorlet.graph import errors

__all__ = ["Coordinator"]

# Python cannot wait for a thread and an event at once, so `join` takes turns. Those also let
# Ctrl-C through on systems where a wait is deaf to it.
_SECONDS_PER_TURN = 0.1


class Coordinator:
    def __init__(self, clean_stop_exception_types: Iterable[type] | None = None) -> None:
        if clean_stop_exception_types is None:
            clean_stop_exception_types = [errors.OutOfRangeError]
        self.joined = False
        self._clean_stops = tuple(clean_stop_exception_types)
        self._error: BaseException | None = None
        self._threads: set[threading.Thread] = set()
        self._stop = threading.Event()
        self._lock = locks.brief()

    def request_stop(self, ex: Any = None) -> None:
        """Takes an exception, or the result of `sys.exc_info()`. Only the first request counts."""
        error = ex[1] if isinstance(ex, tuple) else ex
        if isinstance(error, self._clean_stops):
            error = None
        with self._lock:
            if self.joined and error is not None:
                # No later `join` would report it.
                raise error
            if not self._stop.is_set():
                self._error = error
                self._stop.set()

    def clear_stop(self) -> None:
        with self._lock:
            self.joined = False
            self._error = None
            self._stop.clear()

    def should_stop(self) -> bool:
        return self._stop.is_set()

    def wait_for_stop(self, timeout: float | None = None) -> bool:
        for seconds in _turns(time.monotonic() + (math.inf if timeout is None else timeout)):
            if self._stop.wait(seconds):
                break
        return self.should_stop()

    @contextmanager
    def stop_on_exception(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.request_stop(error)

    def register_thread(self, thread: threading.Thread) -> None:
        with self._lock:
            self._threads.add(thread)

    def join(
        self,
        threads: Iterable[threading.Thread] | None = None,
        stop_grace_period_secs: float = 120,
        ignore_live_threads: bool = False,
    ) -> None:
        with self._lock:
            awaited = self._threads.union(threads or ())
        for thread in awaited:
            while thread.is_alive() and not self.should_stop():
                thread.join(_SECONDS_PER_TURN)
        deadline = time.monotonic() + stop_grace_period_secs
        for thread in awaited:
            for seconds in _turns(deadline):
                if not thread.is_alive():
                    break
                thread.join(seconds)
        with self._lock:
            self.joined = True
            self._threads.clear()
        self.raise_requested_exception()
        running = sorted(thread.name for thread in awaited if thread.is_alive())
        if running and not ignore_live_threads:
            raise RuntimeError(f"Coordinator stopped with threads still running: {running}")

    def raise_requested_exception(self) -> None:
        if (error := self._error) is not None:
            raise error


def _turns(deadline: float) -> Iterator[float]:
    while (left := deadline - time.monotonic()) > 0:
        yield min(left, _SECONDS_PER_TURN)

"""The contents of a queue in one session, and the threads that wait for it.

Requests stand in two lines, one to put and one to take. Whichever thread changes the buffer also
serves both lines, so that a waiting thread is woken only once, when its whole request is done.
"""

import math
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tensorlet.backends import locks
from tensorlet.graph import errors

from . import waiting

Element = tuple[Any, ...]


@dataclass(eq=False, slots=True)
class _Request:
    # Does what can be done now, and tells whether that was all. An OpError goes to the requester.
    step: Callable[["_Request"], bool]
    elements: list[Element]  # those to put, or those taken so far
    count: int = 0  # how many are yet to move
    accepts_fewer: bool = False
    error: errors.OpError | None = None
    served: threading.Event | None = None


class Buffer:
    """First in, first out; or in random order, if `draw` gives random integers."""

    def __init__(
        self,
        label: str,
        capacity: int,
        failures: list[BaseException],
        reserve: int = 0,
        draw: Callable[[], int] | None = None,
    ) -> None:
        """A negative capacity is no limit. `reserve` elements stay until the queue is closed."""
        self.label = label
        # The errors that the session's runners died of: the likely reason for an early end.
        self.failures = failures
        self.is_closed = False
        self._capacity = math.inf if capacity < 0 else capacity
        self._reserve = reserve
        self._draw = draw
        self._items: Any = [] if draw else deque()
        self._puts: deque[_Request] = deque()
        self._takes: deque[_Request] = deque()
        self._is_abandoned = False
        self._lock = locks.brief()

    @property
    def size(self) -> int:
        return len(self._items)

    def put(self, elements: list[Element]) -> None:
        with self._lock:
            fits = len(self._items) + len(elements) <= self._capacity
            if fits and not self._puts and not self.is_closed:
                self._items += elements
                if self._takes:
                    self._serve(self._takes)
                return
        if elements:
            self._submit(self._puts, _Request(self._put_some, elements, len(elements)))

    def take(self, count: int, accepts_fewer: bool = False) -> list[Element]:
        request = _Request(self._take_some, [], count, accepts_fewer)
        if count:
            self._submit(self._takes, request)
        return request.elements

    def take_ready(self, most: int) -> list[Element]:
        """As many as can be had without waiting, and without passing another request."""
        request = _Request(self._take_some, [], most)
        with self._lock:
            while (
                request.count and self.size > self._reserve and not (self._takes or self.is_closed)
            ):
                self._take_some(request)
                self._advance()
        return request.elements

    def put_back(self, elements: list[Element]) -> None:
        with self._lock:
            self._give_back(_Request(self._take_some, elements))
            self._advance()

    def close_after_puts(self) -> None:
        self._submit(self._puts, _Request(self._mark_closed, []))

    def close_at_once(self) -> None:
        with self._lock:
            self.is_closed = True
            self._advance()

    def close(self) -> None:
        """The session is closing."""
        self._is_abandoned = True
        self.close_at_once()

    def _submit(self, line: deque[_Request], request: _Request) -> None:
        try:
            with self._lock:
                line.append(request)
                self._advance()
                # A line is served from the front, so anything left in it includes this request.
                if line:
                    request.served = threading.Event()
            if request.served and not waiting.wait(request.served):
                raise self._deadlock(line, request)
        except BaseException:
            self._withdraw(line, request)
            raise
        if request.error:
            raise request.error

    def _withdraw(self, line: deque[_Request], request: _Request) -> None:
        with self._lock:
            if request in line:
                line.remove(request)
            if line is self._takes:
                self._give_back(request)
            self._advance()

    def _advance(self) -> None:
        while True:
            self._serve(self._puts)
            size = len(self._items)
            self._serve(self._takes)
            if not self._puts or len(self._items) == size:
                return

    def _serve(self, line: deque[_Request]) -> None:
        while line:
            request = line[0]
            try:
                if not request.step(request):
                    return
            except errors.OpError as error:
                request.error = error
            if request.served:
                request.served.set()
            line.popleft()

    def _put_some(self, request: _Request) -> bool:
        self._check_open()
        count = int(min(request.count, max(self._capacity - len(self._items), 0)))
        start = len(request.elements) - request.count
        self._items += request.elements[start : start + count]
        request.count -= count
        return request.count == 0

    def _mark_closed(self, request: _Request) -> bool:
        self._check_open()
        self.is_closed = True
        return True

    def _check_open(self) -> None:
        if self.is_closed:
            raise errors.CancelledError(None, None, f"{self.label} is closed.")

    def _take_some(self, request: _Request) -> bool:
        items, taken, draw = self._items, request.elements, self._draw
        if self._is_abandoned:
            raise errors.CancelledError(None, None, f"The session of {self.label} was closed.")
        if self.is_closed and len(items) < request.count:
            self._give_back(request)
            if not (request.accepts_fewer and items):
                raise self._exhausted(request)
            request.count = len(items)
        count = min(request.count, len(items) - (0 if self.is_closed else self._reserve))
        if count <= 0:
            return False
        for _ in range(count):
            if draw:
                # The last element fills the gap, as in TensorFlow: the order depends on it.
                position = draw() % len(items)
                items[position], items[-1] = items[-1], items[position]
            taken.append(items.pop() if draw else items.popleft())
        request.count -= count
        return request.count == 0

    def _give_back(self, request: _Request) -> None:
        restore = self._items.extend if self._draw else self._items.extendleft
        restore(reversed(request.elements))
        request.count += len(request.elements)
        request.elements.clear()

    def _exhausted(self, request: _Request) -> errors.OpError:
        message = (
            f"{self.label} is closed and has insufficient elements "
            f"(requested {request.count}, current size {self.size})"
        )
        cause = self.failures[0] if self.failures else None
        if cause:
            message = f"The input pipeline stopped on {type(cause).__name__}: {cause}"
        error = errors.OutOfRangeError(None, None, message)
        error.__cause__ = cause
        return error

    def _deadlock(self, line: deque[_Request], request: _Request) -> errors.OpError:
        if line is self._puts:
            reason = "it is full, and no other thread can take elements out."
        else:
            reason = (
                f"it is {request.count + max(self._reserve - self.size, 0)} short of the elements "
                "that this dequeue needs, and no other thread can add any. If it has runners, call "
                "tf.train.start_queue_runners() once the whole input pipeline is built."
            )
        message = f"This run would wait forever for {self.label}: {reason}"
        return errors.FailedPreconditionError(None, None, message)

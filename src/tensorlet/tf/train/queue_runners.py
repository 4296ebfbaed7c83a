"""Queue runners: the threads that keep queues filled."""

import atexit
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from tensorlet import tf
from tensorlet.backends import locks
from tensorlet.formats import messages
from tensorlet.graph import errors
from tensorlet.graph.graph import GraphKeys, get_default_graph, get_default_session
from tensorlet.graph.operation import Operation
from tensorlet.graph.scopes import add_to_collection, with_scope
from tensorlet.ops.queues import QueueBase
from tensorlet.ops.waiting import RunnerThread
from tensorlet.runtime.session import Session
from tensorlet.runtime.store import Store

from .coordinator import Coordinator
from .reading_ahead import filler

__all__ = ["QueueRunner", "add_queue_runner", "start_queue_runners"]

_MOST_SECONDS_AT_EXIT = 2.0
_SECONDS_BETWEEN_LOOKS = 0.1
_exiting = threading.Event()


class QueueRunner:
    def __init__(
        self,
        queue: Any = None,
        enqueue_ops: Sequence[Any] | None = None,
        close_op: Operation | None = None,
        cancel_op: Operation | None = None,
        queue_closed_exception_types: tuple[type[errors.OpError], ...] | None = None,
        queue_runner_def: Any = None,
        import_scope: str | None = None,
    ) -> None:
        if queue_runner_def is not None:
            queue, enqueue_ops, close_op, cancel_op, queue_closed_exception_types = _imported(
                queue_runner_def, import_scope
            )
        if not queue or not enqueue_ops:
            raise ValueError("A QueueRunner needs a queue and enqueue_ops.")
        ends = queue_closed_exception_types
        if ends is None:
            ends = (errors.OutOfRangeError,)
        if not (ends and type(ends) is tuple and all(issubclass(x, errors.OpError) for x in ends)):
            raise TypeError(f"queue_closed_exception_types must be a tuple of tf.errors: {ends}")
        self.queue = queue
        self.enqueue_ops = enqueue_ops
        self.close_op = close_op or queue.close()
        self.cancel_op = cancel_op or queue.close(cancel_pending_enqueues=True)
        self.queue_closed_exception_types = ends
        self.exceptions_raised: list[Exception] = []
        self._unfinished: WeakKeyDictionary[Store, int] = WeakKeyDictionary()
        self._lock = locks.brief()

    @property
    def name(self) -> str:
        return self.queue.name

    @staticmethod
    def from_proto(queue_runner_def: Any, import_scope: str | None = None) -> "QueueRunner":
        return QueueRunner(queue_runner_def=queue_runner_def, import_scope=import_scope)

    def to_proto(self, export_scope: str | None = None) -> messages.Message:
        errors.reject("QueueRunner.to_proto", export_scope=export_scope)
        return messages.QueueRunnerDef(
            queue_name=self.name,
            enqueue_op_name=[op.name for op in self.enqueue_ops],
            close_op_name=self.close_op.name,
            cancel_op_name=self.cancel_op.name,
            queue_closed_exception_types=[x.error_code for x in self.queue_closed_exception_types],
        )

    def create_threads(
        self,
        sess: Session,
        coord: Coordinator | None = None,
        daemon: bool = False,
        start: bool = False,
    ) -> list[threading.Thread]:
        """The threads are daemons in any case, so that a program that forgets them can exit."""
        sess = _stand_in(sess)
        with self._lock:
            if self._unfinished.get(sess._store):
                return []
            self._unfinished[sess._store] = len(self.enqueue_ops)
            self.exceptions_raised = []
        threads: list[threading.Thread] = [
            RunnerThread(None, self._fill, f"{self.name} runner", (sess, op, coord), daemon=True)
            for op in self.enqueue_ops
        ]
        if coord:
            closer = RunnerThread(
                None, self._cancel_on_stop, f"{self.name} closer", (sess, coord), daemon=True
            )
            closer.is_served = coord.should_stop
            threads.append(closer)
        for thread in threads:
            if coord:
                coord.register_thread(thread)
            if start:
                thread.start()
        return threads

    def _fill(self, sess: Session, enqueue: Any, coord: Coordinator | None) -> None:
        try:
            # Several sources are meant to take turns, element by element.
            is_only = all(op is enqueue for op in self.enqueue_ops)
            fill = filler(sess, enqueue) if is_only else partial(sess.run, enqueue)
            while not (coord and coord.should_stop()):
                if _exiting.is_set():
                    return
                fill()
            must_close = False
        except self.queue_closed_exception_types:
            must_close = True
        except Exception as error:
            # Being stopped, or losing the session, makes a run fail too.
            if not sess._store.is_closed and not (coord and coord.should_stop()):
                self._report(sess, error, coord)
            # TensorFlow leaves the queue open, and its consumers waiting forever.
            must_close = coord is None
        with self._lock:
            self._unfinished[sess._store] -= 1
            is_last = self._unfinished[sess._store] == 0
        if must_close and is_last:
            _close(sess, self.close_op)

    def _report(self, sess: Session, error: Exception, coord: Coordinator | None) -> None:
        # A queue that was closed on purpose is no cause of anything.
        if not isinstance(error, errors.CancelledError):
            with suppress(RuntimeError, errors.CancelledError):
                sess.run(self.queue.queue_ref).failures.append(error)
            # Many programs take any OutOfRangeError for the end of the data, and never join.
            cause = f"{type(error).__name__}: {error}"
            sys.stderr.write(f"tensorlet: the runner of '{self.name}' stopped on {cause}\n")
        if coord:
            coord.request_stop(error)
        else:
            self.exceptions_raised.append(error)

    def _cancel_on_stop(self, sess: Session, coord: Coordinator) -> None:
        while not coord.wait_for_stop(_SECONDS_BETWEEN_LOOKS):
            if sess._store.is_closed:
                return
        _close(sess, self.cancel_op)


def _stand_in(sess: Session) -> Session:
    """Shares all of the session's state, but lets it be dropped, which closes it for both."""
    if type(sess) is not Session:
        return sess
    stand_in = object.__new__(Session)
    stand_in.__dict__ = vars(sess)
    return stand_in


def _imported(proto: messages.Message, scope: str | None) -> tuple[Any, ...]:
    """The first five arguments of QueueRunner."""

    def find(name: str) -> Any:
        return get_default_graph().as_graph_element(with_scope(name, scope))

    queue = QueueBase([], None, None, find(f"{proto.queue_name}:0"))
    codes = proto.queue_closed_exception_types
    ends = tuple(kind for kind in errors.OpError.__subclasses__() if kind.error_code in codes)
    closers = find(proto.close_op_name), find(proto.cancel_op_name)
    return queue, list(map(find, proto.enqueue_op_name)), *closers, ends or None


def _close(sess: Session, op: Operation) -> None:
    """The queue, or the whole session, may be closed already."""
    with suppress(errors.OpError, RuntimeError):
        sess.run(op)


@atexit.register
def _let_runners_pause() -> None:
    """A thread that is inside LLVM or native code while the process is torn down may crash it."""
    _exiting.set()
    deadline = time.monotonic() + _MOST_SECONDS_AT_EXIT
    runners = [thread for thread in threading.enumerate() if isinstance(thread, RunnerThread)]
    while time.monotonic() < deadline and any(x.is_alive() and x.is_served() for x in runners):
        time.sleep(0.001)


def add_queue_runner(qr: QueueRunner, collection: str = GraphKeys.QUEUE_RUNNERS) -> None:
    add_to_collection(collection, qr)


def start_queue_runners(
    sess: Session | None = None,
    coord: Coordinator | None = None,
    daemon: bool = True,
    start: bool = True,
    collection: str = GraphKeys.QUEUE_RUNNERS,
) -> list[threading.Thread]:
    if sess is None and (sess := get_default_session()) is None:
        raise ValueError(
            "Cannot start queue runners: no default session is registered. "
            "Use `with sess.as_default()`, or pass `sess=sess`."
        )
    if not isinstance(sess, Session):
        if isinstance(sess, tf.train.MonitoredSession):
            return []  # It has started them itself.
        raise TypeError(f"sess must be a tf.Session, but is a {type(sess).__name__}.")
    runners = sess.graph.get_collection(collection)
    return [x for runner in runners for x in runner.create_threads(sess, coord, daemon, start)]

"""Runs that would never end by themselves: Ctrl-C, timeouts, closing and exiting."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

from tensorlet import tf

PATIENCE = 60
SOON = tf.RunOptions(timeout_in_ms=30)
FOR_EVER = 2**62


class Loop:
    """Counts up to `limit`, in one of the ways in which a loop can run."""

    def __init__(self, kind):
        self.limit, self.total = tf.placeholder(tf.int64, []), tf.Variable(0)

        def body(i):
            if kind == "trip_by_trip":
                return tf.reshape(tf.unique([i + 1])[0], [])
            with tf.control_dependencies([self.total.assign_add(1)] if kind == "writing" else []):
                return i + 1

        self.count = tf.while_loop(lambda i: i < self.limit, body, [np.int64(0)])

    def start(self):
        self.session = tf.Session()
        self.session.run(self.total.initializer)
        assert [self.run(n) for n in (2, 3, 4)] == [2, 3, 4]
        return self

    def run(self, limit, **options):
        return self.session.run(self.count, {self.limit: limit}, **options)


@pytest.fixture(params=["reading", "writing", "trip_by_trip"])
def loop(request, backend):
    return Loop(request.param)


@contextmanager
def ctrl_c():
    """Expects the block to be interrupted, wherever it has got to after a moment."""
    if sys.platform == "win32":
        pytest.skip("needs pthread_kill")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    presser = threading.Timer(0.1, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            presser.start()
            yield
    finally:
        presser.join()
        signal.signal(signal.SIGINT, before)


def in_thread(function, *arguments):
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function, *arguments)
    pool.shutdown(wait=False)
    return future


def test_ctrl_c_ends_a_loop_and_frees_the_session_for_other_threads(loop):
    loop.start()
    with ctrl_c():
        loop.run(FOR_EVER)
    assert in_thread(loop.run, 5).result(PATIENCE) == 5


def test_a_timeout_ends_a_loop(loop):
    with pytest.raises(tf.errors.DeadlineExceededError):
        loop.start().run(FOR_EVER, options=SOON)
    assert in_thread(loop.run, 5).result(PATIENCE) == 5


def test_a_sessions_timeout_ends_a_loop(loop):
    loop.session = tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=30))
    patient = tf.RunOptions(timeout_in_ms=1000 * PATIENCE)
    loop.session.run(loop.total.initializer, options=patient)
    assert [loop.run(n, options=patient) for n in (2, 3, 4)] == [2, 3, 4]
    with pytest.raises(tf.errors.DeadlineExceededError):
        loop.run(FOR_EVER)


def test_closing_the_session_ends_a_loop(loop):
    threading.Timer(0.1, loop.start().session.close).start()
    with pytest.raises((tf.errors.CancelledError, RuntimeError), match="closed"):
        loop.run(FOR_EVER)


def test_the_timeout_of_a_run_overrides_that_of_its_session():
    slow = tf.py_func(lambda: threading.Event().wait(0.05), [], tf.bool)
    session = tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=10))
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(slow)
    assert not session.run(slow, options=tf.RunOptions(timeout_in_ms=1000 * PATIENCE))


def test_a_timeout_ends_a_filter_that_passes_nothing(backend):
    nothing = tf.data.Dataset.range(3).repeat().filter(lambda x: x < 0)
    with pytest.raises(tf.errors.DeadlineExceededError):
        tf.Session().run(nothing.make_one_shot_iterator().get_next(), options=SOON)


def behind_write_lock(session, entered, released):
    variable = tf.Variable(0)
    step = variable.assign_add(1)
    session.run(variable.initializer)
    session.run(step)

    def hold():
        with session._store.write_lock:
            entered.set()
            released.wait(PATIENCE)

    return step, hold


def behind_iterator(session, entered, released):
    def numbers():
        entered.set()
        released.wait(PATIENCE)
        yield from range(9)

    dataset = tf.data.Dataset.from_generator(numbers, tf.int32)
    element = dataset.make_one_shot_iterator().get_next()
    return element, lambda: session.run(element)


def behind_reader(session, entered, released):
    names, reader = tf.FIFOQueue(1, tf.string), tf.TextLineReader()
    line, put = reader.read(names)[1], names.enqueue(__file__)
    buffer = session.run(names.queue_ref)

    def take(count):
        entered.set()
        released.wait(PATIENCE)
        return type(buffer).take(buffer, count)

    buffer.take = take
    session.run(put)
    return line, lambda: session.run(line)


@pytest.mark.parametrize("obstacle", [behind_write_lock, behind_iterator, behind_reader])
def test_a_wait_for_another_threads_run_can_be_ended(backend, obstacle):
    session, entered, released = tf.Session(), threading.Event(), threading.Event()
    fetch, hold = obstacle(session, entered, released)
    holder = in_thread(hold)
    try:
        assert entered.wait(PATIENCE)
        with pytest.raises(tf.errors.DeadlineExceededError):
            session.run(fetch, options=SOON)
        with ctrl_c():
            session.run(fetch)
    finally:
        released.set()
    holder.result(PATIENCE)
    assert in_thread(session.run, fetch).exception(PATIENCE) is None


def test_ctrl_c_ends_a_coordinators_waits():
    coordinator, released = tf.train.Coordinator(), threading.Event()
    thread = threading.Thread(target=released.wait, daemon=True)
    thread.start()
    with ctrl_c():
        coordinator.wait_for_stop()
    with ctrl_c():
        coordinator.join([thread])
    released.set()


def test_ctrl_c_while_llvm_frees_an_object_is_not_lost(monkeypatch):
    llvm = pytest.importorskip("llvmlite.binding")
    dispose = llvm.ModuleRef._dispose

    def interrupted(module):
        signal.raise_signal(signal.SIGINT)
        dispose(module)

    monkeypatch.setenv("TENSORLET_BACKEND", "native")
    session, x = tf.Session(), tf.placeholder(tf.float32, [])
    y = x * 1234.5
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(llvm.ModuleRef, "_dispose", interrupted)
            session.run(y, {x: 2})
    finally:
        signal.signal(signal.SIGINT, before)
    assert session.run(y, {x: 2}) == 2469


def test_a_program_exits_while_its_daemon_threads_loop_and_compile():
    program = """
import itertools, threading, warnings
from tensorlet import tf
warnings.simplefilter("ignore")  # the graph grows
config = tf.ConfigProto()
config.graph_options.optimizer_options.global_jit_level = 1
session, compiled = tf.Session(config=config), threading.Semaphore(0)
endless = tf.while_loop(lambda x: x >= 0, lambda x: x + 1, [0.0])
def compile_more():
    x = tf.placeholder(tf.float32, [9])
    for number in itertools.count():
        session.run(tf.tanh(x * number), {x: range(9)})
        compiled.release()
threading.Thread(target=session.run, args=[endless], daemon=True).start()
threading.Thread(target=compile_more, daemon=True).start()
for _ in range(5):
    compiled.acquire()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, b"")

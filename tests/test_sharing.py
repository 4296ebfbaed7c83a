"""One session in many threads, and in forked children."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tensorlet import tf
from tensorlet.backends import native
from tensorlet.runtime import session as sessions

THREADS = 8


@pytest.fixture(params=["interpreter", "native", None])
def session(request, monkeypatch):
    """Without a back end, plans are compiled while the threads are using them."""
    monkeypatch.delenv("TENSORLET_BACKEND", raising=False)
    if request.param:
        monkeypatch.setenv("TENSORLET_BACKEND", request.param)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield tf.Session()
    sys.setswitchinterval(interval)


def in_all_threads(work):
    start = threading.Barrier(THREADS)
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda number: (start.wait(), work(number)), range(THREADS)))


def test_workers_with_their_own_copies_train_one_model(session):
    shared, steps = tf.Variable(np.zeros(3, np.float32)), tf.Variable(0)
    optimizer = tf.train.GradientDescentOptimizer(1.0)
    workers = []
    for _ in range(THREADS):
        own, x = tf.Variable(np.zeros(3, np.float32)), tf.placeholder(tf.float32, [None, 3])
        [gradient] = tf.gradients(-tf.reduce_sum(x * own), own)
        push = optimizer.apply_gradients([(gradient, shared)], steps)
        workers.append((x, own.assign(shared), push))
    session.run(tf.global_variables_initializer())
    lengths = [2 + i % 5 for i in range(200)]

    def work(number):
        x, pull, push = workers[number]
        for length in lengths:
            session.run(pull)
            session.run(push, {x: np.ones((length, 3))})

    in_all_threads(work)
    assert session.run(steps) == THREADS * len(lengths)
    assert session.run(shared).tolist() == [THREADS * sum(lengths)] * 3


def test_threads_make_and_evict_plans_and_variants_at_once(session, monkeypatch):
    monkeypatch.setattr(sessions, "_MOST_REQUESTS", 2)
    x = tf.placeholder(tf.int32)
    # The length of the range is computed from the data, which cuts the program in two.
    count = tf.reduce_max(x)
    fetches = [tf.reduce_sum(tf.range(count)), tf.reduce_sum(x), tf.size(x)]

    def work(number):
        for i in range(number, number + 15):
            value = np.full([1 + i % 3] * (i % 2), 2 + i % 4)
            expected = [sum(range(value.max())), value.sum(), value.size]
            assert session.run(fetches[i // 5 % 3], {x: value}) == expected[i // 5 % 3]

    in_all_threads(work)


def test_no_thread_loses_what_it_appends_to_a_variable(session):
    log = tf.Variable(tf.zeros([0], tf.int32), validate_shape=False)
    item = tf.placeholder(tf.int32, [1])
    append = tf.assign(log, tf.concat([log, item], 0), validate_shape=False).op
    session.run(log.initializer)
    in_all_threads(lambda number: [session.run(append, {item: [number]}) for _ in range(3)])
    assert sorted(session.run(log)) == sorted([*range(THREADS)] * 3)


@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_an_update_that_waits_while_its_variable_is_resized_counts(session, earlier_runs, overtake):
    v = tf.Variable([0], validate_shape=False)
    add = tf.scatter_add(v, [0], [1]).op
    grow = tf.assign(v, tf.concat([v, [7]], 0), validate_shape=False).op
    session.run(v.initializer)
    for _ in range(earlier_runs):
        session.run(add)
    overtake(session, add, grow)
    assert session.run(v).tolist() == [earlier_runs + 1, 7]


def test_a_compilation_keeps_no_other_update_waiting(monkeypatch):
    monkeypatch.setenv("TENSORLET_BACKEND", "native")
    v, session = tf.Variable(0), tf.Session()
    compiled, new = v.assign_add(1).op, v.assign_add(10).op
    session.run(v.initializer)
    session.run(compiled)
    bind = native.bind

    def bind_after_an_update(*arguments):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(session.run, compiled, options=tf.RunOptions(timeout_in_ms=1000)).result()
        return bind(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(native, "bind", bind_after_an_update)
        session.run(new)
    assert session.run(v) == 12


FORKING = """
import itertools, os, signal, threading, warnings
import numpy as np
from tensorlet import tf
from tensorlet.backends import locks

warnings.simplefilter("ignore")  # the graph grows, and threads are running at the fork
locks._MOST_SECONDS_PER_RANK = {seconds}
session, x = tf.Session(), tf.placeholder(tf.float32, [])
left, right = tf.Variable(tf.zeros([200, 200])), tf.Variable(tf.zeros([200, 200]))
ones = tf.matmul(left, right * 0) + 1
step = tf.group(left.assign_add(ones), right.assign_add(ones))
limit, count = tf.placeholder(tf.float32, []), tf.Variable(0)
body = lambda i: tf.tuple([i + 1, count.assign_add(1)])[0]
loop = tf.while_loop(lambda i: i < limit, body, [0.0])
session.run(tf.global_variables_initializer())

def keep(action):
    threading.Thread(target=lambda: [*map(action, itertools.count())], daemon=True).start()

{background}
for _ in range(2):
    threading.Event().wait(0.05)
    if not os.fork():
        signal.alarm(30)
        session.run(step)
        is_whole = np.array_equal(*session.run([left, right]))
        is_right = session.run(loop, {{limit: 3}}) == 3 and session.run(x - 7, {{x: 9}}) == 2
        os._exit(0 if is_whole and is_right else 1)
    assert os.wait()[1] == 0
"""
BUSY = "keep(lambda _: session.run(step)); keep(lambda i: session.run(x * i, {x: 1}))"
STUCK = "keep(lambda _: session.run(loop, {limit: np.inf}))"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("background", "seconds"), [(BUSY, 30), (STUCK, 0.01)], ids=["busy", "stuck"]
)
def test_a_child_forked_at_any_moment_can_use_the_session(backend, background, seconds):
    program = FORKING.format(background=background, seconds=seconds)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


IMPORTING = """
import os, signal, sys, threading, time, warnings
from tensorlet import tf

warnings.simplefilter("ignore")  # a thread is running at the fork
assert "tensorlet.tf.keras" not in sys.modules
halfway = threading.Event()

def pause(frame, event, _):
    if frame.f_globals["__name__"] == "tensorlet.tf.keras.layers" and not halfway.is_set():
        halfway.set()
        time.sleep(0.2)

threading.setprofile(pause)
threading.Thread(target=lambda: tf.keras.layers.Dense).start()
halfway.wait()
if not os.fork():
    signal.alarm(30)
    os._exit(0 if tf.keras.layers.Dense(3).units == 3 else 1)
assert os.wait()[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_during_an_import_gets_the_whole_module():
    done = subprocess.run([sys.executable, "-c", IMPORTING], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


INTERRUPTED = """
import os, threading
from tensorlet import tf
from tensorlet.backends import locks

def interrupt():
    raise KeyboardInterrupt

session, v = tf.Session(), tf.Variable(1)
locks._take_import_lock = interrupt
if not os.fork():
    os._exit(0)
update = threading.Thread(target=session.run, args=[v.initializer], daemon=True)
update.start()
update.join(30)
os._exit(update.is_alive())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_ctrl_c_while_a_fork_waits_leaves_no_lock_taken():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED], capture_output=True, timeout=120)
    assert done.returncode == 0
    assert b"KeyboardInterrupt" in done.stderr

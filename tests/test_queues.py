"""Queues with threads, and the places where the input pipeline departs from TensorFlow."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import Future

import numpy as np
import pytest
import tqdm

from tensorlet import tf
from tensorlet.ops import waiting

# Only a failing test waits this long.
PATIENCE = 60


@pytest.fixture
def session(alone):
    with tf.Session() as session:
        yield session


@pytest.fixture
def blocked(session, monkeypatch):
    """Starts a run on another thread, and returns its future once it is waiting in a queue."""
    began, wait, threads = threading.Semaphore(0), waiting.wait, []
    monkeypatch.setattr(waiting, "wait", lambda served: began.release() or wait(served))

    def run(fetch, future):
        try:
            future.set_result(session.run(fetch))
        except Exception as error:
            future.set_exception(error)

    def start(fetch):
        future = Future()
        threads.append(threading.Thread(target=run, args=(fetch, future)))
        threads[-1].start()
        assert began.acquire(timeout=PATIENCE)
        return future

    yield start
    session.close()
    for thread in threads:
        thread.join()


def integers(capacity):
    return tf.FIFOQueue(capacity, tf.int32, [[]])


def lines_of(path, contents):
    path.write_bytes(contents)
    return tf.TextLineReader().read(tf.train.string_input_producer([str(path)], 1))


def run_to_the_end(session, fetch):
    session.run(tf.local_variables_initializer())
    coordinator, seen = tf.train.Coordinator(), []
    threads = tf.train.start_queue_runners(coord=coordinator)
    with coordinator.stop_on_exception():
        while True:
            seen.append(session.run(fetch))
    coordinator.join(threads)
    return seen


def test_waiting_dequeues_are_served_in_order_beyond_the_capacity(session, blocked):
    queue = integers(2)
    first, second = blocked(queue.dequeue_many(5)), blocked(queue.dequeue())
    session.run(queue.enqueue_many([list(range(7))]))
    assert first.result(PATIENCE).tolist() == [0, 1, 2, 3, 4]
    assert second.result(PATIENCE) == 5
    assert session.run(queue.size()) == 1


def test_a_shuffling_queue_keeps_its_reserve_until_closed(session, blocked):
    queue = tf.RandomShuffleQueue(9, 2, tf.int32, [[]])
    session.run(queue.enqueue_many([[0, 1, 2]]))
    taken = blocked(queue.dequeue_up_to(4))
    assert session.run(queue.size()) == 2
    session.run(queue.close())
    assert sorted(taken.result(PATIENCE)) == [0, 1, 2]


def test_closing_returns_what_a_waiting_dequeue_had_taken(session, blocked):
    queue = integers(9)
    session.run(queue.enqueue_many([[0, 1]]))
    taken = blocked(queue.dequeue_many(3))
    session.run(queue.close())
    assert isinstance(taken.exception(PATIENCE), tf.errors.OutOfRangeError)
    assert session.run(queue.dequeue_many(2)).tolist() == [0, 1]


def test_closing_waits_for_pending_enqueues(session, blocked):
    queue = integers(1)
    put, close = blocked(queue.enqueue_many([[0, 1]])), blocked(queue.close())
    late = blocked(queue.enqueue(2))
    assert not session.run(queue.is_closed())
    assert session.run(queue.dequeue_up_to(3)).tolist() == [0, 1]
    assert put.result(PATIENCE) is close.result(PATIENCE) is None
    assert isinstance(late.exception(PATIENCE), tf.errors.CancelledError)


def test_closing_can_cancel_pending_enqueues(session, blocked):
    queue = integers(1)
    put = blocked(queue.enqueue_many([[0, 1]]))
    session.run(queue.close(cancel_pending_enqueues=True))
    assert isinstance(put.exception(PATIENCE), tf.errors.CancelledError)
    assert session.run(queue.dequeue_up_to(3)).tolist() == [0]


def test_closing_the_session_wakes_every_waiter(session, blocked):
    read = tf.TextLineReader().read(tf.FIFOQueue(1, tf.string))
    waiters = [blocked(x) for x in (integers(1).dequeue(), integers(0).enqueue(1), read)]
    session.close()
    for waiter in waiters:
        assert isinstance(waiter.exception(PATIENCE), tf.errors.CancelledError)


@pytest.mark.skipif(sys.platform == "win32", reason="needs pthread_kill")
def test_ctrl_c_ends_a_wait_and_loses_nothing(session, monkeypatch):
    queue, main = integers(9), threading.get_ident()
    session.run(queue.enqueue(7))
    # This runs once the main thread is waiting, and another thread presses the keys.
    presser = threading.Thread(target=signal.pthread_kill, args=(main, signal.SIGINT))
    monkeypatch.setattr(
        waiting, "_others_are_stuck", lambda: presser.ident is None and presser.start()
    )
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            session.run(queue.dequeue_many(2))
    finally:
        signal.signal(signal.SIGINT, before)
    presser.join()
    assert session.run(queue.dequeue()) == 7


def test_a_queue_keeps_its_own_copy_of_a_feed(session):
    queue, x, array = tf.FIFOQueue(9, tf.float32), tf.placeholder(tf.float32), np.ones((1, 1), "f")
    session.run([queue.enqueue(x), queue.enqueue_many(x)], {x: array})
    array[...] = 2
    assert [session.run(queue.dequeue()).item() for _ in range(2)] == [1, 1]


def test_forgotten_runners_are_reported_and_can_still_be_started(session):
    batch = tf.train.batch([tf.constant(1)], 2)
    with pytest.raises(tf.errors.FailedPreconditionError, match="start_queue_runners"):
        session.run(batch)
    tf.train.start_queue_runners()
    assert session.run(batch).tolist() == [1, 1]


def test_a_progress_bar_does_not_hide_forgotten_runners(session):
    monitor = tqdm.TMonitor(tqdm.tqdm, 100)
    with pytest.raises(tf.errors.FailedPreconditionError, match="start_queue_runners"):
        session.run(tf.train.batch([tf.constant(1)], 2))
    monitor.exit()


def test_runners_started_too_early_are_reported(session):
    name = tf.train.string_input_producer(["a"]).dequeue()
    coordinator = tf.train.Coordinator()
    tf.train.start_queue_runners(coord=coordinator)
    with pytest.raises(tf.errors.FailedPreconditionError, match="start_queue_runners"):
        session.run(tf.train.batch([name], 2))
    coordinator.request_stop()
    coordinator.join()


def test_an_enqueue_that_would_wait_forever_is_reported(session):
    with pytest.raises(tf.errors.FailedPreconditionError, match="it is full"):
        session.run(integers(1).enqueue_many([[1, 2]]))


def test_a_dequeue_waits_for_as_long_as_a_user_thread_lives(session, monkeypatch):
    queue, looked, look = integers(1), threading.Event(), waiting._others_are_stuck
    put = queue.enqueue(7)
    monkeypatch.setattr(waiting, "_others_are_stuck", lambda: look() or looked.set())
    producer = threading.Thread(target=lambda: looked.wait(PATIENCE) and session.run(put))
    producer.start()
    assert session.run(queue.dequeue()) == 7
    producer.join()


def test_runners_end_quietly_with_their_session(session, capfd):
    batch = tf.train.batch([tf.train.range_input_producer(3).dequeue()], 2, num_threads=2)
    threads = tf.train.start_queue_runners()
    assert tf.train.start_queue_runners() == []
    session.run(batch)
    session.close()
    for thread in threads:
        thread.join(PATIENCE)
        assert not thread.is_alive()
    assert capfd.readouterr().err == ""


def test_a_program_that_never_stops_its_runners_exits_quietly():
    program = """
from tensorlet import tf
queue, session = tf.FIFOQueue(-1, tf.float32), tf.Session()
runner = tf.train.queue_runner.QueueRunner(queue, [queue.enqueue(tf.random_uniform([]))] * 2)
runner.create_threads(session, tf.train.Coordinator(), start=True)
session.run(queue.dequeue())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("coordinated", [False, True])
def test_a_bad_record_is_shown_with_its_file_and_line(session, tmp_path, capfd, coordinated):
    _, line = lines_of(tmp_path / "data", b"1,2\n\n3,x\n")
    batch = tf.train.batch(tf.decode_csv(tf.train.batch([line], 1), [[0], [0]]), 2)
    session.run(tf.local_variables_initializer())
    coordinator = tf.train.Coordinator() if coordinated else None
    tf.train.start_queue_runners(coord=coordinator)
    with pytest.raises(tf.errors.OutOfRangeError, match="data:3: '3,x'") as caught:
        session.run(batch)
    assert isinstance(caught.value.__cause__, tf.errors.InvalidArgumentError)
    assert "data:3" in capfd.readouterr().err
    if coordinator:
        with pytest.raises(tf.errors.InvalidArgumentError, match="data:3"):
            coordinator.join()


@pytest.mark.parametrize(
    "names, epochs, cause",
    [
        (["missing.csv"], None, "NotFoundError: missing.csv"),
        (["missing.csv"], 1, "local_variables_initializer"),
        (np.array([], object), None, "at least one string"),
    ],
)
def test_the_cause_reaches_the_end_of_the_pipeline(session, names, epochs, cause):
    _, line = tf.TextLineReader().read(tf.train.string_input_producer(names, epochs))
    batch = tf.train.batch([line], 1)
    tf.train.start_queue_runners()
    with pytest.raises(tf.errors.OutOfRangeError, match=cause):
        session.run(batch)


def test_blank_lines_do_not_reach_decode_csv(session, tmp_path):
    key, line = lines_of(tmp_path / "data", b"1,2\r\n\r\n \n,\n\n")
    seen = run_to_the_end(session, [key, *tf.decode_csv(line, [[8], [9]])])
    assert [[key[-2:], *row] for key, *row in seen] == [[b":1", 1, 2], [b":4", 8, 9]]


def test_blank_lines_do_not_reach_decode_csv_through_a_queue(session, tmp_path):
    _, line = lines_of(tmp_path / "data", b"1\n\n2\n\n")
    columns = tf.decode_csv(tf.reshape(tf.train.batch([line], 2), [2, 1]), [[0]])
    assert np.ravel(run_to_the_end(session, columns)).tolist() == [1, 2]


def test_white_space_that_makes_a_record_is_kept(session, tmp_path):
    _, line = lines_of(tmp_path / "data", b"\t\n")
    assert run_to_the_end(session, tf.decode_csv(line, [[8], [9]], "\t")) == [[8, 9]]


def test_join_names_threads_that_outlast_the_grace_period():
    coordinator, release = tf.train.Coordinator(), threading.Event()
    thread = threading.Thread(target=release.wait, name="slow")
    thread.start()
    coordinator.request_stop()
    try:
        coordinator.join([thread], 0, ignore_live_threads=True)
        with pytest.raises(RuntimeError, match="slow"):
            coordinator.join([thread], 0)
    finally:
        release.set()
        thread.join()

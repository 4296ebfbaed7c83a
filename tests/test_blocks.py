"""Pipelines that prepare many elements in one run give what they would one by one."""

import os
import signal
import threading

import numpy as np
import pytest

from tensorlet import tf
from tensorlet.backends import accelerator
from tensorlet.backends.offloading import OffloadMeter
from tensorlet.runtime import rowwise
from tensorlet.runtime.rowwise import Rowwise
from tensorlet.tf.train.reading_ahead import filler

NAMES = ["setosa", "versicolor", "virginica"]


@pytest.fixture
def blocks(monkeypatch):
    """The number of elements in each block so far."""
    sizes, call = [], Rowwise.__call__

    def counted(self, stacks, *fixed):
        sizes.append(len(stacks[0]))
        return call(self, stacks, *fixed)

    monkeypatch.setattr(Rowwise, "__call__", counted)
    return sizes


def parsed(line):
    number, name = tf.decode_csv(line, [[0.0], [""]])
    label = tf.argmax(tf.cast(tf.stack([tf.equal(name, x) for x in NAMES]), tf.int32))
    return tf.stack([number, -number]), label


def written(folder, count, bad=None):
    lines = [f"{'oops' if i == bad else i},{NAMES[i % 3]}" for i in range(count)]
    (folder / "table.csv").write_text("\n".join(lines))
    return str(folder / "table.csv")


def drained(fetches):
    found = []
    with tf.Session() as session, pytest.raises(tf.errors.OutOfRangeError) as end:
        session.run(tf.local_variables_initializer())
        tf.train.start_queue_runners(session)
        while True:
            found.append(session.run(fetches))
    return [np.concatenate(column) for column in zip(*found, strict=True)], str(end.value)


def through_queues(path):
    _, line = tf.TextLineReader().read(tf.train.string_input_producer([path], 2))
    return tf.train.batch(parsed(line), 7, allow_smaller_final_batch=True)


def through_dataset(path):
    dataset = tf.data.TextLineDataset(path).map(parsed).repeat(2).batch(7)
    return dataset.make_one_shot_iterator().get_next()


@pytest.mark.parametrize("pipeline", [through_queues, through_dataset])
def test_every_line_comes_once_and_in_order(pipeline, tmp_path, blocks):
    (numbers, labels), _ = drained(pipeline(written(tmp_path, 600)))
    assert numbers.tolist() == [[i, -i] for i in range(600)] * 2
    assert labels.tolist() == [0, 1, 2] * 400
    assert max(blocks) >= 7


def test_the_lines_before_a_bad_one_still_arrive(tmp_path, blocks):
    (numbers, _), message = drained(through_queues(written(tmp_path, 100, bad=40)))
    assert numbers[:, 0].tolist() == list(range(40))
    assert "table.csv:41" in message
    assert blocks


def test_slices_pass_from_queue_to_queue(blocks):
    rows = tf.train.slice_input_producer([np.arange(500), np.arange(500) * 2], 1, shuffle=False)
    (plain, doubled), _ = drained(tf.train.batch(rows, 10))
    assert plain.tolist() == list(range(500)) == (doubled // 2).tolist()
    assert blocks


def test_a_failing_map_names_the_programs_own_op(blocks):
    dataset = tf.data.Dataset.range(5).map(lambda i: tf.gather([7, 8, 9], i, name="mine")).batch(5)
    with pytest.raises(tf.errors.InvalidArgumentError, match="mine"):
        tf.Session().run(dataset.make_one_shot_iterator().get_next())
    assert blocks == [5]


def test_a_map_with_effects_runs_for_each_element_in_turn(blocks):
    seen = []

    def noted(i):
        return tf.py_func(lambda i: seen.append(i) or i, [i], tf.int64)

    dataset = tf.data.Dataset.range(6).map(noted).skip(2).batch(4)
    assert tf.Session().run(dataset.make_one_shot_iterator().get_next()).tolist() == [2, 3, 4, 5]
    assert (seen, blocks) == ([0, 1, 2, 3, 4, 5], [])


def test_blocks_stay_off_the_gpu(monkeypatch):
    monkeypatch.delenv("TENSORLET_BACKEND", raising=False)
    monkeypatch.setattr(accelerator, "is_likely", lambda: True)
    monkeypatch.setattr(accelerator, "gpus", lambda: pytest.fail("A GPU was asked for."))
    monkeypatch.setattr(OffloadMeter, "has_paid_off", lambda *_: True)
    dataset = tf.data.Dataset.range(3).map(lambda i: 2 * i).batch(3)
    session = tf.Session(config=tf.ConfigProto(device_count={"GPU": 0}))
    assert session.run(dataset.make_one_shot_iterator().get_next()).tolist() == [0, 2, 4]


@pytest.mark.parametrize("pipeline", [through_queues, through_dataset])
def test_blocks_use_no_more_threads_than_their_session(pipeline, tmp_path, monkeypatch):
    limits = []

    def noted(graph, config):
        limits.append(config.intra_op_parallelism_threads)
        return tf.Session(graph=graph, config=config)

    monkeypatch.setattr(rowwise, "Session", noted)
    batch = pipeline(written(tmp_path, 50))
    for threads in 1, 3:
        with tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=threads)) as session:
            session.run(tf.local_variables_initializer())
            tf.train.start_queue_runners(session)
            session.run(batch)
    assert limits == [1, 3]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_can_make_blocks_that_was_forked_while_a_thread_prepared_some(monkeypatch):
    entered, released = threading.Event(), threading.Event()

    def slow_in_the_thread():
        if threading.current_thread() is thread:
            entered.set()
            released.wait(60)
        return tf.Graph()

    monkeypatch.setattr(rowwise, "Graph", slow_in_the_thread)
    doubled = tf.data.Dataset.range(3).map(lambda i: 2 * i).batch(3)
    batch = doubled.make_one_shot_iterator().get_next()
    thread = threading.Thread(target=tf.Session().run, args=[batch])
    thread.start()
    assert entered.wait(60)
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            os._exit(int(tf.Session().run(batch).sum()))
        finally:
            os._exit(1)
    released.set()
    thread.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 6


def test_the_lines_after_a_bad_one_are_left_for_other_threads(tmp_path):
    path = written(tmp_path, 100, bad=40)
    _, line = tf.TextLineReader().read(tf.train.string_input_producer([path], 1))
    queue = tf.FIFOQueue(200, tf.float32, [[2]])
    enqueue = queue.enqueue(parsed(line)[0])
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        tf.train.start_queue_runners(session)
        fill = filler(session, enqueue)
        with pytest.raises(tf.errors.InvalidArgumentError, match="oops"):
            fill()
        fill()
        numbers = session.run(queue.dequeue_many(99))[:, 0]
    assert numbers.tolist() == [*range(40), *range(41, 100)]

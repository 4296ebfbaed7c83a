"""`tf.data` where TensorFlow is no guide: interruptions, and what a cache holds."""

import itertools
import signal
import sys
import threading
import time
import tracemalloc

import numpy as np
import pytest

from tensorlet import tf
from tensorlet.tf.data import ctrl_c

Dataset = tf.data.Dataset
PATIENCE = 60
SOON = tf.RunOptions(timeout_in_ms=30)
BY_PARITY = tf.data.experimental.group_by_window(lambda i: i % 2, lambda _, w: w.batch(2), 2)
PIPELINES = {
    "plain": lambda x: x,
    "batch": lambda x: x.batch(4).map(tf.negative).batch(2, drop_remainder=True),
    "mapped_batch": lambda x: x.map(tf.negative).batch(4),
    "shuffle": lambda x: x.shuffle(4, 1).repeat(2),
    "zip": lambda x: Dataset.zip((Dataset.range(99), x, x)),
    "counting": lambda x: x.skip(2).shard(2, 1).take(3),
    "filter": lambda x: x.filter(lambda i: i > 4),
    "outer": lambda x: x.interleave(lambda i: Dataset.from_tensors(i).repeat(3), 3, 2),
    "inner": lambda x: Dataset.range(2).interleave(lambda _: x, 2, 3),
    "cache": lambda x: x.cache().repeat(2),
    "unbatch": lambda x: x.batch(3).unbatch().concatenate(x),
    "windows": lambda x: x.apply(BY_PARITY),
}


@pytest.fixture(autouse=True)
def usual_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.fixture
def no_hurry(monkeypatch):
    """A busy machine must not pass for a blocked pipeline."""
    monkeypatch.setattr(ctrl_c, "_MOST_SECONDS", PATIENCE)


def press():
    signal.raise_signal(signal.SIGINT)


def drained(dataset, **options):
    """All the elements, and the number of runs that were interrupted."""
    element, session = dataset.make_one_shot_iterator().get_next(), tf.Session()
    found, interruptions = [], 0
    while True:
        try:
            found.append(np.ravel(session.run(element, **options)).tolist())
        except (KeyboardInterrupt, tf.errors.DeadlineExceededError):
            interruptions += 1
        except tf.errors.OutOfRangeError:
            return found, interruptions


def calling(action):
    """Numbers, of which each is first shown to `action`."""

    def shown(i):
        action(i)
        return i

    return Dataset.range(10).map(lambda i: tf.reshape(tf.py_func(shown, [i], tf.int64), []))


def pressing_generator():
    for i in range(10):
        press()
        yield i


@pytest.mark.parametrize("pipeline", PIPELINES.values(), ids=PIPELINES)
@pytest.mark.parametrize("source", ["generator", "map"])
def test_ctrl_c_costs_no_element(pipeline, source, no_hurry):
    if source == "map":
        numbers = calling(lambda _: press())
    else:
        numbers = Dataset.from_generator(pressing_generator, tf.int64, [])
    found, interruptions = drained(pipeline(numbers))
    assert found == drained(pipeline(Dataset.range(10)))[0]
    assert interruptions >= 8


@pytest.mark.parametrize("pipeline", PIPELINES.values(), ids=PIPELINES)
def test_a_function_that_was_cut_short_is_tried_again(pipeline):
    calls = itertools.count()

    def every_other(_):
        if next(calls) % 2:
            raise KeyboardInterrupt

    found, interruptions = drained(pipeline(calling(every_other)))
    assert found == drained(pipeline(Dataset.range(10)))[0]
    assert interruptions >= 7


@pytest.mark.parametrize("source", ["generator", "map"])
def test_a_timeout_costs_no_element(source):
    slow = {5}

    def wait(i):
        if i in slow:
            slow.clear()
            time.sleep(1.1)

    def generator():
        for i in range(10):
            wait(i)
            yield i

    numbers = calling(wait) if source == "map" else Dataset.from_generator(generator, tf.int64)
    found = drained(numbers.take(8).batch(4), options=tf.RunOptions(timeout_in_ms=1000))
    assert found == ([[0, 1, 2, 3], [4, 5, 6, 7]], 1)


def test_an_endless_filter_stops_at_ctrl_c_and_at_a_timeout_and_goes_on(no_hurry):
    is_open = tf.Variable(False)
    iterator = Dataset.range(3).repeat().filter(lambda _: is_open).make_initializable_iterator()
    element, session = iterator.get_next(), tf.Session()
    session.run([is_open.initializer, iterator.initializer])
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(element, options=SOON)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, press).start()
        session.run(element)
    is_open.load(True, session)
    assert {session.run(element) for _ in range(3)} == {0, 1, 2}


def test_records_go_on_after_ctrl_c(tmp_path, no_hurry):
    (tmp_path / "lines").write_text("1\n2\n3\n")

    def names():
        for _ in range(2):
            press()
            yield str(tmp_path / "lines")

    lines = tf.data.TextLineDataset(Dataset.from_generator(names, tf.string, []))
    assert drained(lines.map(tf.string_to_number).batch(4)) == ([[1, 2, 3, 1], [2, 3]], 2)


def test_a_handler_that_raises_nothing_is_called_and_stops_nothing(no_hurry):
    presses = []
    signal.signal(signal.SIGINT, lambda number, _: presses.append(number))
    found = drained(Dataset.from_generator(pressing_generator, tf.int64).batch(10))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert found == ([list(range(10))], 0)
    assert presses == [signal.SIGINT] * 10


@pytest.mark.skipif(sys.platform == "win32", reason="a lock's wait is deaf to Ctrl-C")
def test_ctrl_c_ends_a_blocked_generator_and_later_runs_say_so():
    waits = [threading.Event().wait]

    def blocked_once():
        yield 1
        if waits:
            press()
            waits.pop()(PATIENCE)
        yield 2

    iterator = Dataset.from_generator(blocked_once, tf.int32).batch(2).make_initializable_iterator()
    element, session = iterator.get_next(), tf.Session()
    session.run(iterator.initializer)
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        session.run(element)
    assert time.monotonic() - start < PATIENCE / 2
    for _ in range(2):
        with pytest.raises(tf.errors.FailedPreconditionError, match="KeyboardInterrupt ended a"):
            session.run(element)
    session.run(iterator.initializer)
    assert session.run(element).tolist() == [1, 2]


def test_a_generator_that_a_timeout_ended_is_not_taken_for_finished():
    session, never = tf.Session(), tf.FIFOQueue(1, tf.int32).dequeue()
    waiting = Dataset.from_generator(lambda: (session.run(never) for _ in "ab"), tf.int32)
    element = waiting.make_one_shot_iterator().get_next()
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(element, options=SOON)
    with pytest.raises(tf.errors.FailedPreconditionError, match="DeadlineExceededError ended a"):
        session.run(element)


def test_a_cache_with_a_file_name_keeps_its_elements_out_of_memory(tmp_path):
    size, made = 2**18, []

    def large():
        for i in range(60):
            made.append(i)
            yield np.full(size // 4, i, np.int32)

    cached = Dataset.from_generator(large, tf.int32).cache(str(tmp_path / "cache"))
    twice = cached.concatenate(Dataset.zip((cached, cached.skip(1))).map(tf.maximum))
    element = twice.make_one_shot_iterator().get_next()
    with tf.Session() as session:
        tracemalloc.start()
        try:
            found = [session.run(element)[-1] for _ in range(119)]
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert found == [*range(60), *range(1, 60)]
    assert made == list(range(60))
    assert peak < 30 * size
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("is_batched", [False, True])
def test_an_iterator_goes_on_after_an_element_that_lacks_its_static_shape(is_batched):
    def pair(i):
        x = tf.py_func(lambda i: np.full(3 if i == 0 else 2, i), [i], tf.int64)
        x.set_shape([2])
        return x

    dataset = Dataset.range(2).map(pair).map(lambda x: tf.reshape(x, [2]))
    element = (dataset.batch(1) if is_batched else dataset).make_one_shot_iterator().get_next()
    session = tf.Session()
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"shape \(3,\)"):
        session.run(element)
    assert session.run(element).ravel().tolist() == [1, 1]

"""What is dropped is freed, and what cannot fit is refused. `tools/soak.py` has the long runs."""

import gc
import math
import weakref

import numpy as np
import pytest

from tensorlet import tf
from tensorlet.backends import memory, native
from tensorlet.backends.native import linker

PATIENCE = 60
# Enough elements to be checked. No test fills them.
MANY = memory.LARGE


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.fixture
def session(backend, monkeypatch):
    """A session on a machine that has room for fewer than `MANY` float32s."""
    monkeypatch.setattr(memory, "available", lambda: 3 * MANY)
    return tf.Session()


def test_dropping_a_session_frees_its_variables_at_once(backend, no_collector):
    variable = tf.Variable(tf.zeros([5]))
    element = tf.data.Dataset.range(9).map(tf.to_float).make_one_shot_iterator().get_next()
    session = tf.Session()
    session.run(variable.initializer)
    session.run([variable.assign(variable + element), variable * 2])
    array = weakref.ref(session._store.array(variable.op).base)
    del session
    assert array() is None


@pytest.mark.parametrize("coordinated", [False, True])
def test_runners_end_with_a_dropped_session_and_let_its_graph_go(backend, coordinated, capfd):
    coordinator = tf.train.Coordinator() if coordinated else None
    with tf.Graph().as_default() as graph:
        batch = tf.train.batch([tf.train.range_input_producer(3).dequeue()], 2)
        session = tf.Session()
        threads = tf.train.start_queue_runners(session, coordinator)
        session.run(batch)
    reference = weakref.ref(graph)
    del graph, batch, session
    for thread in threads:
        thread.join(PATIENCE)
    gc.collect()
    assert reference() is None
    assert capfd.readouterr().err == ""


def test_a_model_that_its_own_graph_refers_to_is_freed(backend):
    class Model:
        def __init__(self):
            with tf.Graph().as_default():
                data = tf.data.Dataset.from_generator(self.numbers, tf.float32, []).map(tf.square)
                first = data.make_one_shot_iterator().get_next()
                last = tf.while_loop(lambda x: x < 9, lambda x: x + 1, [first])
                self.session = tf.Session()
                assert self.session.run(last) == 9

        def numbers(self):
            yield from (1, 2)

    reference = weakref.ref(Model().session.graph)
    gc.collect()
    assert reference() is None


def test_machine_code_and_its_linker_are_freed_once_nothing_uses_them(monkeypatch):
    monkeypatch.setenv("TENSORLET_BACKEND", "native")
    monkeypatch.setattr(native, "_cache", type(native._cache)())
    monkeypatch.setattr(native, "_MOST_CACHED", 1)
    monkeypatch.setattr(linker, "_LIBRARIES_PER_LINKER", 1)
    x, kept = tf.placeholder(tf.float32, []), tf.Session()
    doubled = x * 2
    assert kept.run(doubled, {x: 1}) == 2
    assert tf.Session().run(x * 3, {x: 1}) == 3
    [library] = native._cache.values()
    references = list(map(weakref.ref, linker._loaded[weakref.ref(library)]))
    del library
    for factor in (4, 5):
        gc.collect()
        assert tf.Session().run(x * factor, {x: 1}) == factor
    assert [reference() for reference in references] == [None, None]
    assert kept.run(doubled, {x: 4}) == 8


def stacked_by_a_loop(size):
    return tf.map_fn(lambda x: tf.fill([size // 4], x), tf.random_uniform([4]))


def shuffled(size):
    return tf.random_shuffle(tf.ones([size]))


@pytest.mark.parametrize(
    "build",
    [
        lambda size: tf.ones([size]),
        lambda size: tf.Variable(tf.random_normal([size]), validate_shape=False).initializer,
        lambda size: tf.truncated_normal([size]),
        lambda size: tf.range(tf.to_float(size)),
        stacked_by_a_loop,
        shuffled,
    ],
)
def test_a_run_that_cannot_fit_is_refused_and_the_session_goes_on(session, build):
    size = tf.placeholder(tf.int32, [])
    fetch = build(size)
    for small in (8, 16, 24):
        session.run(fetch, {size: small})
    with pytest.raises(tf.errors.ResourceExhaustedError, match="GB are free"):
        session.run(fetch, {size: MANY})
    session.run(fetch, {size: 8})


@pytest.mark.parametrize(
    "build",
    [
        lambda: tf.constant(1.0, shape=[MANY]),
        lambda: [tf.ones([MANY // 2]), tf.zeros([MANY // 2])],
        lambda: [tf.Variable(tf.zeros([MANY // 8])).initializer for _ in range(8)],
        lambda: tf.sparse_to_dense([3], [MANY], 1.0),
    ],
)
def test_sizes_known_in_advance_are_added_up(session, build):
    with pytest.raises(tf.errors.ResourceExhaustedError, match="GB are free"):
        session.run(build())


def test_a_large_branch_that_is_not_taken_is_no_obstacle(session):
    is_large = tf.placeholder(tf.bool, [])
    value = tf.cond(is_large, lambda: tf.truncated_normal([MANY])[0], lambda: 1.0)
    assert session.run(value, {is_large: False}) == 1


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {}, 9 * 1024),
        ("0::/job/step", {"job/step/memory.max": "max", "job/step/memory.current": "5"}, 9 * 1024),
        (
            "0::/job/step",
            {
                "job/memory.max": "900",
                "job/memory.current": "500",
                "job/memory.stat": "active_file 20\ninactive_file 3",
            },
            423 + 1024,
        ),
        (
            "3:cpu:/\n4:memory:/docker/abc",
            {
                "memory/memory.limit_in_bytes": "900",
                "memory/memory.usage_in_bytes": "500",
                "memory/memory.stat": "total_active_file 20\ntotal_inactive_file 3",
            },
            423 + 1024,
        ),
    ],
)
def test_free_memory_follows_the_container(tmp_path, monkeypatch, membership, files, expected):
    monkeypatch.setattr(memory, "_PROC", tmp_path)
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.available() == math.inf
    system = {"meminfo": "MemAvailable: 8 kB\nSwapFree: 1 kB", "self/cgroup": membership}
    for name, text in (system | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory.available() == expected


MEASURES = [
    tf.size,
    lambda x, **kind: tf.shape_n([x], **kind)[0][0],
    lambda x, **kind: tf.shape(x, **kind)[0],
]


@pytest.mark.parametrize("measure", MEASURES)
def test_a_size_past_int32_is_right_or_refused(session, measure):
    length = tf.placeholder(tf.int64, [])
    x = tf.fill([length], np.uint8(0))
    narrow, wide = measure(x), measure(x, out_type=tf.int64)
    for fitting in (2, 3, 2**31 - 1):
        assert session.run(narrow, {length: fitting}) == fitting
    for large in (2**31, 2**32 + 5):
        assert session.run(wide, {length: large}) == large
        with pytest.raises(tf.errors.InvalidArgumentError, match="int32"):
            session.run(narrow, {length: large})


@pytest.mark.parametrize("measure", MEASURES)
def test_a_static_size_past_int32_is_right_or_refused(session, measure):
    x = tf.fill([np.int64(2**32 + 5)], np.uint8(0))
    assert session.run(measure(x, out_type=tf.int64)) == 2**32 + 5
    narrow = measure(x)
    with pytest.raises(tf.errors.InvalidArgumentError, match="int32"):
        session.run(narrow)

import collections
import gc
import sys
import threading
import weakref

import numpy as np
import pytest

from tensorlet import tf

pytestmark = pytest.mark.usefixtures("backend")
Pair = collections.namedtuple("Pair", "left right")


@pytest.fixture
def session(backend):
    return tf.Session()


def twice(session, *arguments):
    """The second run of a request takes the short way."""
    first, second = session.run(*arguments), session.run(*arguments)
    np.testing.assert_equal(first, second)
    return second


def test_fetches_keep_their_structure(session):
    x = tf.placeholder(tf.int32, [], name="x")
    y, op = tf.add(x, 1, name="y"), tf.no_op(name="op")
    fetches = {"list": [y, op, [x]], "pair": Pair("y:0", (y, "op")), "empty": ()}
    result = twice(session, fetches, {"x:0": 1})
    assert result == {"list": [2, None, [1]], "pair": (2, (2, None)), "empty": ()}
    assert type(result["pair"]) is Pair
    for kind in (list, tuple, Pair._make):
        assert type(twice(session, kind([y, x]), {x: 1})) is type(kind([0, 0]))
    assert type(twice(session, collections.OrderedDict(a=y), {x: 1})) is collections.OrderedDict
    assert type(twice(session, y, {x: 1})) is np.int32


FEEDS = {
    "list": [[1, 2], [3, 4]],
    "tuples": ((1, 2), (3, 4)),
    "rows": [np.array([1, 2]), np.array([3, 4])],
    "matrix": np.array([[1, 2], [3, 4]], np.float32).view(np.matrix),
    "strided": np.array([[1, 0, 2], [3, 0, 4]], np.float32)[:, ::2],
    "fortran": np.asfortranarray(np.array([[1, 2], [3, 4]], np.float32)),
    "backwards": np.array([[4, 3], [2, 1]], np.float32)[::-1, ::-1],
    "integers": np.array([[1, 2], [3, 4]], np.uint8),
    "big_endian": np.array([[1, 2], [3, 4]], ">f4"),
    "unaligned": np.frombuffer(b"." + np.float32([1, 2, 3, 4]).tobytes(), "f4", 4, 1).reshape(2, 2),
    "objects": np.array([[1, 2], [3, 4]], object),
}


@pytest.mark.parametrize("name", FEEDS)
def test_feeds_of_every_form(session, name):
    x = tf.placeholder("float", [None, 2])
    result = twice(session, x * [1, 10], {x: FEEDS[name]})
    assert type(result) is np.ndarray and result.tolist() == [[1, 20], [3, 40]]


def test_any_tensor_can_be_fed(session):
    unfed = tf.placeholder(tf.float32)
    middle, constant, variable = unfed + 1, tf.constant(5.0), tf.Variable(1.0)
    assert twice(session, middle * constant * variable, {middle: 2, constant: 3, variable: 4}) == 24
    first, second = tf.unstack(tf.constant([1, 2]))
    assert twice(session, [first, first + second], {first: 10}) == [10, 12]
    assert twice(session, first + second, {(first, second): (3, 4)}) == 7


def test_shapeless_placeholder_takes_one_shape_after_another(session):
    x = tf.placeholder(tf.float64)
    total = tf.reduce_sum(x * x)
    for shape in [(), (3,), (2, 2), (5,), (0,), (1,), (2, 3, 4), (3,), (7, 2), (2, 7)] * 2:
        assert session.run(total, {x: np.full(shape, 2)}) == 4 * np.prod(shape)


def test_results_are_the_callers_own_and_feeds_stay_as_they_are(session):
    x, v, c = tf.placeholder(tf.float32, [2]), tf.Variable([1.0, 2.0]), tf.constant([3.0, 4.0])
    step = tf.assign_add(v, x)
    session.run(v.initializer)
    fed = np.ones(2, np.float32)
    for count in range(1, 4):
        results = session.run([x, tf.reshape(x, [2, 1]), step, c], {x: fed})
        assert results[2].tolist() == [1 + count, 2 + count] and results[3].tolist() == [3, 4]
        for array in results:
            array[...] = -1
    assert fed.tolist() == [1, 1]


@pytest.mark.parametrize(
    "value, error, words",
    [
        ([1, 2, 3], ValueError, r"shape \(3,\) for Tensor 'x:0', which has shape '\(\?, 2\)'"),
        ([[1, 2, 3]], ValueError, "Cannot feed value of shape"),
        ([[1, 2], [3]], ValueError, "x:0"),
        ([["a", "b"]], ValueError, "x:0"),
        ({}, TypeError, "x:0"),
    ],
)
def test_bad_feed_after_good_ones(session, value, error, words):
    x = tf.placeholder(tf.float32, [None, 2], name="x")
    y = x + 1
    for rows in (2, 3, 3):
        session.run(y, {x: np.ones((rows, 2))})
    with pytest.raises(error, match=words):
        session.run(y, {x: value})
    assert session.run(y, {x: [[1, 2]]}).tolist() == [[2, 3]]


def test_bad_requests(session):
    x = tf.placeholder(tf.float32, name="x")
    with tf.Graph().as_default():
        stranger = tf.constant(1)
    for fetch, feeds, error in [
        (None, None, TypeError),
        (np.zeros(2), None, TypeError),
        ([x, 1.5], None, TypeError),
        ("y:0", None, ValueError),
        (stranger, None, ValueError),
        (x, {"x": 1}, TypeError),
        (x, {x: x}, TypeError),
        (x, [1], TypeError),
        (x, None, tf.errors.InvalidArgumentError),
    ]:
        with pytest.raises(error):
            session.run(fetch, feeds)


def test_errors_name_the_op_and_its_line(session):
    x, y = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
    quotient, line = tf.floordiv(x, y, name="share"), sys._getframe().f_lineno
    assert twice(session, quotient, {x: [7, -7], y: [2, 2]}).tolist() == [3, -4]
    for divisor, words in [([1, 0], "division by zero"), ([1, 2, 3], "Incompatible shapes")]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=words) as caught:
            session.run(quotient, {x: [7, 7], y: divisor})
        assert caught.value.op is quotient.op
        assert f"test_session.py:{line}" in str(caught.value)


def test_default_sessions():
    x = tf.constant(2)
    with pytest.raises(ValueError, match="No default session"):
        x.eval()
    interactive = tf.InteractiveSession()
    assert x.eval() == 2
    with tf.Session() as inner:
        assert tf.get_default_session() is inner
    assert tf.get_default_session() is interactive
    interactive.close()
    assert tf.get_default_session() is None
    with pytest.raises(RuntimeError, match="closed"):
        interactive.run(x)


def test_denormals_flush_to_zero_and_the_callers_do_not(session):
    x = tf.placeholder(tf.float32, [])
    assert twice(session, x * x, {x: 1e-20}) == 0
    assert np.float32(1e-20) * np.float32(1e-20) > 0


def test_long_sum_keeps_its_precision(session):
    x = tf.placeholder(tf.float32, [None, 1])
    total = session.run(tf.reduce_sum(x, 0), {x: np.full((3_000_000, 1), 0.1, np.float32)})
    assert total == pytest.approx(300_000, rel=1e-6)


def test_impossible_allocation_is_an_error(session):
    size = tf.placeholder(tf.int64, [])
    ones = tf.ones([size, size])
    for small in (2, 3, 4):
        assert session.run(ones, {size: small}).sum() == small**2
    for huge in (2**25, 2**32, 2**62):
        with pytest.raises(tf.errors.ResourceExhaustedError):
            session.run(ones, {size: huge})


def test_threads_lose_no_update(session):
    counter = tf.Variable(0)
    step = tf.assign_add(counter, 1)
    session.run(counter.initializer)
    threads = [
        threading.Thread(target=lambda: [session.run(step) for _ in range(500)]) for _ in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert session.run(counter) == 4000


def test_runs_leak_no_references(session):
    x, index = tf.placeholder(tf.float32), tf.placeholder(tf.int32, [1])
    picked = tf.gather(x, index)
    good, converted = np.ones(3, np.float32), np.ones(3)
    watched = good, converted, good.dtype, NotImplemented

    def run_each_way():
        session.run([picked, tf.get_default_graph().get_operations()[-1]], {x: good, index: [0]})
        session.run(picked, {x: converted, index: [1]})
        session.run(picked, {x: [good], index: [0]})
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(picked, {x: good, index: [3]})

    run_each_way()
    gc.collect()
    before = list(map(sys.getrefcount, watched))
    for _ in range(100):
        run_each_way()
    gc.collect()
    assert list(map(sys.getrefcount, watched)) == before


def test_dropped_graph_is_freed():
    with tf.Graph().as_default() as graph, tf.Session() as session:
        v = tf.get_variable("v", [2, 3])
        step = tf.train.AdamOptimizer().minimize(tf.reduce_sum(tf.reshape(v, [-1]) ** 2))
        session.run(tf.global_variables_initializer())
        session.run(step)
    reference = weakref.ref(graph)
    del graph, session, v, step
    gc.collect()
    assert reference() is None


def test_long_chain_needs_no_recursion(session):
    x = y = tf.placeholder(tf.float32, [3])
    for _ in range(1500):
        y = y + 1
    assert session.run(y, {x: [0, 1, 2]}).tolist() == [1500, 1501, 1502]


def test_missing_names_and_arguments_say_so(session):
    assert not hasattr(tf, "estimator")
    with pytest.raises(AttributeError, match=r"Tensorlet does not have tf\.train\.Server"):
        _ = tf.train.Server
    with pytest.raises(NotImplementedError, match="target"):
        tf.Session("grpc://localhost:2222")


def test_an_update_counts_although_its_run_waits_between_two_reads(session):
    total, queue = tf.Variable(0.0), tf.FIFOQueue(9, tf.float32, [[]])
    item = queue.dequeue()
    step = tf.assign_add(total, item)
    late_read = tf.truncated_normal([tf.to_int32(step * 0)]) + total
    put = queue.enqueue(1.0)
    session.run(total.initializer)
    threads = [
        threading.Thread(target=session.run, args=([step, late_read, total * item],))
        for _ in range(3)
    ]
    for thread in threads:
        thread.start()
    for _ in threads:
        session.run(put)
    for thread in threads:
        thread.join()
    assert session.run(total) == 3


def test_fed_denormals_count_as_zero(session):
    x = tf.placeholder(tf.float32, [])
    assert twice(session, [tf.log(x), x > 0], {x: 1e-40}) == [-np.inf, False]


@pytest.mark.parametrize("columns", [2, 16])
def test_deep_product_keeps_its_precision(session, columns):
    x, y = tf.placeholder(tf.float32), tf.placeholder(tf.float32)
    product = tf.matmul(x, y, transpose_a=True)
    for rows in (300_007, 100_003):
        fed = {x: np.full((rows, 2), 0.1, np.float32), y: np.ones((rows, columns), np.float32)}
        np.testing.assert_allclose(session.run(product, fed), rows / 10, rtol=2e-4)


def test_size_from_a_long_chain(session):
    size = start = tf.placeholder(tf.int32, [])
    for _ in range(600):
        size = size + 1
    assert session.run(tf.zeros([size]), {start: 1}).shape == (601,)


def test_a_sparse_feed_may_be_a_row_of_an_array_of_objects():
    batches = np.array([([[0, 1]], [2.0], [1, 2])], object)
    x = tf.sparse_placeholder(tf.float32)
    assert tf.Session().run(tf.sparse_tensor_to_dense(x), {x: batches[0]}).tolist() == [[0, 2]]

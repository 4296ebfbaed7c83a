"""Sizes that change from run to run: the results, and how many programs it takes to get them."""

import numpy as np
import pytest

from tensorlet import tf

# Repeats and the special sizes 0 and 1 come after a size has been seen to vary.
SIZES = [3, 5, 1, 7, 0, 2, 5, 1, 0, 6]
TABLE = np.arange(40, dtype=np.float32).reshape(20, 2)

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def events(monkeypatch, capsys):
    """Counts the programs made and the cuts since the last call."""
    monkeypatch.setenv("TENSORLET_DEBUG", "1")

    def count():
        log = capsys.readouterr().err
        return {"programs": log.count("tensorlet: variant"), "cuts": log.count("tensorlet: cut")}

    return count


def rows(count, width=4):
    return np.arange(count * width, dtype=np.float32).reshape(count, width)


def assert_equal(got, expected):
    assert np.shape(got) == np.shape(expected)
    np.testing.assert_array_equal(got, expected)


def gradient(y, x):
    return tf.convert_to_tensor(tf.gradients(y, x)[0])


# Each row has a function of a batch and its length, for Tensorlet and for NumPy.
BY_BATCH = {
    "reshape": (lambda x, n: tf.reshape(x, [n, -1, 2]), lambda x, n: x.reshape(n, 2, 2)),
    "flatten": (lambda x, n: tf.reshape(x, [-1, 2]), lambda x, n: x.reshape(-1, 2)),
    "zeros": (lambda x, n: tf.zeros([n, 4]) + x, lambda x, n: x),
    "fill": (lambda x, n: tf.fill([n * 2 + 1], n), lambda x, n: np.full(n * 2 + 1, n)),
    "range": (lambda x, n: tf.range(0, n, 2), lambda x, n: np.arange(0, n, 2)),
    "eye": (lambda x, n: tf.eye(n), lambda x, n: np.eye(n)),
    "tile": (lambda x, n: tf.tile(x, [n, 2]), lambda x, n: np.tile(x, [n, 2])),
    "half": (lambda x, n: x[: n // 2], lambda x, n: x[: n // 2]),
    "modulo": (lambda x, n: tf.ones([n - n % 2]), lambda x, n: np.ones(n - n % 2)),
    "minimum": (lambda x, n: tf.slice(x, [0, 0], [tf.minimum(n, 9), 1]), lambda x, n: x[:9, :1]),
    "size": (lambda x, n: tf.reshape(x, [tf.reduce_prod(tf.shape(x))]), lambda x, n: x.ravel()),
    "shifted": (
        lambda x, n: tf.concat([x[1:], x[:1]], 0)[::-1],
        lambda x, n: np.roll(x, -1, 0)[::-1],
    ),
    "pad": (
        lambda x, n: tf.pad(x, [[n, 1], [0, 0]]),
        lambda x, n: np.pad(x, [[n, 1], [0, 0]]),
    ),
    "one_per_row": (
        lambda x, n: tf.gather(tf.reshape(x, [-1]), tf.range(n) * 4 + 1),
        lambda x, n: x[:, 1],
    ),
    "gradients": (
        lambda x, n: gradient(tf.concat([tf.tile(x, [2, 1]), x * x], 0), x),
        lambda x, n: 2 + 2 * x,
    ),
}


@pytest.mark.parametrize("name", BY_BATCH)
def test_a_batch_size_stays_inside_one_program(name, events):
    build, expected = BY_BATCH[name]
    x = tf.placeholder(tf.float32, [None, 4])
    y = build(x, tf.shape(x)[0])
    session = tf.Session()

    def run(counts):
        for count in counts:
            assert_equal(session.run(y, {x: rows(count)}), expected(rows(count), count))

    run([4, 5, 6, 7, 8])
    assert events() == {"programs": 2, "cuts": 0}
    run([*SIZES, 12])


def test_two_lengths_that_were_equal_may_part():
    x, y = (tf.placeholder(tf.float32, [None, 4]) for _ in range(2))
    joined = tf.concat([x, tf.zeros_like(y)], 0)
    session = tf.Session()
    for a, b in [(2, 2), (3, 3), (3, 4), (0, 2), (5, 5), (1, 0)]:
        expected = np.concatenate([rows(a), 0 * rows(b)])
        assert_equal(session.run(joined, {x: rows(a), y: rows(b)}), expected)


def test_the_rank_may_change():
    x = tf.placeholder(tf.float32)
    fetches = [tf.transpose(x), tf.squeeze(x), tf.ones_like(x)[..., None]]
    session = tf.Session()
    for shape in [(2, 3), (4, 3), (1, 3), (5,), (), (2, 1, 3), (4, 0), (6, 3)]:
        array = np.arange(np.prod(shape)).reshape(shape)
        expected = [array.T, array.squeeze(), np.ones((*shape, 1))]
        for pair in zip(session.run(fetches, {x: array}), expected, strict=True):
            assert_equal(*pair)


def test_a_fed_size_stays_inside_one_program(events):
    n = tf.placeholder(tf.int32, [])
    y = tf.ones([n, 2]) * tf.constant(TABLE)[n : 2 * n]
    session = tf.Session()
    for count in range(2, 9):
        assert_equal(session.run(y, {n: count}), TABLE[count : 2 * count])
    assert events() == {"programs": 2, "cuts": 0}
    for count in SIZES:
        assert_equal(session.run(y, {n: count}), TABLE[count : 2 * count])


def test_a_bad_size_fails_its_own_run_only():
    n = tf.placeholder(tf.int32, [])
    y = tf.reshape(tf.range(12), [n, -1])
    session = tf.Session()
    for count in [2, 3, 5, 4, -2, 0, 6, 2**31 - 1, 12]:
        if count in (2, 3, 4, 6, 12):
            assert_equal(session.run(y, {n: count}), np.arange(12).reshape(count, -1))
        else:
            with pytest.raises(tf.errors.InvalidArgumentError):
                session.run(y, {n: count})


@pytest.mark.parametrize("source", ["fed", "looked_up", "computed"])
def test_an_index_needs_one_program(source, events):
    i, order = tf.placeholder(tf.int32, []), tf.placeholder(tf.int32, [10])
    index = {"fed": i, "looked_up": order[i], "computed": tf.argmax(tf.one_hot(i, 10))}[source]
    table = tf.constant(TABLE)
    fetches = [table[index, 1], gradient(table[index], table)]
    session = tf.Session()
    for position in SIZES:
        value, grad = session.run(fetches, {i: position, order: np.arange(10)})
        assert value == TABLE[position, 1]
        assert_equal(np.argwhere(grad), [[position, 0], [position, 1]])
    assert events() == {"programs": 1, "cuts": 0}


def test_a_size_from_data_cuts_the_plan_once(events):
    lengths = tf.placeholder(tf.int32, [None])
    mask = tf.range(tf.reduce_max(lengths)) < lengths[:, None]
    session = tf.Session()

    def run(fed):
        expected = np.arange(max(fed)) < np.array(fed)[:, None]
        assert_equal(session.run(mask, {lengths: fed}), expected)

    for longest in range(2, 9):
        run([1, longest, 0])
    assert events() == {"programs": 3, "cuts": 1}
    for longest in SIZES:
        run([longest] + [0] * longest)


def test_one_size_from_data_may_depend_on_another():
    x = tf.placeholder(tf.float32, [None])
    head = x[: tf.argmax(x) + 1]
    tail = head[tf.argmin(head) :]
    session = tf.Session()
    random = np.random.default_rng(0)
    for count in SIZES:
        array = random.permutation(count + 1).astype(np.float32)
        expected = array[: array.argmax() + 1]
        got = session.run([tail, head, x], {x: array})
        for pair in zip(got, [expected[expected.argmin() :], expected, array], strict=True):
            assert_equal(*pair)


def test_a_size_from_a_host_op():
    x = tf.placeholder(tf.float32, [None])
    kept = tf.boolean_mask(x, x > 2)
    fetches = [kept + tf.ones([tf.size(kept)]), gradient(kept, x)]
    session = tf.Session()
    for count in SIZES:
        array = np.arange(count)
        value, grad = session.run(fetches, {x: array})
        assert_equal(value, array[3:] + 1)
        assert_equal(grad, array > 2)


def test_a_size_from_a_variable_follows_it():
    n = tf.Variable(0)
    y = tf.range(n)
    session = tf.Session()
    for count in SIZES:
        session.run(n.initializer, {n.initial_value: count})
        assert_equal(session.run(y), np.arange(count))


def test_a_write_before_a_cut_happens_once():
    n = tf.Variable(-1)
    y = tf.ones([tf.assign_add(n, 1)])
    session = tf.Session()
    session.run(n.initializer)
    for count in range(6):
        value, after = session.run([y, n])
        assert (len(value), after) == (count, count)


@pytest.mark.parametrize("step_is_built_first", [False, True])
def test_a_cut_keeps_what_each_read_sees(step_is_built_first):
    """Nothing orders the step before the reads, so they see the value from before it."""
    n = tf.Variable(0)
    if step_is_built_first:
        step = tf.assign_add(n, 1)
    window = tf.constant(TABLE)[n : n + 2]
    y = tf.range(n) + n
    if not step_is_built_first:
        step = tf.assign_add(n, 1)
    session = tf.Session()
    session.run(n.initializer)
    for count in range(6):
        got = session.run([window, y, step])
        expected = [TABLE[count : count + 2], np.arange(count) + count, count + 1]
        for pair in zip(got, expected, strict=True):
            assert_equal(*pair)


def test_a_variable_may_be_its_own_size():
    n = tf.Variable(1)
    step = tf.assign(n, tf.reduce_sum(tf.ones([n, 2], tf.int32)))
    session = tf.Session()
    session.run(n.initializer)
    assert [session.run(step) for _ in range(4)] == [2, 4, 8, 16]


def test_a_variable_may_grow():
    history = tf.Variable(tf.zeros([0]), validate_shape=False)
    longer = tf.concat([history, [tf.to_float(tf.size(history))]], 0)
    step = tf.assign(history, longer, validate_shape=False)
    session = tf.Session()
    session.run(history.initializer)
    for count in range(1, 6):
        assert_equal(session.run(step), np.arange(count))


def test_training_goes_through_a_cut():
    lengths = tf.placeholder(tf.int32, [2])
    weights = tf.Variable(np.zeros(8, np.float32))
    loss = tf.reduce_sum(weights[: tf.reduce_max(lengths)])
    step = tf.train.GradientDescentOptimizer(1.0).minimize(loss)
    session = tf.Session()
    session.run(weights.initializer)
    expected = np.zeros(8)
    for count in SIZES:
        value, after, _ = session.run([loss, weights, step], {lengths: [0, count]})
        assert value == expected[:count].sum()
        expected[:count] -= 1
        assert_equal(after, expected)

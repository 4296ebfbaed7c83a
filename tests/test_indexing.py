"""Python's indexing against NumPy's, and the spellings that only TensorFlow 0.x had."""

import random

import numpy as np
import pytest

from tensorlet import tf


def random_key(rng, shape):
    def bound():
        return rng.choice([None, rng.randint(-6, 6)])

    def item(size):
        if size and rng.random() < 0.35:
            return rng.randrange(-size, size)
        return slice(bound(), bound(), rng.choice([None, 1, 2, 3, -1, -2]))

    key = [item(size) for size in shape]
    first, last = sorted(rng.randint(0, len(shape)) for _ in range(2))
    key = rng.choice([key, key[:last], [*key[:first], ..., *key[last:]]])
    for _ in range(rng.randint(0, 2)):
        key.insert(rng.randint(0, len(key)), None)
    return tuple(key)


def with_tensors(rng, item, feeds):
    """`item` with some of its numbers fed."""
    if isinstance(item, slice):
        return slice(*(with_tensors(rng, x, feeds) for x in (item.start, item.stop, item.step)))
    if not isinstance(item, int) or rng.random() < 0.5:
        return item
    placeholder = tf.placeholder(tf.int32, [])
    feeds[placeholder] = item
    return placeholder


@pytest.mark.parametrize("seed", range(3))
def test_indexing_and_its_gradient_match_numpy(seed, backend, sizes):
    rng = random.Random(seed)
    session = tf.Session()
    for _ in range(20):
        shape = [rng.choice([0, 1, 2, 3, 4, 5, 5]) for _ in range(rng.randint(0, 3))]
        array = np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)
        key = random_key(rng, shape)
        x = tf.placeholder(tf.float32, shape)
        assert x[key].shape == array[key].shape, key

        feeds = {x: array}
        y = x[tuple(with_tensors(rng, item, feeds) for item in key)]
        value, (grad,) = session.run([y, tf.gradients(y, x, y)], feeds)
        expected = np.zeros_like(array)
        expected[key] = array[key]
        np.testing.assert_array_equal(value, array[key], str(key), strict=True)
        np.testing.assert_array_equal(grad, expected, str(key), strict=True)


def test_old_spellings_mean_the_same_as_the_new():
    x = tf.constant([[1, 2], [3, 4]])
    axis = tf.constant(1)
    pairs = [
        (tf.concat(1, [x, x]), tf.concat([x, x], 1)),
        (tf.concat(axis, [x, x]), tf.concat_v2([x, x], axis)),
        (tf.concat(concat_dim=1, values=[x, x]), tf.concat(axis=1, values=[x, x])),
        (tf.split(1, 2, x), tf.split(x, 2, 1)),
        (tf.split(axis, 2, x), tf.split(x, 2, axis)),
        (tf.split(split_dim=1, num_split=2, value=x), tf.split(x, 2, 1)),
        (tf.pack([x, x], 1), tf.stack([x, x], 1)),
        (tf.unpack(x, axis=1), tf.unstack(x, axis=1)),
        (tf.reverse(x, [False, True]), tf.reverse(x, [1])),
    ]
    for old, new in tf.Session().run(pairs):
        np.testing.assert_array_equal(old, new, strict=True)


def test_two_integer_tensors_of_unknown_shape_are_read_in_the_new_order():
    x, axis = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
    pieces = tf.Session().run(tf.split(x, 2, axis), {x: [5, 6], axis: 0})
    assert np.array_equal(pieces, [[5], [6]])


def test_a_sparse_tensor_times_a_column_never_makes_the_dense_product():
    x = tf.SparseTensor([[0, 1], [2, 2**39]], [1.0, 2.0], [3, 2**40])
    column = tf.placeholder(tf.float32, [None, 1])
    values = (x * column).values
    fetches = values, tf.gradients(values, column)[0]
    product, slope = tf.Session().run(fetches, {column: [[3], [4], [5]]})
    assert product.tolist() == [3, 10]
    assert slope.tolist() == [[1], [0], [2]]


@pytest.mark.parametrize("options", [{"batch_dims": -1}, {"batch_dims": 1, "axis": -1}])
def test_a_batched_gather_counts_axes_from_the_end(options):
    picked = tf.gather([[1, 2, 3], [4, 5, 6]], [[0], [2]], **options)
    assert tf.Session().run(picked).tolist() == [[1], [6]]

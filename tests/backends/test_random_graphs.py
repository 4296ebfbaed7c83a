"""Random graphs of public ops, with their gradients, on every back end."""

from itertools import product

import numpy as np
import pytest

from tensorlet import tf

# Smooth and well conditioned, so that rounding cannot grow into a disagreement.
STEPS = [
    lambda x, y: x + y,
    lambda x, y: x * tf.sigmoid(y),
    lambda x, y: tf.tanh(x) - y[:1],
    lambda x, y: x / (1 + tf.square(y)),
    lambda x, y: tf.nn.softplus(x),
    lambda x, y: tf.nn.elu(x) + tf.reduce_sum(y, 0),
    lambda x, y: tf.nn.softmax(x) * y,
    lambda x, y: tf.nn.log_softmax(x, axis=0),
    lambda x, y: tf.matmul(tf.matmul(tf.sin(x), tf.cos(y), transpose_b=True), tf.tanh(x)) / 50,
    lambda x, y: x - tf.reduce_mean(y, 1, keepdims=True),
    lambda x, y: tf.reshape(tf.transpose(x), tf.shape(y)),
    lambda x, y: tf.concat([x[:, 1:], y[::-1, :1]], 1),
    lambda x, y: tf.gather(x, tf.range(tf.shape(y)[0]) // 2),
    lambda x, y: tf.where(tf.is_finite(x), x, y),
    lambda x, y: tf.nn.sigmoid_cross_entropy_with_logits(labels=tf.sigmoid(y), logits=x),
    lambda x, y: y + tf.nn.softmax_cross_entropy_with_logits_v2(tf.sigmoid(y), x)[:, None] / 9,
]


# XLA compiles again for each size of batch, so it gets fewer graphs.
@pytest.mark.parametrize(
    "compiler, seed", [*product(["native"], range(24)), *product(["xla"], range(8))]
)
def test_backends_agree(seed, compiler, xla, monkeypatch):
    random = np.random.default_rng(seed)
    dtype, columns = random.choice(["float32", "float64"]).item(), random.choice([1, 2, 3, 17, 40])
    x = tf.placeholder(dtype, [None, columns])
    weights = tf.Variable(random.normal(size=columns).astype(dtype))
    pool = [x, x * weights]
    for step in random.choice(STEPS, 6):
        pool.append(step(pool[-1], pool[random.integers(len(pool))]))
    loss = tf.reduce_mean(tf.nn.softplus(pool[-1]))
    slope = tf.convert_to_tensor(tf.gradients(loss, x)[0])
    fetches = [pool[-1], slope, weights, tf.train.MomentumOptimizer(1e-3, 0.9).minimize(loss)]
    batches = [random.normal(size=(rows, columns)) for rows in (5, 19, 1, 0, 33, 4, 4)]
    batches[-1].flat[:3] = np.nan, np.inf, -np.inf
    results = []
    for backend in ("interpreter", compiler):
        monkeypatch.setenv("TENSORLET_BACKEND", backend)
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            results.append([y for batch in batches for y in session.run(fetches, {x: batch})[:3]])
    # A chain of some hundred roundings, forward and back.
    tolerance = 2000 * np.finfo(dtype).eps
    for expected, got in zip(*results, strict=True):
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * scale)

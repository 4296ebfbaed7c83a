"""Steps that are large enough to be tiled, and shared among threads."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tensorlet import tf
from tensorlet.backends.native import threads

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return (RANDOM.normal(size=shape) / np.sqrt(shape[-1])).astype(np.float32)


@pytest.fixture(autouse=True)
def native_code(monkeypatch):
    monkeypatch.setenv("TENSORLET_BACKEND", "native")


@pytest.mark.parametrize("transposed", [(False, False), (False, True), (True, False), (True, True)])
@pytest.mark.parametrize("sizes", [(301, 517, 389), (3, 900, 700), (37, 5003, 21), (2050, 70, 45)])
def test_large_products_in_all_transposes(sizes, transposed):
    a, b = normal(*sizes[:2]), normal(*sizes[1:])
    given = [x.T if turn else x for x, turn in zip((a, b), transposed, strict=True)]
    x, y = (tf.placeholder(tf.float32, array.shape) for array in given)
    result = tf.nn.relu(tf.matmul(x, y, *transposed) + 0.01)
    got = tf.Session().run(result, {x: given[0], y: given[1]})
    np.testing.assert_allclose(got, np.maximum(a.astype(float) @ b + 0.01, 0), atol=1e-6)


def deep_and_narrow():
    x = h = tf.placeholder(tf.float32, [None, 2])
    for layer in range(3):
        h = tf.layers.dense(h, 20, tf.tanh, kernel_initializer=tf.glorot_normal_initializer(layer))
    slope = tf.gradients(h, x)[0]
    return x, tf.reduce_mean(tf.square(slope + tf.gradients(slope, x)[0] - 1)), [3001, 1500, 2222]


def convolutional():
    x = h = tf.placeholder(tf.float32, [None, 14, 14, 3])
    for stride in (1, 2):
        initializer = tf.glorot_normal_initializer(stride)
        h = tf.layers.conv2d(h, 24, 3, stride, "same", kernel_initializer=initializer)
        h = tf.layers.average_pooling2d(tf.tanh(h), 2, 2)
    return x, tf.reduce_mean(tf.square(h - 1)), [40, 33, 2]


def recurrent():
    x = tf.placeholder(tf.float32, [None, 5, 30])
    with tf.variable_scope("cell", initializer=tf.glorot_normal_initializer(1)):
        outputs, _ = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(70), x, dtype=tf.float32)
    return x, tf.reduce_mean(tf.square(outputs - 1)), [48, 31, 90]


def trained(build, most_threads=0):
    with tf.Graph().as_default():
        x, loss, batches = build()
        step = tf.train.MomentumOptimizer(0.01, 0.9).minimize(loss)
        session = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=most_threads))
        session.run(tf.global_variables_initializer())
        random = np.random.default_rng(1)
        for batch in batches:
            session.run(step, {x: random.normal(size=[batch, *x.shape[1:]])})
        return np.concatenate(session.run(tf.trainable_variables()), None)


@pytest.mark.parametrize("build", [deep_and_narrow, convolutional, recurrent])
def test_results_do_not_depend_on_the_threads(build, monkeypatch):
    monkeypatch.setattr(threads, "count", lambda most: most)
    alone = trained(build, 1)
    with ThreadPoolExecutor(3) as callers:
        for shared in callers.map(trained, [build] * 3, [2, 3, 7]):
            np.testing.assert_array_equal(shared, alone)
    monkeypatch.setenv("TENSORLET_BACKEND", "interpreter")
    np.testing.assert_allclose(alone, trained(build, 1), atol=1e-5)


PROGRAM = """
import os, sys
import numpy as np
from tensorlet import tf

def new_threads(most):
    session = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=most))
    before = len(os.listdir("/proc/self/task"))
    assert (session.run(y, {x: np.ones((400, 400))}) == 400).all()
    return len(os.listdir("/proc/self/task")) - before

x = tf.placeholder(tf.float32, [400, 400])
y, cores = tf.matmul(x, x), sorted(os.sched_getaffinity(0))
print(new_threads(1))
os.environ["TF_NUM_INTRAOP_THREADS"] = "1"
print(new_threads(0))
os.environ["TF_NUM_INTRAOP_THREADS"] = "auto"
os.sched_setaffinity(0, cores[:1])
print(new_threads(0))
os.sched_setaffinity(0, cores[:2])
print(new_threads(0), new_threads(8), flush=True)
if os.fork() == 0:
    print(new_threads(0))
else:
    sys.exit(os.wait()[1])
"""


@pytest.mark.skipif(sys.platform != "linux" or threads.count(0) < 2, reason="counts Linux threads")
def test_the_pool_follows_the_config_and_the_affinity_and_survives_a_fork():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, text=True, env=os.environ, timeout=100
    )
    assert (done.returncode, done.stdout.split()) == (0, list("000101")), done.stderr

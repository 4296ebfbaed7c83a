"""Checks that are too long or too large for the test suite.

python tools/soak.py steps [COUNT]    resident memory over many training steps
python tools/soak.py graphs [COUNT]   the same over graphs that are built, compiled and dropped
python tools/soak.py sizes            tensors of more than 2^31 elements; needs about 7 GB

`TENSORLET_BACKEND` chooses the back end. The exit status is 1 if a check fails.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import psutil

from tensorlet import tf

_READINGS = 10
# Caches fill during the first readings.
_WARMING_READINGS = 2
_MOST_GROWTH_MB = 5
_LENGTH = 2**31 + 64


def network(width: int) -> tuple[Any, Any]:
    """The input of a small network, and the fetches of its training step."""
    x = tf.placeholder(tf.float32, [None, 4])
    hidden = tf.nn.dropout(tf.layers.dense(x, width, tf.tanh), 0.9)
    loss = tf.reduce_mean(tf.square(tf.layers.dense(hidden, 4) - x))
    return x, [loss, tf.train.AdamOptimizer().minimize(loss)]


def make_step() -> Callable[[int], None]:
    """Most steps are plain. The others convert a feed, fail, or use a queue and a dataset."""
    x, fetches = network(8)
    index = tf.placeholder(tf.int32, [])
    picked = tf.gather(x, index)
    element = tf.data.Dataset.range(9).repeat().batch(2).make_one_shot_iterator().get_next()
    queued = tf.train.batch([element], 2, shapes=[[2]])
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    tf.train.start_queue_runners(session)
    rows = np.random.default_rng(0).random((16, 4), np.float32)

    def step(number: int) -> None:
        batch = rows[: 2 + number % 15]
        session.run(fetches, {x: batch if number % 10 else batch.tolist()})
        if number % 100 == 0:
            session.run(queued, options=tf.RunOptions(timeout_in_ms=60_000))
            try:
                session.run(picked, {x: rows, index: len(rows)})
            except tf.errors.InvalidArgumentError:
                return
            raise AssertionError("An index past the end was accepted.")

    return step


def use_one_graph(number: int) -> None:
    """No two graphs share code, and no session is closed."""
    config = tf.ConfigProto()
    config.graph_options.optimizer_options.global_jit_level = tf.OptimizerOptions.ON_1
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [2, 4])
        weights = tf.Variable(np.ones((4, 3), np.float32))
        loss = tf.reduce_sum(tf.square(tf.matmul(x, weights) - float(number)))
        step = tf.train.GradientDescentOptimizer(0.1).minimize(loss)
        session = tf.Session(config=config)
        session.run(weights.initializer)
        session.run([loss, step], {x: np.ones((2, 4))})


def is_flat(action: Callable[[int], None], count: int) -> bool:
    readings, stride = [], count // _READINGS
    for end in range(stride, count + 1, stride):
        for number in range(end - stride, end):
            action(number)
        readings.append(psutil.Process().memory_info().rss / 2**20)
        print(f"{end:>9,}  {readings[-1]:.1f} MB", flush=True)
    growth = readings[-1] - readings[_WARMING_READINGS - 1]
    print(f"growth after the first {_WARMING_READINGS * stride:,}: {growth:.1f} MB")
    return growth <= _MOST_GROWTH_MB


def large_cases(x: Any) -> Iterator[tuple[str, Any, Callable[[int], Any]]]:
    """`x` is zero but for a 7 at its end. Each answer is a function of its length."""
    length = tf.size(x, out_type=tf.int64)
    rows = tf.reshape(x, [-1, 32])
    yield "size, int32", tf.size(x), lambda n: n
    yield "size, int64", length, lambda n: n
    yield "shape, int32", tf.shape(x)[0], lambda n: n
    yield "shape_n, int32", tf.shape_n([x])[0][0], lambda n: n
    yield "size of rows, int32", tf.size(rows), lambda n: n
    yield "last element", x[-1], lambda n: 7
    yield "strided slice", x[::-1][0], lambda n: 7
    yield "gather, int32", tf.gather(x, 3), lambda n: 0
    yield "gather, int64", tf.gather(x, length - 1), lambda n: 7
    yield "gather of a row, int32", tf.gather(rows, tf.shape(rows)[0] - 1)[-1], lambda n: 7
    yield "gather_nd, int32", tf.gather_nd(rows, [[tf.shape(rows)[0] - 1, 31]])[0], lambda n: 7
    yield "max", tf.reduce_max(x), lambda n: 7
    yield "max of columns", tf.reduce_max(rows, 0)[-1], lambda n: 7
    yield "any", tf.reduce_any(tf.equal(x, 7)), lambda n: True
    yield "elementwise", (x + x)[-1], lambda n: 14
    yield "transpose", tf.transpose(rows)[-1, -1], lambda n: 7
    yield "concat", tf.concat([x, x[:1]], 0)[-2], lambda n: 7
    yield "pad", tf.pad(x, [[1, 0]])[-1], lambda n: 7
    yield "where", tf.where(tf.equal(x, 7))[0, 0], lambda n: n - 1
    yield "argmax, int32", tf.argmax(x, output_type=tf.int32), lambda n: n - 1


def sizes_are_right() -> bool:
    """Each case runs on short vectors first, so that the long one meets code for any length."""
    x, session = tf.placeholder(tf.uint8, [None]), tf.Session()
    data = np.zeros(_LENGTH, np.uint8)
    data[-1] = 7
    wrong = 0
    for name, tensor, answer in large_cases(x):
        for length in (2048, 4096):
            assert session.run(tensor, {x: data[-length:]}) == answer(length), name
        try:
            is_right = int(session.run(tensor, {x: data})) == answer(_LENGTH)
            verdict = "right" if is_right else "WRONG"
            wrong += not is_right
        except (tf.errors.InvalidArgumentError, tf.errors.ResourceExhaustedError) as error:
            verdict = f"refused: {error.message}"
        print(f"{name:<24}{verdict}", flush=True)
    return not wrong


def main() -> bool:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("check", choices=["steps", "graphs", "sizes"])
    parser.add_argument("count", type=int, nargs="?")
    arguments = parser.parse_args()
    if arguments.check == "steps":
        return is_flat(make_step(), arguments.count or 5_000_000)
    if arguments.check == "graphs":
        return is_flat(use_one_graph, arguments.count or 2000)
    return sizes_are_right()


if __name__ == "__main__":
    sys.exit(0 if main() else 1)

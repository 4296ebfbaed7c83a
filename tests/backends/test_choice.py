"""When native code is made, and what happens where it cannot be."""

import os
import subprocess
import sys

import numpy as np
import pytest

from tensorlet import tf
from tensorlet.backends import native
from tensorlet.backends.native import linker


@pytest.fixture
def compiled(monkeypatch):
    """The modules compiled so far, with the back end left to Tensorlet."""
    modules, link = [], linker.link
    monkeypatch.delenv("TENSORLET_BACKEND", raising=False)
    monkeypatch.setattr(native, "_cache", type(native._cache)())
    monkeypatch.setattr(linker, "link", lambda text, host: modules.append(text) or link(text, host))
    return modules


def train(batch_sizes):
    tf.reset_default_graph()
    x = tf.placeholder(tf.float32, [None, 3])
    weights = tf.Variable(tf.random_normal([3, 2], seed=1))
    loss = tf.reduce_mean(tf.square(tf.tanh(tf.matmul(x, weights)) - 0.5))
    step = tf.train.GradientDescentOptimizer(0.01).minimize(loss)
    random = np.random.default_rng(0)
    with tf.Session() as session:
        session.run(weights.initializer)
        return [session.run([loss, step], {x: random.normal(size=(n, 3))})[0] for n in batch_sizes]


def test_only_hot_plans_are_compiled(compiled):
    train([4] * 10)
    assert len(compiled) == 0
    train([4] * 2000)
    assert len(compiled) == 1


def test_a_second_session_shares_the_code_and_repeats_bit_for_bit(compiled):
    assert train([4] * 2000) == train([4] * 2000)
    assert len(compiled) == 1


def test_sizes_that_vary_share_one_compilation(compiled, monkeypatch):
    batch_sizes = np.random.default_rng(0).integers(2, 200, 2000)
    losses = train(batch_sizes)
    assert len(compiled) == 1
    monkeypatch.setenv("TENSORLET_BACKEND", "interpreter")
    np.testing.assert_allclose(losses, train(batch_sizes), rtol=1e-4)
    assert len(compiled) == 1


@pytest.mark.parametrize("level", range(5))
def test_each_debug_level_shows_one_more_layer(compiled, monkeypatch, capsys, level):
    monkeypatch.setenv("TENSORLET_BACKEND", "native")
    monkeypatch.setenv("TENSORLET_DEBUG", str(level))
    train([4])
    shown = capsys.readouterr().err
    layers = ["plan for", "= matmul(", "define ptr @entry", "tensorlet: assembly"]
    assert [layer in shown for layer in layers] == [i < level for i in range(4)]


def test_unknown_backend_is_refused(monkeypatch):
    monkeypatch.setenv("TENSORLET_BACKEND", "fast")
    with pytest.raises(ValueError, match="interpreter or native"):
        tf.Session()


def test_without_llvmlite_the_interpreter_serves_and_says_so_once():
    program = """
import sys
sys.modules["llvmlite"] = None
from tensorlet import tf
x = tf.placeholder(tf.int32)
for y in (x + 1, x * 3):
    with tf.Session() as session:
        print(sum(session.run(y, {x: 1}) for _ in range(5000)))
"""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("TENSORLET")}
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=environment
    )
    assert done.stdout.split() == ["10000", "15000"]
    assert done.stderr.count("using the slower interpreter") == 1


def test_the_jit_option_compiles_at_once_but_spares_initializers(compiled):
    config = tf.ConfigProto()
    config.graph_options.optimizer_options.global_jit_level = tf.OptimizerOptions.ON_1
    v = tf.Variable(1.0)
    with tf.Session(config=config) as session:
        session.run(v.initializer)
        assert len(compiled) == 0
        assert session.run(v * 3) == 3
    assert len(compiled) == 1


def test_one_large_batch_does_not_keep_small_ones_interpreted(compiled):
    x = tf.placeholder(tf.float32, [None, 400])
    y = tf.matmul(x, tf.ones([400, 400]))
    with tf.Session() as session:
        for rows in [2, 3000, *[3] * 3000]:
            session.run(y, {x: np.ones((rows, 400), np.float32)})
    assert len(compiled) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="relies on where Linux maps memory")
def test_code_links_when_free_pages_lie_gigabytes_apart():
    program = """
import mmap
from tensorlet import tf
x, session = tf.placeholder(tf.float32, [16]), tf.Session()
session.run(x + 1, {x: [1] * 16})
kept, gaps = [mmap.mmap(-1, 4096) for _ in range(5000)], []
for _ in range(40):
    gaps.append(mmap.mmap(-1, 4096))
    kept.append(mmap.mmap(-1, 2**32, mmap.MAP_PRIVATE, prot=0))
    kept += [mmap.mmap(-1, 4096) for _ in range(600)]
del gaps
print(sum(session.run(tf.exp(x) * i, {x: [0] * 16})[0] for i in range(10)))
"""
    environment = os.environ | {"TENSORLET_BACKEND": "native"}
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=environment
    )
    assert done.stdout == "45.0\n", done.stderr

"""Random graphs on every back end, against the interpreter. `tools/fuzz.py` runs many more."""

import numpy as np
import pytest
from backends.conditions import conditions
from backends.random_graphs import RandomGraph

from tensorlet import tf

SEEDS = range(24)


def trained(made):
    """What each step fetches, and the variables after it."""
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        results = []
        for feed in made.feeds:
            results += session.run([made.fetches, made.train], feed)[0]
            results += session.run(tf.global_variables())
        return results


def compare(seed, compiler, monkeypatch):
    with tf.Graph().as_default():
        made = RandomGraph(seed)
        results = []
        for backend in ("interpreter", compiler):
            monkeypatch.setenv("TENSORLET_BACKEND", backend)
            results.append(trained(made))
    # A chain of some hundred roundings, forward and back.
    tolerance = 2000 * np.finfo(made.dtype).eps
    for expected, got in zip(*results, strict=True):
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * scale, strict=True)


def check(seed):
    with conditions(seed) as monkeypatch:
        compare(seed, "native", monkeypatch)


@pytest.mark.parametrize("seed", SEEDS)
def test_native_code_agrees(seed):
    check(seed)


# XLA compiles again for each size of batch, so it gets fewer graphs.
@pytest.mark.parametrize("seed", SEEDS[:8])
def test_xla_agrees(seed, xla, monkeypatch):
    compare(seed, "xla", monkeypatch)


def test_random_graphs_have_control_flow_and_each_kind_of_gradient():
    used = set()
    for seed in SEEDS:
        with tf.Graph().as_default() as graph:
            RandomGraph(seed)
        used |= {op.type for op in graph.get_operations()}
    assert used >= {"While", "Merge", "TensorArrayGradV3", "MaxPoolGrad", "AvgPoolGrad"}
    assert used >= {"Conv2DBackpropInput", "Conv2DBackpropFilter", "UnsortedSegmentSum"}
    assert any("SparseApply" in name for name in used)

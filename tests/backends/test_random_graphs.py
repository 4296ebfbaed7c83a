"""Random graphs on every back end, against the interpreter. `tools/fuzz.py` runs many more."""

import numpy as np
import pytest
from backends.conditions import conditions
from backends.random_graphs import RandomGraph

from tensorlet import tf
from tensorlet.backends import choice, native

SEEDS = range(24)


def trained(made, after_first_step=lambda: None):
    """What each step fetches, and the variables after it."""
    fetches = [*made.fetches, *tf.global_variables(), made.train]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        results = session.run(fetches, made.feeds[0])[:-1]
        after_first_step()
        for feed in made.feeds[1:]:
            results += session.run(fetches, feed)[:-1]
        return results


def assert_close(made, all_got, all_expected):
    # A chain of some hundred roundings, forward and back.
    tolerance = 2000 * np.finfo(made.dtype).eps
    for got, expected in zip(all_got, all_expected, strict=True):
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * scale, strict=True)


def compare(seed, compiler, monkeypatch):
    with tf.Graph().as_default():
        made = RandomGraph(seed)
        monkeypatch.setenv("TENSORLET_BACKEND", "interpreter")
        expected = trained(made)
        monkeypatch.setenv("TENSORLET_BACKEND", compiler)
        assert_close(made, trained(made), expected)


def check(seed):
    with conditions(seed) as monkeypatch:
        compare(seed, "native", monkeypatch)


def check_short(seed):
    """Compiling starts at the second step, so most short graphs compile one program."""
    with conditions(seed) as monkeypatch, tf.Graph().as_default():
        made = RandomGraph(seed, is_short=True)
        monkeypatch.setenv("TENSORLET_BACKEND", "native")
        monkeypatch.setattr(choice, "native_backend", lambda: None)
        expected = trained(made)
        got = trained(made, lambda: monkeypatch.setattr(choice, "native_backend", lambda: native))
        assert_close(made, got, expected)
        assert native._cache


@pytest.mark.parametrize("seed", SEEDS)
def test_native_code_agrees(seed):
    check(seed)


@pytest.mark.parametrize("seed", SEEDS)
def test_native_code_takes_over_from_the_interpreter(seed):
    check_short(seed)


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

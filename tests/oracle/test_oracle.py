"""Every row of the table, on every back end, against what TensorFlow 1.15.5 gave."""

import json
from functools import cache

import numpy as np
import pytest
from oracle import table

from tensorlet import tf

# Relative to the largest element: a few roundings, with sums taken in another order.
TOLERANCES = {"float16": 2e-3, "float32": 2e-6, "float64": 1e-13}

ROWS = [
    pytest.param(family, case, id=f"{family}-{name}")
    for family in table.FAMILIES
    for name, case in table.cases(family).items()
]


@cache
def recorded(family):
    return json.loads((table.HERE / "recorded" / f"{family}.json").read_text())


def assert_same(got, expected, tolerance, where):
    assert type(got) is type(expected), f"{where}: {got} instead of {expected}"
    if isinstance(expected, dict) and expected.get("dtype") in TOLERANCES:
        assert (got["dtype"], got["shape"]) == (expected["dtype"], expected["shape"]), where
        items = np.array(expected["items"])
        bound = tolerance or TOLERANCES[expected["dtype"]]
        scale = np.abs(items[np.isfinite(items)]).max(initial=0)
        np.testing.assert_allclose(got["items"], items, 0, bound * scale, err_msg=where)
    elif isinstance(expected, dict):
        assert got.keys() == expected.keys(), where
        for key in expected:
            assert_same(got[key], expected[key], tolerance, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(got) == len(expected), f"{where}: {got} instead of {expected}"
        for i, pair in enumerate(zip(got, expected)):
            assert_same(*pair, tolerance, f"{where}[{i}]")
    else:
        assert got == expected, f"{where}: {got} instead of {expected}"


@pytest.mark.parametrize("family, case", ROWS)
def test_as_tensorflow(family, case, backend, sizes):
    expected = recorded(family)[case.name]
    if isinstance(case, table.Op) and not case.fails:
        first = expected[case.declare[0]]
        expected = {name: first | facts for name, facts in expected.items()}
    assert_same(case.observe(tf), expected, case.tolerance, case.name)


def is_differentiable(case):
    return (
        isinstance(case, table.Op)
        and case.gradient
        and case.smooth
        and not case.fails
        and any(x.dtype == np.float32 and x.size for x in case.inputs)
    )


@pytest.mark.parametrize("family, case", [row for row in ROWS if is_differentiable(row.values[1])])
def test_two_derivatives_match_finite_differences(family, case):
    """Along one random direction, in double precision."""
    random = np.random.default_rng(0)
    points = [x.astype(np.float64) if x.dtype.kind == "f" else x for x in case.inputs]
    xs = [tf.placeholder(tf.as_dtype(x.dtype), x.shape) for x in points]
    feeds = dict(zip(xs, points))
    moves = {x: random.normal(size=feeds[x].shape) for x in xs if x.dtype.is_floating}
    ys = [y for y in case.outputs(tf, xs) if y.dtype == tf.float64]
    session = tf.Session()
    # The sine gives linear ops a second derivative, which goes through their gradient's gradient.
    weights = [random.uniform(0.5, 1, np.shape(value)) for value in session.run(ys, feeds)]
    f = sum((tf.reduce_sum(tf.sin(y * w)) for y, w in zip(ys, weights)), tf.constant(0, tf.float64))
    step = 1e-6
    for _ in range(case.orders):
        grads = zip(tf.gradients(f, list(moves)), moves.values())
        terms = [tf.reduce_sum(tf.convert_to_tensor(g) * m) for g, m in grads if g is not None]
        slope = sum(terms, tf.constant(0, tf.float64))
        ahead, behind = (
            session.run(f, feeds | {x: feeds[x] + sign * step * m for x, m in moves.items()})
            for sign in (1, -1)
        )
        expected = (ahead - behind) / (2 * step)
        assert session.run(slope, feeds) == pytest.approx(expected, rel=1e-5, abs=1e-6)
        f = slope

import numpy as np
import pytest

from tensorlet import ir
from tensorlet.backends import native
from tensorlet.ir.values import elementwise

UNITS_IN_LAST_PLACE = {"exp": 1.5, "expm1": 2.5, "log": 1.5, "log1p": 2, "tanh": 3, "sqrt": 3}
UNITS_IN_LAST_PLACE |= {"sin": 2.5, "cos": 2.5}


def compiled(name, x):
    with ir.Trace().active() as trace:
        program = trace.finish([elementwise(name, ir.argument(x))])
    return native.bind(program, [], None)(x)[0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", UNITS_IN_LAST_PLACE)
def test_functions_are_accurate_over_their_whole_range(name, dtype):
    info, random = np.finfo(dtype), np.random.default_rng(0)
    if np.finfo(np.longdouble).eps >= info.eps:
        pytest.skip("this platform has no wider float to compare with")
    sizes = np.concatenate(
        [
            2 ** random.uniform(info.minexp + 1, info.maxexp - 1, 50_000),
            random.uniform(0, 2, 50_000),
            random.uniform(0, 0.7 * info.maxexp, 50_000),
            1 + random.normal(0, 1e-4, 1000),
        ]
    )
    x = np.concatenate([sizes, -sizes]).astype(dtype)
    got = compiled(name, x)
    with np.errstate(all="ignore"):
        exact = getattr(np, name)(x.astype(np.longdouble))
        rounded = exact.astype(dtype)
    normal = np.isfinite(rounded) & (abs(rounded) > 2 * info.tiny)
    errors = abs(got[normal] - exact[normal]) / abs(np.spacing(rounded[normal]))
    assert errors.max() <= UNITS_IN_LAST_PLACE[name]
    np.testing.assert_allclose(got[~normal], rounded[~normal], atol=2 * info.tiny)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", UNITS_IN_LAST_PLACE)
def test_special_values(name, dtype):
    x = np.array([np.nan, np.inf, -np.inf, 0, -1, 1, np.finfo(dtype).max], dtype)
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x)
    np.testing.assert_allclose(compiled(name, x), expected, rtol=4 * np.finfo(dtype).eps)

"""Native code stays inside its buffers, and the guard zones notice when it does not."""

import numpy as np
import pytest
from backends import guard_zones

from tensorlet import ir
from tensorlet.backends import native


@pytest.fixture
def guarded(monkeypatch):
    monkeypatch.setattr(native, "_cache", type(native._cache)())
    guard_zones.install(monkeypatch)


@pytest.mark.parametrize("wide", ["int64", "int32", "int16", "float64"])
def test_a_narrowing_cast_stores_only_its_last_lane(wide, guarded):
    arrays = [np.arange(length, dtype=wide) for length in (5, 9, 17, 33, 65)]
    dtypes = ["bool", "uint8", "int16", "int32", "float32"]
    with ir.Trace().active() as trace:
        doubled = [x + x for x in map(ir.argument, arrays)]
        program = trace.finish([ir.cast(x, dtype) for x in doubled for dtype in dtypes])
    expected = [(x + x).astype(dtype) for x in arrays for dtype in dtypes]
    for got, right in zip(native.bind(program, [], None)(*arrays)[:-1], expected, strict=True):
        np.testing.assert_array_equal(got, right, strict=True)

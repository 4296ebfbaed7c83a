"""Native code stays inside its buffers, and the guard zones notice when it does not."""

import signal
import subprocess
import sys
from pathlib import Path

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


# Each kind of buffer has a dtype of its own. Kernels read one byte at an end of those of one dtype.
STRAY_READS = """
import sys
from collections import deque
from itertools import product

sys.path[:0] = ["tests", "tools"]
import fuzz, numpy as np, pytest
from backends import guard_zones
from tensorlet import ir
from tensorlet.backends import native
from tensorlet.backends.native import assembler, kernels, parts, regions, steps

KINDS = dict(argument="i1", state="i2", constant="u2", tile="f4", scratch="f8", result="i4")
CASES = list(product(KINDS, ["before", "first", "last", "after"]))

def check(number):
    kind, end = CASES[number]

    def stray(module, code, nest, schedule, value):
        for x in (x for x in nest.buffers if x.dtype == KINDS[kind]):
            offset = dict(before=-1, first=0, last=x.bytes - 1, after=x.bytes)[end]
            pointer = value(x).offset(offset, assembler.BYTE)
            code.emit(f"load volatile i8, {pointer}", assembler.BYTE)
        kernels.call_kernel(module, code, nest, schedule, value)

    steps.call_kernel = parts.call_kernel = stray
    compiled = native.bind(program, [state], None)
    for _ in guard_zones.TURNS:
        compiled(fed)
    native._cache.clear()

fed, state = np.ones((21, 5), "i1"), np.ones(5, "i2")
with ir.Trace().active() as trace:
    x = ir.cast(ir.argument(fed), "f4")
    rows = ir.cast(ir.reduce("add", x, [1], keep=True) * x, "f8")
    y = ir.reduce("add", rows, [0]) + ir.cast(ir.state(state), "f8")
    y += ir.cast(ir.constant(np.arange(2000, dtype="u2").reshape(400, 5)), "f8")
    program = trace.finish([ir.cast(ir.reduce("max", y, [0]), "i4")])
regions.LEAST_EFFORT = 50
guard_zones.install(pytest.MonkeyPatch())
for ran, status in fuzz.outcomes(check, deque([range(len(CASES))]), 1):
    print(*CASES[ran[-1]], status)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks, and expects Linux's signal")
def test_the_search_reports_a_read_beyond_either_end_of_any_buffer():
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-c", STRAY_READS], cwd=root, capture_output=True, text=True
    )
    kinds = ["argument", "state", "constant", "tile", "scratch", "result"]
    expected = [f"{kind} {end} {-signal.SIGSEGV}" for kind in kinds for end in ("before", "after")]
    assert done.stdout.splitlines() == expected, done.stderr

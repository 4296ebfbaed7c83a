import os
import platform
import threading
from dataclasses import replace

import numpy as np
import pytest
from backends.random_programs import RandomProgram, random_array
from conftest import Everything

from tensorlet import ir
from tensorlet.backends import native
from tensorlet.backends.interpreter import Interpreter
from tensorlet.backends.native import (
    arithmetic,
    entry,
    indexing,
    kernels,
    linker,
    loops,
    machine,
    products,
    regions,
    tasks,
    threads,
    tiling,
)
from tensorlet.ir import contraction, primitives

# For a longer search: TENSORLET_TEST_PROGRAMS=20000 pytest tests/backends
COUNT = int(os.environ.get("TENSORLET_TEST_PROGRAMS", "250"))
MARGIN = 256
X86_VECTORS = {"avx2": ("avx512", "avx10", "amx"), "sse": ("avx", "amx", "fma", "f16c", "va", "vp")}


@pytest.fixture(params=["host", *X86_VECTORS])
def vectors(request, monkeypatch):
    """Runs on this processor as if it had narrower vectors."""
    if request.param != "host":
        if not machine.host().is_x86:
            pytest.skip(f"{platform.machine()} is not x86")
        host, dropped = machine.host(), X86_VECTORS[request.param]
        kept = [
            f for f in host.features.split(",") if f[0] == "+" and not f[1:].startswith(dropped)
        ]
        narrow = replace(
            host,
            cpu="x86-64",
            features=",".join(f for f in kept if f[1:3] != "sm" and f != "+sha512"),
        )
        assert narrow.vector_bytes <= (32 if request.param == "avx2" else 16)
        monkeypatch.setattr(machine, "host", lambda: narrow)
    return request.param


def fenced(array):
    """A copy of `array`, with a pattern on either side that nothing may change."""
    memory = np.full(array.nbytes + 2 * MARGIN, 0xA5, np.uint8)
    copy = memory[MARGIN:-MARGIN].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def outcome(run, arguments):
    try:
        return run(*arguments)
    except ir.CheckFailed as failure:
        return str(failure)


def other_arguments(made):
    """Other values, and other sizes wherever the program takes those."""
    for _ in range(10):
        sizes = {n: made.choose([n, 0, 1, 2, 6, 16, 21, 40]) for n in range(100)}
        arrays = [
            random_array(
                made.random,
                [sizes.get(n.example, 3) if isinstance(n, ir.Dim) else n for n in x.shape],
                x.dtype,
            )
            for x in made.program.arguments
        ]
        yield arrays


def compare_backends(made):
    program = made.program
    expected_states = [state.copy() for state in made.states]
    states = [fenced(state) for state in made.states]
    interpreted = Interpreter(program, expected_states)
    compiled = native.bind(program, states, threading.Lock())
    assert program.accepts(made.arguments)
    for arguments in [made.arguments, *other_arguments(made)]:
        fed = [fenced(argument) for argument in arguments]
        got = outcome(compiled, fed)
        assert (got is not NotImplemented) == program.accepts(arguments)
        if got is NotImplemented:
            continue
        expected = outcome(interpreted, arguments)
        if isinstance(expected, str):
            assert got == expected
        else:
            assert got.pop() is None
            for value, a, b in zip(program.results, got, expected, strict=True):
                assert (a.dtype, a.shape) == (value.dtype, b.shape)
                if value in made.approximate:
                    info = np.finfo(value.dtype)
                    np.testing.assert_allclose(a, b, 6 * info.eps, 2 * info.tiny)
                else:
                    np.testing.assert_array_equal(a, b)
        for array, right in zip([*states, *fed], [*expected_states, *arguments], strict=True):
            np.testing.assert_array_equal(array, right)
            assert (array.base[:MARGIN] == 0xA5).all() and (array.base[-MARGIN:] == 0xA5).all()


def programs(name, count):
    first = 1_000_000 * sum(name.encode())
    for seed in range(first, first + count):
        yield seed, RandomProgram(seed, Everything() if seed % 3 == 0 else ())


@pytest.fixture(params=["whole", "tiled"])
def tiles(request, monkeypatch):
    """Makes these small programs count as large."""
    monkeypatch.setattr(native, "_cache", type(native._cache)())
    if request.param == "tiled":
        for module in (regions, tiling):
            monkeypatch.setattr(module, "LEAST_EFFORT", 50)
        for module in (regions, tiling):
            monkeypatch.setattr(module, "LANES", 2)
        for module in (loops, products, tasks, tiling):
            monkeypatch.setattr(module, "CACHED_BYTES", 600)
        for name in ("_DEEP", "_ROWS", "_DEPTH", "_COLUMNS", "_ROWS_WORTH_A_PANEL"):
            monkeypatch.setattr(products, name, 3)
        monkeypatch.setattr(kernels, "_WORTH_PREFETCHING", 2)
        monkeypatch.setattr(entry, "_SHARED_WORK", 0)
        monkeypatch.setattr(threads, "count", lambda most: 3)
    return request.param


def test_backends_agree(vectors, tiles, monkeypatch):
    # Small enough for these products to be summed in several blocks.
    monkeypatch.setattr(kernels, "_BLOCK", 4)
    monkeypatch.setattr(kernels, "_PLAIN_BLOCK", 3)
    monkeypatch.setattr(contraction, "_MOST_COPIED", 500)
    for seed, made in programs(vectors + tiles, COUNT if vectors == "host" else COUNT // 4):
        try:
            compare_backends(made)
        except Exception as error:
            error.add_note(f"seed {seed}:\n{made.program}")
            raise


@pytest.mark.parametrize("triple", ["aarch64-unknown-linux-gnu", "arm64-apple-darwin"])
def test_code_compiles_for_arm(triple):
    arm = machine.Machine(triple, "generic", "+neon")
    for _, made in programs(triple, COUNT // 8):
        code = linker.object_code(entry.write_module(made.program, arm), arm)
        assert code[18] == 183 if "linux" in triple else code[4:8] == b"\x0c\0\0\x01"


def test_native_tables_cover_every_primitive():
    assert {*arithmetic.OPERATIONS, *arithmetic.CONVERSIONS} == set(primitives.ELEMENTWISE)
    covered = {*primitives.ELEMENTWISE, *indexing.RULES, *tasks.REDUCTIONS, *tasks.ASSEMBLED}
    assert covered >= set(primitives.MEANINGS)


def test_random_programs_use_every_primitive():
    used = {x.primitive for _, made in programs("host", 250) for x in made.program.instructions}
    assert used >= {*primitives.MEANINGS, *primitives.EFFECTS}

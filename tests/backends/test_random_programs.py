"""Random programs in native code, against the interpreter. `tools/fuzz.py` runs many more."""

import threading

import numpy as np
import pytest
from backends import guard_zones
from backends.conditions import conditions
from backends.random_programs import RandomProgram, random_array

from tensorlet import ir
from tensorlet.backends import native
from tensorlet.backends.interpreter import Interpreter
from tensorlet.backends.native import arithmetic, entry, indexing, linker, machine, tasks
from tensorlet.ir import primitives

SEEDS = range(750)


def outcome(run, arguments):
    try:
        return run(*arguments)
    except ir.CheckFailed as failure:
        return str(failure)


def other_arguments(made):
    """Other values, and other sizes wherever the program takes those."""
    for _ in range(8 if made.program.symbols else 1):
        sizes = {n: made.choose([n, n, 0, 1, 2, 6, 16, 21, 40]) for n in made.lengths}
        arrays = [
            random_array(
                made.random,
                [sizes.get(n.example, 3) if isinstance(n, ir.Dim) else n for n in x.shape],
                x.dtype,
            )
            for x in made.program.arguments
        ]
        yield arrays


def assert_same(got, expected):
    """As `assert_array_equal`, which is slow to start."""
    if (got.dtype, got.shape, got.tobytes()) != (
        expected.dtype,
        expected.shape,
        expected.tobytes(),
    ):
        np.testing.assert_array_equal(got, expected, strict=True)


def assert_outcome(made, got, expected):
    if isinstance(expected, str) or isinstance(got, str):
        assert got == expected
        return
    for value, a, b in zip(made.program.results, got, expected, strict=True):
        if value in made.approximate:
            info = np.finfo(value.dtype)
            np.testing.assert_allclose(a, b, 6 * info.eps, 2 * info.tiny, strict=True)
        else:
            assert_same(a, b)


def compare_backends(made):
    program = made.program
    expected_states, states = ([state.copy() for state in made.states] for _ in range(2))
    interpreted = Interpreter(program, expected_states)
    compiled = native.bind(program, states, threading.Lock())
    assert program.accepts(made.arguments)
    for arguments in [made.arguments, *other_arguments(made)]:
        if not program.accepts(arguments):
            assert compiled(*arguments) is NotImplemented
            continue
        before = [state.copy() for state in states]
        expected = outcome(interpreted, arguments)
        for _ in guard_zones.TURNS:
            for state, old in zip(states, before, strict=True):
                state[...] = old
            got = outcome(compiled, arguments)
            assert isinstance(got, str) or got.pop() is None
            assert_outcome(made, got, expected)
            for state, right in zip(states, expected_states, strict=True):
                assert_same(state, right)


def check(seed):
    made = RandomProgram(seed)
    try:
        with conditions(seed):
            compare_backends(made)
    except Exception as error:
        error.add_note(f"seed {seed}:\n{made.program}")
        raise


@pytest.mark.parametrize("first", SEEDS[::50])
def test_backends_agree(first):
    for seed in SEEDS[first : first + 50]:
        check(seed)


@pytest.mark.parametrize("triple", ["aarch64-unknown-linux-gnu", "arm64-apple-darwin"])
def test_code_compiles_for_arm(triple):
    arm = machine.Machine(triple, "generic", "+neon")
    for seed in SEEDS["linux" in triple :: 24]:
        code = linker.object_code(entry.write_module(RandomProgram(seed).program, arm), arm)
        assert code[18] == 183 if "linux" in triple else code[4:8] == b"\x0c\0\0\x01"


def test_native_tables_cover_every_primitive():
    assert {*arithmetic.OPERATIONS, *arithmetic.CONVERSIONS} == set(primitives.ELEMENTWISE)
    covered = {*primitives.ELEMENTWISE, *indexing.RULES, *tasks.REDUCTIONS, *tasks.ASSEMBLED}
    assert covered >= set(primitives.MEANINGS)


def test_random_programs_use_every_primitive():
    used = {x.primitive for seed in SEEDS for x in RandomProgram(seed).program.everything()}
    assert used >= {*primitives.MEANINGS, *primitives.EFFECTS, "loop"}

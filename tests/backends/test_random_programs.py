"""Random programs in native code, against the interpreter. `tools/fuzz.py` runs many more."""

import threading
from collections import Counter

import numpy as np
import pytest
from backends import guard_zones
from backends.conditions import conditions
from backends.random_programs import MOST_ELEMENTS, RandomProgram, random_array

from tensorlet import ir
from tensorlet.backends import native
from tensorlet.backends.interpreter import Interpreter
from tensorlet.backends.native import arithmetic, entry, fusion, indexing, linker, machine, tasks
from tensorlet.backends.native.layout import Layout
from tensorlet.ir import primitives
from tensorlet.ir.program import can_fail

SEEDS = range(600)


def outcome(run, arguments):
    try:
        return run(*arguments)
    except ir.CheckFailed as failure:
        return str(failure)


def other_arguments(made):
    """Other values, and other sizes wherever the program takes those."""
    lengths = sorted({n for argument in made.arguments for n in argument.shape})
    for _ in range(8 if made.program.symbols else 1):
        sizes = {n: made.choose([n, n, n + 1, 0, 1, 2, 6, 16, 21, 40]) for n in lengths}
        shapes = [
            [sizes[n.example] if isinstance(n, ir.Dim) else n for n in x.shape]
            for x in made.program.arguments
        ]
        if any(ir.product(shape) > 10 * MOST_ELEMENTS for shape in shapes):
            continue
        pairs = zip(shapes, made.arguments, strict=True)
        arrays = [random_array(made.random, shape, x.dtype) for shape, x in pairs]
        for position in made.offsets:
            arrays[position] = made.random.integers(4, size=1, dtype=np.int32)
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


def check(seed, **options):
    made = RandomProgram(seed, **options)
    try:
        with conditions(seed):
            compare_backends(made)
    except Exception as error:
        error.add_note(f"seed {seed}:\n{made.program}")
        raise


def check_short(seed):
    check(seed, is_short=True)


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


def features(program):
    """The number of times that the program uses each mechanism beyond single kernels."""
    layout = Layout(program, machine.host())
    bodies, regions = layout.with_inner()[1:], layout.regions()
    loops = [x.attrs["loop"] for x in program.everything() if x.primitive == "loop"]
    return {
        "carried": sum(len(x.carried) for x in loops),
        "rows": sum(len(x.rows) for x in loops),
        "emitted": sum(len(x.emitted) for x in loops),
        "reverse": sum(x.reverse for x in loops),
        "early exit": sum(x.exit is not None and x.trips is not None for x in loops),
        "open loop": sum(x.trips is None for x in loops),
        "run-time trips": sum(isinstance(x.trips, ir.Dim) for x in loops),
        "check in a loop": sum(can_fail(y) for x in loops for y in x.instructions),
        "nested loop": sum(len(x.with_inner()) - 1 for x in bodies),
        "region in a loop": sum(len(x.regions()) for x in bodies),
        "panel": sum(step.nest.strip is not None for x in regions for step in x.steps),
        "totals": sum(len(x.starts) for x in regions),
        "tile slots": sum(len(x.slots.sizes) for x in regions),
        "run-time tiles": sum(isinstance(x.tiling.length, ir.Dim) for x in regions),
        "tiles in place": sum(
            len(updated(step.nest) & {*layout.bound}) for x in regions for step in x.steps
        ),
        "moved aside": len(fusion.Fusion(tasks.Tasks(program)).moved_aside),
    }


def updated(nest):
    """The buffers that a nest both reads and writes."""
    loaded = {x.detail for x in nest.outer if x.kind == "load"}
    return loaded & {store.place.detail for store in nest.stores}


def test_random_programs_reach_every_feature():
    found = Counter()
    for seed in SEEDS[:300]:
        with conditions(seed):
            found.update(features(RandomProgram(seed).program))
    assert min(found.values()) > 0, found

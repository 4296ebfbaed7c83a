"""Random programs on the xla back end, against the interpreter."""

from itertools import islice

import numpy as np
import pytest
from backends.random_programs import RandomProgram
from backends.test_random_programs import assert_outcome, other_arguments, outcome

from tensorlet.backends import accelerator
from tensorlet.backends.interpreter import Interpreter
from tensorlet.backends.offloading import written_states
from tensorlet.ir import primitives

SEEDS = range(120)


def compare(made, xla):
    program, device = made.program, (accelerator.gpus() or [xla.cpu()])[0]
    expected_states = [state.copy() for state in made.states]
    interpreted, runner = Interpreter(program, expected_states), xla.Runner(program, device)
    states = [xla.send(state, device) for state in made.states]
    for arguments in [made.arguments, *islice(filter(program.accepts, other_arguments(made)), 2)]:
        expected = outcome(interpreted, arguments)
        results, written, failure = runner.run(runner.code_for(arguments), states, arguments)
        for position, value in zip(written_states(program), written, strict=True):
            states[position] = value
        for state, right in zip(states, expected_states, strict=True):
            np.testing.assert_array_equal(xla.fetch(state), right, strict=True)
        assert_outcome(made, results if failure is None else str(failure), expected)


@pytest.mark.parametrize("part", range(4))
def test_xla_agrees_with_the_interpreter(part, xla):
    for seed in SEEDS[part::4]:
        made = RandomProgram(seed)
        try:
            compare(made, xla)
        except Exception as error:
            error.add_note(f"seed {seed}:\n{made.program}")
            raise


def test_the_table_covers_every_primitive(xla):
    assert set(xla.operations.OPERATIONS) == set(primitives.MEANINGS)

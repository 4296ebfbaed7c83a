"""Runs cells over sequences."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from tensorlet import tf
from tensorlet.graph import nest
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control import composites
from tensorlet.ops.control.loops import run_steps
from tensorlet.ops.families import counted_as

from ..conversion import size_of
from .rnn_cell import zeros_for


def swapped(x: Any) -> Tensor:
    """Exchanges the first two axes: time and the batch."""
    x = tf.convert_to_tensor(x)
    rest = tf.range(2, tf.rank(x)) if x.static_rank is None else list(range(2, x.static_rank))
    with counted_as(x.graph, 8):
        order = tf.concat([[1, 0], rest], 0) if x.static_rank is None else [1, 0, *rest]
        return tf.transpose(x, order)


def _first_state(cell: Any, given: Any, batch_size: Any, dtype: Any) -> Any:
    if given is not None:
        return given
    if not dtype:
        raise ValueError("If there is no initial_state, you must give a dtype.")
    return cell.zero_state(batch_size, dtype)


def unless_done(is_done: Tensor, old: Any, new: Any) -> Any:
    """Rows that are done keep what they had: `old`, or zeros if that is None."""

    def choose(before: Any, after: Any) -> Any:
        if isinstance(after, tf.TensorArray) or after.static_rank == 0:
            return after
        return tf.where(is_done, tf.zeros_like(after) if before is None else before, after)

    afters = nest.flatten(new)
    befores = [None] * len(afters) if old is None else nest.flatten(old)
    return nest.pack_sequence_as(new, map(choose, befores, afters))


def _masked(output: Any, new_state: Any, state: Any, time: Any, lengths: Any) -> tuple[Any, Any]:
    if lengths is None:
        return output, new_state
    is_done = time >= lengths
    return unless_done(is_done, None, output), unless_done(is_done, state, new_state)


def _lengths(sequence_length: Any) -> Tensor | None:
    if sequence_length is None:
        return None
    lengths = tf.cast(sequence_length, tf.int32)
    if lengths.static_rank not in (None, 1):
        raise ValueError(f"sequence_length must be a vector, but has shape {lengths.shape}.")
    return tf.identity(lengths, "sequence_length")


def _loop_nodes(x: Tensor, states: int, outputs: int, has_lengths: bool) -> tuple[int, int]:
    """How many nodes TensorFlow's loop over `x` has before its cell, and after it.

    Their count seeds the cell's variables and all later random ops.
    """
    before = 39 + 4 * states + 11 * outputs + 17 * has_lengths
    if x.shape[1].value is None:
        before += 5 + outputs
    after = 6 + (2 + has_lengths) * states + (10 + 2 * has_lengths) * outputs
    return before, after + outputs * x.shape[:2].is_fully_defined()


def dynamic_rnn(
    cell: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[Any, Any]:
    turn = tf.convert_to_tensor if time_major else swapped
    with tf.variable_scope(scope or "rnn"):
        sequences = list(map(turn, nest.flatten(inputs)))
        for x in sequences:
            x.shape.with_rank_at_least(3)
        lengths = _lengths(sequence_length)
        first = _first_state(cell, initial_state, size_of(sequences[0], 1), dtype)
        firsts = composites.flatten(first)
        graph = sequences[0].graph
        sizes = len(firsts), len(nest.flatten(cell.output_size))
        before, after = _loop_nodes(sequences[0], *sizes, lengths is not None)
        # The cell's output and state, for their structures.
        returned: list[Any] = []
        # The loop's own nodes are counted in two stretches, before the cell and after it.
        counting = ExitStack()
        counting.enter_context(counted_as(graph, before))

        def step(time: Tensor, carried: list[Tensor], rows: list[Tensor]) -> tuple[Any, Any]:
            state = composites.rebuilt(first, carried)
            counting.close()
            output, new_state = cell(nest.pack_sequence_as(inputs, rows), state)
            counting.enter_context(counted_as(graph, after))
            returned[:] = _masked(output, new_state, state, time, lengths)
            nest.assert_same_structure(first, returned[1], check_types=False)
            return composites.flatten(returned[1]), nest.flatten(returned[0])

        last, stacked, _ = run_steps(step, firsts, sequences)
        counting.close()
        for x in stacked:
            x.set_shape(sequences[0].shape[:2].concatenate(x.shape[2:]))
        outputs = nest.pack_sequence_as(returned[0], map(turn, stacked))
        return outputs, composites.rebuilt(returned[1], last)


def static_rnn(
    cell: Any,
    inputs: Sequence[Any],
    initial_state: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[list[Any], Any]:
    if not nest.is_nested(inputs):
        raise TypeError("inputs must be a list with one tensor for each step.")
    if not inputs:
        raise ValueError("inputs must not be empty")
    with tf.variable_scope(scope or "rnn") as variables:
        state = _first_state(cell, initial_state, size_of(nest.flatten(inputs)[0], 0), dtype)
        lengths = _lengths(sequence_length)
        outputs = []
        for time, x in enumerate(inputs):
            output, new_state = cell(x, state)
            output, state = _masked(output, new_state, state, time, lengths)
            variables.reuse_variables()
            outputs.append(output)
        return outputs, state


def _reversed(x: Any, lengths: Any, time_axis: int) -> Any:
    def reverse(part: Tensor) -> Tensor:
        if lengths is None:
            return tf.reverse(part, [time_axis])
        return tf.reverse_sequence(part, lengths, time_axis, 1 - time_axis)

    return nest.map_structure(reverse, x)


def bidirectional_dynamic_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Any,
    sequence_length: Any = None,
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    time_major: bool = False,
    scope: Any = None,
) -> tuple[tuple[Any, Any], tuple[Any, Any]]:
    lengths = sequence_length
    axis = 0 if time_major else 1
    with tf.variable_scope(scope or "bidirectional_rnn"):
        with tf.variable_scope("fw") as inner:
            forward = dynamic_rnn(
                cell_fw,
                inputs,
                lengths,
                initial_state_fw,
                dtype,
                time_major=time_major,
                scope=inner,
            )
        with tf.variable_scope("bw") as inner:
            inputs = _reversed(inputs, lengths, axis)
            backward = dynamic_rnn(
                cell_bw,
                inputs,
                lengths,
                initial_state_bw,
                dtype,
                time_major=time_major,
                scope=inner,
            )
    return (forward[0], _reversed(backward[0], lengths, axis)), (forward[1], backward[1])


def static_bidirectional_rnn(
    cell_fw: Any,
    cell_bw: Any,
    inputs: Sequence[Any],
    initial_state_fw: Any = None,
    initial_state_bw: Any = None,
    dtype: Any = None,
    sequence_length: Any = None,
    scope: Any = None,
) -> tuple[tuple[Any, ...], Any, Any]:
    def reverse(steps: Sequence[Any]) -> Sequence[Any]:
        if sequence_length is None:
            return steps[::-1]
        stacked = nest.map_structure(lambda *parts: tf.stack(parts), *steps)
        columns = map(tf.unstack, nest.flatten(_reversed(stacked, sequence_length, 0)))
        return [nest.pack_sequence_as(steps[0], row) for row in zip(*columns, strict=True)]

    with tf.variable_scope(scope or "bidirectional_rnn"):
        with tf.variable_scope("fw") as inner:
            forward = static_rnn(cell_fw, inputs, initial_state_fw, dtype, sequence_length, inner)
        with tf.variable_scope("bw") as inner:
            backward = static_rnn(
                cell_bw, reverse(inputs), initial_state_bw, dtype, sequence_length, inner
            )
    pairs = zip(forward[0], reverse(backward[0]), strict=True)
    outputs = tuple(nest.map_structure(lambda *both: tf.concat(both, -1), *pair) for pair in pairs)
    return outputs, forward[1], backward[1]


def raw_rnn(
    cell: Any,
    loop_fn: Callable[..., Any],
    parallel_iterations: int | None = None,
    swap_memory: bool = False,
    scope: Any = None,
) -> tuple[Any, Any, Any]:
    with tf.variable_scope(scope or "rnn"):
        is_done, first_input, first_state, example, first_extra = loop_fn(
            tf.constant(0), None, None, None
        )
        if example is None:
            example = zeros_for(cell.output_size, 0, nest.flatten(first_state)[0].dtype)
        arrays = nest.map_structure(
            lambda x: tf.TensorArray(x.dtype, 0, dynamic_size=True), example
        )
        firsts = [
            tf.constant(0),
            is_done,
            first_input,
            arrays,
            first_state,
            [] if first_extra is None else [first_extra],
        ]

        def step(_: Tensor, carried: list[Tensor], rows: Any) -> tuple[Any, Any]:
            time, was_done, inputs, arrays, state, extra = composites.rebuilt(firsts, carried)
            output, new_state = cell(inputs, state)
            is_done, inputs, new_state, emitted, new_extra = loop_fn(
                time + 1, output, new_state, next(iter(extra), None)
            )
            arrays = nest.map_structure(
                lambda a, x: a.write(time, x), arrays, unless_done(was_done, None, emitted)
            )
            state = unless_done(was_done, state, new_state)
            extra = extra if new_extra is None else [new_extra]
            return composites.flatten(
                [time + 1, was_done | is_done, inputs, arrays, state, extra]
            ), []

        last = run_steps(
            step, composites.flatten(firsts), proceed=lambda x: ~tf.reduce_all(x[1])
        ).carried
        *_, arrays, state, extra = composites.rebuilt(firsts, last)
        return arrays, state, next(iter(extra), None)

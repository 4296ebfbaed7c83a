"""`tf.while_loop`, and the loops over the rows of tensors."""

from collections.abc import Callable, Sequence
from typing import Any

from tensorlet.graph import dtypes, nest, shapes
from tensorlet.graph.constants import constant_value
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.graph import get_default_graph
from tensorlet.graph.loops import Loop, Output
from tensorlet.graph.operation import Operation, origin
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import IndexedSlices, Tensor
from tensorlet.graph.tensor_shape import as_static_shape

from .. import arithmetic, elementwise, gradients, joining, shaping, sources
from . import composites
from .array_ops import TensorArrayScatterV3, TensorArrayWriteV3
from .branching import as_predicate
from .loops import advance, finish, run_steps


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    if not callable(cond) or not callable(body):
        raise TypeError("cond and body must be callable.")
    if not nest.is_nested(loop_vars) or not loop_vars:
        raise ValueError("loop_vars must be a list or tuple with at least one member.")
    with name_scope(name, "while", nest.flatten(loop_vars)):
        limit = maximum_iterations
        if limit is not None:
            limit = elementwise.cast(convert_to_tensor(limit), dtypes.int32)
            shapes.with_rank(limit.static_shape, 0)
        firsts = composites.flatten(loop_vars)
        loop = Loop(get_default_graph(), limit)
        current = list(map(loop.carry, firsts, _invariants(loop_vars, firsts, shape_invariants)))
        with loop.inside():
            arguments = composites.rebuilt(loop_vars, current)
            loop.predicate = as_predicate(cond(*arguments), "LoopCond")
            shapes.with_rank(loop.predicate.static_shape, 0)
            returned = body(*arguments)
            returned = returned if nest.is_nested(returned) else [returned]
            if len(loop_vars) == 1 and len(returned) != 1:
                returned = [returned]
            nest.assert_same_structure(list(loop_vars), list(returned), check_types=False)
            for parameter, value in zip(current, _next_values(arguments, returned), strict=True):
                advance(loop, parameter, value)
                _check_invariant(loop, parameter)
        _count_trips(loop)
        finals = _finish_with_writes(loop, current)
        results = composites.rebuilt(returned, finals if back_prop else _stopped(finals))
        return results[0] if len(finals) == 1 and not return_same_structure else results


def _finish_with_writes(loop: Loop, current: list[Tensor]) -> list[Tensor]:
    """Ends a loop. What it only writes to a TensorArray is collected, and written afterwards.

    The body is then free of host ops, and can be compiled.
    """
    writes = {x: op for x in current if (op := _only_write(loop, x))}
    kept = [x for x in current if x not in writes]
    with loop.inside():
        pieces = [sources.identity(x) for op in writes.values() for x in op.inputs[1:3]]
    results = [*(Output(x, "last") for x in kept), *(Output(x, "stacked") for x in pieces)]
    outputs = iter(finish(loop, results)[1])
    finals = {x: next(outputs) for x in kept}
    for flow, op in writes.items():
        indices, values = next(outputs), next(outputs)
        finals[flow] = TensorArrayScatterV3.apply(op.inputs[0], indices, values, loop.initial[flow])
    return [finals[x] for x in current]


def _only_write(loop: Loop, flow: Tensor) -> Operation | None:
    """The write to an array of equal shapes that is the one use of a carried flow."""
    op = _plain(loop, loop.next[flow]).op
    if not isinstance(op, TensorArrayWriteV3) or op.block is not loop or op.control_inputs:
        return None
    array = op.inputs[0].op
    is_regular = not loop.contains(array) and array.attrs.get("identical_element_shapes")
    is_alone = flow.consumers() == [op] and op.outputs[0].consumers() == [loop.next[flow].op]
    is_alone &= not any(op in other.control_inputs for other in loop.ops)
    return op if is_regular and is_alone and op.inputs[3] is flow else None


def _stopped(tensors: Sequence[Tensor]) -> list[Tensor]:
    return [gradients.stop_gradient(x) for x in tensors]


def _next_values(arguments: Any, returned: Any) -> list[Any]:
    """A Python number takes the type of its loop variable."""
    return [
        part
        for old, new in zip(nest.flatten(arguments), nest.flatten(returned), strict=True)
        for part in ([new] if isinstance(old, Tensor) else composites.parts(new))
    ]


def _invariants(loop_vars: Any, firsts: Sequence[Tensor], given: Any) -> list[StaticShape]:
    values = nest.flatten(loop_vars)
    stated = [None] * len(values) if given is None else nest.flatten_up_to(loop_vars, given, False)
    remaining, found = iter(firsts), []
    for value, invariant in zip(values, stated, strict=True):
        first = next(remaining)
        if hasattr(value, "dense_shape"):
            # How many entries a sparse tensor has may always change.
            others = [next(remaining) for _ in composites.parts(value)[1:]]
            found += [x.static_shape and (None, *x.static_shape[1:]) for x in (first, others[0])]
            found += [x.static_shape for x in others[1:]]
            if given is not None and isinstance(value, IndexedSlices):
                found[-1 - len(others)] = as_static_shape(invariant)
        elif given is None or hasattr(value, "flow"):
            found.append(first.static_shape)
        else:
            found.append(as_static_shape(invariant))
            if shapes.common(found[-1], first.static_shape) != found[-1]:
                raise ValueError(
                    f"The shape invariant {shapes.describe(found[-1])} does not cover the shape "
                    f"{first.shape} with which {first.name} enters the loop."
                )
    return found


def _check_invariant(loop: Loop, parameter: Tensor) -> None:
    after = loop.next[parameter]
    if shapes.common(parameter.static_shape, after.static_shape) != parameter.static_shape:
        raise ValueError(
            f"Input tensor '{loop.initial[parameter].name}' enters the loop with shape "
            f"{parameter.shape}, but has shape {after.shape} after one iteration. To let the "
            "shape vary, give tf.while_loop a less specific one in `shape_invariants`."
        )


def _count_trips(loop: Loop) -> None:
    """Where `i < n` guards `i + 1`, states the number of trips, which sizes a loop's outputs."""
    assert loop.predicate is not None
    test = _plain(loop, loop.predicate).op
    if test.type not in ("Less", "Greater") or test.control_inputs or not loop.contains(test):
        return
    counter, bound = (_plain(loop, x) for x in test.inputs)
    if test.type == "Greater":
        counter, bound = bound, counter
    if counter not in loop.next or counter.dtype is not dtypes.int32:
        return
    step = _plain(loop, loop.next[counter]).op
    others = [x for x in step.inputs if _plain(loop, x) is not counter]
    if step.type not in ("Add", "AddV2") or len(others) != 1 or constant_value(others[0]) != 1:
        return
    end = constant_value(bound) if loop.contains(bound.op) else bound
    is_variable = isinstance(end, Tensor) and origin(end).dtype.is_ref
    if end is None or is_variable or (counter.static_shape, bound.static_shape) != ((), ()):
        return
    trips = arithmetic.subtract(end, loop.initial[counter])
    loop.limit = trips if loop.limit is None else arithmetic.minimum(trips, loop.limit)
    # The counter is still computed, since side effects may hang on it.
    loop.kept.append(counter)
    loop.predicate = None


def _plain(loop: Loop, tensor: Tensor) -> Tensor:
    while isinstance(tensor.op, sources.Identity) and loop.contains(tensor.op):
        if tensor.op.control_inputs:
            break
        tensor = tensor.op.inputs[0]
    return tensor


def _sequences(elems: Any) -> list[Tensor]:
    tensors = [convert_to_tensor(x, name="elem") for x in nest.flatten(elems)]
    if any(x.static_shape == () for x in tensors):
        raise ValueError("elems must be a 1+ dimensional Tensor, not a scalar")
    shapes.merge(*(x.static_shape and x.static_shape[:1] for x in tensors))
    return [tensors[0], *(_as_long_as(tensors[0], x) for x in tensors[1:])]


def _as_long_as(first: Tensor, x: Tensor) -> Tensor:
    """`x`. If a loop uses it and it has another length, that is an error."""
    if all(each.static_shape and each.static_shape[0] is not None for each in (first, x)):
        return x
    shape = joining.concat([shaping.shape(first)[:1], shaping.shape(x)[1:]], 0)
    checked = shaping.reshape(x, shape, name="as_long_as_the_first")
    checked.set_shape(x.static_shape)
    return checked


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
) -> Any:
    with name_scope(name, "map", nest.flatten(elems)):
        sequences = _sequences(elems)
        if dtype is None:
            dtype = nest.pack_sequence_as(elems, [x.dtype for x in sequences])

        def step(index: Tensor, nothing: Any, rows: list[Tensor]) -> tuple[Any, Any]:
            result = fn(nest.pack_sequence_as(elems, rows))
            values = nest.flatten_up_to(dtype, result, check_types=False)
            return [], list(map(convert_to_tensor, values, nest.flatten(dtype)))

        stacked = run_steps(step, [], sequences).stacked
        return nest.pack_sequence_as(dtype, stacked if back_prop else _stopped(stacked))


def _accumulate(
    fn: Callable[[Any, Any], Any], elems: Any, initializer: Any, reverse: bool, back_prop: bool
) -> tuple[Any, Any]:
    """The last value of the accumulator, and all its values."""
    sequences = _sequences(elems)
    takes_first = initializer is None
    if takes_first:
        initializer = nest.pack_sequence_as(elems, [x[-1 if reverse else 0] for x in sequences])
        sequences = [x[:-1] if reverse else x[1:] for x in sequences]
    firsts = [convert_to_tensor(x) for x in nest.flatten(initializer)]

    def step(index: Tensor, carried: list[Tensor], rows: list[Tensor]) -> tuple[Any, Any]:
        result = fn(nest.pack_sequence_as(initializer, carried), nest.pack_sequence_as(elems, rows))
        values = nest.flatten_up_to(initializer, result, check_types=False)
        values = [convert_to_tensor(x, y.dtype) for x, y in zip(values, carried, strict=True)]
        for value, old in zip(values, carried, strict=True):
            value.set_shape(old.static_shape)
        return values, values

    last, stacked, _ = run_steps(step, firsts, sequences, reverse=reverse)
    if takes_first:
        ends = [shaping.expand_dims(x, 0) for x in firsts]
        pairs = zip(stacked, ends, strict=True) if reverse else zip(ends, stacked, strict=True)
        stacked = [joining.concat(pair, 0) for pair in pairs]
    if not back_prop:
        last, stacked = _stopped(last), _stopped(stacked)
    return nest.pack_sequence_as(initializer, last), nest.pack_sequence_as(initializer, stacked)


def scan(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "scan", nest.flatten(elems)):
        return _accumulate(fn, elems, initializer, reverse, back_prop)[1]


def foldl(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "foldl", nest.flatten(elems)):
        return _accumulate(fn, elems, initializer, False, back_prop)[0]


def foldr(
    fn: Callable[[Any, Any], Any],
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "foldr", nest.flatten(elems)):
        return _accumulate(fn, elems, initializer, True, back_prop)[0]

"""The op for a loop, and its gradient, which is a loop over the same trips backwards."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, NoReturn

from tensorlet.graph import backprop, dtypes
from tensorlet.graph.backprop import Gradient
from tensorlet.graph.blocks import moved_to
from tensorlet.graph.constants import constant_value
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.loops import History, Loop, LoopOp, Output
from tensorlet.graph.operation import LoweredOp, Operation, origin
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import IndexedSlices, Tensor

from .. import joining, resources, shaping, sources
from .switching import Switch, full_shape, gated, zeros_for

# Bounds the recursion in computing a value again.
_DEEPEST_REPEAT = 30


class While(LoopOp, own=True):
    def gradient_for(
        self,
        grads: Sequence[Gradient | None],
        active: Collection[Tensor],
        add: Callable[[list[Gradient]], Gradient],
    ) -> list[Gradient | None]:
        if isinstance(self.body, _Backward):
            _refuse_second_order()
        given = {
            result: (output, convert_to_tensor(grad))
            for result, output, grad in zip(self.results, self.outputs[1:], grads[1:], strict=True)
            if grad is not None
        }
        parts = _LoopGradient(self, given, active, add).parts
        return [
            add(parts[x]) if len(parts[x]) > 1 else next(iter(parts[x]), None) for x in self.inputs
        ]


def _refuse_second_order(*grads: Any) -> NoReturn:
    raise TypeError("Second-order gradient for while loops not supported.")


class _History(History):
    gradient = _refuse_second_order


def finish(
    loop: Loop, results: Sequence[Output], name: str = "Exit"
) -> tuple[Tensor, list[Tensor]]:
    """Ends the building of a loop. Returns the number of trips, and a tensor for each result."""
    op = While(loop.graph.unique_name("While"), loop, list(results))
    # An op for each, so that a control dependency on one does not ask for them all.
    trips, *outputs = (sources.identity(x, name) for x in op.outputs)
    return trips, outputs


class Steps(NamedTuple):
    carried: list[Tensor]
    stacked: list[Tensor]
    trips: Tensor


def run_steps(
    step: Callable[[Tensor, list[Tensor], list[Tensor]], tuple[Sequence[Any], Sequence[Any]]],
    carried: Sequence[Any],
    sequences: Sequence[Tensor] = (),
    limit: Any = None,
    proceed: Callable[[list[Tensor]], Tensor] | None = None,
    reverse: bool = False,
) -> Steps:
    """Repeats `carried, emitted = step(index, carried, rows)`, and stacks what is emitted.

    `rows` are those at `index` of `sequences`. The loop goes on while `proceed(carried)` holds, and
    for at most `limit` trips, which by default is the length of the first sequence.
    """
    with name_scope("while", values=[*carried, *sequences]):
        firsts = [convert_to_tensor(x) for x in carried]
        if sequences and limit is None:
            limit = shaping.shape(sequences[0])[0]
        graph = [*firsts, *sequences, limit][0].graph
        if limit is not None:
            limit = convert_to_tensor(limit, dtypes.int32)
        loop = Loop(graph, limit, reverse)
        current = [loop.carry(x, x.static_shape) for x in firsts]
        rows = [loop.row_of(x) for x in sequences]
        with loop.inside():
            if proceed is not None:
                loop.predicate = sources.identity(proceed(current))
            following, emitted = step(loop.index, current, rows)
            for parameter, value in zip(current, following, strict=True):
                advance(loop, parameter, value)
            results = [Output(sources.identity(x), "stacked") for x in emitted]
        trips, outputs = finish(loop, [*(Output(x, "last") for x in current), *results])
        stacked = outputs[len(current) :]
        length = next((x.static_shape[0] for x in sequences if x.static_shape), None)
        for stack in stacked:
            stack.set_shape(stack.static_shape and (length, *stack.static_shape[1:]))
        return Steps(outputs[: len(current)], stacked, trips)


def advance(loop: Loop, parameter: Tensor, value: Any) -> None:
    """Inside a loop, sets what a carried parameter is in the next trip."""
    tensor = convert_to_tensor(value, preferred_dtype=parameter.dtype)
    if tensor.dtype.base_dtype is not parameter.dtype:
        raise TypeError(
            f"{loop.initial[parameter].name} enters the loop as {parameter.dtype.name}, "
            f"but is {tensor.dtype.name} after one iteration."
        )
    loop.next[parameter] = sources.identity(tensor, "NextIteration")


class _Backward(Loop):
    """Its ops can use the tensors of another loop's body, as they were in the matching trip."""

    def __init__(self, forward: LoopOp) -> None:
        super().__init__(forward.graph, forward.outputs[0], not forward.body.reverse)
        self._forward = forward
        self._depth = 0
        self._invariant: set[Operation] = set()
        ops = forward.body.ops
        if not any(op.changes_variables for op in ops):
            for op in ops:
                inner = [x.op for x in op.inputs if forward.body.contains(x.op)]
                if _is_repeatable(op) and self._invariant.issuperset(inner):
                    self._invariant.add(op)

    def bring_in(self, tensor: Tensor) -> Tensor:
        forward = self._forward
        if not forward.body.contains(tensor.op):
            return super().bring_in(tensor)
        self._depth += 1
        with moved_to(self.graph, self):
            recalled = self._recall(tensor)
            if not isinstance(tensor.op, History):
                conditions = [x for x in tensor.conditions if x not in forward.conditions]
                recalled = gated(recalled, conditions)
        self._depth -= 1
        return recalled

    def _recall(self, tensor: Tensor) -> Tensor:
        """Keeps a history only of what cannot be had more cheaply."""
        op, forward, graph = tensor.op, self._forward, self.graph
        if tensor is forward.body.index:
            return self.index
        if tensor in forward.body.rows:
            return self.row_of(forward.body.rows[tensor])
        if isinstance(op, Switch):
            return self.capture(op.inputs[0])
        if (value := constant_value(tensor)) is not None:
            return sources.constant(value, tensor.dtype)
        # Sizes are computed again too, so that they are known when the loop is compiled.
        is_cheap = op in self._invariant or (
            (tensor.dtype.is_integer or isinstance(op, sources.Identity))
            and _is_repeatable(op)
            and not isinstance(op, resources.ReadVariableOp)
            and all(forward.body.contains(x.op) or not x.dtype.is_floating for x in op.inputs)
            and not any(_is_variable(x) for x in op.inputs)
        )
        if is_cheap and self._depth < _DEEPEST_REPEAT:
            copy = type(op)(graph, graph.unique_name(op.type), op.inputs, op.attrs)
            copy.outputs[tensor.value_index].set_shape(tensor.static_shape)
            return copy.outputs[tensor.value_index]
        with moved_to(graph, forward.block):
            history = _History(graph.unique_name("History"), forward, tensor)
        return self.row_of(history.outputs[0])


def _is_repeatable(op: Operation) -> bool:
    return isinstance(op, LoweredOp) and op.is_foldable and not op.changes_variables


def _is_variable(tensor: Tensor) -> bool:
    return tensor.dtype is dtypes.resource or origin(tensor).dtype.is_ref


class _LoopGradient:
    def __init__(
        self,
        op: LoopOp,
        given: dict[Output, tuple[Tensor, Tensor]],
        active: Collection[Tensor],
        add: Callable[[list[Gradient]], Gradient],
    ) -> None:
        """`given` has the loop's output for some results, and its gradient."""
        # What each input's gradient is the sum of.
        self.parts: dict[Tensor, list[Gradient]] = {x: [] for x in op.inputs}
        forward = self._forward = op.body
        self._loop = loop = _Backward(op)
        self._results: list[Output] = []
        sources_inside = _on_paths(forward, list(given), active)
        finals = dict(zip(op.results, op.outputs[1:], strict=True))
        carried: dict[Tensor, Tensor] = {}
        for x in sources_inside:
            if x in forward.initial:
                last = Output(x, "last")
                first = given[last][1] if last in given else zeros_for(finals[last])
                carried[x] = loop.carry(first, x.static_shape)
        seeds: list[tuple[Tensor, Gradient]] = [(forward.next[x], carried[x]) for x in carried]
        seeds += [(x.tensor, loop.row_of(given[x][1])) for x in given if x.form == "stacked"]
        with loop.inside():
            grads = backprop.backpropagate(seeds, sources_inside, forward.free_tensors, add)
            readers = [
                self._collect(x, grad, carried.get(x))
                for x, grad in zip(sources_inside, grads, strict=True)
                if grad is not None or x in carried
            ]
        outputs = dict(zip(self._results, finish(loop, self._results)[1], strict=True))
        for source, read in readers:
            self.parts[source].append(read(outputs))

    def _collect(
        self, x: Tensor, grad: Any, carried: Tensor | None
    ) -> tuple[Tensor, Callable[[dict[Output, Tensor]], Gradient]]:
        """Returns the input that one trip's gradient adds to, and how to get it after the loop."""
        forward, loop = self._forward, self._loop
        if carried is not None:
            advance(loop, carried, zeros_for(x) if grad is None else grad)
            last = self._result(carried, "last")
            return forward.initial[x], lambda outputs: outputs[last]
        if x in forward.rows:
            stack = forward.rows[x]
            rows = self._result(sources.identity(grad), "stacked")
            # Without a trip, nothing else would tell the shape of a row.
            return stack, lambda outputs: shaping.reshape(outputs[rows], shaping.shape(stack))
        if isinstance(grad, IndexedSlices):
            values = self._result(sources.identity(grad.values), "joined")
            indices = self._result(sources.identity(grad.indices), "joined")
            return x, lambda outputs: _slices(x, outputs[values], outputs[indices])
        with loop.outside():
            zeros = zeros_for(x)
        total = loop.carry(zeros, zeros.static_shape)
        advance(loop, total, total + grad)
        last = self._result(total, "last")
        return x, lambda outputs: outputs[last]

    def _result(self, tensor: Tensor, form: str) -> Output:
        self._results.append(Output(tensor, form))
        return self._results[-1]


def _slices(table: Tensor, values: Tensor, indices: Tensor) -> IndexedSlices:
    shape = full_shape(table)
    rows = shaping.reshape(values, joining.concat([shaping.shape(indices), shape[1:]], 0))
    return IndexedSlices(rows, indices, shape)


def _on_paths(loop: Loop, results: Sequence[Output], active: Collection[Tensor]) -> list[Tensor]:
    """The parameters and free tensors between `active` and `results`, over any number of trips."""
    stops = {x.op for x in loop.free_tensors}
    xs = [x for x in loop.free_tensors if x in active]
    xs += [x for x, source in (loop.rows | loop.initial).items() if source in active]
    while True:
        reached = backprop.between(xs, list(loop.next.values()), stops)[1]
        if not (new := [x for x in loop.next if x not in xs and loop.next[x] in reached]):
            break
        xs += new
    ys = [x.tensor for x in results]
    while True:
        ops = backprop.between(xs, ys, stops)[0]
        used = {*ys, *(x for op in ops for x in op.inputs)}
        if not (new := [loop.next[x] for x in loop.next if x in used and loop.next[x] not in ys]):
            return [x for x in xs if x in used]
        ys += new

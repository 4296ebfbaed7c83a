"""Lowers nodes one by one into a trace, at the top level or in the body of a loop."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import errors
from tensorlet.graph.operation import LoweredOp, Operation
from tensorlet.ops.sizes import size_scalar

from . import cautions
from .failures import uninitialized
from .nodes import Conditions, Key, Node, Trip, Version, nothing
from .numerics import Numerics

INVALID = (ValueError, OverflowError, ir.InvalidOperands)
# A loop computes both sides of its branches if they touch no more elements than this. Beyond it,
# the waste could exceed the cost of running trip by trip.
_MOST_SPECULATED = 200_000


@dataclass
class _Ref:
    value: ir.Value | None
    missing: Callable[[], Exception] = field(default=Exception)

    @property
    def initialized(self) -> bool:
        return self.value is not None

    def read(self) -> ir.Value:
        if self.value is None:
            raise self.missing()
        return self.value

    def write(self, value: ir.Value) -> None:
        self.value = value


class Scope:
    """Lowers nodes. A subclass says where the state of variables and of random ops is kept."""

    def __init__(self, trace: ir.Trace, numerics: Numerics | None) -> None:
        self._trace = trace
        self._values: dict[Key, ir.Value | None] = {}
        self._given: Collection[Key] = ()
        self._copies: Collection[Key] = ()
        self._speculated = 0
        self._numerics = numerics

    def _state(self, owner: Operation) -> ir.Value | None:
        raise NotImplementedError

    def _write(self, owner: Operation, value: ir.Value) -> None:
        raise NotImplementedError

    def _holds(self, conditions: Conditions) -> bool | ir.Value:
        """Given a plain answer, the program is valid for this outcome only."""
        return all(ir.known_array(self._read(key)).item() == side for key, side in conditions)

    def _add(self, node: Node) -> None:
        op = self._trace.origin = node.op
        refs = {i: self._ref(node.inputs[i], op, will_change=True) for i in node.changed}
        before = [ref.value for ref in refs.values()]
        holds = self._holds(node.conditions)
        if isinstance(holds, ir.Value):
            outputs = self._speculate(node, refs, holds)
        else:
            outputs = self._outputs(node, refs) if holds else None
        if outputs is None:
            outputs = [ir.constant(nothing(tensor)) for tensor in node.tensors]
        if self._numerics and holds is not False:
            self._watch(self._numerics, node, before, outputs, [ref.value for ref in refs.values()])
        for ref, old, (variable, writes) in zip(
            refs.values(), before, node.overwritten, strict=True
        ):
            new = self._values[Version(variable, writes + 1)] = ref.value
            if new is not None and new is not old:
                self._write(variable, new)
        for tensor, value in zip(node.tensors, outputs, strict=True):
            assert value.dtype == tensor.dtype.numpy, f"{op.type} lowers to {value.dtype}"
            if tensor not in self._given:
                self._values[tensor] = value

    def _watch(
        self,
        numerics: Numerics,
        node: Node,
        before: list[ir.Value | None],
        outputs: list[ir.Value],
        after: list[ir.Value | None],
    ) -> None:
        inputs = {key: x for key in node.inputs if (x := self._found(key)) is not None}
        for key, value in inputs.items():
            numerics.note(key.variable if isinstance(key, Version) else key.op, [], [value])
        numerics.note(node.op, list(inputs.values()), [*outputs, *after])
        for old, new in zip(before, after, strict=True):
            if old is not None:
                numerics.check(new)

    def _check_numerics(self, values: Sequence[ir.Value]) -> None:
        if self._numerics:
            for value in values:
                self._trace.origin = value.origin or self._trace.origin
                self._numerics.check(value)

    def _found(self, key: Key) -> ir.Value | None:
        return self._ref(key, None).value

    def _outputs(self, node: Node, refs: dict[int, _Ref]) -> list[ir.Value] | None:
        op = node.op
        if node.trip:
            return self._loop(node, node.trip, list(refs.values()))
        if node.cases:
            return self._merged(node)
        assert isinstance(op, LoweredOp) and node.lower is not None
        inputs = [
            refs[i] if i in refs else self._read(key, op) for i, key in enumerate(node.inputs)
        ]
        cautions.about_broadcast(op, inputs)
        if op.initial_state() is None:
            outputs = node.lower(*inputs)
        else:
            own = _Ref(self._state(op))
            outputs = node.lower(own, *inputs)
            self._write(op, own.read())
        return [outputs] if isinstance(outputs, ir.Value) else outputs or []

    def _merged(self, node: Node) -> list[ir.Value] | None:
        choices = []
        for position, case in enumerate(node.cases):
            if (holds := self._holds(case)) is not False:
                value = self._read(node.inputs[position], node.op)
                choices.append((holds, [value, ir.constant(position, np.int32)]))
            if holds is True:
                break
        outputs = choices.pop()[1] if choices else None
        for holds, values in reversed(choices):
            outputs = [_chosen(holds, *pair) for pair in zip(values, outputs or (), strict=True)]
        return outputs

    def _speculate(
        self, node: Node, refs: dict[int, _Ref], holds: ir.Value
    ) -> list[ir.Value] | None:
        """Computes a node whether or not its branch is taken. Only then does it have an effect."""
        if node.trip:
            raise ir.NotKnown  # it might never end
        olds = [(ref, ref.read()) for ref in refs.values()]
        own = self._state(node.op) if _has_own_state(node.op) else None
        self._trace.only_if = holds
        try:
            outputs = self._outputs(node, refs)
        finally:
            self._trace.only_if = None
        for ref, old in olds:
            ref.write(_chosen(holds, ref.read(), old))
        if own is not None:
            self._write(node.op, _chosen(holds, self._state(node.op), own))
        touched = [*map(self._found, node.inputs), *(outputs or ())]
        self._speculated += sum(ir.example(x.size) for x in touched if x is not None)
        if self._speculated > _MOST_SPECULATED:
            raise ir.NotKnown
        return outputs

    def _loop(self, node: Node, trip: Trip, refs: list[_Ref]) -> list[ir.Value]:
        """Raises NotKnown for a loop that must run trip by trip, if only to fail its own way."""
        loop, origin = trip.loop, self._trace.origin
        inputs = {x: self._read(key, node.op) for x, key in trip.inputs.items()}
        limit = None if loop.limit is None else max(size_scalar(inputs[loop.limit]), 0)
        stacks = [inputs[loop.rows[x]] for x in trip.rows]
        if any(x.dtype != row.dtype.numpy for x, row in zip(stacks, trip.rows, strict=True)):
            raise ir.NotKnown
        owned = {key.variable: ref for key, ref in zip(node.overwritten, refs, strict=True)}
        random = [x.op for x in node.with_inner() if _has_own_state(x.op)]
        owned |= {op: _Ref(self._state(op)) for op in random}
        initial = [inputs[loop.initial[x]] for x in trip.carried]
        self._check_numerics([*initial, *stacks])
        body = _Body(self._trace, self._numerics, trip, list(owned))
        try:
            body._values = {inner: self._ref(key, None).value for inner, key in trip.free.items()}
            initial += [*(ref.read() for ref in owned.values()), ir.constant(0, np.int32)]
            lasts, stacked = ir.loop(body.step, limit, initial, stacks, loop.reverse)
        except (*INVALID, errors.OpError):
            raise ir.NotKnown from None
        if refs and body.can_fail:
            # The variables would lose the writes of the trips before a failure.
            raise ir.NotKnown
        self._trace.origin = origin
        for ref, value in zip(owned.values(), lasts[len(trip.carried) :], strict=False):
            ref.write(value)
        for op in random:
            self._write(op, owned[op].read())
        trips = ir.constant(limit, np.int32) if trip.predicate is None else lasts[-1]
        by_parameter = dict(zip(trip.carried, lasts, strict=False))
        for position, (_, form) in enumerate(trip.emitted.values()):
            if form == "joined":
                x = stacked[position]
                stacked[position] = ir.reshape(x, [x.shape[0] * x.shape[1], *x.shape[2:]])
        return [trips, *(by_parameter[x] for x in trip.lasts.values()), *stacked]

    def _read(self, key: Key, user: Operation | None = None) -> ir.Value:
        return self._ref(key, user).read()

    def _ref(self, key: Key, user: Operation | None, will_change: bool = False) -> _Ref:
        if isinstance(key, Version):
            # Other threads may have written since a copy was made, and their updates must count.
            is_at_hand = key in self._values and not (will_change and key in self._copies)
            value = self._values[key] if is_at_hand else self._state(key.variable)
            return _Ref(value, lambda: uninitialized(key.variable, user))
        if key not in self._values:
            # Constants belong to no segment: each one that needs them makes its own.
            assert isinstance(key.op, LoweredOp)
            self._values[key] = key.op.lower()
        return _Ref(self._values[key])


def _chosen(holds: Any, if_true: Any, if_false: ir.Value) -> ir.Value:
    if if_true.shape != if_false.shape:
        raise ir.NotKnown
    return ir.select(holds, if_true, if_false)


def _has_own_state(op: Operation) -> bool:
    return isinstance(op, LoweredOp) and op.initial_state() is not None


class _Body(Scope):
    """One trip of a loop, which carries the state of `owners` along with its own values."""

    def __init__(
        self, trace: ir.Trace, numerics: Numerics | None, trip: Trip, owners: list[Operation]
    ) -> None:
        super().__init__(trace, numerics)
        self.can_fail = False
        self._trip = trip
        self._owners = owners
        self._states: dict[Operation, ir.Value] = {}
        self._has_proceeded = False

    def step(
        self, index: ir.Value, carried: list[ir.Value], rows: list[ir.Value]
    ) -> tuple[list[ir.Value], list[ir.Value]]:
        trip, checks = self._trip, self._trace.check_count
        self._states = dict(zip(self._owners, carried[len(trip.carried) :], strict=False))
        self._values |= {Version(owner, 0): value for owner, value in self._states.items()}
        self._values |= zip(trip.carried, carried, strict=False)
        self._values |= zip(trip.rows, rows, strict=True)
        self._values[trip.loop.index] = ir.cast(index, np.int32)
        for node in trip.nodes:
            if not node.is_idle:
                self._add(node)
        if trip.predicate is not None:
            self._holds([(trip.predicate, True)])
        following = [*map(self._read, trip.carried.values()), *self._states.values()]
        self._check_numerics(following)
        self.can_fail = self._trace.check_count > checks
        return [*following, carried[-1] + 1], [self._read(x) for x, _ in trip.emitted.values()]

    def _holds(self, conditions: Conditions) -> bool | ir.Value:
        """A predicate that changes from trip to trip gives a value."""
        if conditions and conditions[0][0] is self._trip.predicate:
            if not self._has_proceeded:
                if any(x.primitive != "state" for x in self._states.values()):
                    raise ir.NotKnown  # the last test has an effect too
                ir.proceed_if(ir.reshape(self._read(conditions[0][0]), ()))
            self._has_proceeded, conditions = True, conditions[1:]
        holds: bool | ir.Value = True
        for key, side in conditions:
            try:
                if not super()._holds([(key, side)]):
                    return False
            except ir.NotKnown:
                agrees = ir.equal(ir.reshape(self._read(key), ()), side)
                holds = agrees if holds is True else agrees & holds
        return holds

    def _state(self, owner: Operation) -> ir.Value | None:
        return self._states[owner]

    def _write(self, owner: Operation, value: ir.Value) -> None:
        self._states[owner] = value

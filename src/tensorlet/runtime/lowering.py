"""Turns a run of nodes into one program of the IR."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from tensorlet import ir
from tensorlet.graph import errors
from tensorlet.graph.operation import LoweredOp, Operation

from .nodes import Key, Node, Version
from .store import Reader, Store


class MustCut(Exception):
    """The node at this position cannot be lowered until those before it have run."""

    def __init__(self, position: int) -> None:
        self.position = position


@dataclass
class Lowered:
    program: ir.Program
    states: list[np.ndarray]
    # The variables that get new memory. Their values follow the program's other results.
    replaced: list[Operation]
    seen: dict[ir.Symbol, int]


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


class Lowering:
    def __init__(self, store: Store, reader: Reader, varying: Collection[ir.Symbol]) -> None:
        self._store = store
        self._reader = reader
        self._trace = ir.Trace(varying)
        self._values: dict[Key, ir.Value | None] = {}
        self._states: dict[Operation, ir.Value | None] = {}
        self._arrays: list[np.ndarray] = []
        self._replaced: dict[Operation, ir.Value] = {}
        self._given: Collection[Key] = ()
        self._copies: Collection[Key] = ()

    def lower(
        self,
        nodes: Sequence[Node],
        arguments: dict[Key, np.ndarray],
        results: Sequence[Key],
        fed: Collection[Key],
    ) -> Lowered:
        self._given, self._copies = fed, arguments
        with self._trace.active() as trace:
            self._values.update({key: ir.argument(array) for key, array in arguments.items()})
            for position, node in enumerate(nodes):
                trace.origin = node.op
                checks, has_replaced = trace.check_count, bool(self._replaced)
                try:
                    self._add(node)
                except ir.NotKnown:
                    raise MustCut(position) from None
                except (ValueError, OverflowError, ir.InvalidOperands) as error:
                    raise errors.InvalidArgumentError(None, node.op, str(error)) from None
                if has_replaced and trace.check_count > checks:
                    # New memory is handed over when the program ends, so it must not fail first.
                    raise MustCut(position)
            values = [self._ref(key, None).read() for key in results]
            program = trace.finish([*values, *self._replaced.values()])
        return Lowered(program, self._arrays, list(self._replaced), trace.seen)

    def _add(self, node: Node) -> None:
        op = node.op
        assert isinstance(op, LoweredOp) and node.lower is not None
        refs = [self._ref(key, op, i in node.changed) for i, key in enumerate(node.inputs)]
        inputs = [ref if i in node.changed else ref.read() for i, ref in enumerate(refs)]
        before = [refs[position].value for position in node.changed]
        initial = op.initial_state()
        if initial is None:
            outputs = node.lower(*inputs)
        else:
            state = self._bind(self._store.own_state(op, initial))
            own = _Ref(state)
            outputs = node.lower(own, *inputs)
            ir.write(state, own.read())
        for position, old, (variable, writes) in zip(
            node.changed, before, node.overwritten, strict=True
        ):
            new = self._values[Version(variable, writes + 1)] = refs[position].value
            if new is not None and new is not old:
                self._write(variable, new)
        outputs = [outputs] if isinstance(outputs, ir.Value) else outputs or []
        tensors = [tensor for tensor in op.outputs if not tensor.dtype.is_ref]
        for tensor, value in zip(tensors, outputs, strict=True):
            assert value.dtype == tensor.dtype.numpy, f"{op.type} lowers to {value.dtype}"
            if tensor not in self._given:
                self._values[tensor] = value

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

    def _state(self, variable: Operation) -> ir.Value | None:
        if variable not in self._states:
            array = self._store.array(variable, self._reader)
            self._states[variable] = None if array is None else self._bind(array)
        return self._states[variable]

    def _bind(self, array: np.ndarray) -> ir.Value:
        self._arrays.append(array)
        return ir.state(array)

    def _write(self, variable: Operation, value: ir.Value) -> None:
        state = self._state(variable)
        if state is None or variable in self._replaced or value.shape != state.shape:
            self._replaced[variable] = value
        else:
            ir.write(state, value)


def uninitialized(variable: Operation, user: Operation | None) -> Exception:
    return errors.FailedPreconditionError(
        None,
        user or variable,
        f"Attempting to use uninitialized value {variable.name}. "
        "Run tf.global_variables_initializer(), or tf.local_variables_initializer() for a local "
        "variable, after all variables have been made.",
    )

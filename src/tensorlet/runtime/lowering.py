"""Turns a run of nodes into one program of the IR."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tensorlet import ir
from tensorlet.backends import settings
from tensorlet.graph.operation import Operation, VariableOp

from . import cautions
from .failures import mismatch
from .nodes import Key, Node
from .numerics import Numerics
from .scopes import INVALID, Scope
from .store import Reader, Store, aligned_empty


class MustCut(Exception):
    """The node at this position cannot be lowered until those before it have run."""

    def __init__(self, position: int) -> None:
        self.position = position


@dataclass
class Lowered:
    program: ir.Program
    states: list[np.ndarray]
    # The new memory of some variables. It is among `states`, and theirs once the program has run.
    replaced: dict[Operation, np.ndarray]
    seen: dict[ir.Symbol, int]


class Lowering(Scope):
    def __init__(self, store: Store, reader: Reader, varying: Collection[ir.Symbol]) -> None:
        super().__init__(ir.Trace(varying), Numerics() if settings.checks_numerics() else None)
        self._store = store
        self._reader = reader
        self._states: dict[Operation, ir.Value | None] = {}
        self._arrays: list[np.ndarray] = []
        self._replaced: dict[Operation, ir.Value] = {}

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
                checks, has_replaced = trace.check_count, bool(self._replaced)
                try:
                    self._add(node)
                except ir.NotKnown:
                    raise MustCut(position) from None
                except INVALID as error:
                    raise mismatch(node, error, [self._found(key) for key in node.inputs]) from None
                if has_replaced and trace.check_count > checks:
                    # New memory is handed over when the program ends, so it must not fail first.
                    raise MustCut(position)
            values = list(map(self._read, results))
            self._check_numerics(values)
            replaced = {owner: self._new_memory(x) for owner, x in self._replaced.items()}
            program = trace.finish(values)
        store = self._store
        store.lookup(cautions.BatchNorms, lambda: cautions.BatchNorms(store)).note(
            program, self._states
        )
        return Lowered(program, self._arrays, replaced, trace.seen)

    def _new_memory(self, value: ir.Value) -> np.ndarray:
        array = aligned_empty(tuple(map(int, value.shape)), value.dtype)
        self._arrays.append(array)
        ir.write(ir.state(array), value)
        return array

    def _state(self, owner: Operation) -> ir.Value | None:
        if owner not in self._states:
            if isinstance(owner, VariableOp):
                array = self._store.array(owner, self._reader)
            else:
                array = self._store.own_state(owner)
            self._arrays += [] if array is None else [array]
            self._states[owner] = None if array is None else ir.state(array)
        return self._states[owner]

    def _write(self, owner: Operation, value: ir.Value) -> None:
        state = self._state(owner)
        if state is None or owner in self._replaced or value.shape != state.shape:
            self._replaced[owner] = value
        else:
            ir.write(state, value)

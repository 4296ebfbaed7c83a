"""The steps of a plan that run as Python."""

from collections import ChainMap
from collections.abc import Collection, Iterator, MutableMapping, Sequence
from contextlib import closing, contextmanager

import numpy as np

from tensorlet.graph import errors
from tensorlet.graph.operation import HostOp, Operation
from tensorlet.graph.streaming import BorrowingOp, LoadingOp, Source
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.resources import ReadVariableOp
from tensorlet.ops.sources import Identity
from tensorlet.ops.state import Assign

from .failures import uninitialized
from .nodes import Key, Node, Version, nothing
from .store import Store, aligned_empty


class HostStep:
    def __init__(self, node: Node, fed: Collection[Key], store: Store) -> None:
        assert isinstance(node.op, HostOp)
        self._op = node.op
        self._inputs = node.inputs
        self._conditions = node.conditions
        self._fed = fed
        self._store = store

    def __str__(self) -> str:
        return f"host op {self._op.name}"

    def run(self, values: MutableMapping[Key, np.ndarray]) -> None:
        if not self._conditions or all(values[key] == side for key, side in self._conditions):
            self.compute(values)
        else:
            values.update({x: nothing(x) for x in self._op.outputs if x not in self._fed})

    def compute(self, values: MutableMapping[Key, np.ndarray]) -> None:
        try:
            results = self._op.compute(self._store, *[values[key] for key in self._inputs])
        except (errors.OpError, ValueError) as error:
            raise _failure(self._op, error) from error.__cause__
        for tensor, result in zip(self._op.outputs, results, strict=True):
            if tensor not in self._fed:
                values[tensor] = np.asarray(result, tensor.dtype.numpy, order="C")


class BorrowingStep(HostStep):
    """Lends its op the variables of which the run has no copy."""

    def compute(self, values: MutableMapping[Key, np.ndarray]) -> None:
        with self._store.write_lock:
            lent: dict[Key, np.ndarray] = {}
            for key in self._inputs:
                if isinstance(key, Version) and key not in values:
                    if (array := self._store.array(key.variable)) is None:
                        raise uninitialized(key.variable, self._op)
                    lent[key] = array
            super().compute(ChainMap(values, lent))


class LoadingStep:
    """Loading ops, and assignments of their outputs. It changes all the variables, or none."""

    def __init__(self, nodes: Sequence[Node], results: Sequence[Key], store: Store) -> None:
        self._loaders = [node for node in nodes if isinstance(node.op, LoadingOp)]
        self._assignments = [node for node in nodes if not isinstance(node.op, LoadingOp)]
        self.arguments = [key for node in self._loaders for key in node.inputs]
        self._results = results
        self._store = store

    def __str__(self) -> str:
        return "loading by " + ", ".join(x.op.name for x in self._loaders + self._assignments)

    def run(self, values: dict[Key, np.ndarray]) -> None:
        with closing(Store()) as opened:
            sources: dict[Key, Source] = {}
            for node in self._loaders:
                assert isinstance(node.op, LoadingOp)
                with _blaming(node.op):
                    found = node.op.locate(opened, *[values[key] for key in node.inputs])
                sources.update(zip(node.op.outputs, found, strict=True))
            for key in self._results:
                if isinstance(key, Tensor):
                    values[key] = _read(key, sources[key])
            with self._store.write_lock:
                self._assign(sources)
                for key in self._results:
                    if isinstance(key, Version):
                        values[key] = np.array(self._store.array(key.variable))

    def _assign(self, sources: dict[Key, Source]) -> None:
        """A variable with memory of the right shape is read twice: once to see that it can be."""
        new: dict[Operation, np.ndarray] = {}
        kept: list[tuple[Source, np.ndarray]] = []
        for node in self._assignments:
            assert isinstance(node.op, Assign)
            variable = node.overwritten[0].variable
            tensor = node.inputs[1]
            assert isinstance(tensor, Tensor)
            source, array = sources[tensor], self._store.array(variable)
            with _blaming(node.op):
                node.op.check_shape(None if array is None else array.shape, source.shape)
            if array is None or array.shape != source.shape:
                new[variable] = _read(tensor, source)
            else:
                with _blaming(tensor.op):
                    source.verify()
                kept.append((source, array))
        if self._store.residence:
            self._store.residence.give_to_host(array for _, array in kept)
        try:
            self._commit(new, kept)
        except KeyboardInterrupt:
            # The old values are partly gone, so the only whole state is the new one.
            self._commit(new, kept)
            raise

    def _commit(
        self, new: dict[Operation, np.ndarray], kept: list[tuple[Source, np.ndarray]]
    ) -> None:
        for source, array in kept:
            source.read_into(array)
        for variable, array in new.items():
            self._store.adopt(variable, array)


def skip_copies(nodes: Sequence[Node], fetched: Collection[Key], fed: Collection[Key]) -> None:
    """Connects borrowing and loading ops to their variables, past ops that only pass a value on."""
    if not any(isinstance(node.op, BorrowingOp | LoadingOp) for node in nodes):
        return
    origins: dict[Key, Key] = {}
    for node in nodes:
        if isinstance(node.op, Identity | ReadVariableOp) and not node.is_idle:
            if (output := node.op.outputs[0]) not in fed:
                origins[output] = origins.get(node.inputs[0], node.inputs[0])
        elif isinstance(node.op, BorrowingOp):
            node.inputs = [origins.get(key, key) for key in node.inputs]
        elif isinstance(node.op, Assign):
            origin = origins.get(node.inputs[1])
            if isinstance(origin, Tensor) and isinstance(origin.op, LoadingOp):
                node.inputs[1] = origin
    used = set(fetched)
    for node in reversed(nodes):
        if node.op.outputs and node.op.outputs[0] in origins and node.op.outputs[0] not in used:
            node.is_idle = True
        else:
            used.update(node.reads)


def _read(tensor: Tensor, source: Source) -> np.ndarray:
    array = aligned_empty(source.shape, tensor.dtype.numpy)
    with _blaming(tensor.op):
        source.read_into(array)
    return array


def _failure(op: Operation, error: Exception) -> errors.OpError:
    if not isinstance(error, errors.OpError):
        return errors.InvalidArgumentError(None, op, str(error))
    error.op = error.op or op
    return error


@contextmanager
def _blaming(op: Operation) -> Iterator[None]:
    try:
        yield
    except (errors.OpError, ValueError) as error:
        raise _failure(op, error) from error.__cause__

"""What the mathematical ops share. This imports no op, so that any op may build on it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from tensorlet.graph import dtypes, shapes
from tensorlet.graph.graph import Graph
from tensorlet.graph.operation import LoweredOp, Operation
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.sparse_tensor import SparseTensor

Allowed = Mapping[str, Sequence[dtypes.DType]]


class Unary(LoweredOp, own=True):
    """An op whose output has the shape of its input."""

    signature = "x: T -> T"
    allowed: ClassVar[Allowed] = {"T": dtypes.FLOATS}

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    @classmethod
    def dense_or_sparse(cls, x: Any, name: str | None = None) -> Any:
        """`apply` for a function that keeps zero, and so can work on a sparse tensor's values."""
        if isinstance(x, SparseTensor):
            return SparseTensor(x.indices, cls.apply(x.values, name=name), x.dense_shape)
        return cls.apply(x, name=name)


class Binary(LoweredOp, own=True):
    """An op on pairs of elements, whose two inputs broadcast against each other."""

    signature = "x: T, y: T -> T"
    allowed: ClassVar[Allowed] = {"T": dtypes.ARITHMETIC}
    advice = "Counted from the right, each two sizes must be equal, or one of them 1."

    def infer(self) -> StaticShape:
        x, y = self.inputs
        return shapes.broadcast(x.static_shape, y.static_shape)


def either(**spellings: Any) -> Any:
    """The value of an argument that has an old name and a new one."""
    given = [value for value in spellings.values() if value is not None]
    if len(given) > 1:
        raise ValueError("Cannot specify both '{}' and '{}'".format(*spellings))
    return given[0] if given else None


def as_list(value: Any) -> list[Any]:
    """For an argument that takes one thing or several."""
    return list(value) if isinstance(value, list | tuple) else [value]


def declared_attrs(op: Operation) -> dict[str, Any]:
    """An op's settings without its dtypes, to make a related op with."""
    return {name: op.attrs[name] for name in op.attributes}


@contextmanager
def counted_as(graph: Graph, nodes: int) -> Iterator[None]:
    """For a block that takes TensorFlow more nodes than us: their count seeds random ops."""
    target = graph.node_count + nodes
    yield
    graph.node_count = max(graph.node_count, target)

"""Tensors: the edges of a graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from . import places, shapes
from .dtypes import DType
from .graph import Graph, session_for
from .shapes import StaticShape
from .tensor_shape import TensorShape, as_static_shape

if TYPE_CHECKING:
    from .blocks import Condition
    from .operation import Operation

_Unary = Callable[[Any], "Tensor"]
_Binary = Callable[[Any, Any], "Tensor"]


class Operand:
    """What tensors and variables share. `ops.operators` fills in the operators."""

    # Makes `array + tensor` ours to handle.
    __array_priority__ = 100

    __neg__: ClassVar[_Unary]
    __abs__: ClassVar[_Unary]
    __invert__: ClassVar[_Unary]
    __add__: ClassVar[_Binary]
    __radd__: ClassVar[_Binary]
    __sub__: ClassVar[_Binary]
    __rsub__: ClassVar[_Binary]
    __mul__: ClassVar[_Binary]
    __rmul__: ClassVar[_Binary]
    __truediv__: ClassVar[_Binary]
    __rtruediv__: ClassVar[_Binary]
    __floordiv__: ClassVar[_Binary]
    __mod__: ClassVar[_Binary]
    __pow__: ClassVar[_Binary]
    __and__: ClassVar[_Binary]
    __or__: ClassVar[_Binary]
    __lt__: ClassVar[_Binary]
    __le__: ClassVar[_Binary]
    __gt__: ClassVar[_Binary]
    __ge__: ClassVar[_Binary]
    __getitem__: ClassVar[_Binary]

    def as_graph_element(self) -> Tensor:
        """The tensor that stands for this object in feeds and fetches."""
        raise NotImplementedError

    @property
    def graph(self) -> Graph:
        return self.as_graph_element().op.graph

    @property
    def name(self) -> str:
        tensor = self.as_graph_element()
        return f"{tensor.op.name}:{tensor.value_index}"

    @property
    def device(self) -> str:
        return self.as_graph_element().op.device

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self.as_graph_element().static_shape)

    def get_shape(self) -> TensorShape:
        return self.shape

    def __deepcopy__(self, memo: Any) -> Operand:
        """A copy of a layer or a cell refers to the same graph."""
        return self

    def __iter__(self) -> Iterator[Tensor]:
        raise TypeError(f"Cannot iterate over {self.name} in a graph. Use tf.unstack, or run it.")

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            f"Cannot convert a symbolic Tensor ({self.name}) to a numpy array: it has no value "
            "until a session runs it. Use TensorFlow's function in place of NumPy's, or run it."
        )


class Tensor(Operand):
    def __init__(self, op: Operation, index: int, dtype: DType, shape: StaticShape) -> None:
        self.op = op
        self.value_index = index
        self.dtype = dtype
        self.static_shape = shape
        self._consumers: list[Operation] = []

    def as_graph_element(self) -> Tensor:
        return self

    @property
    def static_rank(self) -> int | None:
        return None if self.static_shape is None else len(self.static_shape)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What must hold for this tensor to have a value."""
        return self.op.output_conditions(self.value_index)

    def set_shape(self, shape: Any) -> None:
        sizes = as_static_shape(shape)
        try:
            self.static_shape = shapes.merge(self.static_shape, sizes)
        except ValueError:
            raise ValueError(
                f"Shapes {self.shape} and {TensorShape(sizes)} are not compatible\n"
                f"  The first is that of {places.described(self.op)}\n"
                "  set_shape only fills in unknown sizes. To change a shape, use tf.reshape."
            ) from None

    def consumers(self) -> list[Operation]:
        return list(self._consumers)

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        return session_for(self.op.graph, session).run(self, feed_dict)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"Using a `tf.Tensor` ({self.name}) as a Python `bool` is not allowed: it has no value "
            "until a session runs it.\n  To choose by its value, use tf.cond or tf.where. "
            "To test whether it is defined, write `is not None`."
        )

    def __copy__(self) -> Tensor:
        return self

    def __str__(self) -> str:
        shape = "" if self.static_shape is None else f", shape={self.shape}"
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


class Sparse:
    """What the tensors that list only some of their `values` share."""

    values: Tensor

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def graph(self) -> Graph:
        return self.values.graph

    @property
    def dtype(self) -> DType:
        return self.values.dtype


class IndexedSlices(Sparse):
    """A tensor that is zero apart from the rows at `indices`. Repeated rows add up."""

    def __init__(self, values: Tensor, indices: Tensor, dense_shape: Tensor | None = None) -> None:
        self.values = values
        self.indices = indices
        self.dense_shape = dense_shape

    @property
    def name(self) -> str:
        return self.values.name

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __str__(self) -> str:
        return (
            f"IndexedSlices(indices={self.indices}, values={self.values}, "
            f"dense_shape={self.dense_shape})"
        )

"""Matrix products."""

from typing import Any, ClassVar

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import broadcasting

__all__ = ["batch_matmul", "matmul"]


class _Product(LoweredOp):
    allowed = {"T": dtypes.SIGNED}
    # The attributes that say whether each input is transposed.
    flags: ClassVar[tuple[str, str]]

    @classmethod
    def of(cls, a: Any, b: Any, flip_a: Any, flip_b: Any, name: str | None = None) -> Tensor:
        return cls.apply(
            a, b, name=name, **{cls.flags[0]: bool(flip_a), cls.flags[1]: bool(flip_b)}
        )

    @property
    def flips(self) -> list[bool]:
        return [self.attrs[flag] for flag in self.flags]

    def matrix_shape(
        self, a: tuple[int | None, ...], b: tuple[int | None, ...]
    ) -> tuple[int | None, ...]:
        flip_a, flip_b = self.flips
        rows, inner_a = a[::-1] if flip_a else a
        inner_b, columns = b[::-1] if flip_b else b
        shapes.merge_sizes(inner_a, inner_b)
        return rows, columns

    def product(self, a: ir.Value, b: ir.Value) -> ir.Value:
        return ir.matmul(*map(_transposed, (a, b), self.flips))

    def products_for_gradient(self, grad: Tensor) -> list[Tensor]:
        a, b = self.inputs
        flip_a, flip_b = self.flips
        return [
            self.of(b, grad, flip_b, True) if flip_a else self.of(grad, b, False, not flip_b),
            self.of(grad, a, True, flip_a) if flip_b else self.of(a, grad, not flip_a, False),
        ]


def _transposed(x: ir.Value, flip: bool) -> ir.Value:
    return ir.transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2]) if flip else x


class MatMul(_Product):
    signature = "a: T, b: T -> T"
    attributes = {"transpose_a": False, "transpose_b": False}
    advice = "The second needs a row for each column of the first. Check the shape of the weights."
    flags = ("transpose_a", "transpose_b")

    def infer(self) -> StaticShape:
        return self.matrix_shape(*(shapes.with_rank(x.static_shape, 2) for x in self.inputs))

    def lower(self, a: ir.Value, b: ir.Value) -> ir.Value:
        if (a.rank, b.rank) != (2, 2):
            raise ValueError(f"Both inputs must be matrices, but have ranks {a.rank} and {b.rank}")
        return self.product(a, b)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        return self.products_for_gradient(grad)


class BatchMatMulV2(_Product):
    """Multiplies over the last two axes. The axes before them broadcast."""

    signature = "x: T, y: T -> T"
    attributes = {"adj_x": False, "adj_y": False}
    flags = ("adj_x", "adj_y")

    def infer(self) -> StaticShape:
        x, y = (shapes.with_rank_at_least(x.static_shape, 2) for x in self.inputs)
        if x is None or y is None:
            return None
        return (shapes.broadcast(x[:-2], y[:-2]) or ()) + self.matrix_shape(x[-2:], y[-2:])

    def lower(self, x: ir.Value, y: ir.Value) -> ir.Value:
        if min(x.rank, y.rank) < 2:
            raise ValueError(f"Both inputs must have rank >= 2, but have {x.rank} and {y.rank}")
        return self.product(x, y)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, y = self.inputs
        x_grad, y_grad = self.products_for_gradient(grad)
        return [broadcasting.undo(x_grad, x, _batch(y)), broadcasting.undo(y_grad, y, _batch(x))]


def _batch(x: Tensor) -> StaticShape:
    """The shape that `x` makes the other input broadcast against."""
    return None if x.static_shape is None else (*x.static_shape[:-2], 1, 1)


def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    if (transpose_a and adjoint_a) or (transpose_b and adjoint_b):
        raise ValueError("An input of matmul can be transposed or adjoint, but not both.")
    with name_scope(name, "MatMul", [a, b]) as scope:
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        is_plain = a.static_rank in (1, 2) and b.static_rank in (1, 2)
        kind = MatMul if is_plain else BatchMatMulV2
        return kind.of(a, b, transpose_a or adjoint_a, transpose_b or adjoint_b, scope)


def batch_matmul(
    x: Any, y: Any, adj_x: bool = False, adj_y: bool = False, name: str | None = None
) -> Tensor:
    """The name in TensorFlow 0.x."""
    return BatchMatMulV2.of(x, y, adj_x, adj_y, name or "BatchMatMul")

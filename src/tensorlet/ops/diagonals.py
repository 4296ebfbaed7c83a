"""Diagonals and bands of matrices."""

from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes, errors, shapes
from tensorlet.graph.convert import convert_to_tensor, holds_tensor
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Operand, Tensor

from . import arithmetic, filling, joining, reductions, shaping


def _with_diagonal(matrices: ir.Value, diagonal: ir.Value) -> ir.Value:
    *batch, rows, columns = matrices.shape
    if diagonal.shape != (*batch, min(rows, columns)):
        raise ValueError(
            f"Shape {ir.examples(diagonal.shape)} is no diagonal of {ir.examples(matrices.shape)}"
        )
    by_row = ir.zeros((*batch, rows), diagonal.dtype)
    by_row = ir.reshape(ir.update(by_row, diagonal, [0] * diagonal.rank), (*batch, rows, 1))
    return ir.select(ir.equal(ir.iota(rows, rank=2), ir.iota(columns)), by_row, matrices)


def _diagonal(matrices: ir.Value) -> ir.Value:
    *batch, rows, columns = matrices.shape
    flat = ir.reshape(matrices, (*batch, rows * columns))
    return ir.gather(flat, ir.iota(min(rows, columns)) * (columns + 1), len(batch))


class MatrixDiag(LoweredOp):
    signature = "diagonal: T -> T"

    def infer(self) -> StaticShape:
        sizes = shapes.with_rank_at_least(self.inputs[0].static_shape, 1)
        return sizes and (*sizes, sizes[-1])

    def lower(self, diagonal: ir.Value) -> ir.Value:
        shape = (*diagonal.shape, *diagonal.shape[-1:])
        return _with_diagonal(ir.zeros(shape, diagonal.dtype), diagonal)

    def gradient(self, grad: Tensor) -> Tensor:
        return matrix_diag_part(grad)


def matrix_diag(diagonal: Any, name: str = "diag", k: int = 0) -> Tensor:
    errors.reject("tf.matrix_diag", k=k or None)
    return MatrixDiag.apply(diagonal, name=name)


class MatrixSetDiag(LoweredOp):
    signature = "input: T, diagonal: T -> T"

    def infer(self) -> StaticShape:
        return shapes.with_rank_at_least(self.inputs[0].static_shape, 2)

    def lower(self, matrices: ir.Value, diagonal: ir.Value) -> ir.Value:
        return _with_diagonal(matrices, diagonal)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        return [matrix_set_diag(grad, filling.zeros_like(self.inputs[1])), matrix_diag_part(grad)]


def matrix_set_diag(input: Any, diagonal: Any, name: str = "set_diag", k: int = 0) -> Tensor:
    errors.reject("tf.matrix_set_diag", k=k or None)
    return MatrixSetDiag.apply(input, diagonal, name=name)


class MatrixDiagPart(LoweredOp):
    signature = "input: T -> T"

    def infer(self) -> StaticShape:
        sizes: Any = shapes.with_rank_at_least(self.inputs[0].static_shape, 2)
        return sizes and (*sizes[:-2], None if None in sizes[-2:] else min(sizes[-2:]))

    def lower(self, matrices: ir.Value) -> ir.Value:
        return _diagonal(matrices)

    def gradient(self, grad: Tensor) -> Tensor:
        return matrix_set_diag(filling.zeros_like(self.inputs[0]), grad)


def matrix_diag_part(input: Any, name: str = "diag_part", k: int = 0) -> Tensor:
    errors.reject("tf.matrix_diag_part", k=k or None)
    return MatrixDiagPart.apply(input, name=name)


class Diag(LoweredOp):
    signature = "diagonal: T -> T"
    allowed = {"T": dtypes.SIGNED}

    def infer(self) -> StaticShape:
        sizes = shapes.with_rank_at_least(self.inputs[0].static_shape, 1)
        return sizes and sizes * 2

    def lower(self, x: ir.Value) -> ir.Value:
        square = _with_diagonal(ir.zeros([x.size] * 2, x.dtype), ir.reshape(x, [x.size]))
        return ir.reshape(square, x.shape * 2)

    def gradient(self, grad: Tensor) -> Tensor:
        return diag_part(grad)


def diag(diagonal: Any, name: str | None = None) -> Tensor:
    return Diag.apply(diagonal, name=name)


class DiagPart(LoweredOp):
    signature = "input: T -> T"
    allowed = {"T": dtypes.SIGNED}

    def infer(self) -> StaticShape:
        sizes = shapes.with_rank_at_least(self.inputs[0].static_shape, 2)
        return sizes and shapes.merge(sizes[: len(sizes) // 2], sizes[len(sizes) // 2 :])

    def lower(self, x: ir.Value) -> ir.Value:
        half = x.shape[: x.rank // 2]
        if x.shape != half * 2:
            raise ValueError(f"The two halves of shape {ir.examples(x.shape)} differ")
        return ir.reshape(_diagonal(ir.reshape(x, [ir.product(half)] * 2)), half)

    def gradient(self, grad: Tensor) -> Tensor:
        return diag(grad)


def diag_part(input: Any, name: str | None = None) -> Tensor:
    return DiagPart.apply(input, name=name)


class MatrixBandPart(LoweredOp):
    signature = "input: T, num_lower: Tindex, num_upper: Tindex -> T"
    allowed = {"Tindex": dtypes.INDICES}
    attributes = {"Tindex": dtypes.int64}

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def lower(self, x: ir.Value, lower: ir.Value, upper: ir.Value) -> ir.Value:
        *_, rows, columns = x.shape
        below = ir.iota(rows, lower.dtype, rank=2) - ir.iota(columns, lower.dtype)
        is_kept = ((lower < 0) | (below <= lower)) & ((upper < 0) | (-below <= upper))
        return ir.select(is_kept, x, 0)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [matrix_band_part(grad, *self.inputs[1:]), None, None]  # type: ignore[arg-type]


def matrix_band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    lower = convert_to_tensor(num_lower, preferred_dtype=getattr(num_upper, "dtype", dtypes.int64))
    return MatrixBandPart.apply(input, lower, num_upper, name=name)


def trace(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "Trace", [x]) as scope:
        return reductions.reduce_sum(matrix_diag_part(x), [-1], name=scope)


def matrix_transpose(a: Any, name: str = "matrix_transpose", conjugate: bool = False) -> Tensor:
    with name_scope(name, values=[a]):
        x = convert_to_tensor(a, name="a")
        shapes.with_rank_at_least(x.static_shape, 2)
        if rank := x.static_rank:
            return shaping.transpose(x, [*range(rank - 2), rank - 1, rank - 2])
        count = shaping.rank(x)
        order = joining.concat([filling.range(count - 2), [count - 1, count - 2]], 0)
        return shaping.transpose(x, order)


def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    rows = num_rows
    columns = num_rows if num_columns is None else num_columns
    batch = [] if batch_shape is None else batch_shape
    with name_scope(name, "eye", [rows, columns, batch]):
        if holds_tensor([rows, columns]):
            is_square = num_columns is None
            length = arithmetic.minimum(rows, columns)
            length.set_shape(())
        else:
            is_square, length = rows == columns, min(rows, columns)
        if isinstance(batch, Operand) or isinstance(length, Operand):
            batch = convert_to_tensor(batch, dtypes.int32, "shape")

        def batched(*sizes: Any) -> Any:
            if isinstance(batch, Tensor):
                return joining.concat([batch, sizes], 0)
            return [*batch, *sizes]

        diagonal = filling.ones(batched(length), dtype)
        if is_square:
            return MatrixDiag.apply(diagonal, name="diag")
        return MatrixSetDiag.apply(
            filling.zeros(batched(rows, columns), dtype), diagonal, name="set_diag"
        )

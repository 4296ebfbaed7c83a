"""Factorisations and solvers, on NumPy's LAPACK."""

from typing import Any, NamedTuple

import numpy as np

from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import arithmetic, elementwise, filling, reductions
from .diagonals import (
    matrix_band_part,
    matrix_diag,
    matrix_diag_part,
    matrix_set_diag,
    matrix_transpose,
)
from .linalg import matmul


class _OnMatrices(HostOp):
    signature = "input: T -> T"
    allowed = {"T": dtypes.FLOATS}
    needs_square = True
    failure = "Input matrix is not invertible."

    def sizes(self, batch: tuple[Any, ...], rows: Any, columns: Any) -> list[StaticShape]:
        return [(*batch, rows, columns)]

    def solve(self, *matrices: np.ndarray) -> Any:
        raise NotImplementedError

    def _checked(self, shape: Any, *others: Any) -> list[StaticShape]:
        """The outputs' shapes. A second input holds right-hand sides, a column for each."""
        if shapes.with_rank_at_least(shape, 2) is None:
            return [None] * len(self.sizes((), None, None))
        *batch, rows, columns = shape
        if self.needs_square:
            rows = columns = shapes.merge_sizes(rows, columns)
        if others:
            sides = others[0]
            shapes.merge((*batch, rows, None), sides)
            rows, columns = columns, sides and sides[-1]
        return self.sizes(tuple(batch), rows, columns)

    def infer(self) -> list[StaticShape]:
        return self._checked(*(x.static_shape for x in self.inputs))

    def compute(self, resources: Resources, *inputs: np.ndarray) -> list[Any]:
        self._checked(*(x.shape for x in inputs))
        try:
            with np.errstate(all="ignore"):
                results = self.solve(*(x.astype(np.promote_types(x.dtype, "f")) for x in inputs))
        except np.linalg.LinAlgError:
            raise ValueError(self.failure) from None
        return list(results) if isinstance(results, tuple) else [results]

    def oriented(self, matrix: np.ndarray) -> np.ndarray:
        return matrix.mT if self.attrs["adjoint"] else matrix


def _per_matrix(x: Tensor) -> Tensor:
    return x[..., None, None]


def _symmetric(x: Tensor) -> Tensor:
    return (x + matrix_transpose(x)) / 2


def _halved_lower(x: Tensor) -> Tensor:
    """The lower triangle, with half of the diagonal."""
    return matrix_set_diag(matrix_band_part(x, -1, 0), matrix_diag_part(x) / 2)


def _inverse_gaps(values: Tensor) -> Tensor:
    """1 / (values[j] - values[i]) at [i, j], and zeros on the diagonal."""
    identity = matrix_diag(filling.ones_like(values))
    return 1 / (values[..., None, :] - values[..., None] + identity) - identity


class MatrixInverse(_OnMatrices):
    attributes = {"adjoint": False}

    def solve(self, *matrices: np.ndarray) -> Any:
        return np.linalg.inv(self.oriented(matrices[0]))

    def gradient(self, grad: Tensor) -> Tensor:
        inverse = self.outputs[0]
        result = -matmul(inverse, matmul(grad, inverse, transpose_b=True), transpose_a=True)
        return matrix_transpose(result) if self.attrs["adjoint"] else result


def matrix_inverse(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    return MatrixInverse.apply(input, name=name, adjoint=bool(adjoint))


class MatrixDeterminant(_OnMatrices):
    def sizes(self, batch: tuple[Any, ...], rows: Any, columns: Any) -> list[StaticShape]:
        return [batch]

    def solve(self, *matrices: np.ndarray) -> Any:
        return np.linalg.det(matrices[0])

    def gradient(self, grad: Tensor) -> Tensor:
        return _per_matrix(grad * self.outputs[0]) * matrix_inverse(self.inputs[0], True)


def matrix_determinant(input: Any, name: str | None = None) -> Tensor:
    return MatrixDeterminant.apply(input, name=name)


class LogMatrixDeterminant(_OnMatrices):
    signature = "input: T -> T, T"

    def sizes(self, batch: tuple[Any, ...], rows: Any, columns: Any) -> list[StaticShape]:
        return [batch, batch]

    def solve(self, *matrices: np.ndarray) -> Any:
        return np.linalg.slogdet(matrices[0])

    def gradient(self, _: Any, grad: Tensor | None) -> Tensor | None:
        return None if grad is None else _per_matrix(grad) * matrix_inverse(self.inputs[0], True)


class SignedLog(NamedTuple):
    sign: Tensor
    log_abs_determinant: Tensor


def slogdet(input: Any, name: str | None = None) -> SignedLog:
    return SignedLog(*LogMatrixDeterminant.build(input, name=name).outputs)


class Cholesky(_OnMatrices):
    failure = "Cholesky decomposition was not successful. The input might not be valid."

    def solve(self, *matrices: np.ndarray) -> Any:
        return np.linalg.cholesky(matrices[0])

    def gradient(self, grad: Tensor) -> Tensor:
        factor = self.outputs[0]
        middle = _halved_lower(matmul(factor, grad, transpose_a=True))
        for _ in range(2):
            middle = matrix_transpose(matrix_triangular_solve(factor, middle, adjoint=True))
        return _symmetric(middle)


def cholesky(input: Any, name: str | None = None) -> Tensor:
    return Cholesky.apply(input, name=name)


def cholesky_solve(chol: Any, rhs: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "cholesky_solve", [chol, rhs]):
        return matrix_triangular_solve(chol, matrix_triangular_solve(chol, rhs), adjoint=True)


def logdet(matrix: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "logdet", [matrix]):
        return 2 * reductions.reduce_sum(elementwise.log(matrix_diag_part(cholesky(matrix))), [-1])


class MatrixSolve(_OnMatrices):
    signature = "matrix: T, rhs: T -> T"
    attributes = {"adjoint": False}

    def solve(self, *matrices: np.ndarray) -> Any:
        return np.linalg.solve(self.oriented(matrices[0]), matrices[1])

    def gradient(self, grad: Tensor) -> list[Tensor]:
        is_adjoint = self.attrs["adjoint"]
        attrs: dict[str, Any] = self.attrs | {"adjoint": not is_adjoint}
        for_rhs = self.apply(self.inputs[0], grad, **attrs)
        factors = (self.outputs[0], for_rhs) if is_adjoint else (for_rhs, self.outputs[0])
        return [-matmul(*factors, transpose_b=True), for_rhs]


def matrix_solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    return MatrixSolve.apply(matrix, rhs, name=name, adjoint=bool(adjoint))


class MatrixTriangularSolve(MatrixSolve):
    attributes = {"lower": True, "adjoint": False}

    def solve(self, *matrices: np.ndarray) -> Any:
        triangle = np.tril if self.attrs["lower"] else np.triu
        return super().solve(triangle(matrices[0]), matrices[1])

    def gradient(self, grad: Tensor) -> list[Tensor]:
        for_matrix, for_rhs = super().gradient(grad)
        below, above = (-1, 0) if self.attrs["lower"] else (0, -1)
        return [matrix_band_part(for_matrix, below, above), for_rhs]


def matrix_triangular_solve(
    matrix: Any, rhs: Any, lower: bool = True, adjoint: bool = False, name: str | None = None
) -> Tensor:
    return MatrixTriangularSolve.apply(
        matrix, rhs, name=name, lower=bool(lower), adjoint=bool(adjoint)
    )


class MatrixSolveLs(_OnMatrices):
    """By the singular values, which also serves matrices that lack full rank."""

    signature = "matrix: T, rhs: T, l2_regularizer: float64 -> T"
    attributes = {"fast": True}
    needs_square = False
    failure = "The least squares problem has no solution. The input might not be valid."

    def solve(self, *matrices: np.ndarray) -> Any:
        matrix, rhs, regularizer = matrices
        damping = regularizer.item() if self.attrs["fast"] else 0.0
        u, s, v = np.linalg.svd(matrix, full_matrices=False)
        is_kept = s > s[..., :1] * np.finfo(s.dtype).eps
        factors = np.where(is_kept, s / (s * s + damping), 0)
        return v.mT @ (factors[..., None] * (u.mT @ rhs))

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        """Not through the singular vectors, which have no gradient where two values are equal."""
        matrix, rhs, regularizer = self.inputs
        solution = self.outputs[0]
        damping = elementwise.cast(regularizer, grad.dtype) if self.attrs["fast"] else 0.0
        s, u, v = svd(matrix)

        def divided(basis: Tensor, x: Tensor) -> Tensor:
            """`x` over the damped square of the matrix, within the span of `basis`."""
            return matmul(basis, matmul(basis, x, transpose_a=True) / (s * s + damping)[..., None])

        pulled = divided(v, grad)
        for_rhs = matmul(matrix, pulled)
        residual = rhs - matmul(matrix, solution)
        # What a wide matrix does not see of the gradient.
        unseen = grad - matmul(v, matmul(v, grad, transpose_a=True))
        for_matrix = (
            matmul(residual, pulled, transpose_b=True)
            - matmul(for_rhs, solution, transpose_b=True)
            + matmul(divided(u, rhs), unseen, transpose_b=True)
        )
        return [for_matrix, for_rhs, None]


def matrix_solve_ls(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    with name_scope(name, "matrix_solve_ls", [matrix, rhs, l2_regularizer]):
        regularizer = convert_to_tensor(l2_regularizer, preferred_dtype=dtypes.float64)
        regularizer = elementwise.cast(regularizer, dtypes.float64)
        return MatrixSolveLs.apply(matrix, rhs, regularizer, fast=bool(fast))


class SelfAdjointEigV2(_OnMatrices):
    signature = "input: T -> T, T"
    attributes = {"compute_v": True}
    failure = "Self-adjoint eigen decomposition was not successful."

    def sizes(self, batch: tuple[Any, ...], rows: Any, columns: Any) -> list[StaticShape]:
        return [(*batch, rows), (*batch, rows, rows) if self.attrs["compute_v"] else (0,)]

    def solve(self, *matrices: np.ndarray) -> Any:
        if self.attrs["compute_v"]:
            return np.linalg.eigh(matrices[0])
        return np.linalg.eigvalsh(matrices[0]), []

    def gradient(self, for_values: Any, for_vectors: Any) -> Tensor:
        values, vectors = (
            self.outputs if self.attrs["compute_v"] else self_adjoint_eig(self.inputs[0])
        )
        middle = matrix_diag(filling.zeros_like(values) if for_values is None else for_values)
        if for_vectors is not None:
            middle += _inverse_gaps(values) * matmul(vectors, for_vectors, transpose_a=True)
        full = matmul(vectors, matmul(middle, vectors, transpose_b=True))
        # Only the lower triangle of the input is read.
        return _halved_lower(2 * _symmetric(full))


def self_adjoint_eig(tensor: Any, name: str | None = None) -> tuple[Tensor, ...]:
    return SelfAdjointEigV2.build(tensor, name=name).values()


def self_adjoint_eigvals(tensor: Any, name: str | None = None) -> Tensor:
    return SelfAdjointEigV2.apply(tensor, name=name, compute_v=False)


def _smaller(rows: Any, columns: Any) -> Any:
    return None if None in (rows, columns) else min(rows, columns)


class Svd(_OnMatrices):
    signature = "input: T -> T, T, T"
    attributes = {"compute_uv": True, "full_matrices": False}
    needs_square = False
    failure = "Singular value decomposition was not successful."

    def sizes(self, batch: tuple[Any, ...], rows: Any, columns: Any) -> list[StaticShape]:
        rank = _smaller(rows, columns)
        is_full = self.attrs["full_matrices"]
        sides = [(*batch, n, n if is_full else rank) for n in (rows, columns)]
        return [(*batch, rank), *(sides if self.attrs["compute_uv"] else [(0,), (0,)])]

    def solve(self, *matrices: np.ndarray) -> Any:
        if not self.attrs["compute_uv"]:
            return np.linalg.svdvals(matrices[0]), [], []
        u, s, v = np.linalg.svd(matrices[0], self.attrs["full_matrices"])
        return s, u, v.mT

    def gradient(self, for_s: Any, for_u: Any, for_v: Any) -> Tensor:
        is_thin = self.attrs["compute_uv"] and not self.attrs["full_matrices"]
        if not is_thin and (for_u is not None or for_v is not None):
            raise NotImplementedError(
                "Tensorlet has no gradient for full matrices of singular vectors."
            )
        s, u, v = self.outputs if is_thin else svd(self.inputs[0])
        scale = s[..., None, :]

        def through(own: Tensor, other: Tensor, grad: Tensor) -> Tensor:
            overlap = matmul(own, grad, transpose_a=True)
            turning = _inverse_gaps(s * s) * (overlap - matrix_transpose(overlap)) * scale
            left = matmul(own, turning) + (grad - matmul(own, overlap)) / scale
            return matmul(left, other, transpose_b=True)

        parts = []
        if for_s is not None:
            parts.append(matmul(u * for_s[..., None, :], v, transpose_b=True))
        if for_u is not None:
            parts.append(through(u, v, for_u))
        if for_v is not None:
            parts.append(matrix_transpose(through(v, u, for_v)))
        return arithmetic.add_n(parts)


def svd(
    tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None
) -> Any:
    op = Svd.build(
        tensor, name=name, compute_uv=bool(compute_uv), full_matrices=bool(full_matrices)
    )
    return op.values() if compute_uv else op.outputs[0]


class Qr(_OnMatrices):
    signature = "input: T -> T, T"
    attributes = {"full_matrices": False}
    needs_square = False

    def sizes(self, batch: tuple[Any, ...], rows: Any, columns: Any) -> list[StaticShape]:
        inner = rows if self.attrs["full_matrices"] else _smaller(rows, columns)
        return [(*batch, rows, inner), (*batch, inner, columns)]

    def solve(self, *matrices: np.ndarray) -> Any:
        return np.linalg.qr(matrices[0], "complete" if self.attrs["full_matrices"] else "reduced")

    def gradient(self, *grads: Any) -> Tensor:
        q, r = self.outputs
        if self.attrs["full_matrices"] or not r.shape[-1].is_compatible_with(r.shape[-2]):
            raise NotImplementedError("QR has no gradient for wide or full matrices.")
        for_q, for_r = filling.or_zeros(grads, self.outputs)
        overlap = matmul(r, for_r, transpose_b=True) - matmul(for_q, q, transpose_a=True)
        left = for_q + matmul(q, 2 * _symmetric(_halved_lower(overlap)))
        return matrix_transpose(matrix_triangular_solve(r, matrix_transpose(left), lower=False))


class Factors(NamedTuple):
    q: Tensor
    r: Tensor


def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Factors:
    return Factors(*Qr.build(input, name=name, full_matrices=bool(full_matrices)).outputs)

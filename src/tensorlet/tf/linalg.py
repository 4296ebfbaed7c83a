"""`tf.linalg`."""

from typing import Any

from tensorlet.graph.tensor import Tensor
from tensorlet.ops.clipping import global_norm
from tensorlet.ops.decompositions import cholesky, cholesky_solve, logdet, qr, slogdet, svd
from tensorlet.ops.decompositions import matrix_determinant as det
from tensorlet.ops.decompositions import matrix_inverse as inv
from tensorlet.ops.decompositions import matrix_solve as solve
from tensorlet.ops.decompositions import matrix_solve_ls as lstsq
from tensorlet.ops.decompositions import matrix_triangular_solve as triangular_solve
from tensorlet.ops.decompositions import self_adjoint_eig as eigh
from tensorlet.ops.decompositions import self_adjoint_eigvals as eigvalsh
from tensorlet.ops.diagonals import diag as tensor_diag
from tensorlet.ops.diagonals import diag_part as tensor_diag_part
from tensorlet.ops.diagonals import eye, matrix_transpose, trace
from tensorlet.ops.diagonals import matrix_band_part as band_part
from tensorlet.ops.diagonals import matrix_diag as diag
from tensorlet.ops.diagonals import matrix_diag_part as diag_part
from tensorlet.ops.diagonals import matrix_set_diag as set_diag
from tensorlet.ops.linalg import matmul
from tensorlet.ops.normalization import l2_normalize
from tensorlet.ops.products import cross, einsum, matvec, norm, tensordot
from tensorlet.ops.reductions import reduce_prod as _product

from ._namespace import missing_names as _missing_names

transpose = adjoint = matrix_transpose


class LinearOperatorLowerTriangular:
    """Its other arguments are hints."""

    def __init__(
        self, tril: Any, *hints: Any, name: str = "LinearOperatorLowerTriangular", **more_hints: Any
    ) -> None:
        self._matrix = band_part(tril, -1, 0, name)
        self.name = name
        self.shape = self._matrix.shape
        self.dtype = self._matrix.dtype

    def to_dense(self, name: str | None = None) -> Tensor:
        return self._matrix

    def diag_part(self, name: str | None = None) -> Tensor:
        return diag_part(self._matrix)

    def determinant(self, name: str | None = None) -> Tensor:
        return _product(self.diag_part(), -1, name=name)

    def log_abs_determinant(self, name: str | None = None) -> Tensor:
        return slogdet(self._matrix, name)[1]

    def matmul(
        self, x: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str | None = None
    ) -> Tensor:
        return matmul(self._matrix, x, adjoint, adjoint_arg, name=name)

    def matvec(self, x: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
        return matvec(self._matrix, x, adjoint, name=name)

    def solve(
        self, rhs: Any, adjoint: bool = False, adjoint_arg: bool = False, name: str | None = None
    ) -> Tensor:
        return triangular_solve(
            self._matrix, transpose(rhs) if adjoint_arg else rhs, True, adjoint, name
        )


__getattr__ = _missing_names(__name__)

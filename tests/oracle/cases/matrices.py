"""Factorisations run in double precision, where the order of their sums does not show."""

import numpy as np
from oracle.table import Op, Values, numbers

X, CUBE, SQUARES = numbers(3, 4), numbers(2, 3, 4), numbers(2, 3, 3, dtype="float64")
SIDES, TALL = numbers(2, 3, 2, dtype="float64"), numbers(4, 3, dtype="float64")
POSITIVE = SQUARES @ SQUARES.transpose(0, 2, 1) + np.eye(3)
RANKED = ("shape", "rank")


def einsum(equation, *shapes):
    return Values(
        f"einsum_{equation}",
        lambda tf, *xs: tf.einsum(equation, *xs),
        *(numbers(*x) for x in shapes),
    )


def norm(order, axis):
    return Values(
        f"norm_{order}_{axis}", lambda tf, x: tf.norm(x, order, axis), CUBE, tolerance=1e-5
    )


def solved(name, build, *inputs, **options):
    return Op(name, build, *inputs, declare=RANKED, tolerance=1e-10, **options)


def unsigned(name, build, x):
    """The sign of an eigenvector is anybody's choice."""
    return Values(
        name, lambda tf, x: [y * y for y in build(tf, x)], x, tolerance=1e-10, declare=["shape"]
    )


def hessians(tf, x):
    return tf.hessians(tf.reduce_sum(tf.sin(x) * tf.reduce_sum(x)), x)


CASES = [
    Op("diag", lambda tf, x: tf.diag(x), numbers(3)),
    Op("diag_part", lambda tf, x: tf.diag_part(x), SQUARES[0]),
    Op("matrix_diag", lambda tf, x: tf.matrix_diag(x), X),
    Op("matrix_diag_part", lambda tf, x: tf.matrix_diag_part(x), CUBE),
    Op(
        "matrix_set_diag",
        lambda tf, x, y: tf.matrix_set_diag(x, y),
        CUBE,
        numbers(2, 3),
        declare=RANKED,
    ),
    Op("matrix_band_part", lambda tf, x: tf.matrix_band_part(x, 1, 0), CUBE),
    Op("matrix_transpose", lambda tf, x: tf.matrix_transpose(x), CUBE, declare=RANKED),
    Op("trace", lambda tf, x: tf.trace(x), CUBE),
    Op("cross", lambda tf, x, y: tf.cross(x, y), numbers(2, 3), numbers(2, 3, low=0)),
    Values("tensordot", lambda tf, x, y: tf.tensordot(x, y, 1), CUBE, numbers(4, 2)),
    Values("tensordot_pairs", lambda tf, x, y: tf.tensordot(x, y, [[2, 1], [1, 0]]), CUBE, X),
    Values("tensordot_outer", lambda tf, x, y: tf.tensordot(x, y, 0), numbers(2), numbers(3)),
    einsum("ij,jk->ik", (2, 3), (3, 4)),
    einsum("bij,bjk->bki", (2, 3, 4), (2, 4, 2)),
    einsum("i,j", (2,), (3,)),
    einsum("ijk->kj", (2, 3, 4)),
    einsum("ab,bc,cd->ad", (2, 3), (3, 4), (4, 2)),
    einsum("...i,i->...", (2, 3, 4), (4,)),
    Values("matvec", lambda tf, x, y: tf.linalg.matvec(x, y), X, numbers(4)),
    *(norm(order, axis) for order in ("euclidean", 1, np.inf) for axis in (None, 1, (1, 2))),
    norm(3, 0),
    solved("matrix_inverse", lambda tf, x: tf.matrix_inverse(x), SQUARES),
    solved(
        "matrix_inverse_singular", lambda tf, x: tf.matrix_inverse(x), np.ones((2, 2)), fails=True
    ),
    solved("matrix_determinant", lambda tf, x: tf.matrix_determinant(x), SQUARES),
    solved("slogdet", lambda tf, x: tf.linalg.slogdet(x), SQUARES, gradient=False),
    solved("cholesky", lambda tf, x: tf.cholesky(x), POSITIVE, smooth=False),
    solved("cholesky_indefinite", lambda tf, x: tf.cholesky(x), -POSITIVE, fails=True),
    solved("matrix_solve", lambda tf, x, y: tf.matrix_solve(x, y, True), SQUARES, SIDES),
    solved(
        "matrix_triangular_solve", lambda tf, x, y: tf.matrix_triangular_solve(x, y), SQUARES, SIDES
    ),
    Values(
        "cholesky_solve",
        lambda tf, x, y: [tf.cholesky_solve(x, y), tf.linalg.logdet(x)],
        POSITIVE,
        SIDES,
        tolerance=1e-10,
    ),
    Values(
        "matrix_solve_ls",
        lambda tf, x, y: tf.matrix_solve_ls(x, y, 0.1),
        TALL,
        TALL[:, :2] ** 2,
        tolerance=1e-10,
    ),
    unsigned("self_adjoint_eig", lambda tf, x: tf.self_adjoint_eig(x), POSITIVE),
    unsigned("svd", lambda tf, x: tf.svd(x), TALL),
    unsigned("svd_wide", lambda tf, x: [tf.svd(x, compute_uv=False)], TALL.T),
    unsigned("qr", lambda tf, x: tf.qr(x), TALL),
    Values(
        "lower_triangular",
        lambda tf, x: tf.linalg.LinearOperatorLowerTriangular(x).to_dense(),
        SQUARES,
    ),
    Values("hessians", hessians, numbers(3), gradient=False, declare=["shape"]),
    *(
        Values(
            f"matrix_solve_ls_{name}_{damping}",
            lambda tf, x, y, damping=damping: tf.matrix_solve_ls(x, y, damping),
            matrix,
            TALL[: len(matrix), :2] ** 2,
            tolerance=1e-10,
            orders=1,
        )
        for name, matrix in [("wide", TALL.T), ("equal_values", np.eye(4, 3))]
        for damping in (0.0, 0.1)
    ),
]

"""The meaning of `matmul`, whose rows, depth and columns may each span several axes."""

import math

import numpy as np
from numpy import ndarray

# Axes are joined by copying, and windows show each element many times: this bounds the copies.
_MOST_COPIED = 2**20


def contract(a: ndarray, b: ndarray, batch: int, depth: int) -> ndarray:
    """[*batch, *rows, *depth] times [*batch, *depth, *columns] is [*batch, *rows, *columns]."""
    rows = a.ndim - batch - depth
    if rows == depth == 1 and a.ndim == b.ndim:
        return a @ b
    long_axes = [axis for axis in range(batch, a.ndim) if a.shape[axis] > 1]
    if a.size > _MOST_COPIED and long_axes:
        return _in_pieces(a, b, batch, depth, max(long_axes, key=lambda i: abs(a.strides[i])))
    product = _as_matrices(a, batch, batch + rows) @ _as_matrices(b, batch, batch + depth)
    return product.reshape(a.shape[: batch + rows] + b.shape[batch + depth :])


def _in_pieces(a: ndarray, b: ndarray, batch: int, depth: int, axis: int) -> ndarray:
    count = min(a.shape[axis], -(-a.size // _MOST_COPIED))
    pieces = np.array_split(a, count, axis)
    first_depth = a.ndim - depth
    if axis < first_depth:
        return np.concatenate([contract(piece, b, batch, depth) for piece in pieces], axis)
    pairs = zip(pieces, np.array_split(b, count, batch + axis - first_depth), strict=True)
    return np.asarray(sum(contract(*pair, batch, depth) for pair in pairs))


def _as_matrices(x: ndarray, batch: int, split: int) -> ndarray:
    """Joins the axes on each side of `split`. Neighbours in memory stay so, for a quick copy."""
    head, tail = range(batch, split), range(split, x.ndim)
    lengths = [math.prod(x.shape[axis] for axis in side) for side in (head, tail)]
    steps = [
        min((abs(x.strides[axis]) for axis in side if x.shape[axis] > 1), default=0)
        for side in (head, tail)
    ]
    if steps[0] >= steps[1]:
        return x.reshape(*x.shape[:batch], *lengths)
    turned = x.transpose(*range(batch), *tail, *head)
    return turned.reshape(*x.shape[:batch], *lengths[::-1]).swapaxes(-1, -2)

"""Products and norms of tensors, made from matrix products and reductions."""

import math
import string
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import shapes
from tensorlet.graph.constants import constant_value
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import arithmetic, decompositions, elementwise, joining, reductions, shaping
from .diagonals import matrix_diag_part
from .families import Binary, counted_as, either
from .linalg import matmul

_Labelled = tuple[Tensor, list[Any]]  # a tensor, and a label for each axis


def _sizes(x: Tensor, count: int | None = None) -> list[Any]:
    """The sizes of the first `count` axes, or of all: numbers where they are known."""
    static = x.shape.as_list()[:count]
    return [shaping.shape(x)[axis] if size is None else size for axis, size in enumerate(static)]


def _ordered(x: Tensor, labels: list[Any], wanted: list[Any]) -> Tensor:
    if labels == wanted:
        return x
    return shaping.transpose(x, [labels.index(label) for label in wanted])


def _contract(
    left: _Labelled, right: _Labelled, kept: Sequence[Any], name: Any = None
) -> _Labelled:
    """Sums over the labels that both have, apart from those in `kept`."""
    (a, a_labels), (b, b_labels) = left, right
    shared = [label for label in a_labels if label in b_labels]
    batch = [label for label in shared if label in kept]
    summed = [label for label in shared if label not in kept]
    rows = [label for label in a_labels if label not in shared]
    columns = [label for label in b_labels if label not in shared]
    a_sizes = dict(zip(a_labels, _sizes(a), strict=True))
    b_sizes = dict(zip(b_labels, _sizes(b), strict=True))

    def matrices(x: Tensor, labels: list[Any], sizes: dict[Any, Any], *groups: list[Any]) -> Tensor:
        x = _ordered(x, labels, [*batch, *groups[0], *groups[1]])
        lengths = [math.prod(sizes[label] for label in group) for group in groups]
        return shaping.reshape(x, [*(sizes[label] for label in batch), *lengths])

    product = matmul(
        matrices(a, a_labels, a_sizes, rows, summed),
        matrices(b, b_labels, b_sizes, summed, columns),
    )
    shape = _sizes(product, len(batch))
    shape += [*(a_sizes[label] for label in rows), *(b_sizes[label] for label in columns)]
    return shaping.reshape(product, shape, name), [*batch, *rows, *columns]


def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "Tensordot", [a, b, axes]) as scope:
        a, b = convert_to_tensor(a, name="a"), convert_to_tensor(b, name="b")
        axes = constant_value(axes) if isinstance(axes, Tensor) else axes
        if axes is None or a.static_rank is None or b.static_rank is None:
            raise NotImplementedError("Tensorlet's tensordot needs static ranks and axes.")
        if not hasattr(axes, "__len__") or getattr(axes, "ndim", 1) == 0:
            if axes < 0:
                raise ValueError(f"The number of axes must not be negative, but is {axes}.")
            axes = range(-int(axes), 0), range(int(axes))
        a_axes, b_axes = (list(side) if hasattr(side, "__len__") else [side] for side in axes)
        if len(a_axes) != len(b_axes):
            raise ValueError(f"Cannot pair the axes {a_axes} with {b_axes}.")
        a_labels, b_labels = list(range(a.static_rank)), list(range(-b.static_rank, 0))
        for a_axis, b_axis in zip(a_axes, b_axes, strict=True):
            label = shapes.positive_axis(a_axis, a.static_rank)
            b_labels[shapes.positive_axis(b_axis, b.static_rank)] = label
        nodes = sum(4 if x.shape.is_fully_defined() else 19 for x in (a, b))
        with counted_as(a.graph, nodes + (3 if nodes == 8 else 5)):
            return _contract((a, a_labels), (b, b_labels), (), scope)[0]


def einsum(equation: str, *inputs: Any, name: str | None = None, optimize: Any = None) -> Tensor:
    with name_scope(name, "einsum", [*inputs]):
        tensors = [convert_to_tensor(x) for x in inputs]
        terms, wanted = _parsed(equation, tensors)
        operands = [_without_repeats(*pair) for pair in zip(tensors, terms, strict=True)]
        result = operands.pop(0)
        while operands:
            other = operands.pop(0)
            later = [*wanted, *(label for _, labels in operands for label in labels)]
            pair = _summed(result, later + other[1]), _summed(other, later + result[1])
            result = _contract(*pair, later)
        return _ordered(*_summed(result, wanted), wanted)


def _parsed(equation: str, tensors: list[Tensor]) -> tuple[list[list[Any]], list[Any]]:
    """An ellipsis becomes numbers, counted from its end."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    texts = left.split(",")
    strays = set((left + right).replace("...", "")) - {*string.ascii_letters, ","}
    if strays or len(texts) != len(tensors):
        raise ValueError(f"{equation!r} is not an equation for {len(tensors)} inputs.")

    def labels(text: str, spare: int) -> list[Any]:
        before, dots, after = text.partition("...")
        return [*before, *(range(-spare, 0) if dots else ()), *after]

    terms, longest = [], 0
    for text, x in zip(texts, tensors, strict=True):
        spare = len(x.shape) - len(text) + 3 if "..." in text else 0
        terms.append(labels(text, spare))
        x.set_shape([None] * len(terms[-1]))
        longest = max(longest, spare)
    if not arrow:
        right = "..." + "".join(sorted(x for x in set(left) if x.isalpha() and left.count(x) == 1))
    if unknown := set(right) - set(left) - {"."}:
        raise ValueError(
            f"The output of {equation!r} has the axis {min(unknown)}, which no input has."
        )
    return terms, labels(right, longest)


def _without_repeats(x: Tensor, labels: list[Any]) -> _Labelled:
    for label in labels:
        if labels.count(label) > 1:
            first = labels.index(label)
            second = labels.index(label, first + 1)
            others = [axis for axis in range(len(labels)) if axis not in (first, second)]
            diagonal = matrix_diag_part(shaping.transpose(x, [*others, first, second]))
            return _without_repeats(diagonal, [*(labels[axis] for axis in others), label])
    return x, labels


def _summed(operand: _Labelled, kept: Sequence[Any]) -> _Labelled:
    x, labels = operand
    axes = [axis for axis, label in enumerate(labels) if label not in kept]
    total = reductions.reduce_sum(x, axes) if axes else x
    return total, [label for label in labels if label in kept]


def matvec(
    a: Any, b: Any, transpose_a: bool = False, adjoint_a: bool = False, name: str | None = None
) -> Tensor:
    with name_scope(name, "MatVec", [a, b]):
        return shaping.squeeze(matmul(a, shaping.expand_dims(b, -1), transpose_a or adjoint_a), -1)


class Cross(Binary):
    signature = "a: T, b: T -> T"

    def infer(self) -> StaticShape:
        shape = shapes.with_rank_at_least(shapes.merge(*(x.static_shape for x in self.inputs)), 1)
        shapes.merge(shape, shape and (*shape[:-1], 3))
        return shape

    def lower(self, a: ir.Value, b: ir.Value) -> ir.Value:
        if a.shape != b.shape or a.shape[-1:] != (3,):
            raise ValueError("Both inputs must have one shape, which ends in 3")
        u, v = ([joining.section(x, x.rank - 1, i, 1) for i in range(3)] for x in (a, b))
        return ir.concat([u[i - 2] * v[i - 1] - u[i - 1] * v[i - 2] for i in range(3)], a.rank - 1)

    def gradient(self, grad: Tensor) -> list[Tensor]:
        return [cross(self.inputs[1], grad), cross(grad, self.inputs[0])]


def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    return Cross.apply(a, b, name=name)


def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    is_matrix = isinstance(axis, list | tuple) and len(axis) == 2
    is_valid = ord in ("fro", 1, 2, math.inf) if is_matrix else not isinstance(ord, str) and ord > 0
    if not is_valid and ord != "euclidean":
        raise ValueError(
            f"There is no {'matrix' if is_matrix else 'vector'} norm of order {ord!r}."
        )
    if is_matrix and axis[0] == axis[1]:
        raise ValueError(f"A matrix norm needs two different axes, not {axis}.")
    axes = None if axis is None else np.ravel(axis).tolist()
    with name_scope(name, "norm", [tensor]):
        x = convert_to_tensor(tensor)
        if is_matrix and ord == 2:
            result = _spectral(x, [shapes.positive_axis(i, len(x.shape)) for i in axis])
        elif ord in ("euclidean", "fro", 2):
            result = elementwise.sqrt(reductions.reduce_sum(x * x, axes, keepdims=True))
        elif is_matrix:
            first, second = axis if ord == 1 else axis[::-1]
            result = reductions.reduce_max(reductions.reduce_sum(abs(x), first, True), second, True)
        elif ord == 1:
            result = reductions.reduce_sum(abs(x), axes, True)
        elif ord == math.inf:
            result = reductions.reduce_max(abs(x), axes, True)
        else:
            result = arithmetic.pow(reductions.reduce_sum(abs(x) ** ord, axes, True), 1.0 / ord)
        if either(keepdims=keepdims, keep_dims=keep_dims):
            return result
        return shaping.squeeze(result, axes)


def _spectral(x: Tensor, axes: list[int]) -> Tensor:
    order = [*(axis for axis in range(len(x.shape)) if axis not in axes), *axes]
    largest = decompositions.svd(shaping.transpose(x, order), compute_uv=False)[..., :1, None]
    return _ordered(largest, order, sorted(order))

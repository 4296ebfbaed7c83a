"""Limits on the values and norms of tensors, which may be sparse gradients."""

import math
from collections.abc import Sequence
from typing import Any

from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import IndexedSlices, Tensor

from . import arithmetic, elementwise, filling, joining, normalization, reductions, sources

__all__ = ["clip_by_global_norm", "clip_by_norm", "clip_by_value", "global_norm"]


def _values(t: Any) -> Tensor:
    return t.values if isinstance(t, IndexedSlices) else convert_to_tensor(t, name="t")


def _with_values(t: Any, values: Tensor) -> Any:
    if isinstance(t, IndexedSlices):
        return IndexedSlices(values, t.indices, t.dense_shape)
    return values


def _listed(t_list: Any) -> list[Any]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"t_list should be a sequence, not a {type(t_list).__name__}.")
    return list(t_list)


def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        values = _values(t)
        capped = arithmetic.minimum(values, clip_value_max)
        clipped = arithmetic.maximum(capped, clip_value_min, scope)
        values.shape.assert_is_compatible_with(clipped.shape)
        return _with_values(t, clipped)


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "clip_by_norm", [t, clip_norm]) as scope:
        values = _values(t)
        squares = reductions.reduce_sum(values * values, axes, keepdims=True)
        # The root of zero has no finite gradient, so it is never taken.
        positive = squares > 0
        root = elementwise.sqrt(arithmetic.where(positive, squares, filling.ones_like(squares)))
        norm = arithmetic.where(positive, root, squares)
        scaled = values * clip_norm
        values.shape.assert_is_compatible_with(scaled.shape)
        clipped = scaled / arithmetic.maximum(norm, clip_norm)
        return _with_values(t, sources.identity(clipped, scope))


def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    tensors = [t for t in _listed(t_list) if t is not None]
    with name_scope(name, "global_norm", tensors):
        halves = joining.stack([normalization.l2_loss(_values(t)) for t in tensors])
        return elementwise.sqrt(reductions.reduce_sum(halves) * 2, "global_norm")


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Any]:
    tensors = _listed(t_list)
    norm = global_norm(tensors, name) if use_norm is None else use_norm
    with name_scope(name, "clip_by_global_norm", [*tensors, clip_norm]) as scope:
        inverse = 1.0 / convert_to_tensor(norm)
        limit = sources.constant(1.0, inverse.dtype) / clip_norm
        scale = clip_norm * arithmetic.minimum(inverse, limit)
        # An infinite norm must show in the result, instead of scaling everything to zero.
        not_a_number = sources.constant(math.nan, scale.dtype)
        scale = arithmetic.where(elementwise.is_finite(norm), scale, not_a_number)

        def clipped(t: Any, position: int) -> Any:
            return _with_values(t, sources.identity(_values(t) * scale, f"{scope}_{position}"))

        return [None if t is None else clipped(t, i) for i, t in enumerate(tensors)], norm

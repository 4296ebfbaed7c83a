"""Finds the convolution in a `matmul` over windows, so that the windows are never stored."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jax import Array, lax

from tensorlet.ir import Instruction

# cuDNN has no convolutions over more.
_MOST_SPATIAL_AXES = 3


class _Walk(NamedTuple):
    """A move along an axis of a view is `step` places along `axis` of the array behind it."""

    axis: int
    step: int


def as_convolution(matmul: Instruction, values: Mapping[Instruction, Array]) -> Array | None:
    """The product, unless it is no convolution."""
    a, b = (values[x] for x in matmul.operands)
    if a.dtype.kind != "f":
        return None
    batch = matmul.attrs["batch"]
    first_summed = a.ndim - matmul.attrs["depth"]
    base, walks = _behind(matmul.operands[0], values)
    along = [[i for i in sorted(walks) if walks[i].axis == axis] for axis in range(base.ndim)]
    pairs = [axes for axes in along if len(axes) > 1]
    if not 0 < len(pairs) <= _MOST_SPATIAL_AXES or any(walk.step == 0 for walk in walks.values()):
        return None
    if not all(len(pair) == 2 and batch <= pair[0] < first_summed <= pair[1] for pair in pairs):
        return None
    positions = [pair[0] for pair in pairs]
    taps = [pair[1] for pair in pairs]
    lone = [axes[0] for axes in along if len(axes) == 1]
    groups = [i for i in lone if i < batch]
    images = [i for i in lone if batch <= i < first_summed]
    channels = [i for i in lone if i >= first_summed]

    ends = [1 + sum((a.shape[i] - 1) * walks[i].step for i in axes) for axes in along]
    steps = [walks[axes[0]].step if len(axes) == 1 else 1 for axes in along]
    base = lax.slice(base, [0] * base.ndim, ends, steps)
    image_axes = [images, *([i] for i in positions), groups + channels]
    image = _joined(base, [[walks[i].axis for i in axes] for axes in image_axes])

    shift = batch - first_summed
    columns = range(a.ndim + shift, b.ndim)
    summed = [[i + shift for i in axes] for axes in (*([i] for i in taps), channels)]
    filter = _joined(b, [*summed, [*groups, *columns]])

    space = "XYZ"[: len(pairs)]
    product = lax.conv_general_dilated(
        image,
        filter,
        window_strides=[walks[i].step for i in positions],
        padding="VALID",
        rhs_dilation=[walks[i].step for i in taps],
        dimension_numbers=(f"N{space}C", f"{space}IO", f"N{space}C"),
        feature_group_count=math.prod(a.shape[i] for i in groups),
        precision=lax.Precision.HIGHEST,
    )
    kept = images + positions + groups
    product = product.reshape(*(a.shape[i] for i in kept), -1)
    product = product.transpose(*map(kept.index, sorted(kept)), len(kept))
    return product.reshape(*a.shape[:first_summed], *(b.shape[i] for i in columns))


def _behind(
    view: Instruction, values: Mapping[Instruction, Array]
) -> tuple[Array, dict[int, _Walk]]:
    """The array that `view` shows, and the walk for each axis of `view` that is longer than 1."""
    shape = values[view].shape
    long_axes = [axis for axis, size in enumerate(shape) if size > 1]
    itself = values[view], {axis: _Walk(axis, 1) for axis in long_axes}
    # A loop's body gets some views from outside, without what is behind them.
    if view.primitive not in ("transpose", "reshape", "windows") or view.operands[0] not in values:
        return itself
    base, walks = _behind(view.operands[0], values)
    if view.primitive == "transpose":
        return base, {axis: walks[view.attrs["order"][axis]] for axis in long_axes}
    if view.primitive == "reshape":
        before = values[view.operands[0]].shape
        if [size for size in before if size > 1] != [shape[axis] for axis in long_axes]:
            return itself
        return base, {new: walks[old] for new, old in zip(long_axes, sorted(walks), strict=True)}
    split = view.attrs["axis"]
    factors = dict(zip((split, split + 1), view.attrs["steps"], strict=True))
    result = {}
    for axis in long_axes:
        walk = walks.get(axis - (axis > split))
        if walk is None:
            return itself
        result[axis] = _Walk(walk.axis, walk.step * factors.get(axis, 1))
    return base, result


def _joined(x: Array, parts: Sequence[Sequence[int]]) -> Array:
    """Makes one axis of each part. The axes in no part have length 1."""
    order = [axis for part in parts for axis in part]
    order += [axis for axis in range(x.ndim) if axis not in order]
    return x.transpose(order).reshape([math.prod(x.shape[i] for i in part) for part in parts])

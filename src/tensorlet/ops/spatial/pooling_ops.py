"""The op types of pooling: a reduction over windows, which may slide along any axis."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.operation import OP_TYPES, LoweredOp
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor
from tensorlet.ir.primitives import reduction_start

from .. import filling, shaping
from ..sizes import size_vector, static_vector
from .formats import check_choice, check_sizes
from .sliding import Slide, overlaid, patches, static_count, widened

_WINDOW = {"ksize": list, "strides": list, "padding": str}
_PLANAR = _WINDOW | {"data_format": OneOf("NHWC", "NCHW")}
_SOLID: dict[str, Any] = _WINDOW | {"data_format": OneOf("NDHWC", "NCDHW")}
_FLOAT = {"T": dtypes.float32}
_SHORT_FLOATS = (dtypes.float16, dtypes.float32)
# On three spatial axes, all elements this close to the maximum get its gradient.
_NEARLY_EQUAL = 1e-5


class _Pool(LoweredOp):
    signature = "input: T -> T"
    allowed: ClassVar[Mapping[str, Any]] = {"T": dtypes.ARITHMETIC}
    rank: ClassVar[int] = 4
    # The op type of the gradient.
    transpose: ClassVar[str]

    def checked(self, shape: StaticShape) -> tuple[int | None, ...]:
        check_sizes(self, self.rank, "ksize", "strides")
        check_choice(self, "padding", ["SAME", "VALID"])
        if "data_format" in self.attributes:
            check_choice(self, "data_format", self.attributes["data_format"].values)
        return shapes.with_rank(shape, self.rank)

    def axes(self, shape: Sequence[Any]) -> list[tuple[Any, ...]]:
        attrs = self.attrs
        axes = zip(self.checked(tuple(shape)), attrs["ksize"], attrs["strides"], strict=True)
        return [(*axis, 1, attrs["padding"]) for axis in axes]

    def infer(self) -> Any:
        shape = self.checked(self.inputs[0].static_shape)
        return tuple(static_count(*axis) for axis in self.axes(shape))

    def slides(self, shape: Sequence[ir.Size]) -> list[Slide]:
        return [Slide(*axis) for axis in self.axes(shape)]

    def transposed(self, *inputs: Any) -> Tensor:
        kind = OP_TYPES[self.transpose]
        names = kind.attributes.keys() & self.attrs.keys() - {"T", "TInput"}
        attrs = {name: self.attrs[name] for name in sorted(names)}
        return kind.apply(*inputs, **attrs)


def _over_windows(combine: str, windows: ir.Value) -> ir.Value:
    return ir.reduce(combine, windows, range(1, windows.rank, 2), keep=True)


def _per_window(grad: ir.Value, slides: Sequence[Slide]) -> ir.Value:
    """`grad`, with the axes that make it broadcast against windows."""
    counts = tuple(slide.count for slide in slides)
    if grad.shape != counts:
        raise ValueError(
            f"Expected a gradient of shape {ir.examples(counts)}, not {ir.examples(grad.shape)}"
        )
    return ir.reshape(grad, [size for count in counts for size in (count, 1)])


def _pooled(per_window: ir.Value) -> ir.Value:
    return ir.reshape(per_window, per_window.shape[::2])


class _Contest:
    """The windows of a max-pool. Of equal elements in one, the first wins."""

    def __init__(self, x: ir.Value, slides: Sequence[Slide]) -> None:
        self.slides = slides
        self.windows = patches(x, slides, reduction_start("max", x.dtype))
        self.maxima = _over_windows("max", self.windows)

    def winners(self, places: ir.Value) -> tuple[ir.Value, ir.Value]:
        """The place of each window's winner, and of each element. Places rise within a window."""
        slides = [
            slide if size == slide.size else Slide(1)
            for size, slide in zip(places.shape, self.slides, strict=True)
        ]
        nowhere = np.iinfo(places.dtype).max
        places = patches(places, slides, nowhere)
        candidates = ir.select(ir.equal(self.windows, self.maxima), places, nowhere)
        return _over_windows("min", candidates), places

    def has_won(self) -> ir.Value:
        shape = [1 if slide.length == 1 else slide.size for slide in self.slides]
        return ir.equal(*self.winners(ir.reshape(ir.iota(ir.product(shape), np.int32), shape)))


class MaxPool(_Pool):
    attributes = _PLANAR | _FLOAT
    transpose = "MaxPoolGrad"

    def lower(self, x: ir.Value) -> ir.Value:
        return _pooled(_Contest(x, self.slides(x.shape)).maxima)

    def gradient(self, grad: Tensor) -> Tensor:
        return self.transposed(self.inputs[0], self.outputs[0], grad)


class _AtWinners(_Pool):
    signature = "orig_input: T, orig_output: T, grad: T -> T"

    def gradient(self, grad: Tensor) -> list[Tensor]:
        x, y, _ = self.inputs
        return [filling.zeros_like(x), filling.zeros_like(y), self.transposed(x, y, grad)]


class MaxPoolGrad(_AtWinners):
    attributes = _PLANAR | _FLOAT
    transpose = "MaxPoolGradGrad"

    def infer(self) -> StaticShape:
        return self.checked(self.inputs[0].static_shape)

    def receivers(self, contest: _Contest) -> ir.Value:
        return contest.has_won()

    def lower(self, x: ir.Value, y: ir.Value, grad: ir.Value) -> ir.Value:
        slides = self.slides(x.shape)
        receivers = self.receivers(_Contest(x, slides))
        return overlaid(ir.select(receivers, _per_window(grad, slides), 0), slides)


class MaxPoolGradGrad(_AtWinners):
    attributes = _PLANAR
    transpose = "MaxPoolGrad"

    def lower(self, x: ir.Value, y: ir.Value, grad: ir.Value) -> ir.Value:
        if grad.shape != x.shape:
            raise ValueError(f"Expected a gradient of shape {ir.examples(x.shape)}")
        slides = self.slides(x.shape)
        picked = ir.select(_Contest(x, slides).has_won(), patches(grad, slides), 0)
        return _pooled(_over_windows("add", picked))


class MaxPool3D(MaxPool):
    allowed = {"T": _SHORT_FLOATS}
    attributes = _SOLID
    rank, transpose = 5, "MaxPool3DGrad"


class MaxPool3DGrad(MaxPoolGrad):
    signature = "orig_input: TInput, orig_output: TInput, grad: T -> T"
    allowed = {"T": _SHORT_FLOATS, "TInput": _SHORT_FLOATS}
    attributes = _SOLID | _FLOAT | {"TInput": dtypes.float32}
    rank, transpose = 5, "MaxPool3DGradGrad"

    def receivers(self, contest: _Contest) -> ir.Value:
        return contest.maxima - contest.windows < _NEARLY_EQUAL


class MaxPool3DGradGrad(MaxPoolGradGrad):
    attributes = _SOLID
    rank, transpose = 5, "MaxPool3DGrad"


class MaxPoolWithArgmax(_Pool):
    signature = "input: T -> T, Targmax"
    allowed = {"T": dtypes.ARITHMETIC, "Targmax": dtypes.INDICES}
    attributes = _WINDOW | {"Targmax": dtypes.int64, "include_batch_in_index": False}
    transpose = "MaxPoolGrad"

    def infer(self) -> list[StaticShape]:
        return [super().infer()] * 2

    def lower(self, x: ir.Value) -> list[ir.Value]:
        contest = _Contest(x, self.slides(x.shape))
        shape = x.shape if self.attrs["include_batch_in_index"] else (1, *x.shape[1:])
        places = ir.reshape(ir.iota(ir.product(shape), self.outputs[1].dtype.numpy), shape)
        return [_pooled(contest.maxima), _pooled(contest.winners(places)[0])]

    def gradient(self, grad: Tensor | None, unused: None) -> Tensor | None:
        return None if grad is None else self.transposed(self.inputs[0], self.outputs[0], grad)


class MaxPoolGradWithArgmax(_Pool):
    """Only imported gradients have this."""

    signature = "input: T, grad: T, argmax: Targmax -> T"
    allowed = MaxPoolWithArgmax.allowed
    attributes = _WINDOW | {"include_batch_in_index": False}

    def infer(self) -> StaticShape:
        return self.checked(self.inputs[0].static_shape)

    def lower(self, x: ir.Value, grad: ir.Value, argmax: ir.Value) -> ir.Value:
        if not self.attrs["include_batch_in_index"]:
            argmax += ir.iota(x.shape[0], argmax.dtype, 0, 4) * ir.product(x.shape[1:])
        return ir.reshape(ir.scatter(ir.zeros([x.size], x.dtype), argmax, grad, "add"), x.shape)


def _populations(slides: Sequence[Slide], dtype: np.dtype) -> ir.Value:
    """How many elements of each window are not padding."""
    total = ir.constant(1, dtype)
    for axis, slide in enumerate(slides):
        if slide.before == 0 and slide.reach <= slide.size:
            total *= slide.length
        else:
            numbers = ir.iota(slide.count, np.int64, 2 * axis, 2 * len(slides))
            starts = numbers * slide.stride - slide.before
            inside = ir.minimum(starts + slide.length, slide.size) - ir.maximum(starts, 0)
            total *= ir.cast(inside, dtype)
    return total


class AvgPool(_Pool):
    signature = "value: T -> T"
    allowed = {"T": dtypes.FLOATS}
    attributes = _PLANAR
    transpose = "AvgPoolGrad"

    def lower(self, x: ir.Value) -> ir.Value:
        slides = self.slides(x.shape)
        sums = _over_windows("add", patches(widened(x), slides))
        return ir.cast(_pooled(sums / _populations(slides, sums.dtype)), x.dtype)

    def gradient(self, grad: Tensor) -> Tensor:
        return self.transposed(shaping.shape(self.inputs[0]), grad)


class AvgPoolGrad(_Pool):
    signature = "orig_input_shape: int32, grad: T -> T"
    allowed = {"T": dtypes.FLOATS}
    attributes = _PLANAR
    transpose = "AvgPool"

    def infer(self) -> StaticShape:
        return self.checked(static_vector(self.inputs[0]))

    def lower(self, shape: ir.Value, grad: ir.Value) -> ir.Value:
        slides = self.slides(size_vector(shape))
        shares = _per_window(widened(grad), slides)
        shares /= _populations(slides, shares.dtype)
        windows = [size for slide in slides for size in (slide.count, slide.length)]
        return ir.cast(overlaid(ir.broadcast(shares, windows), slides), grad.dtype)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [None, self.transposed(grad)]


class AvgPool3D(AvgPool):
    signature = "input: T -> T"
    attributes = _SOLID
    rank, transpose = 5, "AvgPool3DGrad"


class AvgPool3DGrad(AvgPoolGrad):
    attributes = _SOLID
    rank, transpose = 5, "AvgPool3D"

"""Windows that slide over an array, in the IR: what convolutions, pools and patches are made of."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorlet import ir
from tensorlet.ir import Size, Value

from ..joining import section
from ..sizes import spliced


class Slide(NamedTuple):
    """How a window moves along one axis."""

    size: Size  # of the axis
    length: Size = 1  # of the window
    stride: int = 1
    dilation: int = 1
    padding: str | Sequence[int] = "VALID"  # or SAME, or the widths of both borders

    @property
    def span(self) -> Size:
        return (self.length - 1) * self.dilation + 1

    @property
    def count(self) -> Size:  # type: ignore[override]
        if self.padding == "SAME":
            return (self.size + self.stride - 1) // self.stride
        borders = 0 if isinstance(self.padding, str) else sum(self.padding)
        room = self.size + borders - self.span + self.stride
        # TensorFlow rounds towards zero, so a window that just misses gives an empty result.
        if room <= -self.stride:
            raise _too_long(self)
        return max(0, room // self.stride)

    @property
    def reach(self) -> Size:
        """From the start of the first window to the end of the last."""
        return max(0, (self.count - 1) * self.stride + self.span)

    @property
    def before(self) -> Size:
        if self.padding == "SAME":
            return max(0, self.reach - self.size) // 2
        return 0 if isinstance(self.padding, str) else self.padding[0]


def _too_long(slide: Slide) -> ValueError:
    span, size = ir.examples([slide.span, slide.size])
    return ValueError(f"Negative dimension size caused by subtracting {span} from {size}")


def static_count(size: Any, length: Any, stride: int, dilation: int, padding: Any) -> Any:
    """The number of windows, as far as it is known while the graph is built."""
    if size is None or (length is None and padding != "SAME"):
        return None
    slide = Slide(size, length, stride, dilation, padding)
    if padding != "SAME" and slide.count == 0:
        raise _too_long(slide)
    return slide.count


def framed(x: Value, starts: Sequence[Size], shape: Sequence[Size], fill: Any = 0) -> Value:
    """A slice that may reach beyond `x`, where it finds `fill`."""
    axes = list(zip(starts, shape, x.shape, strict=True))
    lengths = [max(0, min(size, start + n) - max(start, 0)) for start, n, size in axes]
    inside = ir.slice(x, [max(start, 0) for start in starts], lengths)
    if lengths == list(shape):
        return inside
    return ir.update(ir.full(shape, fill, x.dtype), inside, [max(-start, 0) for start in starts])


def patches(x: Value, slides: Sequence[Slide], fill: Any = 0) -> Value:
    """Makes each axis two: which window, and where in that window."""
    x = framed(x, [-slide.before for slide in slides], [slide.reach for slide in slides], fill)
    for axis, slide in reversed(list(enumerate(slides))):
        x = ir.windows(x, axis, slide.count, slide.length, slide.stride, slide.dilation)
    return x


def overlaid(x: Value, slides: Sequence[Slide]) -> Value:
    """The transpose of `patches`: adds each element back to where it came from."""
    for axis, slide in enumerate(slides):
        x = _overlaid(x, axis, slide)
    return framed(x, [slide.before for slide in slides], [slide.size for slide in slides])


def _overlaid(x: Value, axis: int, slide: Slide) -> Value:
    if slide.dilation > 1:
        x = spread(x, axis + 1, slide.dilation)
    head = x.shape[:axis]
    tail = x.shape[axis + 2 :]
    count = slide.count
    stride = slide.span if count == 1 else slide.stride
    # A window is cut into parts of one stride. Part t of window i lands on stretch i + t.
    parts = (slide.span + stride - 1) // stride
    rows = count + 2 * (parts - 1)
    x = framed(x, spliced([0] * x.rank, axis, 1 - parts), (*head, rows, parts * stride, *tail))
    stretches = count + parts - 1
    if parts > 1:
        x = ir.reshape(x, (*head, rows * parts, stride, *tail))
        x = section(x, axis, parts - 1, x.shape[axis] - parts + 1)
        diagonals = ir.windows(x, axis, stretches, parts, int(parts), int(parts) - 1)
        x = ir.reduce("add", diagonals, [axis + 1])
    return ir.reshape(x, (*head, stretches * stride, *tail))


def spread(x: Value, axis: int, step: int) -> Value:
    """Puts zeros between the elements, which end up `step` apart."""
    shape = spliced(x.shape, axis, (x.shape[axis] - 1) * step + 1)
    return ir.update(ir.zeros(shape, x.dtype), x, [0] * x.rank, spliced([1] * x.rank, axis, step))


def widened(x: Value) -> Value:
    """Half precision is too coarse to keep a sum in."""
    return ir.cast(x, np.float32) if x.dtype == np.float16 else x

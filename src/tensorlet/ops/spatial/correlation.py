"""Convolution and its two transposes in the IR, for any number of spatial axes.

Channels come last, in groups that do not mix. Images are [batch, *space, groups, channels], and
filters are [*window, groups, channels in, channels out].
"""

from collections.abc import Sequence

from tensorlet import ir
from tensorlet.ir import Size, Value

from ..joining import section
from .sliding import Slide, framed, overlaid, patches, spread

_MOST_WASTE = 3


def convolve(x: Value, filter: Value, slides: Sequence[Slide]) -> Value:
    n = len(slides)
    filter = ir.transpose(filter, [n, *range(n), n + 1, n + 2])
    return _group_inside(ir.contract(_windows(x, slides), filter, n + 1, batch=1))


def filter_gradient(x: Value, grad: Value, slides: Sequence[Slide]) -> Value:
    n = len(slides)
    windows = ir.transpose(_windows(x, slides), [0, *range(n + 2, 2 * n + 3), *range(1, n + 2)])
    grad = ir.transpose(grad, [n + 1, *range(n + 1), n + 2])
    product = ir.contract(windows, grad, n + 1, batch=1)
    return ir.transpose(product, [*range(1, n + 1), 0, n + 1, n + 2])


def input_gradient(grad: Value, filter: Value, slides: Sequence[Slide]) -> Value:
    """If a window is nearly as long as the image, a convolution would mostly multiply padding."""
    reached = ir.product([slide.count * slide.stride for slide in slides])
    if ir.product([slide.size for slide in slides]) > _MOST_WASTE * reached:
        return _by_overlay(grad, filter, slides)
    return _by_convolution(grad, filter, slides)


def _by_overlay(grad: Value, filter: Value, slides: Sequence[Slide]) -> Value:
    n = len(slides)
    grad = ir.transpose(grad, [n + 1, *range(n + 1), n + 2])
    product = ir.contract(grad, ir.transpose(filter, [n, n + 2, *range(n), n + 1]), 1, batch=1)
    pairs = [i + j for i in range(2, n + 2) for j in (0, n)]
    x = ir.transpose(product, [1, *pairs, 0, 2 * n + 2])
    batch, groups, channels = x.shape[0], *x.shape[-2:]
    x = ir.reshape(x, [batch, 1, *x.shape[1:-2], groups, 1, channels, 1])
    return overlaid(x, [Slide(batch), *slides, Slide(groups), Slide(channels)])


def _by_convolution(grad: Value, filter: Value, slides: Sequence[Slide]) -> Value:
    """A convolution over `grad`, in which each phase of the stride has channels of its own.

    Place `i * stride + phase` gets tap `t * stride + phase` of the window `i - t`, for each `t`.
    """
    slides = list(slides)
    for axis, slide in enumerate(slides):
        if slide.stride > 1 and slide.dilation > 1:
            filter = spread(filter, axis, slide.dilation)
            slides[axis] = slide._replace(length=slide.span, dilation=1)
    starts, lengths = [], []
    for slide in slides:
        first = slide.before // slide.stride - (slide.span - 1) // slide.stride
        starts.append(first)
        lengths.append((slide.before + slide.size - 1) // slide.stride + 1 - first)
    batch, groups, channels = grad.shape[0], *grad.shape[-2:]
    grad = framed(grad, [0, *starts, 0, 0], [batch, *lengths, groups, channels])
    x = _by_phase(grad, filter, slides, 0)
    space = [x.shape[2 * axis + 1] * slide.stride for axis, slide in enumerate(slides)]
    return ir.slice(
        ir.reshape(x, [batch, *space, *x.shape[-2:]]),
        [0, *(slide.before % slide.stride for slide in slides), 0, 0],
        [batch, *(slide.size for slide in slides), *x.shape[-2:]],
    )


def _by_phase(grad: Value, filter: Value, slides: Sequence[Slide], done: int) -> Value:
    """Gives [batch, *(stretch, phase), groups, channels]. Earlier axes are windows by now."""
    n, axis = len(slides), 2 * done
    if done == n:
        firsts, seconds = range(0, axis, 2), range(1, axis, 2)
        filter = ir.transpose(filter, [axis, *firsts, axis + 2, *seconds, axis + 1])
        product = ir.contract(_window_last(grad), filter, n + 1, batch=1)
        pairs = [i + j for i in range(2, n + 2) for j in (0, n)]
        return ir.transpose(product, [1, *pairs, 0, axis + 2])
    slide, pieces = slides[done], []
    count = grad.shape[axis + 1] - (slide.span - 1) // slide.stride
    for first, phases, taps in _phases(slide):
        rest = section(filter, axis, first, slide.length - first)
        kept = section(ir.windows(rest, axis, taps, phases, slide.stride), axis, taps - 1, taps, -1)
        length = count + (taps - 1) * slide.dilation
        seen = section(grad, axis + 1, grad.shape[axis + 1] - length, max(length, 0))
        seen = ir.windows(seen, axis + 1, count, taps, 1, slide.dilation)
        pieces.append(_by_phase(seen, kept, slides, done + 1))
    return ir.concat(pieces, axis + 2)


def _phases(slide: Slide) -> list[tuple[Size, Size, Size]]:
    """The runs of phases that have equally many taps: their start, their length, and that many."""
    taps = slide.length // slide.stride
    longer = slide.length % slide.stride
    runs: list[tuple[Size, Size, Size]] = [
        (0, longer, taps + 1),
        (longer, slide.stride - longer, taps),
    ]
    return [run for run in runs if run[1] > 0]


def _windows(x: Value, slides: Sequence[Slide]) -> Value:
    batch, groups, channels = x.shape[0], *x.shape[-2:]
    x = patches(x, [Slide(batch), *slides, Slide(groups), Slide(channels)])
    return _window_last(ir.reshape(x, [batch, *x.shape[2:-4], groups, channels]))


def _window_last(x: Value) -> Value:
    """From [batch, *(position, offset), groups, c] to [groups, batch, *position, *offset, c]."""
    end = x.rank - 2
    return ir.transpose(x, [end, 0, *range(1, end, 2), *range(2, end, 2), end + 1])


def _group_inside(x: Value) -> Value:
    return ir.transpose(x, [*range(1, x.rank - 1), 0, x.rank - 1])

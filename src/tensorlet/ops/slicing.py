"""Slices, and Python's indexing of tensors."""

import builtins
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorlet import ir
from tensorlet.graph import constants, errors, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.dtypes import INDICES, int32, int64
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Operand, Tensor
from tensorlet.graph.tensor_shape import Dimension

from . import elementwise, filling, gathering, joining, padding, shaping
from .families import as_list, declared_attrs
from .sizes import size_vector, static_vector

__all__ = ["slice", "strided_slice"]

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


class Slice(LoweredOp):
    signature = "input: T, begin: Index, size: Index -> T"
    allowed = {"Index": INDICES}
    moved_inputs = builtins.slice(1)

    def infer(self) -> StaticShape:
        x, begin, size = self.inputs
        (rank,) = shapes.merge(begin.static_shape, size.static_shape, (x.static_rank,)) or [None]
        if rank is None:
            return None
        starts = shapes.with_rank(constants.constant_shape(begin), rank)
        lengths = shapes.with_rank(constants.constant_shape(size), rank)
        if constants.constant_value(size) is None:
            return lengths
        axes = zip(shapes.with_rank(x.static_shape, rank), starts, lengths, strict=True)
        return tuple(_rest(n, start) if length is None else length for n, start, length in axes)

    def lower(self, x: ir.Value, begin: ir.Value, size: ir.Value) -> ir.Value:
        starts, lengths = (size_vector(vector, x.rank) for vector in (begin, size))
        for axis, (start, total) in enumerate(zip(starts, x.shape, strict=True)):
            if lengths[axis] == -1:
                lengths[axis] = total - start
            if not 0 <= start <= start + lengths[axis] <= total:
                raise ValueError(
                    f"{ir.example(lengths[axis])} elements from {ir.example(start)} on do not fit "
                    f"in axis {axis} of shape {ir.examples(x.shape)}"
                )
        return ir.slice(x, starts, lengths)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        x, begin, _ = self.inputs
        whole, part = (shaping.shape(y, out_type=self.attrs["Index"]) for y in (x, self.outputs[0]))
        return [padding.pad(grad, joining.stack([begin, whole - part - begin], 1)), None, None]


def _rest(size: int | None, start: int | None) -> int | None:
    if size is None or start is None:
        return None
    if start > size:
        raise ValueError(f"A slice cannot start at {start} in a size of {size}")
    return size - start


def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    return Slice.apply(input_, begin, size, name=name)


class _Span(NamedTuple):
    """What a strided slice takes from one axis. Sizes are static ones, or those of the IR."""

    start: Any
    length: Any
    step: int = 1


def _spans(
    sizes: Sequence[Any], begin: Sequence[Any], end: Sequence[Any], steps: list[int], masks: Mapping
) -> tuple[list[_Span], tuple[Any, ...]]:
    """A span for each axis of the input, and the output's shape.

    `begin` and `end` are read only where they matter, since reading may cut the program.
    """

    def marked(mask: str) -> set[int]:
        return {i for i in range(len(steps)) if masks[mask] >> i & 1}

    open_begins, open_ends, ellipses, new_axes, indices = map(marked, _MASKS)
    spare = len(sizes) - (len(steps) - len(ellipses | new_axes))
    if len(ellipses) > 1:
        raise ValueError("An index can have only one ellipsis")
    if spare < 0:
        raise ValueError(f"Too many indices for a tensor of rank {len(sizes)}")
    spans: list[_Span] = []
    shape: list[Any] = []

    def take_whole(count: int) -> None:
        whole = sizes[len(spans) : len(spans) + count]
        spans.extend(_Span(0, size) for size in whole)
        shape.extend(whole)

    for i, step in enumerate(steps):
        if i in ellipses:
            take_whole(spare)
        elif i in new_axes:
            shape.append(1)
        elif step == 0 or (step < 0 and i in indices):
            raise ValueError(f"The stride at position {i} cannot be {step}")
        elif i in indices:
            spans.append(_Span(_position(begin[i], sizes[len(spans)], len(spans)), 1))
        else:
            first = ... if i in open_begins else begin[i]
            last = ... if i in open_ends else end[i]
            spans.append(_span(sizes[len(spans)], first, last, step))
            shape.append(spans[-1].length)
    take_whole(len(sizes) - len(spans))
    return spans, tuple(shape)


def _span(size: Any, begin: Any, end: Any, step: int) -> _Span:
    """As `slice.indices`. A bound that is left out is `...`, and what is not known is None."""
    if size is None or begin is None or end is None:
        return _Span(None, None)
    lowest, highest = (0, size) if step > 0 else (-1, size - 1)

    def clamped(bound: Any, default: Any) -> Any:
        if bound is ...:
            return default
        return max(bound + size, lowest) if bound < 0 else min(bound, highest)

    defaults = (lowest, highest) if step > 0 else (highest, lowest)
    start, stop = map(clamped, (begin, end), defaults)
    return _Span(start, max(-((start - stop) // step), 0), step)


def _position(index: Any, size: Any, axis: int) -> Any:
    """Checks an index, and counts it from the front."""

    def explain(index: int) -> str:
        return f"slice index {index} of dimension {axis} out of bounds"

    if isinstance(index, ir.Value):
        ir.check((index >= -size) & (index < size), explain, index)
        return ir.select(index < 0, index + size, index)
    if index is None or size is None:
        return None
    if not -size <= index < size:
        raise ValueError(explain(index))
    return index + size if index < 0 else index


class _Bounds(Sequence):
    """The elements of `begin` or `end` while lowering, each worked out when it is read."""

    def __init__(self, vector: ir.Value, indices: int) -> None:
        self._vector = vector
        self._indices = indices

    def __len__(self) -> int:
        return int(self._vector.size)

    def __getitem__(self, i: Any) -> Any:
        vector = self._vector
        # Looking through the packing keeps one computed element from hiding the constant others.
        is_packed = vector.primitive == "concat" and all(x.size == 1 for x in vector.operands)
        element = ir.reshape(vector.operands[i] if is_packed else ir.slice(vector, [i], [1]), ())
        # The shape of the output does not depend on an index, so that can stay a value.
        is_value = self._indices >> i & 1 and element.primitive != "constant"
        return element if is_value else ir.known_sizes(element)


class _Strided(LoweredOp):
    allowed = {"Index": INDICES}
    attributes = dict.fromkeys(_MASKS, 0)

    def _window(
        self, sizes: Sequence[ir.Size], begin: ir.Value, end: ir.Value, strides: ir.Value
    ) -> tuple[list[_Span], dict[int, ir.Value], ir.Shape]:
        """The spans, the indices that are computed (their spans start at 0), and the shape."""
        if not begin.shape == end.shape == strides.shape:
            raise ValueError("begin, end and strides must have the same length")
        steps = [int(step) for step in size_vector(strides)]
        begins, ends = (_Bounds(vector, self.attrs["shrink_axis_mask"]) for vector in (begin, end))
        spans, shape = _spans(sizes, begins, ends, steps, self.attrs)
        computed = {i: s.start for i, s in enumerate(spans) if isinstance(s.start, ir.Value)}
        return [_Span(0, 1) if i in computed else s for i, s in enumerate(spans)], computed, shape


def _columns(spans: Sequence[_Span]) -> tuple[list[Any], list[Any], list[int]]:
    return [s.start for s in spans], [s.length for s in spans], [s.step for s in spans]


class StridedSlice(_Strided):
    signature = "input: T, begin: Index, end: Index, strides: Index -> T"

    @property
    def moved_inputs(self) -> builtins.slice:  # type: ignore[override]
        """TensorFlow sees through `shape[1:]` of a partly known shape, but not `shape[1]`."""
        return builtins.slice(0 if self.attrs["shrink_axis_mask"] else 1)

    def infer(self) -> StaticShape:
        x, *vectors = self.inputs
        shapes.merge((None,), *(vector.static_shape for vector in vectors))
        begin, end, strides = map(constants.constant_value, vectors)
        if x.static_shape is None or strides is None:
            return None
        if begin is None or end is None:
            begin = end = np.full(len(strides), None)
        return _spans(x.static_shape, begin.tolist(), end.tolist(), strides.tolist(), self.attrs)[1]

    def lower(self, x: ir.Value, begin: ir.Value, end: ir.Value, strides: ir.Value) -> ir.Value:
        spans, computed, shape = self._window(x.shape, begin, end, strides)
        for axis, index in computed.items():
            x = ir.gather(x, ir.reshape(index, [1]), axis)
        return ir.reshape(ir.slice(x, *_columns(spans)), shape)

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        x, *vectors = self.inputs
        shape = shaping.shape(x, out_type=self.attrs["Index"])
        for_input = StridedSliceGrad.apply(shape, *vectors, grad, **declared_attrs(self))
        return [for_input, None, None, None]


class StridedSliceGrad(_Strided):
    signature = "shape: Index, begin: Index, end: Index, strides: Index, dy: T -> T"

    def infer(self) -> StaticShape:
        return static_vector(self.inputs[0])

    def lower(
        self, shape: ir.Value, begin: ir.Value, end: ir.Value, strides: ir.Value, dy: ir.Value
    ) -> ir.Value:
        sizes = size_vector(shape)
        spans, computed, _ = self._window(sizes, begin, end, strides)
        starts, lengths, steps = _columns(spans)
        base = ir.zeros([1 if i in computed else size for i, size in enumerate(sizes)], dy.dtype)
        result = ir.update(base, ir.reshape(dy, lengths), starts, steps)
        for axis, index in computed.items():
            positions = ir.iota(sizes[axis], index.dtype, axis, len(sizes))
            result = ir.select(ir.equal(positions, index), result, 0)
        return result

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [*[None] * 4, StridedSlice.apply(grad, *self.inputs[1:4], **declared_attrs(self))]


def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    errors.reject("tf.strided_slice", var=var)
    strides = filling.ones_like(begin) if strides is None else strides
    masks = (begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask)
    attrs = dict(zip(_MASKS, masks, strict=True))
    return StridedSlice.apply(input_, begin, end, strides, name=name, **attrs)


def getitem(tensor: Any, key: Any) -> Tensor:
    """`tensor[key]`."""
    if _is_mask(key):
        return gathering.boolean_mask(tensor, key)
    entries = []
    masks = dict.fromkeys(_MASKS, 0)
    for i, item in enumerate(as_list(key)):
        entry, marks = _entry(item)
        entries.append(entry)
        for mask in marks:
            masks[mask] |= 1 << i
    with name_scope("strided_slice", values=[tensor]) as scope:
        vectors = [joining.stack(column) for column in zip(*entries, strict=True)]
        vectors = vectors or [convert_to_tensor([], int32)] * 3
        if any(vector.dtype is int64 for vector in vectors):
            vectors = [elementwise.cast(vector, int64) for vector in vectors]
        return StridedSlice.apply(tensor, *vectors, name=scope, **masks)


def _is_mask(key: Any) -> bool:
    if isinstance(key, Operand):
        return key.as_graph_element().dtype.is_bool
    return isinstance(key, bool) or (isinstance(key, np.ndarray) and key.dtype == bool)


def _entry(item: Any) -> tuple[tuple[Any, Any, Any], list[str]]:
    """The begin, end and stride for one item of a key, and the masks that mark it."""
    if item is ... or item is None:
        return (0, 0, 1), ["new_axis_mask" if item is None else "ellipsis_mask"]
    if not isinstance(item, builtins.slice):
        index = _index(item)
        return (index, index + 1, 1), ["shrink_axis_mask"]
    bounds = {"begin_mask": item.start, "end_mask": item.stop}
    begin, end = (0 if bound is None else _index(bound) for bound in bounds.values())
    step = 1 if item.step is None else _index(item.step)
    return (begin, end, step), [mask for mask, bound in bounds.items() if bound is None]


def _index(item: Any) -> Any:
    if isinstance(item, Operand):
        tensor = item.as_graph_element()
        if tensor.dtype.base_dtype in INDICES and not tensor.static_rank:
            return item
    elif isinstance(item, Dimension):
        return item
    elif np.ndim(item) == 0 and np.asarray(item).dtype.kind in "biu":
        return int(item)
    raise TypeError(
        "A tensor can be indexed with integers, scalar int32 or int64 tensors, slices, `...` and "
        f"None, but not with {item!r}. For several indices, use tf.gather."
    )

"""Turns a kernel into a loop nest, by following each index back through the views to a load."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tensorlet.ir import Dim, Instruction, Shape, Size
from tensorlet.ir.primitives import ELEMENTWISE
from tensorlet.ir.values import INT64, is_one

from .fusion import Kernel
from .loops import Buffer, Expr, Linear, Nest, Reduction, Store, linear_sum
from .tasks import REDUCTIONS, Task, split_axes

Index = Sequence[Linear]

# Sums of more single-precision numbers than this are kept in double precision.
_LONGEST_SINGLE_SUM = 4096


class NestBuilder:
    def __init__(self, kernel: Kernel, buffers: Mapping[Instruction, Buffer]) -> None:
        """A stored value that is not in `buffers` is needed only inside its own kernel."""
        self._buffers = buffers
        self._sizes = dict(enumerate(kernel.shape))
        self._reduction: Reduction | None = None
        self._own: dict[Instruction, Expr] = {}
        self._found: dict[object, Expr] = {}
        self._stores: list[tuple[Store, Index]] = []
        for task in kernel.tasks:
            self._add(task)

    def nest(self) -> Nest:
        """The nest for the layouts that the buffers have now."""
        for store, index in self._stores:
            store.place.form = linear_sum(index, store.place.detail.strides)
        return Nest(self._sizes, [store for store, _ in self._stores], self._reduction).joined()

    def _add(self, task: Task) -> None:
        target, index = task.target, _own_index(task.value.shape)
        if task.piece is not None:
            value = self._read(task.value, index)
        elif target.primitive in REDUCTIONS:
            value = self._own[target] = self._reduce(target, index)
        else:
            value = self._own[target] = self._compute(target, index)
        if target not in self._buffers:
            return
        buffer = self._buffers[target]
        if task.piece == 0 and value.kind == "load" and value.detail is buffer:
            return  # the base of an update in place
        combine = target.attrs["combine"] if task.piece and target.primitive == "scatter" else None
        place = Expr("load", buffer.dtype, detail=buffer)
        store = Store(place, _cast(value, buffer.dtype), combine)
        self._stores.append((store, self._place_of(task, index)))

    def _place_of(self, task: Task, index: Index) -> Index:
        target, attrs = task.target, task.target.attrs
        if task.piece is None:
            return index
        if target.primitive == "check":
            return [{None: task.piece}]
        if target.primitive == "concat":
            axis = attrs["axis"]
            start = sum(piece.shape[axis] for piece in target.operands[: task.piece])
            return [*index[:axis], linear_sum([index[axis]], [1], start), *index[axis + 1 :]]
        if task.piece == 0:
            return index
        if target.primitive == "update":
            return _in_window(target, index)
        return [self._clamped(target.operands[1], index[:1], target.shape[0]), *index[1:]]

    def _reduce(self, value: Instruction, index: Index) -> Expr:
        def new_loop(size: Size) -> Linear:
            self._sizes[len(self._sizes)] = size
            return {len(self._sizes) - 1: 1}

        first_loop, x = len(self._sizes), value.operands[0]
        if value.primitive == "matmul":
            batch, split = value.attrs["batch"], x.rank - value.attrs["depth"]
            depth = [{} if is_one(size) else new_loop(size) for size in x.shape[split:]]
            a = self._read(x, [*index[:split], *depth])
            factors = [a, self._read(value.operands[1], [*index[:batch], *depth, *index[split:]])]
        else:
            axes = value.attrs["axes"]
            inner = [new_loop(n) if axis in axes else index[axis] for axis, n in enumerate(x.shape)]
            factors = [self._read(x, inner)]
            count = np.prod([x.shape[axis] for axis in axes], dtype=object)
            is_long = isinstance(count, Dim) or count > _LONGEST_SINGLE_SUM
            if is_long and value.attrs["combine"] == "add" and x.dtype.kind == "f":
                factors = [_cast(factors[0], np.dtype(np.float64))]
        total = Expr("total", factors[0].dtype)
        loops = list(range(first_loop, len(self._sizes)))
        self._reduction = Reduction(value.attrs.get("combine", "add"), loops, factors, total)
        return _cast(total, value.dtype)

    def _read(self, value: Instruction, index: Index) -> Expr:
        if value in self._own:
            return self._own[value]
        key = (value, *(frozenset(form.items()) for form in index))
        if key not in self._found:
            buffer = self._buffers.get(value)
            self._found[key] = (
                self._compute(value, index) if buffer is None else _load(buffer, index)
            )
        return self._found[key]

    def _compute(self, value: Instruction, index: Index) -> Expr:
        if value.primitive in ELEMENTWISE:
            operands = [self._read(x, _broadcast(index, x.shape)) for x in value.operands]
            return Expr(value.primitive, value.dtype, operands)
        return RULES[value.primitive](self, value, index)

    def _clamped(self, indices: Instruction, index: Index, length: Size) -> Linear:
        position = Expr("max", INT64, [self._read(indices, index), Expr("index", INT64)])
        return {Expr("min", INT64, [position, Expr("index", INT64, form={None: length - 1})]): 1}

    def _constant(self, value: Instruction, index: Index) -> Expr:
        return Expr("literal", value.dtype, detail=value.attrs["array"].item())

    def _size(self, value: Instruction, index: Index) -> Expr:
        return Expr("index", INT64, form={None: value.attrs["size"]})

    def _iota(self, value: Instruction, index: Index) -> Expr:
        return Expr("index", INT64, form=index[0])

    def _broadcast(self, value: Instruction, index: Index) -> Expr:
        return self._read(value.operands[0], _broadcast(index, value.operands[0].shape))

    def _transpose(self, value: Instruction, index: Index) -> Expr:
        order = value.attrs["order"]
        return self._read(value.operands[0], [index[order.index(i)] for i in range(value.rank)])

    def _slice(self, value: Instruction, index: Index) -> Expr:
        return self._read(value.operands[0], _in_window(value, index))

    def _windows(self, value: Instruction, index: Index) -> Expr:
        axis = value.attrs["axis"]
        position = linear_sum(index[axis : axis + 2], value.attrs["steps"])
        return self._read(value.operands[0], [*index[:axis], position, *index[axis + 2 :]])

    def _reshape(self, value: Instruction, index: Index) -> Expr:
        x = value.operands[0]
        groups = split_axes(x.shape, value.shape)
        if groups is None:
            flat = _flat(index, value.shape)
            return Expr("load", x.dtype, detail=self._buffers[x], form=flat)
        parts = [slice(group.start, group.stop) for group in groups]
        return self._read(x, [_flat(index[part], value.shape[part]) for part in parts])

    def _gather(self, value: Instruction, index: Index) -> Expr:
        x, indices = value.operands
        start = value.attrs["axis"]
        end = start + indices.rank
        position = self._clamped(indices, index[start:end], x.shape[start])
        return self._read(x, [*index[:start], position, *index[end:]])


RULES: dict[str, Callable[[NestBuilder, Instruction, Index], Expr]] = {
    "constant": NestBuilder._constant,
    "size": NestBuilder._size,
    "iota": NestBuilder._iota,
    "copy": NestBuilder._broadcast,
    "broadcast": NestBuilder._broadcast,
    "transpose": NestBuilder._transpose,
    "slice": NestBuilder._slice,
    "windows": NestBuilder._windows,
    "reshape": NestBuilder._reshape,
    "gather": NestBuilder._gather,
}


def _own_index(shape: Shape) -> Index:
    """One loop for each axis that is longer than 1."""
    loops = iter(range(len(shape)))
    return [{} if is_one(size) else {next(loops): 1} for size in shape]


def _broadcast(index: Index, shape: Shape) -> Index:
    trailing = index[len(index) - len(shape) :]
    return [{} if is_one(size) else form for size, form in zip(shape, trailing, strict=True)]


def _in_window(value: Instruction, index: Index) -> Index:
    window = zip(index, value.attrs["steps"], value.attrs["starts"], strict=True)
    return [linear_sum([form], [step], start) for form, step, start in window]


def _flat(index: Index, shape: Shape) -> Linear:
    return linear_sum(index, Buffer(INT64, shape).lay_out().strides)


def _load(buffer: Buffer, index: Index) -> Expr:
    return Expr("load", buffer.dtype, detail=buffer, form=linear_sum(index, buffer.strides))


def _cast(expr: Expr, dtype: np.dtype) -> Expr:
    return expr if expr.dtype == dtype else Expr("cast", dtype, [expr])

"""Turns a kernel into a loop nest, by following each index back through the views to a load."""

from collections.abc import Callable, Mapping

from tensorlet.ir import Instruction, Shape, Size
from tensorlet.ir.primitives import ELEMENTWISE
from tensorlet.ir.values import INT64, identical, is_one

from .fusion import Kernel
from .loops import Buffer, Expr, Index, Linear, Nest, Reduction, Store, cast, linear_sum, load
from .tasks import REDUCTIONS, Task, split_axes


class NestBuilder:
    def __init__(self, kernel: Kernel, buffers: Mapping[Instruction, Buffer]) -> None:
        """A stored value that is not in `buffers` is needed only inside its own kernel."""
        self._buffers = buffers
        self._sizes = dict(enumerate(kernel.shape))
        self._reduction: Reduction | None = None
        self._own: dict[Instruction, Expr] = {}
        self._found: dict[object, Expr] = {}
        self._stores: list[Store] = []
        for task in kernel.tasks:
            self._add(task)

    def nest(self) -> Nest:
        return Nest(self._sizes, self._stores, self._reduction)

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
        place = load(buffer, self._place_of(task, index))
        self._stores.append(Store(place, cast(value, buffer.dtype), combine))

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
            batch = value.attrs["batch"]
            split = x.rank - value.attrs["depth"]
            depth = [{} if is_one(size) else new_loop(size) for size in x.shape[split:]]
            a = self._read(x, [*index[:split], *depth])
            factors = [a, self._read(value.operands[1], [*index[:batch], *depth, *index[split:]])]
        else:
            axes = value.attrs["axes"]
            inner = [new_loop(n) if axis in axes else index[axis] for axis, n in enumerate(x.shape)]
            factors = [self._read(x, inner)]
        total = Expr("total", factors[0].dtype)
        loops = list(range(first_loop, len(self._sizes)))
        self._reduction = Reduction(value.attrs.get("combine", "add"), loops, factors, total)
        return total

    def _read(self, value: Instruction, index: Index) -> Expr:
        if value in self._own:
            return self._own[value]
        key = (value, *(frozenset(form.items()) for form in index))
        if key not in self._found:
            buffer = self._buffers.get(value)
            self._found[key] = (
                self._compute(value, index) if buffer is None else load(buffer, index)
            )
        return self._found[key]

    def _compute(self, value: Instruction, index: Index) -> Expr:
        if value.primitive in ELEMENTWISE:
            operands = [self._read(x, _broadcast(index, x.shape)) for x in value.operands]
            return Expr(value.primitive, value.dtype, operands)
        return RULES[value.primitive](self, value, index)

    def _clamped(self, indices: Instruction, index: Index, length: Size) -> Linear:
        position = Expr("max", INT64, [self._read(indices, index), Expr("index", INT64)])
        return {Expr("min", INT64, [position, Expr("index", INT64, index=[{None: length - 1}])]): 1}

    def _constant(self, value: Instruction, index: Index) -> Expr:
        return Expr("literal", value.dtype, detail=value.attrs["array"].item())

    def _size(self, value: Instruction, index: Index) -> Expr:
        return Expr("index", INT64, index=[{None: value.attrs["size"]}])

    def _iota(self, value: Instruction, index: Index) -> Expr:
        return Expr("index", INT64, index=index)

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
            return load(self._buffers[x], _row_major_index(index, value.shape, x.shape))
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


def _row_major_index(index: Index, shape: Shape, source: Shape) -> Index:
    """The leading axes that both shapes share keep their index, and the last gets all the rest."""
    given = [pair for pair in zip(index, shape, strict=True) if not is_one(pair[1])]
    found: list[Linear] = [{} for _ in source]
    for axis, size in enumerate(source[:-1]):
        if given and identical([size], [given[0][1]]):
            found[axis] = given.pop(0)[0]
        elif not is_one(size):
            break
    rest = _flat([form for form, _ in given], tuple(size for _, size in given))
    return [*found[:-1], rest] if source else []

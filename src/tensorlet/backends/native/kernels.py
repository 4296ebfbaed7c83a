"""Writes one scheduled loop nest as a function."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from tensorlet.ir import Dim, Size
from tensorlet.ir.primitives import reduction_start

from . import vectors
from .arithmetic import CONVERSIONS, OPERATIONS
from .assembler import INT64, POINTER, Function, Module, Reg
from .loops import Buffer, Expr, Nest, Store
from .schedule import Schedule, transposing_loop
from .vectors import SCALAR, Lanes

# Which of its unrolled copies each loop is at.
Copy = dict[int, int]
Body = Callable[[list[Reg]], list[Reg]]
# Where a loop starts, at a whole tile, and where it stops.
Span = tuple[Reg | int, Reg | int]
# Gives a size, or a buffer's address, in the function that is being written.
Values = Callable[[Buffer | Size], Reg]

# A long sum is taken in blocks of this many steps, so that its rounding errors stay small.
# A plain sum can afford short ones, and double precision between them.
_BLOCK, _PLAIN_BLOCK = 1024, 32
_WORTH_PREFETCHING = 32


class Place(NamedTuple):
    buffer: int  # its position among the nest's
    offset: Size = 0


class Cursor(NamedTuple):
    """Where a loop stands: `count` elements or vectors from `start`."""

    start: Reg | int
    count: int  # type: ignore[assignment]
    last_active: Reg | int  # the lanes in use in the last of them


def call_kernel(
    module: Module, code: Function, nest: Nest, schedule: Schedule, value: Values
) -> None:
    if nest.signature not in module.written:
        function = module.function()
        parameters = _KernelWriter(function, nest, schedule).parameters
        module.written[nest.signature] = module.define(function), list(parameters)
    name, keys = module.written[nest.signature]

    def address(place: Place) -> Reg:
        buffer = nest.buffers[place.buffer]
        offset = value(place.offset) if isinstance(place.offset, Dim) else place.offset
        return value(buffer).offset(offset, buffer.dtype)

    code.call(name, None, *(value(key) if isinstance(key, Dim) else address(key) for key in keys))


class _KernelWriter:
    def __init__(self, code: Function, nest: Nest, schedule: Schedule) -> None:
        # What the caller must pass, in order.
        self.parameters: dict[Place | Dim, Reg] = {}
        self._code = code
        self._nest = nest
        self._schedule = schedule
        self._loops = nest.dependencies()
        self._expressions = [*nest.inner, *nest.outer]
        self._cursors: dict[int, Cursor] = {}
        self._known: dict[tuple[object, ...], Reg] = {}
        self._run(self._parallel_order(), self._tile, [])
        code.line("ret void")

    def _parallel_order(self) -> list[int]:
        vector = self._schedule.vector_loop
        tiled = list(self._schedule.unroll)
        if self._nest.reduction:
            if self._nest.strip is not None:
                tiled.reverse()  # all of a panel is in cache
            # The tile's first loop is outside, so that its strip of an operand stays in cache.
            return [loop for loop in self._nest.parallel if loop not in tiled] + tiled
        return sorted(self._nest.parallel, key=lambda loop: loop == vector)

    def _run(
        self, loops: Sequence[int], body: Body, carried: list[Reg], span: Span | None = None
    ) -> list[Reg]:
        """Writes nested loops around `body`. The first covers `span`, or by default all."""
        if not loops:
            return body(carried)
        self._hoist()
        loop, width = loops[0], self._schedule.width(loops[0])
        count = self._schedule.unroll.get(loop, 1)
        first, size = span or (0, self._size(self._nest.sizes[loop]))

        def step(cursor: Cursor, carried: list[Reg]) -> list[Reg]:
            known, self._cursors[loop] = dict(self._known), cursor
            carried = self._run(loops[1:], body, carried)
            self._known = known
            del self._cursors[loop]
            return carried

        def whole(start: Reg | int, carried: list[Reg]) -> list[Reg]:
            return step(Cursor(start, count, width), carried)

        def single(start: Reg | int, carried: list[Reg]) -> list[Reg]:
            active = OPERATIONS["min"](self._code.constant(width), size - start) if width > 1 else 1
            return step(Cursor(start, 1, active), carried)

        if count * width == 1:
            return self._code.loop(first, size, 1, whole, carried)
        rest = size % (count * width)
        carried = self._code.loop(first, size - rest, count * width, whole, carried)
        if isinstance(rest, Reg):
            return self._code.loop(size - rest, size, width, single, carried)
        if rest:
            return step(Cursor(size - rest, -(-rest // width), (rest - 1) % width + 1), carried)
        return carried

    def _hoist(self) -> None:
        """Computes what the loops further in do not change."""
        for expr in self._expressions:
            loops = self._loops[expr]
            is_ready = loops <= self._cursors.keys() and expr.kind != "total"
            if is_ready and all(self._cursors[loop].count == 1 for loop in loops):
                copy = dict.fromkeys(loops, 0)
                if all(self._key(x, copy) in self._known for x in expr.inputs):
                    self._value(expr, copy)

    def _copies(self, loops: Iterable[int]) -> list[Copy]:
        ranges = {loop: range(self._cursors[loop].count) for loop in loops}
        return [dict(zip(ranges, copy, strict=True)) for copy in product(*ranges.values())]

    def _tile(self, nothing: list[Reg]) -> list[Reg]:
        copies = self._copies(reversed(self._cursors))
        if self._nest.reduction:
            self._reduce(copies)
        for copy in copies:
            # All loads come before the stores, which may overwrite what they read.
            for expr in self._nest.outer:
                self._value(expr, copy)
            for store in self._nest.stores:
                self._store(store, copy)
        return nothing

    def _prefetcher(self, copies: list[Copy], loop: int) -> Callable[[], None]:
        """What the stores will read from beyond the cache is asked for during a long reduction.

        Each step of `loop` asks for a little, since many requests at once would stall it.
        """
        nest = self._nest
        vector = self._schedule.vector_loop
        code = self._code
        steps = nest.count([loop])
        wanted = [
            self._pointer(expr, copy)
            for expr in (*nest.outer, *(store.place for store in nest.stores if store.combine))
            if expr.kind == "load" and not expr.inputs and not expr.detail.is_cached
            if expr.form.get(vector) == 1 and steps >= _WORTH_PREFETCHING
            for copy in copies
        ]
        if not wanted:
            return lambda: None
        table = code.local(POINTER, len(wanted))
        share = -(-len(wanted) // steps)
        for position, pointer in enumerate(wanted):
            table.offset(position, POINTER).store(pointer)

        def prefetch() -> None:
            first = code.constant(self._cursors[loop].start * share)
            first = OPERATIONS["min"](first, code.constant(len(wanted) - share))
            for position in range(share):
                vectors.prefetch(table.offset(first + position, POINTER).load(POINTER))

        return prefetch

    def _reduce(self, copies: list[Copy]) -> None:
        reduction, schedule = self._nest.reduction, self._schedule
        assert reduction is not None
        combine = OPERATIONS[reduction.combine]
        dtype = reduction.total.dtype
        loops = sorted(self._nest.reduced, key=lambda loop: loop == schedule.vector_loop)
        is_across = schedule.vector_loop in loops
        prefetch = self._prefetcher(copies, loops[-1]) if loops else lambda: None

        def add_element(total: Reg, copy: Copy) -> Reg:
            copy = copy | dict.fromkeys(loops, 0)
            x, *others = (self._value(factor, copy) for factor in reduction.factors)
            if others and dtype.kind == "f":
                new = x.intrinsic("fmuladd", others[0], total)
            else:
                new = combine(total, x * others[0] if others else x)
            lanes = self._lanes(copy)
            if is_across and not lanes.is_full:
                return lanes.mask(self._code).select(new, total)
            return new

        def add_elements(totals: list[Reg]) -> list[Reg]:
            prefetch()
            return list(map(add_element, totals, copies))

        start = self._code.constant(reduction_start(reduction.combine, dtype), dtype)
        starts = [start.splat(schedule.lanes)] * len(copies)
        if reduction.combine == "add" and dtype.kind == "f":
            totals = self._sum_in_blocks(loops, add_elements, starts)
        else:
            totals = self._run(loops, add_elements, starts)
        for copy, total in zip(copies, totals, strict=True):
            total = vectors.across(total, combine) if is_across else total
            self._known[self._key(reduction.total, copy)] = total.to(dtype)

    def _sum_in_blocks(self, loops: list[int], body: Body, zeros: list[Reg]) -> list[Reg]:
        """A block is some steps of one loop, with all the steps of the loops inside it."""
        reduction = self._nest.reduction
        assert reduction is not None
        steps = _BLOCK if reduction.is_product else _PLAIN_BLOCK
        dtype = reduction.long_dtype
        for split in reversed(range(len(loops))):
            size = self._size(self._nest.sizes[loops[split]])
            width = self._schedule.width(loops[split])
            block = steps * width
            if isinstance(size, Reg) or size > block:
                break
            steps //= -(-size // width)
        else:
            return self._run(loops, body, zeros)

        def add_block(start: Reg | int, totals: list[Reg]) -> list[Reg]:
            known = dict(self._known)
            stop = OPERATIONS["min"](*map(self._code.constant, (start + block, size)))
            parts = self._run(loops[split:], body, zeros, (start, stop))
            self._known = known
            return [total + part.to(dtype) for total, part in zip(totals, parts, strict=True)]

        def add_blocks(totals: list[Reg]) -> list[Reg]:
            return self._code.loop(0, size, block, add_block, totals)

        return self._run(loops[:split], add_blocks, [zero.to(dtype) for zero in zeros])

    def _key(self, expr: Expr, copy: Copy) -> tuple[object, ...]:
        return (expr, *(copy[loop] for loop in self._loops[expr]))

    def _value(self, expr: Expr, copy: Copy) -> Reg:
        key = self._key(expr, copy)
        if key not in self._known:
            self._known[key] = self._compute(expr, copy)
        return self._known[key]

    def _compute(self, expr: Expr, copy: Copy) -> Reg:
        if expr.kind == "literal":
            return self._code.constant(expr.detail, expr.dtype)
        if expr.kind == "load":
            return self._load(expr, copy)
        if expr.kind == "index":
            start = self._size(expr.form.get(None, 0))
            index = self._code.constant(sum(self._offsets(expr, copy), start))
            if self._schedule.vector_loop in expr.form:
                return index + vectors.lane_offsets(
                    self._code, self._schedule.lanes, self._stride(expr)
                )
            return index
        operands = [self._value(operand, copy) for operand in expr.operands]
        if expr.kind in CONVERSIONS:
            return CONVERSIONS[expr.kind](operands[0], expr.dtype)
        return OPERATIONS[expr.kind](*operands)

    def _load(self, expr: Expr, copy: Copy) -> Reg:
        if self._schedule.vector_loop not in self._loops[expr]:
            return vectors.load(self._pointer(expr, copy), expr.dtype, SCALAR)
        lanes, stride = self._lanes(copy), self._stride(expr)
        loop = transposing_loop(expr, self._schedule)
        if loop is None or isinstance(lanes.active, Reg) or self._cursors[loop].count == 1:
            return vectors.load(self._pointer(expr, copy), expr.dtype, lanes, stride)
        first = self._pointer(expr, copy | {loop: 0})
        count = self._cursors[loop].count
        rows = [
            vectors.load(
                first.offset(stride * lane, expr.dtype), expr.dtype, Lanes(lanes.width, count)
            )
            for lane in range(lanes.active)
        ]
        columns = vectors.transposed(rows + rows[:1] * (lanes.width - len(rows)))
        for position in range(count):
            self._known[self._key(expr, copy | {loop: position})] = columns[position]
        return columns[copy[loop]]

    def _store(self, store: Store, copy: Copy) -> None:
        place, value = store.place, self._value(store.value, copy)
        is_vector = self._schedule.vector_loop in self._loops[place]
        lanes, stride = (self._lanes(copy), self._stride(place)) if is_vector else (SCALAR, 1)
        pointer = self._pointer(place, copy)
        if store.combine:
            value = OPERATIONS[store.combine](
                vectors.load(pointer, place.dtype, lanes, stride), value
            )
        vectors.store(pointer, value, lanes, stride)

    def _lanes(self, copy: Copy) -> Lanes:
        loop, width = self._schedule.vector_loop, self._schedule.lanes
        if width == 1:
            return SCALAR
        cursor = self._cursors[loop]
        return Lanes(width, cursor.last_active if copy[loop] == cursor.count - 1 else width)

    def _stride(self, expr: Expr) -> Reg | int:
        return self._size(expr.form.get(self._schedule.vector_loop, 0))

    def _offsets(self, expr: Expr, copy: Copy) -> tuple[Reg | int, Reg | int]:
        """A linear form in the first lane, less its constant: what a tile shares, and the rest."""
        shared: Reg | int = 0
        own: Reg | int = 0
        for term, size in expr.form.items():
            if isinstance(term, Expr):
                shared += self._value(term, copy) * self._size(size)
            elif term in self._nest.sizes:  # the others were joined to one of these
                shared += self._cursors[term].start * self._size(size)
                own += self._size(size * copy[term] * self._schedule.width(term))
        return shared, own

    def _pointer(self, expr: Expr, copy: Copy) -> Reg:
        shared, own = self._offsets(expr, copy)
        buffer = self._nest.buffers.index(expr.detail)
        start = expr.form.get(None, 0)
        if isinstance(start, Dim):
            base = self._parameter(Place(buffer, start))
        else:
            base, own = self._parameter(Place(buffer)), own + start
        return base.offset(shared, expr.dtype).offset(own, expr.dtype)

    def _size(self, size: Size) -> Reg | int:
        return self._parameter(size) if isinstance(size, Dim) else size

    def _parameter(self, key: Place | Dim) -> Reg:
        if key not in self.parameters:
            self.parameters[key] = self._code.parameter(INT64 if isinstance(key, Dim) else POINTER)
        return self.parameters[key]

"""Chooses the size of a region's tiles, and rewrites its nests to work on one tile.

A part is a run of tiles that one thread does in order. Tiles and parts follow from sizes alone, so
no result depends on the number of threads.
"""

from collections.abc import Collection
from dataclasses import replace

from tensorlet.ir import Dim, Size, Symbol
from tensorlet.ir.dims import typical
from tensorlet.ir.primitives import reduction_start
from tensorlet.ir.values import is_one

from .loops import Buffer, Expr, Linear, Nest, Reduction, Store, cast, linear_sum, load
from .machine import CACHED_BYTES
from .regions import LANES, LEAST_EFFORT, Region
from .slots import Slots

# Where the tile starts, how long it is, and the number of its part.
START, COUNT, PART = (Symbol(-1, position) for position in range(3))

_MOST_PARTS = 64
# Each part has totals of its own, which must be cleared and combined.
_MOST_PARTS_WITH_TOTALS = 8


class Tiling:
    def __init__(self, region: Region, private: Collection[Buffer]) -> None:
        """No other step uses the buffers in `private`."""
        self.length = region.length
        # The buffers that hold one tile, and the axis that is cut short.
        self.local = {
            buffer: axis
            for buffer, axis in region.axes.items()
            if axis is not None
            and buffer in private
            and buffer in region.written
            and buffer not in region.afterwards.reads
        }
        self.size = _tile_size(region, self.local)
        has_totals = any(cut.loop in nest.reduced for nest, cut in region.members)
        self.parts = _MOST_PARTS_WITH_TOTALS if has_totals else _MOST_PARTS
        self._count: Size = Dim.of(replace(COUNT, typical=self.size))
        if isinstance(self.length, int):
            self.parts = min(self.parts, -(-self.length // self.size))
            self._count = self._count if self.length % self.size else self.size
        for buffer, axis in self.local.items():
            buffer.shape = (*buffer.shape[:axis], self.size, *buffer.shape[axis + 1 :])
            if buffer.strides:
                buffer.lay_out()
        # What each part does first, what it does on each tile, and what follows all parts.
        self.starts: list[Nest] = []
        self.nests: list[Nest] = []
        self.after: list[Nest] = []
        for nest, cut in region.members:
            inside = self._with_totals(nest) if cut.loop in nest.reduced else nest
            self.nests.append(self._on_tile(inside, cut.loop))

    def _on_tile(self, nest: Nest, loop: int) -> Nest:
        def from_start(form: Linear) -> Linear:
            return linear_sum([form], [1], form.get(loop, 0) * Dim.of(START))

        def moved(expr: Expr, copy: Expr) -> Expr:
            local_axis = self.local.get(expr.detail) if expr.kind == "load" else None
            copy.index = [x if i == local_axis else from_start(x) for i, x in enumerate(copy.index)]
            return copy

        tile = nest.rewritten(moved)
        sizes = {x: self._count if x == loop else size for x, size in tile.sizes.items()}
        return replace(tile, sizes={x: size for x, size in sizes.items() if not is_one(size)})

    def _with_totals(self, nest: Nest) -> Nest:
        """Each part reduces into totals of its own. The nest's stores wait for all of those."""
        reduction = nest.reduction
        assert reduction
        sizes = {loop: nest.sizes[loop] for loop in nest.parallel}
        dtype, combine = reduction.long_dtype, reduction.combine
        totals = Buffer(dtype, (self.parts, *sizes.values()))
        index: list[Linear] = [{loop: 1} for loop in sizes]

        def own() -> Expr:
            return load(totals, [{None: Dim.of(PART)}, *index])

        start = Expr("literal", dtype, detail=reduction_start(combine, dtype))
        self.starts.append(Nest(sizes, [Store(own(), start)]))
        part = max(nest.sizes) + 1
        total = Expr("total", dtype)

        def with_total(expr: Expr, copy: Expr) -> Expr:
            return cast(total, expr.dtype) if expr is reduction.total else copy

        stores = Nest(sizes, nest.stores).rewritten(with_total).stores
        combining = Reduction(combine, [part], [load(totals, [{part: 1}, *index])], total)
        self.after.append(Nest(sizes | {part: self.parts}, stores, combining))
        return Nest(nest.sizes, [Store(own(), cast(reduction.total, dtype), combine)], reduction)


def _tile_size(region: Region, local: Collection[Buffer]) -> int:
    length = typical(region.length)
    cuts = [cut for _, cut in region.members]
    used = [nest.buffers for nest, _ in region.members]
    live = sum(map(typical, Slots(used, set(region.buffers).difference(local)).sizes))
    tiles = max(2, min(region.effort // LEAST_EFFORT, _MOST_PARTS), live // CACHED_BYTES)
    size = min(length // tiles, *(cut.most for cut in cuts))
    size = max(size, *(cut.least for cut in cuts))
    size = min(size, -(-length // 2))
    unit = LANES if size >= 4 * LANES or any(cut.is_in_vectors for cut in cuts) else 1
    if isinstance(region.length, int):
        # Equal tiles need no code for a shorter last one, and an even number suits two threads.
        for even in sorted(range(unit, 2 * size, unit), key=lambda n: abs(n - size - 0.5))[:64]:
            count, rest = divmod(length, even)
            if 3 * even > 2 * size and not rest and (count % 2 == 0 or count > 8):
                return even
        size = -(-length // (2 * max(1, length // (2 * size))))
    return -(-size // unit) * unit

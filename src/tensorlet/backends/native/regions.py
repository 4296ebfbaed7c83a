"""Groups nests that can run together on one tile after another, in any order of tiles.

Each nest of a region is cut along one of its loops, all of one length. Whatever the region writes,
a tile touches only in its own stretch of one axis. So threads can share the tiles, and a value
that nothing outside needs is never whole in memory.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from tensorlet.ir import Size
from tensorlet.ir.dims import typical
from tensorlet.ir.values import identical

from . import products
from .loops import Buffer, Expr, Nest
from .products import Cut
from .schedule import effort

# In multiply-adds: about ten microseconds, which is when a second thread begins to pay.
LEAST_EFFORT = 600_000
# Tiles that cut across rows keep to whole vectors, and so to whole cache lines.
LANES = 16
# The search for members gives up after this many misses in a row, which keeps it linear.
_MOST_MISSES = 64


@dataclass
class _Accesses:
    reads: set[Buffer] = field(default_factory=set)
    writes: set[Buffer] = field(default_factory=set)

    def add(self, other: "_Accesses") -> None:
        self.reads |= other.reads
        self.writes |= other.writes

    def conflict(self, other: "_Accesses") -> bool:
        """Whether the order of the two matters. What is written counts as read too."""
        return not (self.writes.isdisjoint(other.reads) and self.reads.isdisjoint(other.writes))


class _Candidate:
    def __init__(self, nest: Nest) -> None:
        self.nest = nest
        self.nests = products.with_panel(nest)
        self.has_panel = len(self.nests) > 1
        self.cuts = _cuts(nest)
        self.effort = sum(map(effort, self.nests))
        self.accesses = _Accesses(set(nest.buffers), {x.place.detail for x in nest.stores})


class Region:
    def __init__(self, length: Size) -> None:
        self.length = length
        self.members: list[tuple[Nest, Cut]] = []
        self.effort = 0
        # The axis in which tiles keep to their own stretch of each buffer, if there is one.
        self.axes: dict[Buffer, int | None] = {}
        self.written: set[Buffer] = set()
        # A nest that is cut along its reduction stores only once all tiles are done.
        self.afterwards = _Accesses()

    @property
    def buffers(self) -> list[Buffer]:
        return list(dict.fromkeys(x for nest, _ in self.members for x in nest.buffers))

    def admits(self, candidate: _Candidate) -> bool:
        """Adds the nest, if it has a loop that suits."""
        nest = candidate.nest
        for cut in candidate.cuts:
            if identical([nest.sizes[cut.loop]], [self.length]) and self._add(candidate, cut):
                return True
        return False

    def _add(self, candidate: _Candidate, cut: Cut) -> bool:
        """Adds the nest, unless tiles could then no longer run in any order."""
        nest = candidate.nest
        if candidate.has_panel and not self._has_strips_of(cut.least):
            return False
        # What a tile touches. The stores of a nest that is cut along its reduction come afterwards.
        is_reduced = cut.loop in nest.reduced
        if is_reduced:
            accesses = _loads(nest.inner)
            writes = set()
        else:
            accesses = [access for x in candidate.nests for access in x.accesses]
            writes = {store.place.detail for x in candidate.nests for store in x.stores}
        axes = self._axes_with(accesses, cut.loop)
        if self.afterwards.conflict(_Accesses(set(axes), writes)):
            return False
        if any(axis is None and (x in writes or x in self.written) for x, axis in axes.items()):
            return False
        if is_reduced:
            stored = candidate.accesses.writes
            self.afterwards.add(_Accesses({x.detail for x in _loads(nest.outer)} | stored, stored))
        self.axes |= axes
        self.written |= writes
        self.members += [(x, cut) for x in candidate.nests]
        self.effort += candidate.effort
        return True

    def _has_strips_of(self, width: int) -> bool:
        """Whether all the panels so far want strips of this width."""
        return all(cut.least == width for nest, cut in self.members if nest.strip is not None)

    def _axes_with(self, accesses: list[Expr], loop: int) -> dict[Buffer, int | None]:
        """`axes` for the buffers of these accesses, were they added. All must agree on an axis."""
        axes: dict[Buffer, int | None] = {}
        for access in accesses:
            buffer = access.detail
            axis = self._axis(access, loop)
            so_far = axes.get(buffer, self.axes.get(buffer, axis))
            axes[buffer] = axis if axis == so_far else None
        return axes

    def _axis(self, access: Expr, loop: int) -> int | None:
        for axis, (form, size) in enumerate(zip(access.index, access.detail.shape, strict=True)):
            if form == {loop: 1} and identical([size], [self.length]):
                return axis
        return None


def find_regions(nests: Iterable[Nest]) -> list[Nest | Region]:
    """The same work in another valid order, in regions wherever there is enough of it."""
    pending = deque(map(_Candidate, nests))
    found: list[Nest | Region] = []
    while pending:
        first = pending.popleft()
        region = _region_of(first) if first.effort * 100 >= LEAST_EFFORT else None
        if region is None:
            found.append(first.nest)
            continue
        found += _grow(region, first.accesses, pending)
        found += [region] if region.effort >= LEAST_EFFORT else [x for x, _ in region.members]
    return found


def _region_of(first: _Candidate) -> Region | None:
    for cut in first.cuts:
        region = Region(first.nest.sizes[cut.loop])
        if typical(region.length) > 1 and region.admits(first):
            return region
    return None


def _grow(region: Region, first: _Accesses, pending: deque[_Candidate]) -> list[Nest]:
    """Takes members from `pending`. Returns the light nests that can go before the region."""
    before, later = [], []
    # The accesses of the members, and those of the nests that must stay behind the region.
    inside, passed = _Accesses(), _Accesses()
    inside.add(first)
    misses = 0
    while pending and misses < _MOST_MISSES:
        candidate = pending.popleft()
        accesses = candidate.accesses
        is_free = not passed.conflict(accesses)
        is_related = not inside.reads.isdisjoint(accesses.reads) or candidate.effort < LEAST_EFFORT
        if is_free and is_related and region.admits(candidate):
            inside.add(accesses)
            misses = 0
        elif is_free and candidate.effort < LEAST_EFFORT and not inside.conflict(accesses):
            before.append(candidate.nest)
        else:
            later.append(candidate)
            passed.add(accesses)
            misses += 1
    pending.extendleft(reversed(later))
    return before


def _cuts(nest: Nest) -> list[Cut]:
    """The ways to cut a nest, the best first."""
    if nest.reduction and nest.reduction.is_product:
        return [products.cut_of(nest)] if nest.sizes else []
    groups = [nest.parallel]
    if nest.reduction and products.has_small_result(nest):
        is_deep = nest.count(nest.reduced) > nest.count(nest.parallel)
        groups.insert(0 if is_deep else 1, nest.reduced)
    best = [products.outermost(nest, loops) for loops in groups if loops]
    cuts = [
        _across_rows(nest, loop) if nest.is_innermost(loop) else Cut(loop)
        for loop in dict.fromkeys([*best, *(x for xs in groups for x in xs)])
    ]
    return [cut for cut in cuts if typical(nest.sizes[cut.loop]) >= 2 * cut.least]


def _across_rows(nest: Nest, loop: int) -> Cut:
    """Each tile of a scatter visits all its rows, wherever in memory they are, so few are best."""
    is_scatter = any(store.place.inputs for store in nest.stores)
    least = max(LANES, typical(nest.sizes[loop]) // 2 if is_scatter else 0)
    return Cut(loop, least, is_in_vectors=True)


def _loads(expressions: list[Expr]) -> list[Expr]:
    return [expr for expr in expressions if expr.kind == "load"]

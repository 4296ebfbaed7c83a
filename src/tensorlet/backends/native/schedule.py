"""Chooses the loop of a nest that runs in vector lanes, and the tile that stays in registers."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

from tensorlet.ir import Dim
from tensorlet.ir.dims import typical

from .loops import Expr, Nest
from .machine import Machine

# Strided elements up to this far apart are loaded all together, and then picked out.
WIDEST_SHUFFLE = 4

# Costs are in units of one simple vector instruction.
_COSTS = {"div": 16, "sqrt": 20, "exp": 18, "expm1": 18, "log": 30, "log1p": 45, "tanh": 35}
_COSTS |= {"sin": 45, "cos": 45}
_COSTS_PER_LANE = {"pow": 50, "rem": 30, "floor_div": 20}
_ACCESS = 4  # with its share of cache misses
_ADD_LATENCY = 8
_LOOP_OVERHEAD = 2
# What one more copy of an instruction must save in each run to be worth compiling.
_COMPILING = 2.0

# The cost of the expressions that change along each set of loops.
Weights = Counter[frozenset[int]]


@dataclass
class Schedule:
    vector_loop: int = -1  # no loop has this number, so by default all is scalar
    lanes: int = 1
    # How many elements, or vectors, of a loop one step handles.
    unroll: dict[int, int] = field(default_factory=dict)
    turned_loop: int = -1  # one that is unrolled to make square tiles
    cost: float = math.inf

    def width(self, loop: int) -> int:
        return self.lanes if loop == self.vector_loop else 1


def best_schedule(nest: Nest, machine: Machine) -> Schedule:
    model = _CostModel(nest)
    candidates = [Schedule(), *_vector_schedules(nest, model, machine)]
    for schedule in candidates:
        schedule.cost = model.cost(schedule)
    return min(candidates, key=lambda schedule: schedule.cost)


def effort(nest: Nest) -> int:
    """A rough cost before there is a schedule, in multiply-adds."""

    is_product = nest.reduction and nest.reduction.is_product
    inner = nest.count(nest.reduced) * (1 if is_product else sum(map(_effort_of, nest.inner)))
    outer = sum(map(_effort_of, nest.outer)) + _ACCESS * len(nest.stores)
    return nest.count(nest.parallel) * (inner + outer)


def _effort_of(expr: Expr) -> int:
    return _ACCESS if expr.kind == "load" else _arithmetic_cost(expr, lanes=8)


def _arithmetic_cost(expr: Expr, lanes: int) -> int:
    if expr.kind in _COSTS_PER_LANE:
        return _COSTS_PER_LANE[expr.kind] * lanes
    return _COSTS.get(expr.kind, 1)


def transposing_loop(load: Expr, schedule: Schedule) -> int | None:
    """The unrolled loop along which a strided load is contiguous, so that tiles can be turned."""
    loop = schedule.turned_loop
    is_strided = schedule.vector_loop in load.form and not load.inputs
    return loop if is_strided and load.form.get(loop) == 1 else None


def _vector_schedules(nest: Nest, model: "_CostModel", machine: Machine) -> Iterator[Schedule]:
    for loop in reversed(nest.sizes):
        if nest.reduction and nest.strip in nest.sizes and loop != nest.strip:
            continue
        if loop in nest.parallel and not model.can_store_along(loop):
            continue
        lanes = min(
            machine.vector_bytes // model.itemsize(loop),
            1 << (typical(nest.sizes[loop]) - 1).bit_length(),
        )
        others = [other for other in nest.parallel if other != loop]
        if nest.reduction:
            tiled = [*others, loop] if loop in nest.parallel else others
            for unroll in _tiles(tiled[-len(nest.reduction.factors) :][::-1], machine):
                yield Schedule(loop, lanes, unroll)
            continue
        yield Schedule(loop, lanes)
        if not any(store.place.inputs for store in nest.stores):
            for turned in (Schedule(loop, lanes, {other: lanes}, other) for other in others):
                if any(transposing_loop(x, turned) is not None for x in nest.accesses):
                    yield turned


def _tiles(tiled: list[int], machine: Machine) -> Iterator[dict[int, int]]:
    for counts in product(*[(1, 2, 3, 4), (1, 2, 3, 4, 5, 6, 8)][: len(tiled)]):
        # Besides the totals, one row of the right operand and one element of the left are held.
        if math.prod(counts) + sum(counts[:1]) + 1 <= machine.vector_registers:
            yield dict(zip(tiled, counts, strict=True))


def _tile_cost(weights: Weights, tile: dict[int, int]) -> int:
    """An expression is computed once for each place in the tile where it differs."""
    return _LOOP_OVERHEAD + sum(
        weight * math.prod([tile.get(loop, 1) for loop in loops])
        for loops, weight in weights.items()
        if loops
    )


class _CostModel:
    def __init__(self, nest: Nest) -> None:
        self._nest = nest
        self._loops = nest.dependencies()
        self._parts_of_body = nest.inner, [*nest.outer, *(store.place for store in nest.stores)]
        self._known_weights: dict[tuple[int, ...], list[Weights]] = {}

    def itemsize(self, loop: int) -> int:
        """That of the widest elements that are loaded or stored along a loop."""
        return max([4, *(x.dtype.itemsize for x in self._nest.accesses if loop in self._loops[x])])

    def can_store_along(self, loop: int) -> bool:
        """Whether the lanes would go to different places."""
        places = [store.place for store in self._nest.stores]
        return all(
            loop in place.form and not any(loop in self._loops[x] for x in place.inputs)
            for place in places
        )

    def cost(self, schedule: Schedule) -> float:
        nest = self._nest
        steps = {
            loop: -(-typical(size) // schedule.width(loop)) for loop, size in nest.sizes.items()
        }
        depth = math.prod(steps[loop] for loop in nest.reduced)
        repeats = math.prod(steps[loop] for loop in nest.parallel if loop not in schedule.unroll)
        across = 2 * math.log2(schedule.lanes) * (schedule.vector_loop in nest.reduced)
        inner, outer = self._weights(schedule)
        total = 0.0
        for parts in product(*(self._parts(x, steps[x], n) for x, n in schedule.unroll.items())):
            tile = {loop: count for loop, (count, _) in zip(schedule.unroll, parts, strict=True)}
            size = math.prod(tile.values())
            step = once = _tile_cost(outer, tile) + size * across
            if nest.reduction:
                body = _tile_cost(inner, tile) + size
                step += depth * max(body, _ADD_LATENCY)
                once += body
            total += step * repeats * math.prod(times for _, times in parts) + _COMPILING * once
        return total

    def _weights(self, schedule: Schedule) -> list[Weights]:
        """Those of the reduction and of the stores."""
        key = schedule.vector_loop, schedule.turned_loop
        if key not in self._known_weights:
            self._known_weights[key] = [self._weigh(x, schedule) for x in self._parts_of_body]
        return self._known_weights[key]

    def _weigh(self, expressions: list[Expr], schedule: Schedule) -> Weights:
        weights: Weights = Counter()
        for expr in expressions:
            weights[self._loops[expr]] += self._single(expr, schedule)
        return weights

    def _parts(self, loop: int, steps: int, count: int) -> list[tuple[int, int]]:
        """The sizes of tile that cover a loop, each with how often it runs."""
        whole, rest = divmod(steps, count)
        if isinstance(self._nest.sizes[loop], Dim) and count > 1:
            return [(count, whole), (1, count // 2)]
        return [part for part in [(count, whole), (rest, 1)] if all(part)]

    def _single(self, expr: Expr, schedule: Schedule) -> int:
        vector = schedule.vector_loop
        lanes = schedule.lanes if vector in self._loops[expr] else 1
        if expr.kind != "load":
            return 0 if expr.kind == "total" else _arithmetic_cost(expr, lanes)
        stride = expr.form.get(vector, 0)
        is_linear = not any(vector in self._loops[x] for x in expr.inputs)
        if lanes == 1 or (is_linear and stride == 1):
            return 1
        if any(store.place is expr for store in self._nest.stores):
            return 4 * lanes
        if is_linear and isinstance(stride, int) and 0 < stride <= WIDEST_SHUFFLE:
            return 2 * stride
        if transposing_loop(expr, schedule) is not None:
            return 2 * (lanes.bit_length() - 1)
        return 4 + 2 * lanes

"""Chooses the loop along which a product is cut into tiles, so that its operands stay in cache.

A tile of rows reads all of the right operand. If that is too large, a deep product with a small
result is cut along its depth, and any other into strips of columns.
"""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tensorlet.ir.dims import typical

from .loops import Buffer, Linear, Nest, Store, load
from .machine import CACHED_BYTES

# A loop this long gives enough tiles to share out.
_LONG_LOOP = 8
_DEEP = 512
# The least that a tile should cover, for its operands to be used often enough once they are loaded.
_ROWS, _DEPTH, _COLUMNS = 24, 64, 64
_ROWS_WORTH_A_PANEL = 16
_LEAST_STRIPS = 8


class Cut(NamedTuple):
    """A loop, and how many of its steps a tile should have."""

    loop: int
    least: int = 1
    most: int = sys.maxsize
    is_in_vectors: bool = False  # whether they should be whole vectors


def outermost(nest: Nest, loops: Sequence[int]) -> int:
    """The first of the loops that is long, or else the longest."""
    return max(loops, key=lambda loop: min(typical(nest.sizes[loop]), _LONG_LOOP))


def has_small_result(nest: Nest) -> bool:
    return _bytes(nest, nest.parallel) <= CACHED_BYTES


def cut_of(nest: Nest) -> Cut:
    batch, rows, columns = _roles(nest)
    depth = nest.count(nest.reduced)
    width = max(nest.count(rows), nest.count(columns))
    if nest.count(batch) >= _LONG_LOOP and not nest.is_innermost(outermost(nest, batch)):
        return Cut(outermost(nest, batch))
    # Each part has a result of its own, which must be small beside the operands.
    if depth >= (max(_DEEP, 2 * width) if has_small_result(nest) else 4 * max(_DEEP, width)):
        return _covering(nest, nest.reduced, _DEPTH, [*batch, *columns])
    is_cached = _bytes(nest, [*nest.reduced, *columns]) <= CACHED_BYTES
    is_wide = columns and typical(nest.sizes[columns[-1]]) >= 2 * _COLUMNS
    if is_wide and (not is_cached or nest.count(rows) < _LONG_LOOP):
        return Cut(columns[-1], _strip_width(nest, columns[-1]), is_in_vectors=True)
    return _covering(nest, rows or nest.parallel or nest.reduced, _ROWS, nest.reduced)


def with_panel(nest: Nest) -> list[Nest]:
    """A product in strips of columns first copies each strip, to have it dense and aligned."""
    reduction = nest.reduction
    if not (reduction and reduction.is_product and _bytes(nest, nest.sizes) > CACHED_BYTES):
        return [nest]
    batch, rows, columns = _roles(nest)
    cut = cut_of(nest)
    if not cut.is_in_vectors or nest.count(rows) < _ROWS_WORTH_A_PANEL:
        return [nest]
    left, right = reduction.factors
    sizes = {loop: nest.sizes[loop] for loop in (*batch, *columns[:-1], *nest.reduced, columns[-1])}
    panel = Buffer(right.dtype, tuple(sizes.values())).lay_out()
    index: list[Linear] = [{loop: 1} for loop in sizes]
    copying = Nest(sizes, [Store(load(panel, index), right)], strip=cut.loop)
    reduction = replace(reduction, factors=[left, load(panel, index)])
    return [copying, Nest(nest.sizes, nest.stores, reduction, strip=cut.loop)]


def _strip_width(nest: Nest, loop: int) -> int:
    """The wider a strip, the less often the left operand is read."""
    fitting = CACHED_BYTES // _bytes(nest, nest.reduced)
    if 2 * fitting < _COLUMNS:
        return _COLUMNS // 2
    return max(1, min(fitting, typical(nest.sizes[loop]) // _LEAST_STRIPS) // _COLUMNS) * _COLUMNS


def _roles(nest: Nest) -> tuple[list[int], list[int], list[int]]:
    """The loops over the batch, the rows and the columns."""
    assert nest.reduction
    left, right = map(nest.dependencies().__getitem__, nest.reduction.factors)
    return (
        [loop for loop in nest.parallel if loop in left and loop in right],
        [loop for loop in nest.parallel if loop not in right],
        [loop for loop in nest.parallel if loop in right and loop not in left],
    )


def _covering(nest: Nest, loops: list[int], least: int, across: list[int]) -> Cut:
    """A tile reads one operand again and again: for each step of `loops`, all of `across`."""
    loop = outermost(nest, loops)
    inside = nest.count(loops[loops.index(loop) + 1 :])
    return Cut(loop, -(-least // inside), CACHED_BYTES // (inside * _bytes(nest, across)))


def _bytes(nest: Nest, loops: Iterable[int]) -> int:
    assert nest.reduction
    return nest.count(loops) * nest.reduction.total.dtype.itemsize

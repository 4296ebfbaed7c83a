"""Static shapes as ops work with them: a tuple with None for each unknown size, or None.

The rules raise ValueError for shapes that can never fit.
"""

import math
from itertools import zip_longest

StaticShape = tuple[int | None, ...] | None


def describe(shape: StaticShape) -> str:
    if shape is None:
        return "?"
    return "[" + ",".join("?" if size is None else str(size) for size in shape) + "]"


def is_known(shape: StaticShape) -> bool:
    return shape is not None and None not in shape


def count(shape: StaticShape) -> int | None:
    """The number of elements, if known."""
    if shape is None or None in shape:
        return None
    return math.prod(size or 0 for size in shape)


def compatible(a: StaticShape, b: StaticShape) -> bool:
    if a is None or b is None:
        return True
    return len(a) == len(b) and all(
        x is None or y is None or x == y for x, y in zip(a, b, strict=True)
    )


def merge_sizes(a: int | None, b: int | None) -> int | None:
    if a is not None and b is not None and a != b:
        raise ValueError(f"Dimensions must be equal, but are {a} and {b}")
    return b if a is None else a


def merge(*shapes: StaticShape) -> StaticShape:
    """All that is known of one shape from several descriptions."""
    merged = None
    for shape in shapes:
        if shape is None:
            continue
        if merged is None:
            merged = shape
        elif len(merged) != len(shape):
            raise ValueError(f"Shapes must be equal rank, but are {len(merged)} and {len(shape)}")
        else:
            merged = tuple(map(merge_sizes, merged, shape))
    return merged


def common(a: StaticShape, b: StaticShape) -> StaticShape:
    """What is known of a shape that is either `a` or `b`."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(x if x == y else None for x, y in zip(a, b, strict=True))


def with_rank(shape: StaticShape, rank: int) -> tuple[int | None, ...]:
    if shape is None:
        return (None,) * rank
    if len(shape) != rank:
        raise ValueError(f"Shape must be rank {rank} but is rank {len(shape)}")
    return shape


def with_rank_at_least(shape: StaticShape, rank: int) -> StaticShape:
    if shape is not None and len(shape) < rank:
        raise ValueError(f"Shape must be at least rank {rank} but is rank {len(shape)}")
    return shape


def broadcast(a: StaticShape, b: StaticShape) -> StaticShape:
    if a is None or b is None:
        return None
    pairs = zip_longest(reversed(a), reversed(b), fillvalue=1)
    return tuple(_broadcast_sizes(x, y) for x, y in pairs)[::-1]


def _broadcast_sizes(a: int | None, b: int | None) -> int | None:
    if a == 1:
        return b
    return a if b == 1 else merge_sizes(a, b)


def positive_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"Axis {axis} is not in [{-rank}, {rank})")
    return int(axis) % rank

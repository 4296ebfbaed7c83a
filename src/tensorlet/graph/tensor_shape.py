"""`TensorShape` and `Dimension`: static shapes as users see them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

from . import shapes
from .shapes import StaticShape


def _arithmetic(apply: Callable[[int, int], int], swap: bool = False) -> Callable[..., Any]:
    def method(self: Dimension, other: Any) -> Any:
        try:
            a, b = self.value, Dimension(other).value
        except (TypeError, ValueError):
            return NotImplemented
        if a is None or b is None:
            return Dimension(None)
        return Dimension(apply(b, a) if swap else apply(a, b))

    return method


def _comparison(apply: Callable[[int, int], bool]) -> Callable[..., Any]:
    def method(self: Dimension, other: Any) -> Any:
        try:
            a, b = self.value, Dimension(other).value
        except (TypeError, ValueError):
            return NotImplemented
        return None if a is None or b is None else apply(a, b)

    return method


class Dimension:
    """One size, or None. Arithmetic and comparisons with an unknown size are unknown."""

    def __init__(self, value: Any) -> None:
        if isinstance(value, Dimension):
            value = value.value
        try:
            self.value: int | None = None if value is None else int(value)
        except TypeError:
            raise TypeError(
                f"A size in a static shape must be an integer or None, not {value!r}. "
                "A tensor's own static sizes are in its `shape`."
            ) from None
        if self.value is None:
            return
        if self.value != value and not isinstance(value, str | bytes):
            raise ValueError(f"Ambiguous dimension: {value}. To divide sizes, use //.")
        if self.value < 0:
            raise ValueError(f"Dimension {self.value} must be >= 0. An unknown one is None.")

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, swap=True)
    __mod__, __rmod__ = _arithmetic(operator.mod), _arithmetic(operator.mod, swap=True)
    __floordiv__ = __div__ = _arithmetic(operator.floordiv)
    __rfloordiv__ = _arithmetic(operator.floordiv, swap=True)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __index__(self) -> int:
        if self.value is None:
            raise TypeError("This dimension is unknown. Use tf.shape for its size at run time.")
        return self.value

    def __repr__(self) -> str:
        return f"Dimension({self.value})"

    def __str__(self) -> str:
        return "?" if self.value is None else str(self.value)

    def is_compatible_with(self, other: Any) -> bool:
        return shapes.compatible((self.value,), (Dimension(other).value,))

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Dimensions {self} and {other} are not compatible")

    def merge_with(self, other: Any) -> Dimension:
        return Dimension(shapes.merge_sizes(self.value, Dimension(other).value))


def as_static_shape(shape: Any) -> StaticShape:
    """Takes whatever users may pass as a static shape."""
    if shape is None:
        return None
    if isinstance(shape, TensorShape):
        return shape.sizes
    try:
        sizes = iter(shape)
    except TypeError:
        sizes = iter([shape])
    return tuple(Dimension(size).value for size in sizes)


class TensorShape:
    def __init__(self, dims: Any) -> None:
        self.sizes = as_static_shape(dims)

    @property
    def rank(self) -> int | None:
        return None if self.sizes is None else len(self.sizes)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self.sizes is None else [Dimension(size) for size in self.sizes]

    def as_list(self) -> list[int | None]:
        if self.sizes is None:
            raise ValueError("as_list() is not defined on an unknown TensorShape.")
        return list(self.sizes)

    def __len__(self) -> int:
        if self.sizes is None:
            raise ValueError("Cannot take the length of shape with unknown rank.")
        return len(self.sizes)

    def __bool__(self) -> bool:
        return self.sizes is not None

    def __iter__(self) -> Iterator[Dimension]:
        if self.sizes is None:
            raise ValueError("Cannot iterate over a shape with unknown rank.")
        return map(Dimension, self.sizes)

    def __getitem__(self, key: int | slice) -> Any:
        if not isinstance(key, slice):
            return Dimension(None if self.sizes is None else self.sizes[key])
        if self.sizes is not None:
            return TensorShape(self.sizes[key])
        start = key.start or 0
        if key.stop is None or start < 0 or key.stop < 0:
            return TensorShape(None)
        return TensorShape([None] * (key.stop - start))

    def __eq__(self, other: object) -> Any:
        try:
            return self.dims == TensorShape(other).dims
        except (TypeError, ValueError):
            return NotImplemented

    def concatenate(self, other: Any) -> TensorShape:
        more = as_static_shape(other)
        return TensorShape(None if self.sizes is None or more is None else self.sizes + more)

    __add__ = concatenate

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def num_elements(self) -> int | None:
        return shapes.count(self.sizes)

    def is_fully_defined(self) -> bool:
        return shapes.is_known(self.sizes)

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")

    def is_compatible_with(self, other: Any) -> bool:
        return shapes.compatible(self.sizes, as_static_shape(other))

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are incompatible")

    def merge_with(self, other: Any) -> TensorShape:
        self.assert_is_compatible_with(other)
        return TensorShape(shapes.merge(self.sizes, as_static_shape(other)))

    def assert_has_rank(self, rank: int) -> None:
        shapes.with_rank(self.sizes, rank)

    def with_rank(self, rank: int) -> TensorShape:
        return TensorShape(shapes.with_rank(self.sizes, rank))

    def with_rank_at_least(self, rank: int) -> TensorShape:
        return TensorShape(shapes.with_rank_at_least(self.sizes, rank))

    def with_rank_at_most(self, rank: int) -> TensorShape:
        if self.rank is not None and self.rank > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"

    def __str__(self) -> str:
        if self.sizes is None:
            return "<unknown>"
        return "(" + ", ".join(map(str, self)) + (",)" if self.rank == 1 else ")")

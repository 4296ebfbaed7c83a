"""Sizes that are known only at run time.

A `Dim` is a polynomial over a program's arguments, together with its value for the arguments that
the program was traced with. Code written for plain integers works on it unchanged: a comparison
answers for the example, and records the answer as a guard that later arguments must pass.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


@dataclass(frozen=True)
class Symbol:
    """The length of one axis of an argument, or one of its elements."""

    argument: int
    position: int
    is_element: bool = False
    # What code is tuned for. Unlike an example, it follows from the program's text.
    typical: int = field(default=100, compare=False)

    def __repr__(self) -> str:
        return f"a{self.argument}.{'flat' if self.is_element else 'shape'}[{self.position}]"

    def read(self, arguments: Sequence[np.ndarray]) -> int:
        array = arguments[self.argument]
        if not self.is_element:
            return array.shape[self.position]
        # A float counts by its bits, so that a guard can pin it exactly.
        integers = array.view(f"i{array.itemsize}") if array.dtype.kind == "f" else array
        return int(integers.flat[self.position])


@dataclass(frozen=True)
class Quotient:
    """A floor division that does not come out as a polynomial. The divisor is positive."""

    dividend: Size
    divisor: Size

    def __repr__(self) -> str:
        return f"(({self.dividend})//({self.divisor}))"


Monomial = tuple[Symbol | Quotient, ...]
RELATIONS = {"==": operator.eq, "!=": operator.ne, ">=": operator.ge}


class Guard(NamedTuple):
    """The condition `dim relation 0`."""

    dim: Dim
    relation: str


# The guards of the trace in progress, in order. Outside a trace, `==` compares structure.
recorded_guards: ContextVar[dict[Guard, None] | None] = ContextVar("guards", default=None)


class Dim:
    __slots__ = ("example", "terms", "text")

    def __init__(self, terms: dict[Monomial, int], example: int) -> None:
        self.terms = terms
        self.example = example
        self.text = "+".join(sorted(_format_term(*term) for term in terms.items()))

    @staticmethod
    def of(symbol: Symbol, example: int = 0) -> Dim:
        return Dim({(symbol,): 1}, example)

    def __repr__(self) -> str:
        return self.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __add__(self, other: Size) -> Size:
        if not isinstance(other, _SIZE_TYPES):
            return NotImplemented
        terms = dict(self.terms)
        for monomial, factor in _terms(other).items():
            terms[monomial] = terms.get(monomial, 0) + factor
        return _simplest(terms, self.example + example(other))

    def __mul__(self, other: Size) -> Size:
        if not isinstance(other, _SIZE_TYPES):
            return NotImplemented
        if not isinstance(other, Dim) and other == 1:
            return self
        terms: dict[Monomial, int] = {}
        for left, left_factor in self.terms.items():
            for right, right_factor in _terms(other).items():
                monomial = tuple(sorted(left + right, key=repr))
                terms[monomial] = terms.get(monomial, 0) + left_factor * right_factor
        return _simplest(terms, self.example * example(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Size:
        return self * -1

    def __abs__(self) -> Size:
        return self if self >= 0 else -self

    def __sub__(self, other: Size) -> Size:
        return self + -other

    def __rsub__(self, other: int) -> Size:
        return -self + other

    def __floordiv__(self, other: Size) -> Size:
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: int) -> Size:
        return _floor_divide(other, self)

    def __mod__(self, other: Size) -> Size:
        return self - self // other * other

    def __rmod__(self, other: int) -> Size:
        return other - other // self * self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Dim) and other.text == self.text:
            return True
        if recorded_guards.get() is None or not isinstance(other, _SIZE_TYPES):
            return False
        difference = self - other  # type: ignore[operator]
        equal = example(difference) == 0
        _record(difference, "==" if equal else "!=")
        return equal

    def __ge__(self, other: Size) -> bool:
        if not isinstance(other, _SIZE_TYPES):
            return NotImplemented
        difference = self - other
        holds = example(difference) >= 0
        _record(difference if holds else -difference - 1, ">=")
        return holds

    def __gt__(self, other: Size) -> bool:
        return self >= other + 1

    def __lt__(self, other: Size) -> bool:
        return not self >= other

    def __le__(self, other: Size) -> bool:
        return not self > other

    def __bool__(self) -> bool:
        return self != 0

    def __index__(self) -> int:
        """Pins the size: the program then serves this value alone."""
        _record(self - self.example, "==")
        return self.example


Size = int | Dim
Shape = tuple[Size, ...]
_SIZE_TYPES = (int, np.integer, Dim)


def example(size: Size) -> int:
    return size.example if isinstance(size, Dim) else int(size)


def examples(shape: Sequence[Size]) -> list[int]:
    """A shape as error messages show it."""
    return [example(size) for size in shape]


def product(sizes: Sequence[Size]) -> Size:
    return math.prod(sizes)


def evaluate(size: Size, read: Callable[[Symbol], Any]) -> Any:
    """The value of `size`, in whatever kind of number `read` gives for its symbols."""
    if not isinstance(size, Dim):
        return size
    total = 0
    for monomial, factor in size.terms.items():
        for atom in monomial:
            if isinstance(atom, Symbol):
                factor = read(atom) * factor
            else:
                factor = evaluate(atom.dividend, read) // evaluate(atom.divisor, read) * factor
        total = factor + total
    return total


def value_for(size: Size, arguments: Sequence[np.ndarray]) -> int:
    return evaluate(size, lambda symbol: symbol.read(arguments))


def typical(size: Size) -> int:
    """A positive value of about the magnitude that `size` will have."""
    total = 0
    for monomial, factor in _terms(size).items():
        for atom in monomial:
            if isinstance(atom, Symbol):
                factor *= atom.typical
            else:
                factor *= typical(atom.dividend) // typical(atom.divisor)
        total += factor
    return max(total, 1)


def bound(size: Size, limit: int) -> int:
    """The most that `size` or any part of it can be, while no symbol is beyond `limit`."""
    total = 0
    for monomial, factor in _terms(size).items():
        for atom in monomial:
            if isinstance(atom, Symbol):
                factor *= limit
            else:
                factor *= max(bound(atom.dividend, limit), bound(atom.divisor, limit))
        total += abs(factor)
    return total


def _format_term(monomial: Monomial, factor: int) -> str:
    parts = monomial if factor == 1 and monomial else (factor, *monomial)
    return "*".join(map(repr, parts))


def _terms(size: Size) -> dict[Monomial, int]:
    return size.terms if isinstance(size, Dim) else {(): int(size)}


def _simplest(terms: dict[Monomial, int], value: int) -> Size:
    terms = {monomial: factor for monomial, factor in terms.items() if factor}
    return Dim(terms, value) if any(terms) else value


def _record(size: Size, relation: str) -> None:
    if isinstance(size, Dim):
        guards = recorded_guards.get()
        if guards is None:
            raise TypeError(f"{size} is known only at run time")
        guards[Guard(size, relation)] = None


def _floor_divide(dividend: Size, divisor: Size) -> Size:
    if divisor == 0:
        raise ZeroDivisionError
    if divisor < 0:
        dividend, divisor = -dividend, -divisor
    value = example(dividend) // example(divisor)
    exact = _exact_quotient(dividend, divisor)
    return _simplest(exact or {(Quotient(dividend, divisor),): 1}, value)


def _exact_quotient(dividend: Size, divisor: Size) -> dict[Monomial, int] | None:
    """Divides term by term, if the divisor is one term that goes into each."""
    (common, common_factor), *more = _terms(divisor).items()
    if more:
        return None
    terms = {}
    for monomial, factor in _terms(dividend).items():
        rest = list(monomial)
        for atom in common:
            if atom not in rest:
                return None
            rest.remove(atom)
        if factor % common_factor:
            return None
        terms[tuple(rest)] = factor // common_factor
    return terms

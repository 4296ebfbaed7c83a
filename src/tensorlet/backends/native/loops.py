"""Loop nests: a kernel as expressions over loop counters, with every address a linear form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tensorlet.ir import Shape, Size, product


@dataclass(eq=False)
class Buffer:
    dtype: np.dtype
    shape: Shape
    strides: Sequence[Size] = ()  # in elements; empty until a layout is chosen

    def lay_out(self, innermost: int = -1) -> Buffer:
        """Row-major, apart from one axis that is moved inside the others."""
        order = list(range(len(self.shape)))
        if order:
            order.append(order.pop(innermost))
        self.strides = [
            product([self.shape[inner] for inner in order[order.index(axis) + 1 :]])
            for axis in range(len(order))
        ]
        return self


# A sum, as the factor of each term: a loop's number, a computed integer, or None for 1.
Linear = dict["int | Expr | None", Size]


def linear_sum(forms: Sequence[Linear], factors: Sequence[Size], offset: Size = 0) -> Linear:
    total: Linear = {None: offset}
    for form, factor in zip(forms, factors, strict=True):
        for term, size in form.items():
            total[term] = total.get(term, 0) + size * factor
    return {term: size for term, size in total.items() if size != 0}


@dataclass(eq=False)
class Expr:
    """One element's worth of computation.

    `kind` is an elementwise primitive, or "literal" (`detail` is the number), "index" (the value of
    `form`), "load" (from the buffer `detail` at `form`) or "total" (the nest's reduction).
    """

    kind: str
    dtype: np.dtype
    operands: Sequence[Expr] = ()
    detail: Any = None
    form: Linear = field(default_factory=dict)

    @property
    def inputs(self) -> list[Expr]:
        return [*self.operands, *(term for term in self.form if isinstance(term, Expr))]


@dataclass(eq=False)
class Store:
    """`place` is the load that would read the element back."""

    place: Expr
    value: Expr
    combine: str | None = None


@dataclass
class Reduction:
    combine: str
    loops: list[int]
    factors: list[Expr]  # the one value to combine, or two to multiply and add
    total: Expr


@dataclass
class Nest:
    sizes: dict[int, Size]  # of each loop, outermost first
    stores: list[Store]
    reduction: Reduction | None = None

    @cached_property
    def reduced(self) -> list[int]:
        return [loop for loop in self.sizes if self.reduction and loop in self.reduction.loops]

    @cached_property
    def parallel(self) -> list[int]:
        return [loop for loop in self.sizes if loop not in self.reduced]

    @cached_property
    def inner(self) -> list[Expr]:
        """What the reduction computes for each element, inputs first."""
        return list(_ordered(self.reduction.factors if self.reduction else [], set()))

    @cached_property
    def outer(self) -> list[Expr]:
        """What the stores compute, inputs first."""
        roots = [x for store in self.stores for x in (store.value, *store.place.inputs)]
        return list(_ordered(roots, set()))

    @cached_property
    def expressions(self) -> list[Expr]:
        """Everything, inputs first, with the places of the stores."""
        return [*dict.fromkeys([*self.inner, *self.outer]), *(s.place for s in self.stores)]

    def joined(self) -> Nest:
        """The same nest, with one loop for any two that every address walks as one."""
        forms = [expr.form for expr in self.expressions]
        sizes = dict(self.sizes)
        for outer in self.sizes:
            for inner in sizes:
                if (
                    inner != outer
                    and (inner in self.reduced) == (outer in self.reduced)
                    and all(f.get(outer, 0) == f.get(inner, 0) * sizes[inner] for f in forms)
                ):
                    sizes[inner] *= sizes.pop(outer)
                    break
        return Nest(sizes, self.stores, self.reduction)

    def dependencies(self) -> dict[Expr, frozenset[int]]:
        """The loops along which each expression changes."""
        found: dict[Expr, frozenset[int]] = {}
        for expr in self.expressions:
            own = (
                self.parallel if expr.kind == "total" else [x for x in self.sizes if x in expr.form]
            )
            found[expr] = frozenset(own).union(*(found[x] for x in expr.inputs))
        return found


def _ordered(roots: Sequence[Expr], seen: set[Expr]) -> Iterator[Expr]:
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        expr, is_ready = pending.pop()
        if is_ready:
            yield expr
        elif expr not in seen:
            seen.add(expr)
            pending += [(expr, True), *((x, False) for x in reversed(expr.inputs))]

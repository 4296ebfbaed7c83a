"""Loop nests: a kernel as expressions over loop counters, with every address a linear form."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tensorlet.ir import Shape, Size, dims, product

from .machine import CACHED_BYTES


@dataclass(eq=False)
class Buffer:
    dtype: np.dtype
    shape: Shape
    strides: Sequence[Size] = ()  # in elements; empty until a layout is chosen

    @property
    def bytes(self) -> Size:
        return product(self.shape) * self.dtype.itemsize

    @property
    def is_cached(self) -> bool:
        return dims.typical(self.bytes) <= CACHED_BYTES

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
Index = Sequence[Linear]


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
    its one `index`), "load" (from the buffer `detail` at `index`) or "total" (of the reduction).
    """

    kind: str
    dtype: np.dtype
    operands: Sequence[Expr] = ()
    detail: Any = None
    index: Index = ()
    form: Linear = field(default_factory=dict)  # the index as one sum, once layouts are chosen

    @cached_property
    def inputs(self) -> list[Expr]:
        terms = [term for form in self.index for term in form if isinstance(term, Expr)]
        return [*self.operands, *terms]


def load(buffer: Buffer, index: Index) -> Expr:
    return Expr("load", buffer.dtype, detail=buffer, index=index)


def cast(expr: Expr, dtype: np.dtype) -> Expr:
    return expr if expr.dtype == dtype else Expr("cast", dtype, [expr])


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

    @property
    def is_product(self) -> bool:
        return len(self.factors) == 2

    @property
    def long_dtype(self) -> np.dtype:
        """That of a total over many parts. A sum in single precision would stop growing."""
        is_sum = self.combine == "add" and not self.is_product and self.total.dtype.kind == "f"
        return np.dtype(np.float64) if is_sum else self.total.dtype


@dataclass(eq=False)
class Nest:
    sizes: dict[int, Size]  # of each loop, outermost first
    stores: list[Store]
    reduction: Reduction | None = None
    strip: int | None = None  # the loop over the columns, if it fills or reads a product's panel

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

    @cached_property
    def accesses(self) -> list[Expr]:
        """The loads, and the places of the stores."""
        return [expr for expr in self.expressions if expr.kind == "load"]

    @cached_property
    def buffers(self) -> list[Buffer]:
        return list(dict.fromkeys(expr.detail for expr in self.accesses))

    @cached_property
    def signature(self) -> str:
        """Equal for addressed nests that differ only in their `buffers`."""
        numbers: dict[Any, Any] = {x: f"buffer{i}" for i, x in enumerate(self.buffers)}
        numbers |= {x: f"value{i}" for i, x in enumerate(self.expressions)}
        expressions = [
            (
                x.kind,
                x.dtype.char,
                [numbers[operand] for operand in x.operands],
                (numbers[x.detail], x.detail.is_cached) if x.kind == "load" else x.detail,
                [(numbers.get(term, term), size) for term, size in x.form.items()],
            )
            for x in self.expressions
        ]
        stores = [(numbers[x.place], numbers[x.value], x.combine) for x in self.stores]
        sizes = [(loop, size, dims.typical(size)) for loop, size in self.sizes.items()]
        r = self.reduction
        reduction = r and (r.combine, self.reduced, [numbers[x] for x in r.factors])
        return repr((sizes, self.strip, reduction, expressions, stores))

    def count(self, loops: Iterable[int]) -> int:
        """How many steps these loops typically make together."""
        return dims.typical(product([self.sizes[loop] for loop in loops]))

    def is_innermost(self, loop: int) -> bool:
        """Whether the loop walks along the rows of some matrix, if that is row-major."""
        indices = ([form for form in expr.index if form] for expr in self.accesses)
        return any(len(index) > 1 and loop in index[-1] for index in indices)

    def rewritten(self, change: Callable[[Expr, Expr], Expr]) -> Nest:
        """A copy, with `change(expr, its copy)` for each expression."""
        new: dict[Any, Any] = {}
        for expr in self.expressions:
            operands = [new[x] for x in expr.operands]
            index = [{new.get(term, term): n for term, n in form.items()} for form in expr.index]
            new[expr] = change(expr, replace(expr, operands=operands, index=index))
        stores = [Store(new[x.place], new[x.value], x.combine) for x in self.stores]
        reduction = self.reduction and replace(
            self.reduction,
            factors=[new[x] for x in self.reduction.factors],
            total=new[self.reduction.total],
        )
        return replace(self, stores=stores, reduction=reduction)

    def addressed(self) -> Nest:
        """For the layouts that the buffers have now, with one loop for any two that walk as one."""
        for expr in self.expressions:
            if expr.index:
                strides = expr.detail.strides if expr.kind == "load" else [1]
                expr.form = linear_sum(expr.index, strides)
        forms = [expr.form for expr in self.expressions if expr.form]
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
        return replace(self, sizes=sizes)

    def dependencies(self) -> dict[Expr, frozenset[int]]:
        """The loops along which each expression changes."""
        found: dict[Expr, frozenset[int]] = {}
        for expr in self.expressions:
            own = [x for form in expr.index for x in form if x in self.sizes]
            own += self.parallel if expr.kind == "total" else []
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

"""Gives tensors and variables Python's operators."""

from collections.abc import Callable
from typing import Any

from tensorlet.graph import dtypes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.sparse_tensor import SparseTensor
from tensorlet.graph.tensor import Operand, Tensor

from . import arithmetic, division, elementwise, linalg, slicing


def _plus(x: Tensor, y: Tensor, name: str) -> Tensor:
    kind = arithmetic.Add if x.dtype.base_dtype is dtypes.string else arithmetic.AddV2
    return kind.apply(x, y, name=name)


def _define_pair(name: str, build: Callable[..., Tensor]) -> None:
    """Defines `__name__` and `__rname__`. The other operand takes the tensor's dtype."""

    def forward(self: Operand, other: Any) -> Tensor:
        if isinstance(other, SparseTensor):
            return NotImplemented
        with name_scope(name, values=[self, other]) as scope:
            x = convert_to_tensor(self)
            return build(x, convert_to_tensor(other, name="y", preferred_dtype=x.dtype), name=scope)

    def reflected(self: Operand, other: Any) -> Tensor:
        with name_scope(name, values=[self, other]) as scope:
            y = convert_to_tensor(self)
            return build(convert_to_tensor(other, y.dtype, name="x"), y, name=scope)

    setattr(Operand, f"__{name}__", forward)
    setattr(Operand, f"__r{name}__", reflected)


_PAIRS: dict[str, Callable[..., Tensor]] = {
    "add": _plus,
    "sub": arithmetic.subtract,
    "mul": arithmetic.multiply,
    "pow": arithmetic.pow,
    "div": division.div,
    "truediv": division.truediv,
    "floordiv": division.floordiv,
    "mod": division.floormod,
    "matmul": linalg.matmul,
    "and": arithmetic.logical_and,
    "or": arithmetic.logical_or,
    "xor": arithmetic.logical_xor,
}
for _name, _build in _PAIRS.items():
    _define_pair(_name, _build)

# `==` stays identity, since tensors are the keys of feed dicts.
Operand.__lt__ = arithmetic.less
Operand.__le__ = arithmetic.less_equal
Operand.__gt__ = arithmetic.greater
Operand.__ge__ = arithmetic.greater_equal
Operand.__neg__ = elementwise.negative
Operand.__abs__ = elementwise.abs
Operand.__invert__ = arithmetic.logical_not
Operand.__getitem__ = slicing.getitem


def _define_sparse(name: str, method: str) -> None:
    def forward(self: SparseTensor, other: Any) -> SparseTensor:
        from .sparse_math import combine_with_dense

        with name_scope(name, values=[self.values, other]):
            return combine_with_dense(_PAIRS[name], self, other)

    setattr(SparseTensor, method, forward)


for _name in ("mul", "div", "truediv"):
    _define_sparse(_name, f"__{_name}__")
_define_sparse("mul", "__rmul__")

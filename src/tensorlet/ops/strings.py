"""Ops on strings."""

from typing import Any

import numpy as np

from tensorlet.graph import shapes
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

__all__ = ["string_join"]


class StringJoin(HostOp):
    signature = "inputs: [string] -> string"
    attributes = {"separator": b""}

    def infer(self) -> StaticShape:
        """Scalars go with any shape, and what has an unknown rank may be one."""
        others = [x.static_shape for x in self.inputs if x.static_shape != ()]
        return shapes.merge(*others) if others else ()

    def compute(self, resources: Resources, *inputs: np.ndarray) -> list[Any]:
        shapes.merge(None, *(x.shape for x in inputs if x.ndim))
        columns = np.broadcast_arrays(*inputs)
        joined = map(self.attrs["separator"].join, zip(*(x.flat for x in columns), strict=True))
        return [np.array(list(joined), object).reshape(columns[0].shape)]


def string_join(inputs: Any, separator: str | bytes = "", name: str | None = None) -> Tensor:
    separator = separator.encode() if isinstance(separator, str) else separator
    return StringJoin.apply(inputs, name=name, separator=separator)

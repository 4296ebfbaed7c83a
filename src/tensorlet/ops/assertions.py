"""The op that stops a run when a condition does not hold."""

from typing import Any

import numpy as np

from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape


class Assert(HostOp):
    signature = "condition: bool, data: [*T] ->"
    attributes = {"summarize": 3}

    def infer(self) -> list[StaticShape]:
        return []

    def compute(self, resources: Resources, condition: np.ndarray, *data: np.ndarray) -> list[Any]:
        if not condition.item():
            raise ValueError("assertion failed: " + " ".join(map(self._shown, data)))
        return []

    def _shown(self, array: np.ndarray) -> str:
        items = array.ravel()[: self.attrs["summarize"]]
        texts = [x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in items]
        return f"[{' '.join(texts)}{'...' if array.size > len(items) else ''}]"

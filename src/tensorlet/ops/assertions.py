"""The op that stops a run when a condition does not hold."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet.graph.operation import HostOp, Operation, Resources
from tensorlet.graph.shapes import StaticShape


def shown_item(item: Any) -> str:
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    return f"{item:.9g}" if isinstance(item, float) else str(int(item))


def summarized(array: np.ndarray, most: int) -> str:
    items = array.ravel()[: None if most < 0 else most].tolist()
    return f"[{' '.join(map(shown_item, items))}{'...' if array.size > len(items) else ''}]"


class Assert(HostOp):
    signature = "condition: bool, data: [*T] ->"
    attributes = {"summarize": 3}

    def infer(self) -> list[StaticShape]:
        return []

    def compute(self, resources: Resources, condition: np.ndarray, *data: np.ndarray) -> list[Any]:
        if not condition.item():
            shown = (summarized(array, self.attrs["summarize"]) for array in data)
            raise ValueError("assertion failed: " + " ".join(shown))
        return []


def assert_that(
    condition: Any, data: Sequence[Any], summarize: int | None = None, name: str | None = None
) -> Operation:
    """`tf.Assert`."""
    return Assert.build(
        condition, list(data), name=name, summarize=3 if summarize is None else summarize
    )

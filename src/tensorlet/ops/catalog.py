"""Finds op types by TensorFlow's names for them."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from tensorlet import ops
from tensorlet.graph.operation import OP_TYPES, Operation


@cache
def op_types() -> Mapping[str, type[Operation]]:
    """Every op type that Tensorlet runs: `"Conv2D" in op_types()`."""
    for module in pkgutil.walk_packages(ops.__path__, f"{ops.__name__}."):
        importlib.import_module(module.name)
    return OP_TYPES

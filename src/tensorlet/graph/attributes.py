"""How an op type declares the attributes that its signature does not imply.

    attributes = {"keep_dims": False, "limit": int, "batch_dims": OneOf(0)}

A value is TensorFlow's default, and a Python type stands for an attribute that has none. A shape
is a tuple, or None if its rank is unknown. A string is `bytes` where it need not be text.
"""

from collections.abc import Mapping
from typing import Any


class OneOf:
    """The only values of an attribute that Tensorlet implements. The first is the default."""

    def __init__(self, *values: Any) -> None:
        self.values = values


# For ops whose state has a name in the session.
SHARING = {"container": "", "shared_name": ""}
SEEDS = {"seed": 0, "seed2": 0}


def defaults(declared: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value.values[0] if isinstance(value, OneOf) else value
        for name, value in declared.items()
        if not isinstance(value, type)
    }


def python_type(declaration: Any) -> type:
    if isinstance(declaration, OneOf):
        return type(declaration.values[0])
    if declaration is None:
        return tuple
    return declaration if isinstance(declaration, type) else type(declaration)


def normalized(value: Any, declaration: Any) -> Any:
    """Builders pass on what users gave them, such as a 1 for True, or a NumPy number."""
    kind = python_type(declaration)
    return kind(value) if kind in (bool, int, float, list) else value

"""Slots: variables that accompany another variable or a tensor, and are named after it."""

from typing import Any

from tensorlet.graph.tensor import Tensor
from tensorlet.ops import filling, shaping, sources

from ..variable_scopes import get_variable, variable_scope
from ..variables import Variable


def create_slot(primary: Any, val: Any, name: str, colocate_with_primary: bool = True) -> Variable:
    return create_slot_with_initializer(primary, val, None, None, name)


def create_slot_with_initializer(
    primary: Any,
    initializer: Any,
    shape: Any,
    dtype: Any,
    name: str,
    colocate_with_primary: bool = True,
) -> Variable:
    # An empty name gives the variable the name of the scope itself.
    with variable_scope(None, f"{primary.op.name}/{name}"):
        return get_variable(
            "",
            shape if callable(initializer) else None,
            dtype,
            initializer,
            trainable=False,
            validate_shape=primary.shape.is_fully_defined(),
            use_resource=hasattr(primary, "handle") if isinstance(primary, Variable) else None,
        )


def create_filled_slot(primary: Any, value: float, name: str, dtype: Any = None) -> Variable:
    dtype = dtype or primary.dtype.base_dtype

    def fill() -> Tensor:
        if primary.shape.is_fully_defined():
            return sources.constant(value, dtype, primary.shape)
        source = primary.initialized_value() if isinstance(primary, Variable) else primary
        return filling.fill(shaping.shape(source), sources.constant(value, dtype))

    return create_slot_with_initializer(primary, fill, None, dtype, name)


def create_zeros_slot(
    primary: Any, name: str, dtype: Any = None, colocate_with_primary: bool = True
) -> Variable:
    return create_filled_slot(primary, 0, name, dtype)

"""`tensorflow.python.ops.resource_variable_ops`."""

from typing import Any

from tensorlet.graph.operation import Operation
from tensorlet.ops import state

from ..variables import Variable


def is_resource_variable(var: Any) -> bool:
    return isinstance(var, Variable) and hasattr(var, "handle")


class _ResourceVariables(type):
    """Resource variables are of the one class Variable."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return is_resource_variable(instance)

    def __call__(cls, *arguments: Any, **options: Any) -> Variable:
        options["use_resource"] = True
        return Variable(*arguments, **options)


class ResourceVariable(metaclass=_ResourceVariables):
    pass


def resource_scatter_add(
    resource: Any, indices: Any, updates: Any, name: str | None = None
) -> Operation:
    return state.ScatterAdd.build(resource, indices, updates, name=name)


def resource_scatter_sub(
    resource: Any, indices: Any, updates: Any, name: str | None = None
) -> Operation:
    return state.ScatterSub.build(resource, indices, updates, name=name)


def resource_scatter_update(
    resource: Any, indices: Any, updates: Any, name: str | None = None
) -> Operation:
    return state.ScatterUpdate.build(resource, indices, updates, name=name)

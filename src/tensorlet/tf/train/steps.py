"""The count of training steps."""

from typing import Any

from tensorlet.graph import dtypes
from tensorlet.graph.graph import Graph, GraphKeys, get_default_graph

from ..initializers import Zeros
from ..variable_scopes import get_variable
from ..variables import Variable

__all__ = [
    "create_global_step",
    "get_global_step",
    "get_or_create_global_step",
    "global_step",
]


def global_step(sess: Any, global_step_tensor: Any) -> int:
    return int(sess.run(global_step_tensor))


def get_global_step(graph: Graph | None = None) -> Any:
    """The one variable in the GLOBAL_STEP collection, or else the tensor with that name."""
    graph = graph or get_default_graph()
    try:
        steps = graph.get_collection(GraphKeys.GLOBAL_STEP)
        steps = steps or [graph.get_tensor_by_name(f"{GraphKeys.GLOBAL_STEP}:0")]
    except KeyError:
        return None
    if len(steps) > 1:
        return None
    if not steps[0].dtype.is_integer or steps[0].shape.rank:
        raise TypeError(f"The global step must be an integer scalar, but is {steps[0]!r}.")
    return steps[0]


def create_global_step(graph: Graph | None = None) -> Variable:
    graph = graph or get_default_graph()
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    keys = [GraphKeys.GLOBAL_VARIABLES, GraphKeys.GLOBAL_STEP]
    with graph.as_default():
        return get_variable(
            GraphKeys.GLOBAL_STEP, [], dtypes.int64, Zeros, trainable=False, collections=keys
        )


def get_or_create_global_step(graph: Graph | None = None) -> Any:
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step

"""Slim's ways of making, finding and loading variables."""

from collections.abc import Callable
from typing import Any

from tensorlet import tf
from tensorlet.graph.graph import GraphKeys

from .arguments import add_arg_scope

__all__ = [
    "add_model_variable",
    "assign_from_checkpoint",
    "assign_from_checkpoint_fn",
    "get_local_variables",
    "get_model_variables",
    "get_trainable_variables",
    "get_unique_variable",
    "get_variables",
    "get_variables_by_name",
    "get_variables_by_suffix",
    "get_variables_to_restore",
    "local_variable",
    "model_variable",
    "variable",
]


@add_arg_scope
def variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Any = None,
    device: Any = None,
    **options: Any,
) -> tf.Variable:
    with tf.device(device):
        return tf.get_variable(
            name, shape, dtype, initializer, regularizer, trainable, collections, **options
        )


@add_arg_scope
def model_variable(
    name: str, *arguments: Any, collections: Any = None, **options: Any
) -> tf.Variable:
    keys = [*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    return variable(name, *arguments, collections=keys, **options)


def local_variable(
    initial_value: Any, validate_shape: bool = True, name: str | None = None
) -> tf.Variable:
    return tf.Variable(initial_value, False, [GraphKeys.LOCAL_VARIABLES], validate_shape, name=name)


def add_model_variable(var: tf.Variable) -> None:
    if var not in tf.model_variables():
        tf.add_to_collection(GraphKeys.MODEL_VARIABLES, var)


def get_variables(
    scope: Any = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES
) -> list[Any]:
    pattern = getattr(scope, "name", scope)
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return tf.get_collection(collection, pattern)


def get_model_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_local_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_variables_by_suffix(suffix: str, scope: Any = None) -> list[Any]:
    return get_variables(scope, suffix)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Any]:
    return [v for v in get_variables(scope) if f"/{v.op.name}".endswith(f"/{given_name}")]


def get_unique_variable(var_op_name: str) -> tf.Variable:
    for found in get_variables(var_op_name):
        if found.op.name == var_op_name:
            return found
    raise ValueError(f"There is no variable named {var_op_name}.")


def get_variables_to_restore(include: Any = None, exclude: Any = None) -> list[Any]:
    excluded = {v for scope in exclude or () for v in get_variables(scope)}
    return [
        v
        for scope in ([None] if include is None else include)
        for v in get_variables(scope)
        if v not in excluded
    ]


def assign_from_checkpoint(
    model_path: str, var_list: Any, ignore_missing_vars: bool = False
) -> tuple[Any, dict[Any, Any]]:
    """An op that assigns the saved values, and the feeds that it needs."""
    reader = tf.train.NewCheckpointReader(model_path)
    feeds = {}
    assigned = []
    named = var_list if isinstance(var_list, dict) else {v.op.name: v for v in var_list}
    for name, v in named.items():
        if reader.has_tensor(name):
            slot = tf.placeholder(v.dtype.base_dtype, v.shape, f"placeholder/{v.op.name}")
            feeds[slot] = reader.get_tensor(name)
            assigned.append(v.assign(slot))
        elif ignore_missing_vars:
            tf.logging.warning("Variable %s missing in checkpoint %s", name, model_path)
        else:
            raise ValueError(f"The checkpoint {model_path} has no variable {name}.")
    return tf.group(*assigned), feeds


def assign_from_checkpoint_fn(
    model_path: str,
    var_list: Any,
    ignore_missing_vars: bool = False,
    reshape_variables: bool = False,
) -> Callable[[Any], None] | None:
    if not var_list:
        raise ValueError("var_list cannot be empty")
    if ignore_missing_vars:
        reader = tf.train.NewCheckpointReader(model_path)
        named = var_list if isinstance(var_list, dict) else {v.op.name: v for v in var_list}
        var_list = {name: v for name, v in named.items() if reader.has_tensor(name)}
        for name in sorted(named.keys() - var_list.keys()):
            tf.logging.warning("Variable %s missing in checkpoint %s", name, model_path)
        if not var_list:
            return None
    saver = tf.train.Saver(var_list, reshape=reshape_variables)
    return lambda session: saver.restore(session, model_path)

"""The rarer ways to open a scope, and to ask for a variable in one."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Any

from tensorlet import tf


class VariableSynchronization(Enum):
    AUTO, NONE, ON_WRITE, ON_READ = range(4)


class VariableAggregation(Enum):
    NONE, SUM, MEAN, ONLY_FIRST_REPLICA = range(4)


@contextmanager
def init_scope() -> Iterator[None]:
    with tf.control_dependencies(None):
        yield


def op_scope(values: Any, name: str | None, default_name: str | None = None) -> Any:
    return tf.name_scope(name, default_name, values)


def variable_op_scope(
    values: Any, name_or_scope: Any, default_name: str | None = None, **options: Any
) -> Any:
    return tf.variable_scope(name_or_scope, default_name, values, **options)


def get_local_variable(name: str, *arguments: Any, collections: Any = None, **options: Any) -> Any:
    keys = [*(collections or ()), tf.GraphKeys.LOCAL_VARIABLES]
    options |= {"trainable": False, "collections": keys}
    return tf.get_variable(name, *arguments, **options)


def no_regularizer(_: Any) -> None:
    """Keeps a scope's regularizer from applying to a variable."""

"""`tf.contrib.framework`."""

from tensorlet.graph import nest

from ..._namespace import missing_names as _missing_names
from ...train.checkpoint_reader import (
    init_from_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)
from ...train.steps import create_global_step, get_global_step, get_or_create_global_step
from .arguments import add_arg_scope, arg_scope, current_arg_scope, has_arg_scope
from .variables import *

__getattr__ = _missing_names(
    __name__,
    members={"tensorlet.tf.conversion": "is_tensor", "tensorlet.ops.sorting": "argsort sort"},
)

"""`tf.contrib.framework`."""

from .._namespace import missing_names as _missing_names
from ..train.checkpoint_reader import (
    init_from_checkpoint,
    list_variables,
    load_checkpoint,
    load_variable,
)
from ..train.steps import create_global_step, get_global_step, get_or_create_global_step

__getattr__ = _missing_names(__name__)

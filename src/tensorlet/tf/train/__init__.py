"""`tf.train`."""

from .._namespace import missing_names as _missing_names
from . import queue_runners as queue_runner
from .coordinator import *
from .inputs import *
from .optimizers import *
from .queue_runners import *
from .steps import *

__getattr__ = _missing_names(__name__)

"""Many programs get their checkpoint reader from here."""

from .._namespace import missing_names as _missing_names
from ..train.checkpoint_reader import NewCheckpointReader

__getattr__ = _missing_names(__name__)

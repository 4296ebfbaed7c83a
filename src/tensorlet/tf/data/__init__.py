"""`tf.data`. A pipeline is a chain of iterators, and its functions are parts of the graph."""

from .._namespace import missing_names as _missing_names
from .datasets import Dataset
from .iterators import (
    Iterator,
    get_output_classes,
    get_output_shapes,
    get_output_types,
    make_initializable_iterator,
    make_one_shot_iterator,
)
from .records import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset

__getattr__ = _missing_names(__name__, ["experimental"])

"""`tf.strings`."""

from tensorlet.ops.parsing import string_to_number as to_number
from tensorlet.ops.strings import (
    as_string,
    length,
    lower,
    reduce_join,
    regex_full_match,
    regex_replace,
    split,
    strip,
    substr,
    upper,
)
from tensorlet.ops.strings import string_join as join

from ._namespace import missing_names as _missing_names

__getattr__ = _missing_names(__name__)

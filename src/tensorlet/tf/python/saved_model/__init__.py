"""`tensorflow.python.saved_model`."""

from ..._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__,
    [
        "builder",
        "constants",
        "loader",
        "signature_constants",
        "signature_def_utils",
        "tag_constants",
        "utils",
    ],
)

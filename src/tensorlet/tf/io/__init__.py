"""`tf.io`."""

from tensorlet.ops.examples import *
from tensorlet.ops.files import matching_files, read_file
from tensorlet.ops.graph_files import write_graph
from tensorlet.ops.parsing import decode_csv, decode_raw

from .._namespace import missing_names as _missing_names
from ..python_io import *
from ..train import match_filenames_once

__getattr__ = _missing_names(
    __name__,
    ["gfile"],
    members={
        "tensorlet.tf.image.files": "decode_bmp decode_gif decode_image decode_jpeg "
        "decode_png encode_jpeg",
        "tensorlet.ops.serializing": "parse_tensor serialize_tensor",
    },
)

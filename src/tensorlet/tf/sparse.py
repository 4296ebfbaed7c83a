"""`tf.sparse`."""

from tensorlet.ops.sparse import SparseTensor
from tensorlet.ops.sparse import sparse_tensor_to_dense as to_dense

from ._namespace import missing_names as _missing_names

_PREFIXED = (
    "add concat fill_empty_rows placeholder reduce_sum reorder reshape retain softmax "
    "to_indicator transpose"
)

__getattr__ = _missing_names(
    __name__,
    members={
        "tensorlet.ops.sparse_math": " ".join(f"{name}=sparse_{name}" for name in _PREFIXED.split())
        + " from_dense matmul=sparse_tensor_dense_matmul "
        "sparse_dense_matmul=sparse_tensor_dense_matmul",
        "tensorlet.ops.segments": "segment_mean=sparse_segment_mean "
        "segment_sqrt_n=sparse_segment_sqrt_n segment_sum=sparse_segment_sum",
    },
)

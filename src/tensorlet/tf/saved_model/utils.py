"""Tensors, to and from the TensorInfo messages of signatures."""

from typing import Any

from tensorlet.formats import messages, tensors
from tensorlet.graph.graph import Graph, get_default_graph
from tensorlet.graph.scopes import with_scope
from tensorlet.graph.sparse_tensor import SparseTensor

__all__ = ["build_tensor_info", "get_tensor_from_tensor_info"]

_SPARSE_PARTS = ("indices", "values", "dense_shape")


def build_tensor_info(tensor: Any) -> messages.Message:
    shape = tensors.shape_proto(tensor.get_shape().sizes)
    info = messages.TensorInfo(dtype=tensor.dtype.as_datatype_enum, tensor_shape=shape)
    if isinstance(tensor, SparseTensor):
        for part in _SPARSE_PARTS:
            setattr(info.coo_sparse, f"{part}_tensor_name", getattr(tensor, part).name)
    else:
        info.name = tensor.name
    return info


def get_tensor_from_tensor_info(
    tensor_info: messages.Message, graph: Graph | None = None, import_scope: str | None = None
) -> Any:
    def find(name: str) -> Any:
        return (graph or get_default_graph()).get_tensor_by_name(with_scope(name, import_scope))

    if not tensor_info.HasField("coo_sparse"):
        return find(tensor_info.name)
    sparse = tensor_info.coo_sparse
    return SparseTensor(*(find(getattr(sparse, f"{part}_tensor_name")) for part in _SPARSE_PARTS))

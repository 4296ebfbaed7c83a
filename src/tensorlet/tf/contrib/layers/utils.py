"""`slim.utils`: a network's end points, which are tensors with aliases in a collection."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.control.branching import smart_cond

from ..._namespace import missing_names as _missing_names


def collect_named_outputs(collections: Any, alias: str, outputs: Tensor) -> Tensor:
    if collections:
        vars(outputs).setdefault("aliases", []).append(alias.rstrip("/"))
        tf.add_to_collections(collections, outputs)
    return outputs


def get_tensor_aliases(tensor: Tensor) -> list[str]:
    return getattr(tensor, "aliases", [tensor.name.removesuffix(":0")])


def convert_collection_to_dict(collection: str, clear_collection: bool = False) -> dict[str, Any]:
    found = {alias: x for x in tf.get_collection(collection) for alias in get_tensor_aliases(x)}
    if clear_collection:
        tf.get_default_graph().clear_collection(collection)
    return found


def last_dimension(shape: tf.TensorShape, min_rank: int = 1) -> int:
    size = shape.with_rank_at_least(min_rank)[-1].value
    if size is None:
        raise ValueError(f"The last size of the shape {shape} must be known.")
    return size


__getattr__ = _missing_names(__name__)

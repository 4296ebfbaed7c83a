"""Ops that give serialized `Summary` messages, for TensorBoard."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tensorlet.formats import messages, summaries
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.graph import GraphKeys
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.scopes import get_collection, name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

# The names of 0.x. Those of 1.x belong in `tf.summary`.
__all__ = [
    "histogram_summary",
    "image_summary",
    "merge_all_summaries",
    "merge_summary",
    "scalar_summary",
]

Collections = Iterable[str] | None


class _SummaryOp(HostOp):
    def infer(self) -> StaticShape:
        return ()

    def gradient(self, grad: Any) -> list[None]:
        return [None] * len(self.inputs)


def _one(tag: np.ndarray) -> bytes:
    if tag.ndim:
        raise ValueError(f"A tag must be a scalar, but has shape {shapes.describe(tag.shape)}")
    return tag.item()


def _collected(summary: Tensor, collections: Collections) -> Tensor:
    keys = [GraphKeys.SUMMARIES] if collections is None else collections
    summary.graph.add_to_collections(keys, summary)
    return summary


def _cleaned(name: str) -> str:
    """Programs often name a summary after a tensor, such as `weights:0`."""
    return re.sub(r"[^-/.\w]", "_", name, flags=re.ASCII).lstrip("/")


def _named(build: Callable[..., Tensor], name: str, value: Any, family: str | None) -> Tensor:
    """A summary whose tag is its op's name."""
    prefix = "" if family is None else _cleaned(family) + "/"
    with name_scope(prefix + _cleaned(name), values=[value]) as scope:
        return build(prefix + scope.rstrip("/"), value, name=scope)


class ScalarSummary(_SummaryOp):
    signature = "tags: string, values: T -> string"
    allowed = {"T": dtypes.NUMBERS}

    def compute(self, resources: Resources, tags: np.ndarray, values: np.ndarray) -> list[bytes]:
        if tags.shape != values.shape:
            raise ValueError(
                "A scalar summary needs one value for each tag, but the tags have shape "
                f"{shapes.describe(tags.shape)} and the values {shapes.describe(values.shape)}"
            )
        return [summaries.scalars(tags.flat, values.flat)]


def scalar_summary(
    tags: Any, values: Any, collections: Collections = None, name: str | None = None
) -> Tensor:
    return _collected(ScalarSummary.apply(tags, values, name=name), collections)


def scalar(
    name: str, tensor: Any, collections: Collections = None, family: str | None = None
) -> Tensor:
    return _named(partial(scalar_summary, collections=collections), name, tensor, family)


class HistogramSummary(_SummaryOp):
    signature = "tag: string, values: T -> string"
    allowed = {"T": dtypes.NUMBERS}
    attributes = {"T": dtypes.float32}

    def compute(self, resources: Resources, tag: np.ndarray, values: np.ndarray) -> list[bytes]:
        return [summaries.histogram(_one(tag), values)]


def histogram_summary(
    tag: Any, values: Any, collections: Collections = None, name: str | None = None
) -> Tensor:
    with name_scope(name, "HistogramSummary", [tag, values]) as scope:
        values = convert_to_tensor(values, name="values", preferred_dtype=dtypes.float32)
        return _collected(HistogramSummary.apply(tag, values, name=scope), collections)


def histogram(
    name: str, values: Any, collections: Collections = None, family: str | None = None
) -> Tensor:
    return _named(partial(histogram_summary, collections=collections), name, values, family)


class ImageSummary(_SummaryOp):
    signature = "tag: string, tensor: T -> string"
    allowed = {"T": (dtypes.uint8, *dtypes.FLOATS)}
    attributes = {
        "T": dtypes.float32,
        "max_images": 3,
        "bad_color": np.array([255, 0, 0, 255], np.uint8),
    }

    def infer(self) -> StaticShape:
        if self.attrs["max_images"] < 1:
            raise ValueError("The number of images must be at least 1")
        return ()

    def compute(self, resources: Resources, tag: np.ndarray, batch: np.ndarray) -> list[bytes]:
        most, bad_color = self.attrs["max_images"], self.attrs["bad_color"]
        return [summaries.images(_one(tag), batch, most, bad_color)]


def image_summary(
    tag: Any,
    tensor: Any,
    max_images: int = 3,
    collections: Collections = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "ImageSummary", [tag, tensor]) as scope:
        batch = convert_to_tensor(tensor, name="tensor", preferred_dtype=dtypes.float32)
        summary = ImageSummary.apply(tag, batch, name=scope, max_images=int(max_images))
        return _collected(summary, collections)


def image(
    name: str,
    tensor: Any,
    max_outputs: int = 3,
    collections: Collections = None,
    family: str | None = None,
) -> Tensor:
    build = partial(image_summary, max_images=max_outputs, collections=collections)
    return _named(build, name, tensor, family)


class TensorSummaryV2(_SummaryOp):
    signature = "tag: string, tensor: T, serialized_summary_metadata: string -> string"

    def compute(
        self, resources: Resources, tag: np.ndarray, tensor: np.ndarray, metadata: np.ndarray
    ) -> list[bytes]:
        return [summaries.tensor(_one(tag), tensor, metadata.item())]


def text(name: str, tensor: Any, collections: Collections = None) -> Tensor:
    tensor = convert_to_tensor(tensor, dtypes.string)
    metadata = messages.SummaryMetadata(plugin_data={"plugin_name": "text"}).SerializeToString()

    def build(tag: str, texts: Tensor, name: str) -> Tensor:
        return _collected(TensorSummaryV2.apply(tag, texts, metadata, name=name), collections)

    return _named(build, name, tensor, None)


class MergeSummary(_SummaryOp):
    signature = "inputs: [string] -> string"

    def infer(self) -> StaticShape:
        if not self.inputs:
            raise ValueError("There must be at least one summary to merge")
        return ()

    def compute(self, resources: Resources, *inputs: np.ndarray) -> list[bytes]:
        return [summaries.merged([summary for array in inputs for summary in array.flat])]


def merge(
    inputs: Sequence[Any], collections: Collections = None, name: str | None = None
) -> Tensor:
    name = name and _cleaned(name)
    with name_scope(name, "Merge", inputs):
        return _collected(MergeSummary.apply(inputs, name=name), collections or [])


def merge_all(
    key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    collected = get_collection(key, scope)
    return merge(collected, name=name) if collected else None


def merge_summary(
    inputs: Sequence[Any], collections: Collections = None, name: str | None = None
) -> Tensor:
    return merge(inputs, collections, name or "MergeSummary")


def merge_all_summaries(key: str = GraphKeys.SUMMARIES) -> Tensor | None:
    return merge_all(key, name="MergeSummary")

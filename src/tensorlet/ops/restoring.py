"""The ops that read checkpoints, and what to say when a checkpoint does not fit the graph."""

import difflib
import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tensorlet.formats import checkpoints, tensors
from tensorlet.formats.checkpoints.slices import Slice
from tensorlet.formats.checkpoints.stored import Checkpoint, Selection
from tensorlet.graph import constants, errors, shapes
from tensorlet.graph.dtypes import DType
from tensorlet.graph.operation import Operation, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.streaming import LoadingOp, Source
from tensorlet.graph.tensor import Tensor

from . import shaping, sources, state
from .saving import named_slices, path_in, reporting

# Each search goes through every name of the checkpoint.
_MOST_SEARCHES = 20


class Wanted(NamedTuple):
    """What the graph needs of one tensor in a checkpoint. None accepts anything."""

    name: str
    dtype: DType | None = None
    shape: StaticShape = None
    may_reshape: bool = False


def load(prefix: str) -> Checkpoint:
    with reporting(prefix):
        return checkpoints.load(prefix)


def check_fit(checkpoint: Checkpoint, wanted: Iterable[Wanted]) -> None:
    """Raises an error that lists everything that is missing or of another shape or type."""
    misfits = [want for want in wanted if not _fits(checkpoint, want.name, want)]
    if not misfits:
        return
    lines = [f"The checkpoint {checkpoint.prefix} does not fit the graph:"]
    for position, want in enumerate(misfits):
        nearest = _nearest(checkpoint, want) if position < _MOST_SEARCHES else []
        hint = f"; nearest: {', '.join(nearest)}" if nearest else ""
        lines.append(_complaint(checkpoint, want) + hint)
    is_missing = any(want.name not in checkpoint.tensors for want in misfits)
    kind = errors.NotFoundError if is_missing else errors.InvalidArgumentError
    raise kind(None, None, "\n  ".join(lines))


def _fits(checkpoint: Checkpoint, name: str, want: Wanted) -> bool:
    if name not in checkpoint.tensors:
        return False
    number, shape = checkpoint.tensors[name]
    if want.dtype is not None and number != want.dtype.as_datatype_enum:
        return False
    if want.may_reshape:
        return shapes.count(want.shape) in (None, math.prod(shape))
    return shapes.compatible(want.shape, shape)


def _complaint(checkpoint: Checkpoint, want: Wanted) -> str:
    if want.name not in checkpoint.tensors:
        return f"Key {want.name} not found in checkpoint"
    number, shape = checkpoint.tensors[want.name]
    if want.dtype is not None and number != want.dtype.as_datatype_enum:
        saved, needed = map(tensors.type_name, (number, want.dtype.as_datatype_enum))
    else:
        saved, needed = map(shapes.describe, (shape, want.shape))
    return f"{want.name} is {saved} in the checkpoint, but {needed} in the graph"


def _nearest(checkpoint: Checkpoint, want: Wanted) -> list[str]:
    """Names of tensors that would fit come first. A scope too many or too few is no distance."""
    others = [name for name in checkpoint.tensors if name != want.name]
    fitting = [name for name in others if _fits(checkpoint, name, want)]
    for names in fitting, [] if want.name in checkpoint.tensors else others:
        moved = [x for x in names if x.endswith(f"/{want.name}") or want.name.endswith(f"/{x}")]
        if found := moved[:3] or difflib.get_close_matches(want.name, names, cutoff=0.5):
            return found
    return []


class _Reported:
    """A source whose failures are TensorFlow's errors."""

    def __init__(self, prefix: str, selection: Selection) -> None:
        self.shape = selection.shape
        self.verify = reporting(prefix)(selection.verify)
        self.read_into = reporting(prefix)(selection.read_into)


class RestoreV2(LoadingOp):
    """As in TensorFlow, each of these ops reads checkpoints of both versions."""

    signature = "prefix: string, tensor_names: string, shape_and_slices: string -> [*dtypes]"

    def infer(self) -> list[StaticShape]:
        shapes.with_rank(self.inputs[0].static_shape, 0)
        count = len(self.attrs["dtypes"]) if "dtypes" in self.attrs else 1
        return [part and part.shape for _, part in self._constant_slices(count)] or [None] * count

    def _constant_slices(self, count: int) -> list[tuple[str, Slice | None]]:
        """Empty unless the graph settles them."""
        arrays: list[Any] = [constants.constant_value(tensor) for tensor in self.inputs[1:]]
        return [] if any(x is None for x in arrays) else _requests(arrays, count)

    def wanted(self, ops: set[Any]) -> list[Wanted]:
        """What it needs of a checkpoint for `ops`, which assign its outputs, to succeed."""
        requests = self._constant_slices(len(self.outputs))
        found = []
        for (name, part), x in zip(requests, self.outputs, strict=False):
            shape, may_reshape = (part.full_shape, False) if part else _needed_shape(x, ops)
            found.append(Wanted(name, x.dtype, shape, may_reshape))
        return found

    def locate(self, opened: Resources, prefix: np.ndarray, *inputs: Any) -> list[Source]:
        path = path_in(prefix)
        requests = _requests(inputs, len(self.outputs))
        # Older graphs have an op for each variable.
        checkpoint = opened.lookup(path, partial(load, path))
        pairs = zip(requests, self.outputs, strict=True)
        wanted = [Wanted(name, x.dtype, part and part.full_shape) for (name, part), x in pairs]
        check_fit(checkpoint, wanted)
        with reporting(path):
            return [_Reported(path, checkpoint.select(*request)) for request in requests]


class RestoreSlice(RestoreV2):
    signature = "file_pattern: string, tensor_name: string, shape_and_slice: string -> dt"
    attributes = {"preferred_shard": -1}


class Restore(RestoreSlice):
    signature = "file_pattern: string, tensor_name: string -> dt"


def _requests(inputs: Sequence[np.ndarray], count: int) -> list[tuple[str, Slice | None]]:
    return named_slices(inputs[0], inputs[1] if inputs[1:] else None, count)


def _needed_shape(tensor: Tensor, ops: set[Operation]) -> tuple[StaticShape, bool]:
    """The shape of the variable that gets this tensor, and whether it is reshaped on its way."""
    for op in tensor.consumers():
        if op in ops and isinstance(op, sources.Identity):
            return _needed_shape(op.outputs[0], ops)
        if op in ops and isinstance(op, shaping.Reshape):
            return op.outputs[0].static_shape, True
        if op in ops and isinstance(op, state.Assign) and op.attrs.get("validate_shape", True):
            return op.input_shapes[0], False
    return None, False

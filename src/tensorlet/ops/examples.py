"""Tensors from serialized `Example` messages."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorlet.formats import messages
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.dtypes import DType, as_dtype
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.sparse_tensor import SparseTensor
from tensorlet.graph.tensor import Tensor
from tensorlet.graph.tensor_shape import as_static_shape

from . import shaping, sources

__all__ = [
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "VarLenFeature",
    "parse_example",
    "parse_single_example",
]

# The field of a `Feature` that holds each type.
_FIELDS = {dtypes.float32: "float_list", dtypes.int64: "int64_list", dtypes.string: "bytes_list"}


class FixedLenFeature(NamedTuple):
    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    dtype: Any


class _Parser(HostOp):
    """Gives the sparse features' indices, values and shapes, and then the dense features."""

    def _shapes(self, batch: tuple[int | None, ...]) -> list[StaticShape]:
        for dtype in self.attrs["sparse_types"] + self.attrs["Tdense"]:
            if dtype not in _FIELDS:
                raise TypeError(f"A feature must be float32, int64 or string, not {dtype.name}.")
        for shape in self.attrs["dense_shapes"]:
            if shape is None or None in shape[1:]:
                raise ValueError(f"A feature's shape must be known, not {shapes.describe(shape)}")
        rank, count = len(batch) + 1, len(self.attrs["sparse_types"])
        sparse = [shape for shape in [(None, rank), (None,), (rank,)] for _ in range(count)]
        return [*sparse, *((*batch, *shape) for shape in self.attrs["dense_shapes"])]

    def _parse(
        self,
        serialized: np.ndarray,
        names: Sequence[bytes],
        keys: Sequence[bytes],
        defaults: Sequence[np.ndarray],
    ) -> list[np.ndarray]:
        """`keys` has the sparse features first."""
        examples = _Examples(serialized, names)
        types = self.attrs["sparse_types"]
        sparse = list(map(examples.sparse, keys, types))
        dense = map(examples.dense, keys[len(types) :], self.attrs["dense_shapes"], defaults)
        return [*(array for part in zip(*sparse, strict=True) for array in part), *dense]


class _Examples:
    """One example or a vector of them, from which features are taken."""

    def __init__(self, serialized: np.ndarray, names: Sequence[bytes]) -> None:
        self._batch = serialized.shape
        self._names = names
        self._features = []
        for i, record in enumerate(serialized.flat):
            try:
                self._features.append(messages.parse(messages.Example, record).features.feature)
            except ValueError:
                raise ValueError(f"Could not parse {self._label(i)}: {record[:80]!r}") from None

    def sparse(self, key: bytes, dtype: DType) -> tuple[np.ndarray, ...]:
        rows = [row or () for row in self._rows(key, dtype)]
        lengths = np.array([len(row) for row in rows], np.int64)
        examples = np.repeat(np.arange(len(rows)), lengths)
        columns = np.arange(len(examples)) - (lengths.cumsum() - lengths)[examples]
        indices = np.column_stack([examples, columns] if self._batch else [columns])
        values = np.array([value for row in rows for value in row], dtype.numpy)
        return indices, values, np.array([*self._batch, lengths.max(initial=0)])

    def dense(self, key: bytes, shape: Any, default: np.ndarray) -> np.ndarray:
        """A shape that starts with None is that of a sequence, which `default` pads."""
        rows = self._rows(key, as_dtype(default.dtype))
        if shape[:1] == (None,):
            return self._padded(key, [row or [] for row in rows], shape[1:], default)
        size = math.prod(shape)
        for i, row in enumerate(rows):
            if row is None and not default.size:
                raise self._error(i, key, "is required but could not be found")
            if row is None:
                rows[i] = default.ravel().tolist()
            elif len(row) != size:
                raise self._error(i, key, f"has {len(row)} values, but its shape is {list(shape)}")
        return np.array(rows, default.dtype).reshape(self._batch + shape)

    def _padded(self, key: bytes, rows: list[Any], item: Any, padding: np.ndarray) -> np.ndarray:
        size = math.prod(item) or 1
        longest = max(map(len, rows), default=0)
        array = np.full((len(rows), longest), padding.reshape(()))
        for i, row in enumerate(rows):
            if len(row) % size:
                raise self._error(i, key, f"has {len(row)} values, not a multiple of {size}")
            array[i, : len(row)] = np.array(row, array.dtype)
        return array.reshape(*self._batch, longest // size, *item)

    def _rows(self, key: bytes, dtype: DType) -> list[Any]:
        """Each example's list of values, or None where it lacks the feature."""
        name, wanted = key.decode(), _FIELDS[dtype]
        rows: list[Any] = []
        for i, features in enumerate(self._features):
            feature = features.get(name)
            kind = None if feature is None else feature.WhichOneof("kind")
            if kind not in (wanted, None):
                raise self._error(i, key, f"is stored as {kind}, but {dtype.name} was asked for")
            rows.append(kind and getattr(feature, kind).value[:])
        return rows

    def _label(self, i: int) -> str:
        return f"example {self._names[i].decode(errors='replace') if self._names else i}"

    def _error(self, i: int, key: bytes, complaint: str) -> ValueError:
        return ValueError(f"Feature '{key.decode()}' of {self._label(i)} {complaint}")


class ParseExample(_Parser):
    signature = (
        "serialized: string, names: string, sparse_keys: [string]Nsparse, "
        "dense_keys: [string]Ndense, dense_defaults: [*Tdense] "
        "-> [int64]Nsparse, [*sparse_types], [int64]Nsparse, [*Tdense]"
    )
    attributes = {"dense_shapes": list}

    def infer(self) -> list[StaticShape]:
        return self._shapes(shapes.with_rank(self.inputs[0].static_shape, 1))

    def compute(
        self, resources: Resources, serialized: np.ndarray, names: np.ndarray, *rest: np.ndarray
    ) -> list[np.ndarray]:
        shapes.with_rank(serialized.shape, 1)
        if names.size and names.shape != serialized.shape:
            raise ValueError(f"There are {names.size} names for {serialized.size} examples")
        count = self.attrs["Nsparse"] + self.attrs["Ndense"]
        keys = [key.item() for key in rest[:count]]
        return self._parse(serialized, names.tolist(), keys, rest[count:])


class ParseSingleExample(_Parser):
    signature = (
        "serialized: string, dense_defaults: [*Tdense] "
        "-> [int64]num_sparse, [*sparse_types], [int64]num_sparse, [*Tdense]"
    )
    attributes = {"num_sparse": int, "sparse_keys": list, "dense_keys": list, "dense_shapes": list}

    def infer(self) -> list[StaticShape]:
        return self._shapes(shapes.with_rank(self.inputs[0].static_shape, 0))

    def compute(
        self, resources: Resources, serialized: np.ndarray, *defaults: np.ndarray
    ) -> list[np.ndarray]:
        shapes.with_rank(serialized.shape, 0)
        keys = [*self.attrs["sparse_keys"], *self.attrs["dense_keys"]]
        return self._parse(serialized, (), keys, defaults)


class _Request:
    """The features that a program asks for, as the ops take them."""

    def __init__(self, features: Mapping[str, Any]) -> None:
        if not features:
            raise ValueError(f"Missing: features was {features}")
        for key, feature in features.items():
            _check(key, feature)
        self.sparse = sorted(key for key in features if isinstance(features[key], VarLenFeature))
        self.dense = sorted(features.keys() - self.sparse)
        self.defaults = [_default(key, features[key]) for key in self.dense]
        self.attrs = {
            "sparse_types": [as_dtype(features[key].dtype) for key in self.sparse],
            "dense_shapes": [_shape(features[key]) for key in self.dense],
        }

    def answer(self, outputs: Sequence[Tensor]) -> dict[str, Any]:
        count = len(self.sparse)
        sparse = [SparseTensor(*outputs[i : 3 * count : count]) for i in range(count)]
        return dict(zip(self.sparse + self.dense, [*sparse, *outputs[3 * count :]], strict=True))


def _check(key: str, feature: Any) -> None:
    if not isinstance(feature, FixedLenFeature | FixedLenSequenceFeature | VarLenFeature):
        raise ValueError(f"Invalid feature {key}: {feature!r}.")
    if hasattr(feature, "shape") and not shapes.is_known(as_static_shape(feature.shape)):
        raise ValueError(f"The shape of feature {key} must be fully known, not {feature.shape}.")
    if isinstance(feature, FixedLenSequenceFeature) and not feature.allow_missing:
        raise ValueError(f"Feature {key} is a sequence, which needs allow_missing=True here.")


def _shape(feature: Any) -> StaticShape:
    shape = as_static_shape(feature.shape) or ()
    return (None, *shape) if isinstance(feature, FixedLenSequenceFeature) else shape


def _default(key: str, feature: Any) -> Tensor:
    """A sequence's padding, or else the value of a missing feature: empty if that is an error."""
    dtype, value = as_dtype(feature.dtype), feature.default_value
    is_sequence = isinstance(feature, FixedLenSequenceFeature)
    if value is None:
        return sources.constant([], dtype, [] if is_sequence else None)
    name = ("padding_" if is_sequence else "key_") + re.sub(r"[^\w./-]", "_", key, flags=re.ASCII)
    tensor = convert_to_tensor(value, dtype, name)
    if tensor is value and not is_sequence:
        return tensor
    return shaping.reshape(tensor, [] if is_sequence else _shape(feature))


def parse_example(
    serialized: Any, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    with name_scope(name, "ParseExample", [serialized, example_names]):
        request = _Request(features)
        names = [] if example_names is None else example_names
        inputs = serialized, names, request.sparse, request.dense, request.defaults
        op = ParseExample.build(*inputs, name=name, **request.attrs)
        return request.answer(op.outputs)


def parse_single_example(
    serialized: Any, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """`example_names` would only label errors."""
    with name_scope(name, "ParseSingleExample", [serialized]):
        request = _Request(features)
        op = ParseSingleExample.build(
            serialized,
            request.defaults,
            name=name,
            num_sparse=len(request.sparse),
            sparse_keys=[key.encode() for key in request.sparse],
            dense_keys=[key.encode() for key in request.dense],
            **request.attrs,
        )
        return request.answer(op.outputs)

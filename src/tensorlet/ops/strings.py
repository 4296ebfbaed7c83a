"""Ops on strings."""

import re
import string
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from tensorlet.graph import dtypes, errors, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.constants import constant_value
from tensorlet.graph.convert import as_bytes, convert_to_tensor
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.sparse_tensor import SparseTensor
from tensorlet.graph.tensor import Tensor

from . import filling, shaping
from .families import either

# The classes such as [:punct:], which Python's `re` would take for a set of letters.
_NAMED_CLASSES = {
    "alnum": string.ascii_letters + string.digits,
    "alpha": string.ascii_letters,
    "ascii": bytes(range(128)).decode(),
    "blank": " \t",
    "cntrl": bytes([*range(32), 127]).decode(),
    "digit": string.digits,
    "graph": bytes(range(33, 127)).decode(),
    "lower": string.ascii_lowercase,
    "print": bytes(range(32, 127)).decode(),
    "punct": string.punctuation,
    "space": string.whitespace,
    "upper": string.ascii_uppercase,
    "word": string.ascii_letters + string.digits + "_",
    "xdigit": string.hexdigits,
}


def _each(function: Callable[..., Any], *arrays: np.ndarray) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


class StringJoin(HostOp):
    signature = "inputs: [string] -> string"
    attributes = {"separator": b""}

    def infer(self) -> StaticShape:
        """Scalars go with any shape, and what has an unknown rank may be one."""
        others = [x.static_shape for x in self.inputs if x.static_shape != ()]
        return shapes.merge(*others) if others else ()

    def compute(self, resources: Resources, *inputs: np.ndarray) -> list[Any]:
        shapes.merge(None, *(x.shape for x in inputs if x.ndim))
        columns = np.broadcast_arrays(*inputs)
        joined = map(self.attrs["separator"].join, zip(*(x.flat for x in columns), strict=True))
        return [np.array(list(joined), object).reshape(columns[0].shape)]


def string_join(inputs: Any, separator: str | bytes = "", name: str | None = None) -> Tensor:
    return StringJoin.apply(inputs, name=name, separator=as_bytes(separator))


class ReduceJoin(HostOp):
    signature = "inputs: string, reduction_indices: int32 -> string"
    attributes = {"keep_dims": False, "separator": b""}

    def _shape(self, shape: Any, axes: Any) -> StaticShape:
        joined = {shapes.positive_axis(axis, len(shape)) for axis in axes.flat}
        sizes = [1 if axis in joined else size for axis, size in enumerate(shape)]
        return tuple(
            n for axis, n in enumerate(sizes) if self.attrs["keep_dims"] or axis not in joined
        )

    def infer(self) -> StaticShape:
        shape = self.inputs[0].static_shape
        axes = constant_value(self.inputs[1])
        return None if shape is None or axes is None else self._shape(shape, axes)

    def compute(self, resources: Resources, x: np.ndarray, axes: np.ndarray) -> list[Any]:
        shape: Any = self._shape(x.shape, axes)
        moved = np.moveaxis(x, axes.ravel()[::-1], range(-axes.size, 0))
        places = np.ndindex(moved.shape[: x.ndim - axes.size])
        rows = [self.attrs["separator"].join(moved[*place, ...].flat) for place in places]
        return [np.array(rows, object).reshape(shape)]


def reduce_join(
    inputs: Any,
    axis: Any = None,
    keep_dims: bool | None = None,
    separator: str | bytes = "",
    name: str | None = None,
    reduction_indices: Any = None,
    keepdims: bool | None = None,
) -> Tensor:
    x = convert_to_tensor(inputs)
    axis = either(axis=axis, reduction_indices=reduction_indices)
    axis = filling.range(shaping.rank(x) - 1, -1, -1) if axis is None else axis
    keep = bool(either(keepdims=keepdims, keep_dims=keep_dims))
    return ReduceJoin.apply(x, axis, name=name, keep_dims=keep, separator=as_bytes(separator))


class _Mapping(HostOp):
    signature = "input: string -> string"

    def one(self, *items: Any) -> Any:
        raise NotImplementedError

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def compute(self, resources: Resources, *inputs: np.ndarray) -> list[Any]:
        return [_each(self.one, *inputs)]

    @classmethod
    def of(cls, input: Any, name: str | None = None) -> Tensor:
        return cls.apply(input, name=name)


class StringStrip(_Mapping):
    one = staticmethod(bytes.strip)


class StringLower(_Mapping):
    attributes = {"encoding": OneOf("")}
    one = staticmethod(bytes.lower)


class StringUpper(StringLower):
    one = staticmethod(bytes.upper)


class StringLength(_Mapping):
    signature = "input: string -> int32"
    attributes = {"unit": OneOf("BYTE")}
    one = staticmethod(len)


strip = StringStrip.of
lower = StringLower.of
upper = StringUpper.of
length = StringLength.of


class Substr(_Mapping):
    signature = "input: string, pos: T, len: T -> string"
    allowed = {"T": dtypes.INDICES}
    attributes = {"unit": OneOf("BYTE")}

    def infer(self) -> StaticShape:
        return shapes.broadcast(self.inputs[0].static_shape, self.inputs[1].static_shape)

    def one(self, *items: Any) -> bytes:
        text, start, count = items
        if abs(start) > len(text):
            raise ValueError(f"pos {start} is out of range for {text!r}")
        return text[start:][: None if count < 0 else count]


def substr(input: Any, pos: Any, len: Any, name: str | None = None) -> Tensor:
    return Substr.apply(input, pos, len, name=name)


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _with_named_classes(match: re.Match[str]) -> str:
    """The names count only inside a set."""
    opening, rest = match[0][0], match[0][1:]
    for name, members in _NAMED_CLASSES.items():
        rest = rest.replace(f"[:{name}:]", re.escape(members))
    return opening + rest


@lru_cache
def _compiled(pattern: bytes) -> re.Pattern[str]:
    """Patterns are read by Python's `re`."""
    text = _text(pattern)
    text = re.sub(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]", _with_named_classes, text)
    try:
        return re.compile(text, re.ASCII)
    except re.error as error:
        raise ValueError(f"Invalid pattern {_text(pattern)!r}: {error.msg}") from None


@lru_cache
def _template(rewrite: bytes) -> str:
    """For Python, an escaped 0 is a null character, and not the whole match."""
    return re.sub(r"\\(\\|\d)", lambda x: x[0] if x[1] == "\\" else rf"\g<{x[1]}>", _text(rewrite))


class RegexReplace(_Mapping):
    signature = "input: string, pattern: string, rewrite: string -> string"
    attributes = {"replace_global": True}

    def one(self, *items: Any) -> bytes:
        text, pattern, rewrite = items
        count = 0 if self.attrs["replace_global"] else 1
        try:
            replaced = _compiled(pattern).sub(_template(rewrite), _text(text), count)
        except re.error as error:
            raise ValueError(f"Invalid rewrite {_text(rewrite)!r}: {error.msg}") from None
        return replaced.encode(errors="surrogateescape")


def regex_replace(
    input: Any, pattern: Any, rewrite: Any, replace_global: bool = True, name: str | None = None
) -> Tensor:
    return RegexReplace.apply(
        input, pattern, rewrite, name=name, replace_global=bool(replace_global)
    )


class RegexFullMatch(_Mapping):
    signature = "input: string, pattern: string -> bool"

    def one(self, *items: Any) -> bool:
        text, pattern = items
        return _compiled(pattern).fullmatch(_text(text)) is not None


def regex_full_match(input: Any, pattern: Any, name: str | None = None) -> Tensor:
    return RegexFullMatch.apply(input, pattern, name=name)


class AsString(_Mapping):
    signature = "input: T -> string"
    allowed = {
        "T": (
            *dtypes.INDICES,
            dtypes.int8,
            dtypes.int16,
            dtypes.float32,
            dtypes.float64,
            dtypes.bool,
        )
    }
    attributes = {"precision": -1, "scientific": False, "shortest": False, "width": -1, "fill": ""}

    def one(self, *items: Any) -> bytes:
        attrs, (number,) = self.attrs, items
        if isinstance(number, bool):
            return str(number).lower().encode()
        if isinstance(number, int):
            kind = "d"
        elif attrs["shortest"]:
            kind = "g"
        else:
            kind = "e" if attrs["scientific"] else "f"
        if attrs["fill"] not in ("", *" +-0#"):
            raise ValueError(f"Cannot fill with {attrs['fill']!r}, only with ' ' or '0'")
        width = f"{attrs['fill']}{attrs['width']}" if attrs["width"] > -1 else ""
        precision = f".{attrs['precision']}" if attrs["precision"] > -1 else ""
        return (f"%{width}{precision}{kind}" % number).encode()


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    attrs = {"precision": precision, "scientific": scientific, "shortest": shortest, "width": width}
    return AsString.apply(input, name=name, fill=fill, **attrs)


class StringSplit(HostOp):
    """Splits at each of the delimiter's bytes, or without any into single bytes."""

    signature = "input: string, delimiter: string -> int64, string, int64"
    attributes = {"skip_empty": True}

    def pieces(self, text: bytes, delimiter: bytes) -> list[bytes]:
        if not delimiter or not text:
            return [text[i : i + 1] for i in range(len(text))]
        pieces = re.split(b"[" + re.escape(delimiter) + b"]", text)
        return list(filter(None, pieces)) if self.attrs["skip_empty"] else pieces

    def infer(self) -> list[StaticShape]:
        shapes.with_rank(self.inputs[0].static_shape, 1)
        return [(None, 2), (None,), (2,)]

    def compute(self, resources: Resources, texts: np.ndarray, delimiter: np.ndarray) -> list[Any]:
        shapes.with_rank(texts.shape, 1)
        rows = [self.pieces(text, delimiter.item()) for text in texts]
        indices = [(i, j) for i, row in enumerate(rows) for j in range(len(row))]
        shape = len(rows), max(map(len, rows), default=0)
        return [np.reshape(indices, (-1, 2)), [piece for row in rows for piece in row], shape]


def string_split(
    source: Any,
    sep: Any = None,
    skip_empty: bool = True,
    delimiter: Any = None,
    result_type: str = "SparseTensor",
    name: str | None = None,
) -> SparseTensor:
    errors.reject("tf.string_split", result_type=result_type != "SparseTensor")
    sep = either(sep=sep, delimiter=delimiter)
    op = StringSplit.build(
        source, " " if sep is None else sep, name=name, skip_empty=bool(skip_empty)
    )
    return SparseTensor(*op.outputs)


class StringSplitV2(StringSplit):
    signature = "input: string, sep: string -> int64, string, int64"
    attributes = {"maxsplit": -1}

    def pieces(self, text: bytes, delimiter: bytes) -> list[bytes]:
        return text.split(delimiter or None, self.attrs["maxsplit"])


def split(
    input: Any = None,
    sep: Any = None,
    maxsplit: int = -1,
    result_type: str = "SparseTensor",
    source: Any = None,
    name: str | None = None,
) -> SparseTensor:
    errors.reject("tf.strings.split", result_type=result_type != "SparseTensor")
    texts = shaping.reshape(either(input=input, source=source), [-1])
    op = StringSplitV2.build(texts, "" if sep is None else sep, name=name, maxsplit=maxsplit)
    return SparseTensor(*op.outputs)

"""Numbers, raw arrays and CSV records from strings."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from tensorlet.formats import tensors
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import as_bytes
from tensorlet.graph.dtypes import DType, as_dtype
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import readers
from .families import either

__all__ = ["decode_csv", "decode_raw", "string_to_number"]

# Python's own `float` and `int` also take "1_0" and "infinity", and `int` takes "+1".
_UNDERSCORE, _PLUS = b"_+"
_HEXADECIMAL = re.compile(rb"\s*[+-]?0x[0-9a-f]+\s*", re.IGNORECASE)
_LONGEST_FLOAT = 31


def _parse_float(overflow: float, text: bytes) -> float:
    if len(text) > _LONGEST_FLOAT or _UNDERSCORE in text:
        raise ValueError
    try:
        number = float(text)
    except ValueError:
        if _HEXADECIMAL.fullmatch(text):
            return float(int(text, 16))
        if text.isspace():
            return 0.0
        raise
    if abs(number) < overflow:
        return number
    if b"infinity" in text.lower():
        raise ValueError
    return number * math.inf


def _parse_integer(limit: int, text: bytes) -> int:
    if _UNDERSCORE in text or _PLUS in text or not -limit <= (number := int(text)) < limit:
        raise ValueError
    return number


_NUMBER_PARSERS: dict[DType, Callable[[bytes], Any]] = {
    dtypes.float32: partial(_parse_float, 2.0**128 - 2.0**103),
    dtypes.float64: partial(_parse_float, math.inf),
    dtypes.int32: partial(_parse_integer, 2**31),
    dtypes.int64: partial(_parse_integer, 2**63),
}
_FIELD_PARSERS = _NUMBER_PARSERS | {dtypes.string: bytes}
_NARROW_TYPES = (dtypes.uint8, dtypes.int8, dtypes.uint16, dtypes.int16, dtypes.bool)


def _shown(text: bytes) -> str:
    return repr(text[:200].decode(errors="replace"))


def _check_parsable(dtype: DType, parsers: Collection[DType], argument: str) -> None:
    if dtype not in parsers:
        allowed = ", ".join(choice.name for choice in parsers)
        raise TypeError(f"`{argument}` has DataType {dtype.name}, which is not one of {allowed}")


class StringToNumber(HostOp):
    signature = "string_tensor: string -> out_type"
    stackable_inputs = 1
    attributes = {"out_type": dtypes.float32}

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def compute(self, resources: Resources, texts: np.ndarray) -> list[np.ndarray]:
        dtype = self.attrs["out_type"]
        parse = _NUMBER_PARSERS[dtype]
        numbers = []
        for text in texts.flat:
            try:
                numbers.append(parse(text))
            except ValueError:
                raise ValueError(f"Cannot convert {_shown(text)} to {dtype.name}") from None
        return [np.array(numbers, dtype.numpy).reshape(texts.shape)]


def string_to_number(
    string_tensor: Any = None,
    out_type: Any = dtypes.float32,
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    texts = either(input=input, string_tensor=string_tensor)
    _check_parsable(as_dtype(out_type), _NUMBER_PARSERS, "out_type")
    return StringToNumber.apply(texts, name=name, out_type=as_dtype(out_type))


class DecodeRaw(HostOp):
    signature = "bytes: string -> out_type"
    stackable_inputs = 1
    allowed = {"out_type": (*dtypes.SIGNED, *_NARROW_TYPES)}
    attributes = {"little_endian": True}

    def infer(self) -> StaticShape:
        _check_parsable(self.attrs["out_type"], self.allowed["out_type"], "out_type")
        shape = self.inputs[0].static_shape
        return None if shape is None else (*shape, None)

    def compute(self, resources: Resources, texts: np.ndarray) -> list[np.ndarray]:
        dtype = self.attrs["out_type"]
        length, *others = sorted(set(map(len, texts.flat))) or [0]
        if others:
            raise ValueError(
                f"The strings must be of one length, but have {length} and {others[0]}"
            )
        if length % dtype.size:
            raise ValueError(f"{length} bytes are not a whole number of {dtype.name} values")
        stored = dtype.numpy.newbyteorder("<" if self.attrs["little_endian"] else ">")
        values = np.frombuffer(b"".join(texts.flat), stored)
        return [tensors.canonical(values).reshape(*texts.shape, length // dtype.size)]


def decode_raw(
    input_bytes: Any = None,
    out_type: Any = None,
    little_endian: bool = True,
    name: str | None = None,
    bytes: Any = None,
) -> Tensor:
    texts = either(input_bytes=input_bytes, bytes=bytes)
    return DecodeRaw.apply(
        texts, name=name, out_type=as_dtype(out_type), little_endian=little_endian
    )


class _Splitter:
    """Cuts a record into its fields, and keeps the selected ones."""

    def __init__(self, delimiter: bytes, uses_quotes: bool, selected: Sequence[int]) -> None:
        if len(delimiter) != 1:
            raise ValueError(f"field_delim must be one character, but is {_shown(delimiter)}")
        self._delimiter = delimiter
        self._selected = selected
        self._quote = b'"' if uses_quotes else b""
        special, escaped = b"\r\n" + self._quote, re.escape(delimiter)
        self._has_special = re.compile(b"[%s]" % special).search
        self._plain = re.compile(rb"([^%s%s]*)(?:%s|\Z)" % (special, escaped, escaped))
        self._quoted = re.compile(rb'"((?:[^"]|"")*+)"(?:%s|\Z)' % escaped)

    def split(self, record: bytes) -> list[bytes]:
        is_plain = record and not self._has_special(record)
        fields = record.split(self._delimiter) if is_plain else self._scan(record)
        if self._selected:
            return [fields[column] for column in self._selected if column < len(fields)]
        return fields

    def _scan(self, record: bytes) -> list[bytes]:
        fields: list[bytes] = []
        position = 0
        # What follows the last selected field may be malformed.
        needed = self._selected[-1] + 1 if self._selected else math.inf
        while position < len(record) and len(fields) < needed:
            first = record[position : position + 1]
            if first in b"\r\n":
                position += 1
                continue
            if first == self._quote:
                if not (match := self._quoted.match(record, position)):
                    raise ValueError(
                        "A quoted field must end with a quote before the next delimiter, "
                        "and quotes inside it must be doubled"
                    )
                fields.append(match[1].replace(b'""', b'"'))
            else:
                if not (match := self._plain.match(record, position)):
                    raise ValueError("Unquoted fields cannot have quotes or line breaks inside")
                fields.append(match[1])
            position = match.end()
        return [*fields, b""] if record.endswith(self._delimiter) else fields


class DecodeCSV(HostOp):
    signature = "records: string, record_defaults: [*OUT_TYPE] -> [*OUT_TYPE]"
    stackable_inputs = 1
    attributes = {"field_delim": b",", "use_quote_delim": True, "na_value": b"", "select_cols": []}

    def infer(self) -> list[StaticShape]:
        records, *defaults = self.inputs
        for default in defaults:
            _check_parsable(default.dtype.base_dtype, _FIELD_PARSERS, "record_defaults")
            if (default.static_rank or 0) > 1 or (shapes.count(default.static_shape) or 0) > 1:
                raise ValueError("A default must be a scalar, or a vector of length 0 or 1")
        return [records.static_shape] * len(defaults)

    def compute(self, resources: Resources, records: np.ndarray, *defaults: np.ndarray) -> Any:
        if records.ndim == 0:
            return self._row(resources, records.item(), 0, defaults)
        rows = [self._row(resources, text, i, defaults) for i, text in enumerate(records.flat)]
        columns = zip(*rows, strict=True) if rows else [()] * len(defaults)
        return [
            np.array(column, default.dtype).reshape(records.shape)
            for column, default in zip(columns, defaults, strict=True)
        ]

    def finds_blank(self, line: bytes) -> bool:
        """Whether a line of nothing but white space is too short to be a record."""
        return not line or (len(self.outputs) > 1 and self.attrs["field_delim"] not in line)

    @cached_property
    def _splitter(self) -> _Splitter:
        attrs = self.attrs
        return _Splitter(attrs["field_delim"], attrs["use_quote_delim"], attrs["select_cols"])

    @cached_property
    def _parsers(self) -> list[Callable[[bytes], Any]]:
        return [_FIELD_PARSERS[dtype] for dtype in self.attrs["OUT_TYPE"]]

    def _row(
        self, resources: Resources, record: bytes, index: int, defaults: Sequence[np.ndarray]
    ) -> list[Any]:
        split = self._splitter.split
        try:
            return self._values(split(record), defaults)
        except ValueError as error:
            place = readers.place_of_line(resources, record) or f"record {index}"
            raise ValueError(f"{error}, in {place}: {_shown(record)}") from None

    def _values(self, fields: list[bytes], defaults: Sequence[np.ndarray]) -> list[Any]:
        if len(fields) != len(defaults):
            raise ValueError(f"Expect {len(defaults)} fields but have {len(fields)}")
        missing, parsers = self.attrs["na_value"], self._parsers
        values = []
        for i, field in enumerate(fields):
            if field and field != missing:
                try:
                    values.append(parsers[i](field))
                except ValueError:
                    kind = self.outputs[i].dtype.name
                    raise ValueError(f"Field {i}, {_shown(field)}, is not a valid {kind}") from None
            elif defaults[i].size:
                values.append(defaults[i].item())
            else:
                raise ValueError(f"Field {i} is required but missing")
        return values


def decode_csv(
    records: Any,
    record_defaults: Any,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
) -> list[Tensor]:
    if select_cols is not None:
        if any(a >= b for a, b in pairwise([-1, *select_cols])):
            raise ValueError("select_cols must be strictly increasing, and not negative.")
        if len(select_cols) != len(record_defaults):
            raise ValueError("select_cols and record_defaults must have the same length.")
    op = DecodeCSV.build(
        records,
        record_defaults,
        name=name,
        field_delim=as_bytes(field_delim),
        use_quote_delim=use_quote_delim,
        na_value=as_bytes(na_value),
        select_cols=[] if select_cols is None else list(select_cols),
    )
    return list(op.outputs)

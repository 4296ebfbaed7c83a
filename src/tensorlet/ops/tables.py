"""The ops of lookup tables that are filled once."""

from typing import Any

import numpy as np

from tensorlet.graph import dtypes, errors
from tensorlet.graph.attributes import SHARING
from tensorlet.graph.operation import HandleOp, HostOp, Resources
from tensorlet.graph.shapes import StaticShape

from . import files

# What a text file gives in place of one of its columns.
LINE_NUMBER, WHOLE_LINE = -1, -2


class _Table:
    def __init__(self, types: list[dtypes.DType]) -> None:
        self.types = types
        self.items: dict[Any, Any] | None = None

    def fill(self, keys: list[Any], values: list[Any]) -> None:
        items: dict[Any, Any] = {}
        for key, value in zip(keys, values, strict=True):
            if items.setdefault(key, value) != value:
                raise errors.FailedPreconditionError(None, None, f"The key {key!r} has two values.")
        if self.items not in (None, items):
            raise errors.FailedPreconditionError(None, None, "Table already initialized.")
        self.items = items


class HashTableV2(HandleOp):
    attributes = SHARING | {
        "use_node_name_sharing": False,
        "key_dtype": dtypes.DType,
        "value_dtype": dtypes.DType,
    }

    def create(self, resources: Resources) -> _Table:
        return _Table([self.attrs["key_dtype"], self.attrs["value_dtype"]])


class LookupTableImportV2(HostOp):
    signature = "table_handle: resource, keys: Tin, values: Tout ->"

    def infer(self) -> list[StaticShape]:
        return []

    def compute(self, resources: Resources, table: np.ndarray, *columns: np.ndarray) -> list[Any]:
        table.item().fill(*(column.ravel().tolist() for column in columns))
        return []


class InitializeTableV2(LookupTableImportV2):
    signature = "table_handle: resource, keys: Tkey, values: Tval ->"


class InitializeTableFromTextFileV2(HostOp):
    signature = "table_handle: resource, filename: string ->"
    attributes = {"key_index": int, "value_index": int, "vocab_size": -1, "delimiter": b"\t"}

    def infer(self) -> list[StaticShape]:
        return []

    def compute(self, resources: Resources, table: np.ndarray, filename: np.ndarray) -> list[Any]:
        with files.opened(filename.item()) as file:
            lines = [line.rstrip(b"\r\n") for line in file]
        size = len(lines) if self.attrs["vocab_size"] < 0 else self.attrs["vocab_size"]
        if size > len(lines):
            raise ValueError(f"vocab_size is {size}, but the file has only {len(lines)} lines")
        indices = self.attrs["key_index"], self.attrs["value_index"]
        columns = zip(indices, table.item().types, strict=True)
        table.item().fill(*(self._column(lines[:size], *column) for column in columns))
        return []

    def _column(self, lines: list[bytes], index: int, dtype: dtypes.DType) -> list[Any]:
        if index == LINE_NUMBER:
            return list(range(len(lines)))
        if index != WHOLE_LINE:
            rows = [line.split(self.attrs["delimiter"]) for line in lines]
            if short := [number for number, row in enumerate(rows, 1) if len(row) <= index]:
                raise ValueError(f"Line {short[0]} has no column {index}")
            lines = [row[index] for row in rows]
        if dtype is dtypes.string:
            return lines
        return list(map(float if dtype.is_floating else int, lines))


class LookupTableFindV2(HostOp):
    signature = "table_handle: resource, keys: Tin, default_value: Tout -> Tout"

    def infer(self) -> StaticShape:
        return self.inputs[1].static_shape

    def compute(self, resources: Resources, table: np.ndarray, *inputs: np.ndarray) -> list[Any]:
        keys, default = inputs
        items = table.item().items
        if items is None:
            message = "Table not initialized. Run tf.tables_initializer() first."
            raise errors.FailedPreconditionError(None, None, message)
        missing = default.item()
        found = [items.get(key, missing) for key in keys.ravel().tolist()]
        return [np.array(found, default.dtype).reshape(keys.shape)]

    def gradient(self, grad: Any) -> None:
        """As in TensorFlow, not even the default gets one."""


class LookupTableSizeV2(HostOp):
    signature = "table_handle: resource -> int64"

    def infer(self) -> StaticShape:
        return ()

    def compute(self, resources: Resources, table: np.ndarray) -> list[Any]:
        return [len(table.item().items or ())]

"""`tf.lookup`, and the builders of tables in `tf.contrib.lookup`."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import errors
from tensorlet.graph.convert import as_bytes
from tensorlet.graph.operation import Operation
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import tables

from ._namespace import missing_names as _missing_names


class TextFileIndex:
    WHOLE_LINE, LINE_NUMBER = tables.WHOLE_LINE, tables.LINE_NUMBER


class KeyValueTensorInitializer:
    def __init__(
        self,
        keys: Any,
        values: Any,
        key_dtype: Any = None,
        value_dtype: Any = None,
        name: str | None = None,
    ) -> None:
        self._columns = (
            tf.convert_to_tensor(keys, key_dtype),
            tf.convert_to_tensor(values, value_dtype),
        )
        self.key_dtype, self.value_dtype = (x.dtype.base_dtype for x in self._columns)

    def initialize(self, table: "StaticHashTable") -> Operation:
        return tables.LookupTableImportV2.build(table.resource_handle, *self._columns)


class TextFileInitializer:
    def __init__(
        self,
        filename: Any,
        key_dtype: Any,
        key_index: int,
        value_dtype: Any,
        value_index: int,
        vocab_size: int | None = None,
        delimiter: str = "\t",
        name: str | None = None,
    ) -> None:
        self.key_dtype = tf.as_dtype(key_dtype)
        self.value_dtype = tf.as_dtype(value_dtype)
        self._filename = filename
        self._attrs: dict[str, Any] = {
            "key_index": key_index,
            "value_index": value_index,
            "vocab_size": vocab_size or -1,
            "delimiter": as_bytes(delimiter),
        }

    def initialize(self, table: "StaticHashTable") -> Operation:
        filename = tf.convert_to_tensor(self._filename, tf.string, "asset_filepath")
        if filename.op.type == "Const":
            tf.add_to_collection(tf.GraphKeys.ASSET_FILEPATHS, filename)
        return tables.InitializeTableFromTextFileV2.build(
            table.resource_handle, filename, **self._attrs
        )


class StaticHashTable:
    def __init__(self, initializer: Any, default_value: Any, name: str | None = None) -> None:
        self.key_dtype, self.value_dtype = initializer.key_dtype, initializer.value_dtype
        with tf.control_dependencies(None), tf.name_scope(name, "hash_table") as scope:
            self.name = scope.split("/")[-2]
            self.default_value = tf.convert_to_tensor(default_value, self.value_dtype)
            types = {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype}
            self.resource_handle = tables.HashTableV2.apply(name=scope, **types)
            self.initializer = self.init = initializer.initialize(self)
        tf.add_to_collection(tf.GraphKeys.TABLE_INITIALIZERS, self.initializer)

    def size(self, name: str | None = None) -> Tensor:
        return tables.LookupTableSizeV2.apply(self.resource_handle, name=name)

    def lookup(self, keys: Any, name: str | None = None) -> Any:
        if isinstance(keys, tf.SparseTensor):
            return tf.SparseTensor(keys.indices, self.lookup(keys.values, name), keys.dense_shape)
        keys = tf.convert_to_tensor(keys, preferred_dtype=self.key_dtype)
        if keys.dtype.base_dtype is not self.key_dtype:
            raise TypeError(f"The table's keys are {self.key_dtype.name}, not {keys.dtype.name}.")
        inputs = self.resource_handle, keys, self.default_value
        return tables.LookupTableFindV2.apply(*inputs, name=name or f"{self.name}_Lookup")


def index_table_from_tensor(
    mapping: Any = None,
    num_oov_buckets: int = 0,
    default_value: int = -1,
    hasher_spec: Any = None,
    dtype: Any = tf.string,
    name: str | None = None,
    vocabulary_list: Any = None,
) -> StaticHashTable:
    errors.reject("a lookup table", num_oov_buckets=num_oov_buckets or None)
    keys = tf.convert_to_tensor(vocabulary_list if mapping is None else mapping)
    if keys.dtype.is_integer != tf.as_dtype(dtype).is_integer:
        raise ValueError(f"dtype is {tf.as_dtype(dtype).name}, but the keys are {keys.dtype.name}.")
    keys = tf.cast(keys, tf.int64) if keys.dtype.is_integer else keys
    return StaticHashTable(KeyValueTensorInitializer(keys, _numbers(keys)), default_value, name)


def index_to_string_table_from_tensor(
    mapping: Any = None,
    default_value: str = "UNK",
    name: str | None = None,
    vocabulary_list: Any = None,
) -> StaticHashTable:
    words = tf.convert_to_tensor(vocabulary_list if mapping is None else mapping, tf.string)
    return StaticHashTable(KeyValueTensorInitializer(_numbers(words), words), default_value, name)


def _numbers(items: Tensor) -> Tensor:
    return tf.cast(tf.range(tf.size(items)), tf.int64)


def index_table_from_file(
    vocabulary_file: Any = None,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    hasher_spec: Any = None,
    key_dtype: Any = tf.string,
    name: str | None = None,
    key_column_index: int = tables.WHOLE_LINE,
    value_column_index: int = tables.LINE_NUMBER,
    delimiter: str = "\t",
) -> StaticHashTable:
    errors.reject("a lookup table", num_oov_buckets=num_oov_buckets or None)
    columns = key_dtype, key_column_index, tf.int64, value_column_index
    return StaticHashTable(
        TextFileInitializer(vocabulary_file, *columns, vocab_size, delimiter), default_value, name
    )


def index_to_string_table_from_file(
    vocabulary_file: Any,
    vocab_size: int | None = None,
    default_value: str = "UNK",
    name: str | None = None,
    key_column_index: int = tables.LINE_NUMBER,
    value_column_index: int = tables.WHOLE_LINE,
    delimiter: str = "\t",
) -> StaticHashTable:
    columns = tf.int64, key_column_index, tf.string, value_column_index
    return StaticHashTable(
        TextFileInitializer(vocabulary_file, *columns, vocab_size, delimiter), default_value, name
    )


def index_to_string(
    tensor: Any, mapping: Any, default_value: str = "UNK", name: str | None = None
) -> Any:
    return index_to_string_table_from_tensor(mapping, default_value, name).lookup(tensor)


def string_to_index(
    tensor: Any, mapping: Any, default_value: int = -1, name: str | None = None
) -> Any:
    return index_table_from_tensor(mapping, default_value=default_value, name=name).lookup(tensor)


def tables_initializer(name: str = "init_all_tables") -> Operation:
    return tf.group(*tf.get_collection(tf.GraphKeys.TABLE_INITIALIZERS), name=name)


HashTable = StaticHashTable

__getattr__ = _missing_names(__name__)

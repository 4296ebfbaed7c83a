"""Looks up rows in a table, which may be spread over several tensors."""

from typing import Any

from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.dtypes import int32
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.tensor import Tensor

from . import arithmetic, clipping, elementwise, filling, gathering, joining, shaping, sources
from .families import as_list
from .partitioning import DynamicPartition, ParallelDynamicStitch


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """Indices are always validated."""
    tables = as_list(params)
    if params is None or not tables:
        raise ValueError("There is no table to look up in.")
    with name_scope(name, "embedding_lookup", [*tables, ids]) as scope:
        if not any(hasattr(x, "handle") for x in tables):
            tables = [convert_to_tensor(x, name=f"params_{i}") for i, x in enumerate(tables)]
        ids = convert_to_tensor(ids, name="ids")
        if len(tables) > 1:
            return _clipped(_from_shards(tables, ids, partition_strategy, scope), ids, max_norm)
        rows = gathering.gather(tables[0], ids, name=scope)
        return sources.identity(_clipped(rows, ids, max_norm))


def _clipped(rows: Tensor, ids: Tensor, max_norm: Any) -> Tensor:
    if max_norm is None:
        return rows
    first, last = (x.static_rank or shaping.rank(x) for x in (ids, rows))
    if isinstance(first, int) and isinstance(last, int):
        return clipping.clip_by_norm(rows, max_norm, list(range(first, last)))
    return clipping.clip_by_norm(rows, max_norm, filling.range(first, last))


def _from_shards(tables: list[Tensor], ids: Tensor, strategy: str, name: str) -> Tensor:
    count = len(tables)
    flat = shaping.reshape(ids, [-1])
    positions = filling.range(shaping.size(flat))
    if strategy == "mod":
        shards, rows = flat % count, flat // count
    elif strategy == "div":
        shards, rows = _in_consecutive_shards(tables, flat)
    else:
        raise ValueError(f'The partition strategy must be "mod" or "div", not {strategy!r}.')
    shards = elementwise.cast(shards, int32)
    wanted, places = (
        DynamicPartition.build(x, shards, num_partitions=count).outputs for x in (rows, positions)
    )
    found = [gathering.gather(*pair) for pair in zip(tables, wanted, strict=True)]
    joined = ParallelDynamicStitch.apply(places, found, name=name)
    row = joined.shape[1:]
    row_shape = row if row.is_fully_defined() else shaping.shape(tables[0])[1:]
    return shaping.reshape(joined, joining.concat([shaping.shape(ids), row_shape], 0))


def _in_consecutive_shards(tables: list[Tensor], ids: Tensor) -> tuple[Tensor, Tensor]:
    """The shard and row of each id. The first shards have one row more, if they cannot be even."""
    lengths: list[Any] = [x.shape[0].value for x in tables]
    total: Any
    if None in lengths:
        dtype = ids.dtype.base_dtype
        total = arithmetic.add_n([shaping.shape(x, out_type=dtype)[0] for x in tables])
    else:
        total = sum(lengths)
    length, longer = total // len(tables), total % len(tables)
    shards = arithmetic.maximum(ids // (length + 1), (ids - longer) // length)
    ids.graph.node_count += 5  # TensorFlow's arithmetic is this much longer
    return shards, ids - (shards * length + arithmetic.minimum(shards, longer))

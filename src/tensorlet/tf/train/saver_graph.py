"""Builds a Saver's nodes. They are TensorFlow's, so that either runtime can run the other's."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from tensorlet.formats.checkpoints import V1, V2
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.operation import Operation, VariableOp
from tensorlet.graph.scopes import control_dependencies, device, name_scope
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import resources, restoring, saving, shaping, sources, state, strings

from ..variables import Variable

_CPU = "/device:CPU:0"


class Saved(NamedTuple):
    name: str
    variable: Tensor  # the variable itself, or its handle
    value: Tensor


def saved_variables(var_list: Any) -> list[Saved]:
    """Takes a list of variables, or a dict of them by their names in the checkpoint."""
    if isinstance(var_list, Mapping):
        found = [_saved(name, item) for name, item in var_list.items()]
    elif isinstance(var_list, list | tuple | set):
        found = [_saved(None, item) for item in var_list]
    else:
        raise TypeError(f"Variables to save should be passed in a dict or a list: {var_list!r}")
    names: dict[str, Saved] = {}
    variables: dict[Tensor, Saved] = {}
    for saved in found:
        if names.setdefault(saved.name, saved) is not saved:
            raise ValueError(f"At least two variables have the same name: {saved.name}")
        if variables.setdefault(saved.variable, saved) is not saved:
            raise ValueError(f"{saved.variable.op.name} would be restored under two names.")
    return [names[name] for name in sorted(names)]


def _saved(name: str | None, item: Any) -> Saved:
    if not isinstance(item, Variable | Tensor) or not isinstance(item.op, VariableOp):
        raise TypeError(f"Variable to save is not a Variable: {item!r}")
    if not isinstance(name, str | None):
        raise TypeError(f"The names of variables to save must be strings, not {name!r}.")
    value = item.as_graph_element()
    value = resources.read(value) if value.dtype is dtypes.resource else value
    return Saved(item.op.name if name is None else name, item.op.outputs[0], value)


def build(
    saved: list[Saved], name: str | None, filename: str, version: int, sharded: bool, reshape: bool
) -> tuple[Tensor, Tensor, Operation]:
    """The tensor that is fed the path, the one that saves and returns it, and the restoring op."""
    with name_scope(name, "save", [x.variable for x in saved]):
        default = sources.placeholder_with_default(filename, (), name="filename")
        path = sources.placeholder_with_default(default, (), name="Const")
        if not sharded:
            return path, _save(path, saved, version), _restore(path, saved, reshape, "restore_all")
        shards: dict[str, list[Saved]] = {}
        for item in sorted(saved, key=lambda item: item.variable.device):
            shards.setdefault(item.variable.device, []).append(item)
        done = (_save_merged if version == V2 else _save_apart)(path, list(shards.values()))
        restored = []
        for label, shard in shards.items():
            with device(label):
                restored.append(_restore(path, shard, reshape, "restore_shard"))
        return path, done, sources.group(*restored, name="restore_all")


def _save(path: Tensor, saved: list[Saved], version: int) -> Tensor:
    op_type, name = (saving.SaveV2, None) if version == V2 else (saving.SaveSlices, "save")
    names = [x.name for x in saved]
    values = [x.value for x in saved]
    with control_dependencies([op_type.build(path, names, [""] * len(saved), values, name=name)]):
        return sources.identity(path, name="control_dependency")


def _save_shards(
    base: Tensor, shards: list[list[Saved]], version: int
) -> tuple[Tensor, list[Tensor], list[Tensor]]:
    """The number of shards, their paths, and the tensors that write them."""
    count = sources.constant(len(shards), name="num_shards")
    paths, written = [], []
    for number, shard in enumerate(shards):
        paths.append(saving.ShardedFilename.apply(base, number, count))
        written.append(_save(paths[-1], shard, version))
    return count, paths, written


def _save_apart(path: Tensor, shards: list[list[Saved]]) -> Tensor:
    count, _, written = _save_shards(path, shards, V1)
    with control_dependencies(written):
        return saving.ShardedFilespec.apply(path, count)


def _save_merged(path: Tensor, shards: list[list[Saved]]) -> Tensor:
    drafts = strings.string_join([path, f"_temp_{os.urandom(16).hex()}/part"])
    _, paths, written = _save_shards(drafts, shards, V2)
    with control_dependencies(written):
        merged = saving.MergeV2Checkpoints.build(paths, path)
        with control_dependencies([merged]):
            return sources.identity(path)


def _restore(path: Tensor, saved: list[Saved], reshape: bool, name: str) -> Operation:
    names = [x.name for x in saved]
    types = [x.value.dtype.base_dtype for x in saved]
    with device(_CPU):
        values = restoring.RestoreV2.build(path, names, [""] * len(saved), dtypes=types).outputs
    assignments = [
        _reshape_and_assign(item, x, reshape) for item, x in zip(saved, values, strict=True)
    ]
    return sources.group(*assignments, name=name)


def _reshape_and_assign(item: Saved, value: Tensor, reshape: bool) -> Operation:
    is_known = shapes.is_known(item.value.static_shape)
    if reshape:
        sizes = item.value.shape.as_list() if is_known else shaping.shape(item.value)
        value = shaping.reshape(value, sizes)
    return assign(item.variable, value, is_known and not reshape)


def assign(variable: Tensor, value: Tensor, validate_shape: bool) -> Operation:
    with device(variable.device):
        if variable.dtype is dtypes.resource:
            return state.Assign.build(variable, sources.identity(value))
        return state.Assign.build(variable, value, validate_shape=validate_shape)

"""Reading a checkpoint without the graph that wrote it."""

import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

from tensorlet.formats import tensors
from tensorlet.graph import dtypes, errors
from tensorlet.graph.dtypes import DType
from tensorlet.ops import files, restoring, saving
from tensorlet.ops.restoring import Wanted

from ..variable_scopes import shared_variables
from ..variables import Variable
from . import saver_graph
from .checkpoint_state import latest_checkpoint


class CheckpointReader:
    def __init__(self, prefix: str) -> None:
        self._checkpoint = restoring.load(prefix)
        self._tensors = dict(sorted(self._checkpoint.tensors.items()))
        self._lock = threading.Lock()  # threads share each file's position
        # Windows could not replace or delete a file that is open.
        if os.name == "posix":
            self._checkpoint.hold_files()
        weakref.finalize(self, self._checkpoint.close)

    def has_tensor(self, name: str | bytes) -> bool:
        return os.fsdecode(name) in self._tensors

    def get_tensor(self, name: str | bytes) -> Any:
        name = os.fsdecode(name)
        restoring.check_fit(self._checkpoint, [Wanted(name)])
        with self._lock, saving.reporting(self._checkpoint.prefix):
            return self._checkpoint.read(name)[()]

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {name: list(stored.shape) for name, stored in self._tensors.items()}

    def get_variable_to_dtype_map(self) -> dict[str, DType]:
        return {name: dtypes.as_dtype(stored.type) for name, stored in self._tensors.items()}

    def debug_string(self) -> bytes:
        return "".join(
            f"{name} ({tensors.type_name(number)}) [{','.join(map(str, shape))}]\n"
            for name, (number, shape) in self._tensors.items()
        ).encode()


def NewCheckpointReader(filepattern: Any) -> CheckpointReader:
    return CheckpointReader(files.local_path(filepattern))


def _prefix(ckpt_dir_or_file: Any) -> str:
    path = files.local_path(ckpt_dir_or_file)
    prefix = latest_checkpoint(path) if os.path.isdir(path) else path
    if prefix is None:
        raise ValueError(f"The folder {path} has no `checkpoint` file that names a checkpoint.")
    return prefix


def load_checkpoint(ckpt_dir_or_file: Any) -> CheckpointReader:
    return CheckpointReader(_prefix(ckpt_dir_or_file))


def list_variables(ckpt_dir_or_file: Any) -> list[tuple[str, list[int]]]:
    return list(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: Any, name: str) -> Any:
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


def init_from_checkpoint(ckpt_dir_or_file: Any, assignment_map: Mapping[str, Any]) -> None:
    """Replaces the variables' initializers. If anything does not fit, none is replaced."""
    prefix = _prefix(ckpt_dir_or_file)
    pairs = [pair for key in sorted(assignment_map) for pair in _pairs(key, assignment_map[key])]
    wanted = [Wanted(name, v.dtype.base_dtype, v.shape.sizes) for name, v in pairs]
    checkpoint = restoring.load(prefix)
    try:
        restoring.check_fit(checkpoint, wanted)
    except errors.OpError as error:
        raise ValueError(error.message) from None
    for name, variable in pairs:
        value = restoring.RestoreV2.apply(
            prefix, [name], [""], name="checkpoint_initializer", dtypes=[variable.dtype.base_dtype]
        )
        initializer = saver_graph.assign(variable.op.outputs[0], value, validate_shape=True)
        variable.initializer = variable.op.initializer = initializer
        variable.initial_value = value
        value.set_shape(variable.shape)


def _pairs(key: str, target: Any) -> Iterator[tuple[str, Variable]]:
    """Names in the checkpoint with their variables. A target is one, its name, or a scope."""
    variables = shared_variables()
    if isinstance(target, Variable):
        yield key, target
    elif not isinstance(target, str):
        raise TypeError(f"'{key}' must map to a variable or a name, not to {target!r}.")
    elif target in variables:
        yield key, variables[target]
    elif not key.endswith("/"):
        raise ValueError(
            f"get_variable has made no '{target}'. To map scopes, write 'scope/': 'other_scope/'."
        )
    else:
        scope = target[: target.rfind("/") + 1].lstrip("/")
        for name in sorted(name for name in variables if name.startswith(scope)):
            yield key.lstrip("/") + name.removeprefix(scope), variables[name]

"""The ops that write checkpoints."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from tensorlet.formats.checkpoints import bundle_writing, slice_files
from tensorlet.formats.checkpoints.slices import Item, Slice
from tensorlet.formats.errors import Corrupt
from tensorlet.graph import errors, shapes
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.streaming import BorrowingOp

from . import files


@contextmanager
def reporting(prefix: str) -> Iterator[None]:
    """As `files.reporting`, but names whichever of a checkpoint's files has failed."""
    try:
        yield
    except OSError as error:
        raise files.op_error(error.filename or prefix, error) from None
    except Corrupt as error:
        raise errors.DataLossError(None, None, str(error)) from None


def path_in(array: np.ndarray) -> str:
    if array.size != 1:
        raise ValueError(f"Expected one file name, but got {array.size}")
    return files.local_path(array.item())


def named_slices(names: np.ndarray, specs: Any, count: int) -> list[tuple[str, Slice | None]]:
    """An empty spec, or none at all, means the whole tensor."""
    specs = np.full(count, b"", object) if specs is None else specs
    if names.size != count or specs.size != count:
        raise ValueError(f"Got {names.size} names and {specs.size} slices for {count} tensors")
    return [
        (name.decode(), Slice.from_spec(spec.decode()) if spec else None)
        for name, spec in zip(names.flat, specs.flat, strict=True)
    ]


def make_folder_for(path: str) -> None:
    """TensorFlow makes one level of folders."""
    with suppress(FileExistsError):
        os.mkdir(os.path.dirname(path) or os.curdir)


def _items(names: np.ndarray, specs: Any, arrays: Sequence[np.ndarray]) -> list[Item]:
    items = []
    for (name, part), array in zip(named_slices(names, specs, len(arrays)), arrays, strict=True):
        if not name or name[0] == "\0":
            raise ValueError(f"A tensor cannot be saved under the name {name!r}")
        if part is not None and part.shape != array.shape:
            raise ValueError(f"'{name}' has shape {array.shape}, but its slice has {part.shape}")
        is_whole = part is None or part.shape == part.full_shape
        items.append(Item(name, array, None if is_whole else part))
    return items


class SaveV2(BorrowingOp):
    signature = (
        "prefix: string, tensor_names: string, shape_and_slices: string, tensors: [*dtypes] ->"
    )
    write = staticmethod(bundle_writing.write)

    def infer(self) -> list[StaticShape]:
        shapes.with_rank(self.inputs[0].static_shape, 0)
        return []

    def compute(self, resources: Resources, prefix: Any, *inputs: Any) -> list[Any]:
        path = path_in(prefix)
        names, specs, *arrays = inputs
        items = _items(names, specs, arrays)
        with reporting(path):
            make_folder_for(path)
            self.write(path, items)
        return []


class SaveSlices(SaveV2):
    signature = "filename: string, tensor_names: string, shapes_and_slices: string, data: [*T] ->"
    write = staticmethod(slice_files.write)


class Save(SaveSlices):
    signature = "filename: string, tensor_names: string, data: [*T] ->"

    def compute(self, resources: Resources, prefix: Any, *inputs: Any) -> list[Any]:
        return super().compute(resources, prefix, inputs[0], None, *inputs[1:])


class MergeV2Checkpoints(HostOp):
    signature = "checkpoint_prefixes: string, destination_prefix: string ->"
    attributes = {"delete_old_dirs": True}

    def infer(self) -> list[StaticShape]:
        shapes.with_rank(self.inputs[0].static_shape, 1)
        return []

    def compute(self, resources: Resources, prefixes: np.ndarray, target: np.ndarray) -> list[Any]:
        sources = list(map(files.local_path, prefixes.flat))
        path = path_in(target)
        with reporting(path):
            make_folder_for(path)
            bundle_writing.merge(sources, path)
        if self.attrs["delete_old_dirs"]:
            for source in sources:
                with suppress(OSError):  # only an empty folder goes
                    os.rmdir(os.path.dirname(source))
        return []


class ShardedFilename(HostOp):
    signature = "basename: string, shard: int32, num_shards: int32 -> string"

    def infer(self) -> StaticShape:
        return ()

    def compute(self, resources: Resources, name: Any, shard: Any, shards: Any) -> list[bytes]:
        return [b"%s-%05d-of-%05d" % (name.item(), shard.item(), shards.item())]


class ShardedFilespec(HostOp):
    signature = "basename: string, num_shards: int32 -> string"

    def infer(self) -> StaticShape:
        return ()

    def compute(self, resources: Resources, name: Any, shards: Any) -> list[bytes]:
        return [b"%s-?????-of-%05d" % (name.item(), shards.item())]

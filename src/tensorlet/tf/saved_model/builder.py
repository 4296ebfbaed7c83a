"""Writes SavedModels.

The file that makes a directory a model comes last, so that nobody ever loads a part of one.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tensorlet.formats import atomic, messages
from tensorlet.graph.constants import constant_value
from tensorlet.graph.dtypes import string
from tensorlet.graph.graph import GraphKeys, get_default_graph
from tensorlet.graph.operation import Operation
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import files, graph_files

from ..train import Saver, export_meta_graph
from ..variables import global_variables
from . import constants, loader, signature_constants, tag_constants
from .signature_def_utils import predict_signature_def

__all__ = ["SavedModelBuilder", "simple_save"]

# Marks a directory as holding only what a save has not finished, so that the next may use it.
_UNFINISHED = ".unfinished"


class SavedModelBuilder:
    def __init__(self, export_dir: Any) -> None:
        self._folder = Path(files.local_path(export_dir))
        self._model = messages.SavedModel(
            saved_model_schema_version=constants.SAVED_MODEL_SCHEMA_VERSION
        )
        # The name in the model's folder of each asset file.
        self._asset_names: dict[str, str] = {}
        with files.reporting(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            present = os.listdir(self._folder)
            if loader.model_file(self._folder) or (present and _UNFINISHED not in present):
                raise AssertionError(
                    f"Export directory already exists, and isn't empty: {self._folder}. "
                    "Choose another, or delete its contents."
                )
            (self._folder / _UNFINISHED).touch()

    def add_meta_graph_and_variables(
        self,
        sess: Any,
        tags: Iterable[str],
        signature_def_map: Mapping[str, messages.Message] | None = None,
        assets_collection: Iterable[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Any = None,
    ) -> None:
        if self._model.meta_graphs:
            raise AssertionError("The variables are saved already. Use add_meta_graph().")
        with sess.graph.as_default():
            saver = saver or _default_saver()
            meta = self._meta_graph(
                tags,
                signature_def_map,
                assets_collection,
                main_op or legacy_init_op,
                saver,
                clear_devices=clear_devices,
                strip_default_attrs=strip_default_attrs,
            )
        with files.reporting(self._folder):
            (self._folder / constants.VARIABLES_DIRECTORY).mkdir(exist_ok=True)
        if saver is not None:
            prefix = loader.variables_prefix(str(self._folder))
            saver.save(sess, prefix, write_meta_graph=False, write_state=False)
        self._model.meta_graphs.append(meta)

    def add_meta_graph(
        self,
        tags: Iterable[str],
        signature_def_map: Mapping[str, messages.Message] | None = None,
        assets_collection: Iterable[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: Any = None,
    ) -> None:
        """Adds the default graph, which shares the variables that the first one saved."""
        if not self._model.meta_graphs:
            raise AssertionError("Call add_meta_graph_and_variables() first.")
        meta = self._meta_graph(
            tags,
            signature_def_map,
            assets_collection,
            main_op or legacy_init_op,
            saver or _default_saver(),
            clear_devices=clear_devices,
            strip_default_attrs=strip_default_attrs,
        )
        self._model.meta_graphs.append(meta)

    def save(self, as_text: bool = False) -> bytes:
        """Returns the path of the model's file."""
        if not self._model.meta_graphs:
            raise AssertionError("Call add_meta_graph_and_variables() first.")
        name = (
            constants.SAVED_MODEL_FILENAME_PBTXT if as_text else constants.SAVED_MODEL_FILENAME_PB
        )
        graph_files.write_message(self._model, self._folder / name, as_text)
        (self._folder / _UNFINISHED).unlink(missing_ok=True)
        return os.fsencode(self._folder / name)

    def _meta_graph(
        self,
        tags: Iterable[str],
        signatures: Mapping[str, messages.Message] | None,
        assets: Iterable[Tensor] | None,
        main_op: Operation | None,
        saver: Any,
        **options: Any,
    ) -> messages.Message:
        if main_op is not None and not isinstance(main_op, Operation):
            raise TypeError(f"main_op must be an Operation, but is {main_op!r}.")
        meta = export_meta_graph(saver_def=saver and saver.as_saver_def(), **options)
        meta.meta_info_def.tags.extend(tags)
        for key, signature in (signatures or {}).items():
            _check_signature(key, signature)
            meta.signature_def[key].CopyFrom(signature)
        if main_op is not None:
            meta.collection_def[constants.MAIN_OP_KEY].node_list.value[:] = [main_op.name]
        if assets:
            packed = meta.collection_def[constants.ASSETS_KEY].any_list
            packed.Clear()
            for tensor in assets:
                name = self._copy_asset(tensor)
                packed.value.add().Pack(
                    messages.AssetFileDef(tensor_info={"name": tensor.name}, filename=name)
                )
        return meta

    def _copy_asset(self, tensor: Tensor) -> str:
        value = constant_value(tensor) if isinstance(tensor, Tensor) else None
        if value is None or tensor.dtype is not string or value.ndim:
            raise TypeError(f"An asset must be a constant string with a path, not {tensor!r}.")
        source = files.local_path(value.item())
        if source not in self._asset_names:
            name = os.path.basename(source)
            folder = self._folder / constants.ASSETS_DIRECTORY
            while name in self._asset_names.values():
                name += "_1"
            with files.opened(source) as original, files.reporting(folder / name):
                folder.mkdir(exist_ok=True)
                with atomic.replacing(folder / name) as copy:
                    shutil.copyfileobj(original, copy)
            self._asset_names[source] = name
        return self._asset_names[source]


def _default_saver() -> Any:
    return Saver() if global_variables() else None


def _check_signature(key: str, signature: messages.Message) -> None:
    for name, info in (*signature.inputs.items(), *signature.outputs.items()):
        if not info.dtype or not info.WhichOneof("encoding"):
            raise AssertionError(f"{name!r} in the signature {key!r} needs a name and a dtype.")
        if info.name and info.name.partition(":")[0] not in get_default_graph():
            raise ValueError(f"The signature {key!r} names {info.name}, which is not in the graph.")


def simple_save(
    session: Any,
    export_dir: Any,
    inputs: Mapping[str, Tensor],
    outputs: Mapping[str, Tensor],
    legacy_init_op: Operation | None = None,
) -> None:
    key = signature_constants.DEFAULT_SERVING_SIGNATURE_DEF_KEY
    signatures = {key: predict_signature_def(inputs, outputs)}
    builder = SavedModelBuilder(export_dir)
    builder.add_meta_graph_and_variables(
        session,
        [tag_constants.SERVING],
        signatures,
        session.graph.get_collection(GraphKeys.ASSET_FILEPATHS),
        main_op=legacy_init_op,
        clear_devices=True,
    )
    builder.save()

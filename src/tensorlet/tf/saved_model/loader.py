"""Reads a SavedModel into a session."""

import os
from collections.abc import Iterable
from typing import Any

from tensorlet.formats import messages
from tensorlet.formats.errors import Corrupt
from tensorlet.graph.scopes import with_scope
from tensorlet.ops import files, graph_files

from ..train import meta_import
from . import constants

__all__ = ["contains_saved_model", "load", "maybe_saved_model_directory"]

# Later versions name the op that runs after loading in this signature, not in a collection.
_INIT_SIGNATURE = "__saved_model_init_op"


def model_file(export_dir: Any) -> str | None:
    names = constants.SAVED_MODEL_FILENAME_PB, constants.SAVED_MODEL_FILENAME_PBTXT
    paths = (os.path.join(files.local_path(export_dir), name) for name in names)
    return next(filter(os.path.isfile, paths), None)


def variables_prefix(export_dir: str) -> str:
    return os.path.join(export_dir, constants.VARIABLES_DIRECTORY, constants.VARIABLES_FILENAME)


def maybe_saved_model_directory(export_dir: Any) -> bool:
    return model_file(export_dir) is not None


contains_saved_model = maybe_saved_model_directory


def load(
    sess: Any,
    tags: Iterable[str],
    export_dir: Any,
    import_scope: str | None = None,
    **saver_kwargs: Any,
) -> messages.Message:
    """Imports the meta graph that has exactly these tags, and restores its variables."""
    folder = files.local_path(export_dir)
    if (path := model_file(folder)) is None:
        raise OSError(f"SavedModel file does not exist at: {folder}/saved_model.pb or .pbtxt")
    model = graph_files.read_message(messages.SavedModel, path)
    with files.reporting(path):
        meta = _tagged(model, set(tags), path)
        assets, main_ops = _assets(meta), _main_ops(meta)
    with sess.graph.as_default():
        saver, scope = meta_import.add(meta, path, import_scope=import_scope, **saver_kwargs)
    if saver is not None:
        saver.restore(sess, variables_prefix(folder))
    if main_ops:
        paths = {
            with_scope(x.tensor_info.name, scope): os.fsencode(
                os.path.join(folder, constants.ASSETS_DIRECTORY, x.filename)
            )
            for x in assets
        }
        sess.run([with_scope(name, scope) for name in main_ops], paths)
    return meta


def _tagged(model: messages.Message, tags: set[str], path: str) -> messages.Message:
    if not model.meta_graphs:
        raise Corrupt("the SavedModel holds no meta graph")
    present = [set(meta.meta_info_def.tags) for meta in model.meta_graphs]
    if tags not in present:
        listed = " and ".join(str(sorted(each)) for each in present)
        raise RuntimeError(f"{path} has no meta graph with the tags {sorted(tags)}, but {listed}.")
    return model.meta_graphs[present.index(tags)]


def _assets(meta: messages.Message) -> list[messages.Message]:
    collection = meta.collection_def.get(constants.ASSETS_KEY, messages.CollectionDef())
    packed = [messages.parse(messages.AssetFileDef, x.value) for x in collection.any_list.value]
    return list(meta.asset_file_def) or packed


def _main_ops(meta: messages.Message) -> list[str]:
    if _INIT_SIGNATURE in meta.signature_def:
        return [info.name for info in meta.signature_def[_INIT_SIGNATURE].outputs.values()]
    for key in constants.MAIN_OP_KEY, constants.LEGACY_INIT_OP_KEY:
        if key in meta.collection_def:
            return list(meta.collection_def[key].node_list.value)
    return []

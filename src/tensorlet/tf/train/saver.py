"""`tf.train.Saver`."""

import os
import time
from collections.abc import Iterable
from numbers import Integral
from typing import Any

from tensorlet.formats import messages
from tensorlet.formats.checkpoints import V1, V2
from tensorlet.graph import errors
from tensorlet.graph.scopes import with_scope
from tensorlet.ops import files, restoring, saving
from tensorlet.runtime.pruning import ancestors
from tensorlet.runtime.session import Session

from ..variables import global_variables
from . import checkpoint_state, meta_graph, saver_graph

_NODE_FIELDS = ("filename_tensor_name", "save_tensor_name", "restore_op_name")
_HOUR = 3600


class Saver:
    """Everything that it knows of the graph is in `saver_def`, which is None without variables."""

    def __init__(
        self,
        var_list: Any = None,
        reshape: bool = False,
        sharded: bool = False,
        max_to_keep: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000.0,
        name: str | None = None,
        restore_sequentially: bool = False,
        saver_def: messages.Message = None,
        builder: Any = None,
        defer_build: bool = False,
        allow_empty: bool = False,
        write_version: int = V2,
        pad_step_number: bool = False,
        save_relative_paths: bool = False,
        filename: str | None = None,
    ) -> None:
        errors.reject("Saver", builder=builder)
        if defer_build and var_list:
            raise ValueError("With `var_list` given, building cannot be deferred.")
        if write_version not in (V1, V2):
            raise ValueError(f"write_version must be SaverDef.V1 or V2, not {write_version!r}.")
        self.saver_def = saver_def
        self._var_list = var_list
        self._allow_empty = allow_empty
        self._node_settings = name, filename or "model", write_version, sharded, reshape
        self._settings = {
            "max_to_keep": max_to_keep,
            "keep_checkpoint_every_n_hours": keep_checkpoint_every_n_hours,
            "sharded": bool(sharded),
            "version": write_version,
        }
        self._step_format = "08d" if pad_step_number else "d"
        self._save_relative_paths = save_relative_paths
        self._last_checkpoints: list[tuple[str, float]] = []
        # A checkpoint is kept for good if it comes the given hours after this.
        self._period_start = time.time()
        self._is_built = saver_def is not None
        if not defer_build:
            self.build()

    def build(self) -> None:
        if self._is_built:
            return
        var_list = global_variables() if self._var_list is None else self._var_list
        if saved := saver_graph.saved_variables(var_list):
            nodes: Iterable[Any] = saver_graph.build(saved, *self._node_settings)
            names = {field: node.name for field, node in zip(_NODE_FIELDS, nodes, strict=True)}
            self.saver_def = messages.SaverDef(**names, **self._settings)
        elif not self._allow_empty:
            raise ValueError("No variables to save")
        self._is_built = True

    def save(
        self,
        sess: Session,
        save_path: Any,
        global_step: Any = None,
        latest_filename: str | None = None,
        meta_graph_suffix: str = "meta",
        write_meta_graph: bool = True,
        write_state: bool = True,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> str | None:
        """The state file names a checkpoint only once it is whole, and old ones go after that."""
        self._check_ready(sess)
        errors.reject("Saver.save", save_debug_info=save_debug_info)
        if latest_filename and os.path.dirname(latest_filename):
            raise ValueError("'latest_filename' must not contain path components")
        path = files.local_path(save_path)
        if global_step is not None:
            step = global_step if isinstance(global_step, Integral) else sess.run(global_step)
            path = f"{path}-{int(step):{self._step_format}}"
        state_path = checkpoint_state.state_path(os.path.dirname(path), latest_filename)
        if path == state_path:
            raise ValueError(f"'latest_filename' collides with 'save_path': both are {path}")
        if self.saver_def is None:
            return None
        _make_folder_for(path)
        feed = {self.saver_def.filename_tensor_name: os.fsencode(path)}
        prefix = os.fsdecode(sess.run(self.saver_def.save_tensor_name, feed))
        if write_meta_graph:
            with sess.graph.as_default():
                meta_path = checkpoint_state.meta_path(path, meta_graph_suffix)
                self.export_meta_graph(meta_path, strip_default_attrs=strip_default_attrs)
        if write_state:
            self._record(prefix, state_path, meta_graph_suffix)
        return prefix

    def _record(self, prefix: str, state_path: str, meta_graph_suffix: str) -> None:
        most = self.saver_def.max_to_keep
        # The same files may have been saved under another spelling of their path.
        place = _place(prefix)
        others = [pair for pair in self._last_checkpoints if _place(pair[0]) != place]
        kept = [*others, (prefix, time.time())] if most else others
        retired = [kept.pop(0)] if 0 < most < len(kept) else []
        folder = os.path.dirname(state_path)
        paths = [path for path, _ in kept]
        state = checkpoint_state.generate_checkpoint_state_proto(folder, prefix, paths)
        if self._save_relative_paths:
            listed = state.all_model_checkpoint_paths
            listed[:] = [checkpoint_state.relative(os.path.join(folder, x), folder) for x in listed]
            state.model_checkpoint_path = listed[-1]
        checkpoint_state.write_state(state_path, state)
        self._last_checkpoints = kept
        period = self.saver_def.keep_checkpoint_every_n_hours * _HOUR
        for path, saved_at in retired:
            if saved_at > self._period_start + period:
                self._period_start += period
            else:
                checkpoint_state.remove_checkpoint(path, self.saver_def.version, meta_graph_suffix)

    def restore(self, sess: Session, save_path: Any) -> None:
        self._check_ready(sess)
        if self.saver_def is None:
            return
        if save_path is None:
            raise ValueError("Can't load save_path when it is None.")
        prefix = files.local_path(save_path)
        _check_exists(prefix)
        # An op knows only its own tensors, and no variable. From here, all can be listed at once.
        ops = ancestors([sess.graph.as_graph_element(self.saver_def.restore_op_name)], ())
        readers = [op for op in ops if isinstance(op, restoring.RestoreV2)]
        wanted = [want for op in readers for want in op.wanted(ops)]
        restoring.check_fit(restoring.load(prefix), sorted(wanted, key=lambda want: want.name))
        feed = {self.saver_def.filename_tensor_name: os.fsencode(prefix)}
        sess.run(self.saver_def.restore_op_name, feed)

    def _check_ready(self, sess: Any) -> None:
        if not self._is_built:
            raise RuntimeError("With defer_build=True, `build()` must be called first.")
        if not isinstance(sess, Session):
            raise TypeError(f"'sess' must be a Session, not {sess!r}.")

    @property
    def last_checkpoints(self) -> list[str]:
        """Those that it will delete in time, oldest first."""
        return [path for path, _ in self._last_checkpoints]

    def set_last_checkpoints(self, last_checkpoints: Iterable[str]) -> None:
        self._last_checkpoints = [(path, float("inf")) for path in last_checkpoints]

    def set_last_checkpoints_with_time(
        self, last_checkpoints_with_time: Iterable[tuple[str, float]]
    ) -> None:
        self._last_checkpoints = list(last_checkpoints_with_time)

    def recover_last_checkpoints(self, checkpoint_paths: Iterable[Any]) -> None:
        self._last_checkpoints = [
            (os.fsdecode(path), mtime)
            for path in checkpoint_paths
            for mtime in checkpoint_state.get_checkpoint_mtimes([path])
        ]

    def as_saver_def(self) -> messages.Message:
        return self.saver_def

    def to_proto(self, export_scope: str | None = None) -> messages.Message:
        errors.reject("Saver.to_proto", export_scope=export_scope or None)
        return self.saver_def

    @staticmethod
    def from_proto(saver_def: messages.Message, import_scope: str | None = None) -> "Saver":
        own = messages.SaverDef.FromString(saver_def.SerializeToString())
        for field in _NODE_FIELDS:
            setattr(own, field, with_scope(getattr(own, field), import_scope))
        return Saver(saver_def=own)

    def export_meta_graph(
        self,
        filename: Any = None,
        collection_list: Iterable[str] | None = None,
        as_text: bool = False,
        export_scope: str | None = None,
        clear_devices: bool = False,
        clear_extraneous_savers: bool = False,
        strip_default_attrs: bool = False,
        save_debug_info: bool = False,
    ) -> messages.Message:
        return meta_graph.export_meta_graph(
            filename=filename,
            saver_def=self.saver_def,
            collection_list=collection_list,
            as_text=as_text,
            export_scope=export_scope,
            clear_devices=clear_devices,
            clear_extraneous_savers=clear_extraneous_savers,
            strip_default_attrs=strip_default_attrs,
            save_debug_info=save_debug_info,
        )


def _place(prefix: str) -> str:
    folder, name = os.path.split(prefix)
    return os.path.join(os.path.realpath(folder), name)


def _make_folder_for(path: str) -> None:
    try:
        with files.reporting(path):
            saving.make_folder_for(path)
    except errors.NotFoundError:
        raise ValueError(f"Parent directory of {path} doesn't exist, can't save.") from None


def _check_exists(prefix: str) -> None:
    if not checkpoint_state.checkpoint_exists(prefix):
        message = f"The passed save_path is not a valid checkpoint: {prefix}."
        if os.path.isdir(prefix):
            message += " It is a folder: pass tf.train.latest_checkpoint(folder)."
        raise ValueError(message)

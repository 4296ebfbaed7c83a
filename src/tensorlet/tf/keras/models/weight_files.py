"""A model's weights in a checkpoint, or in an `.h5` file if the name asks for one."""

import os
from collections.abc import Iterator
from typing import Any

from tensorlet import tf
from tensorlet.graph import errors

from ...layers.base import Layer
from .. import backend
from . import spare_weights


def _paths(holder: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each variable, after the attributes that lead to it: TensorFlow's key in a checkpoint."""
    parts: dict[Any, Any] = {}
    if isinstance(holder, tf.Variable):
        yield f"{prefix}.ATTRIBUTES/VARIABLE_VALUE", holder
    elif isinstance(holder, Layer):
        if getattr(holder, "_wiring", None) or isinstance(holder, tf.keras.Sequential):
            weighty = [layer for layer in holder.layers if layer.weights]  # type: ignore[attr-defined]
            parts = {f"layer_with_weights-{i}": layer for i, layer in enumerate(weighty)}
        added = holder._trainable_weights + holder._non_trainable_weights
        parts |= {weight.op.name.rpartition("/")[2]: weight for weight in added}
        parts |= {name: value for name, value in vars(holder).items() if name not in parts}
    elif isinstance(holder, list | tuple | dict):
        parts = holder if isinstance(holder, dict) else dict(enumerate(holder))
    for name, part in parts.items():
        yield from _paths(part, f"{prefix}{name}/")


def _by_key(model: Any) -> dict[str, Any]:
    keys: dict[Any, str] = {}
    for key, variable in _paths(model):
        keys.setdefault(variable, key)
    return {keys[weight]: weight for weight in model.weights}


def _require_weights(model: Any) -> None:
    if not model.built:
        raise ValueError(f"Model {model.name} has no weights yet. Call `build` or `fit` first.")


def save_weights(model: Any, filepath: Any, overwrite: bool, save_format: str | None) -> None:
    _require_weights(model)
    path = os.fspath(filepath)
    if save_format not in (None, "tf", "tensorflow", "h5", "hdf5", "keras"):
        raise ValueError(f"Unknown format {save_format!r}. Use 'tf' or 'h5'.")
    if (save_format or os.path.splitext(path)[1][1:]) in ("h5", "hdf5", "keras"):
        from . import hdf5

        with hdf5.writing(path, overwrite) as file:
            hdf5.write_weights(file, model)
        return
    if not overwrite and os.path.exists(f"{path}.index"):
        raise FileExistsError(f"{path} exists, and `overwrite` is false.")
    weights = _by_key(model)
    session = backend.get_session(model.weights)
    with session.graph.as_default():
        tf.train.Saver(weights).save(session, path, write_meta_graph=False)


def load_weights(model: Any, filepath: Any, by_name: bool) -> None:
    _require_weights(model)
    path = os.fspath(filepath)
    if os.path.exists(f"{path}.index"):
        errors.reject("load_weights from a checkpoint", by_name=by_name)
        reader = tf.train.load_checkpoint(path)
        weights = _by_key(model)
        absent = {w for key, w in weights.items() if not reader.has_tensor(key)}
        if absent and absent <= spare_weights.optional(model):
            spare_weights.warn_of_absent(absent)
            weights = {key: w for key, w in weights.items() if w not in absent}
        backend.batch_set_value((w, reader.get_tensor(key)) for key, w in weights.items())
        return
    from . import hdf5

    with hdf5.h5py.File(path, "r") as file:
        hdf5.read_weights(file, model, by_name)

"""Keras' `.h5` files, of weights and of whole models."""

import io
import itertools
import json
import os
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np

from tensorlet.formats import atomic
from tensorlet.graph import errors

from .. import __version__, backend, metrics, objects, optimizers
from . import spare_weights
from .configs import as_json, described, deserialize

# HDF5 allows 64 KiB, with the attribute's header.
_ATTRIBUTE_BYTES = 64_000


@contextmanager
def writing(path: Any, overwrite: bool) -> Iterator[Any]:
    if not overwrite and os.path.exists(path):
        raise FileExistsError(f"{path} exists, and `overwrite` is false.")
    # HDF5 reads back what it writes, which the file that replaces `path` does not allow.
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        yield file
    with atomic.replacing(path) as target:
        target.write(image.getbuffer())


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else value


def _names(group: Any, key: str) -> list[str]:
    if key in group.attrs:
        return list(map(_text, group.attrs[key]))
    numbered = (f"{key}{i}" for i in itertools.count())
    parts = itertools.takewhile(lambda part: part in group.attrs, numbered)
    return [_text(name) for part in parts for name in group.attrs[part]]


def _write_names(group: Any, key: str, names: list[str]) -> None:
    """As in Keras, a list that is too long for one attribute is split over numbered ones."""
    array = np.array([name.encode() for name in names], "S")
    if array.nbytes <= _ATTRIBUTE_BYTES:
        group.attrs[key] = array
        return
    count = _ATTRIBUTE_BYTES // array.itemsize
    for number, start in enumerate(range(0, len(array), count)):
        group.attrs[f"{key}{number}"] = array[start : start + count]


def _write(group: Any, weights: list[Any]) -> None:
    _write_names(group, "weight_names", [weight.name for weight in weights])
    for weight, value in zip(weights, backend.batch_get_value(weights), strict=True):
        group[weight.name] = value


def _read(group: Any, skipped: Collection[str] = ()) -> list[np.ndarray]:
    return [np.asarray(group[x]) for x in _names(group, "weight_names") if x not in skipped]


def _holders(model: Any) -> list[tuple[str, list[Any]]]:
    """Each layer's name and weights, and then any weights that are the model's own."""
    holders = [(x.name, x.trainable_weights + x.non_trainable_weights) for x in model.layers]
    if own := model._own_weights(True) + model._own_weights(False):
        holders.append((model.name, own))
    return holders


def write_weights(group: Any, model: Any) -> None:
    holders = _holders(model)
    _write_names(group, "layer_names", [name for name, _ in holders])
    group.attrs.update(backend=b"tensorflow", keras_version=__version__.encode())
    for name, weights in holders:
        _write(group.require_group(name), weights)


def read_weights(
    file: Any, model: Any, by_name: bool = False, skipped: Collection[str] = ()
) -> None:
    group = file.get("model_weights", file)
    saved = {x: found for x in _names(group, "layer_names") if (found := _read(group[x], skipped))}
    holders = _holders(model)
    optional = spare_weights.optional(model)
    required = [(name, [w for w in x if w not in optional]) for name, x in holders]
    if optional and sum(map(len, saved.values())) == sum(len(x) for _, x in required):
        spare_weights.warn_of_absent(optional)
        holders = required
    holders = [(name, x) for name, x in holders if x and (not by_name or name in saved)]
    if not by_name and len(holders) != len(saved):
        raise ValueError(
            f"You are trying to load a weight file containing {len(saved)} layers "
            f"into a model with {len(holders)} layers."
        )
    pairs: list[Any] = []
    for (name, weights), in_order in zip(holders, saved.values(), strict=False):
        values = saved[name] if by_name else in_order
        expected = list(map(backend.int_shape, weights))
        shapes = [x.shape for x in values]
        if expected != shapes:
            raise ValueError(f"Layer {name} has weights of shapes {expected}, not {shapes}.")
        pairs += zip(weights, values, strict=True)
    backend.batch_set_value(pairs)


def save_model(
    model: Any,
    filepath: Any,
    overwrite: bool = True,
    include_optimizer: bool = True,
    save_format: str | None = None,
    signatures: Any = None,
) -> None:
    errors.reject("save_model", save_format=save_format not in (None, "h5"), signatures=signatures)
    with writing(filepath, overwrite) as file:
        file.attrs.update(backend=b"tensorflow", keras_version=__version__.encode())
        file.attrs["model_config"] = as_json(described(model)).encode()
        write_weights(file.create_group("model_weights"), model)
        if spare := spare_weights.beyond_config(model):
            _write_names(file, "weights_beyond_config", [weight.name for weight in spare])
        if include_optimizer and isinstance(model.optimizer, optimizers.TFOptimizer):
            warnings.warn("An optimizer of tf.train is not saved with its model.", stacklevel=2)
        elif include_optimizer and model.optimizer:
            config = {"optimizer_config": optimizers.serialize(model.optimizer), **model._settings}
            config.pop("target_tensors")
            file.attrs["training_config"] = as_json(config).encode()
            if model.optimizer.weights:
                _write(file.create_group("optimizer_weights"), model.optimizer.weights)


def _revived(config: Any, get: Any) -> Any:
    if isinstance(config, list):
        return [_revived(item, get) for item in config]
    if isinstance(config, dict):
        is_object = "class_name" in config
        return get(config) if is_object else {k: _revived(x, get) for k, x in config.items()}
    return config


def load_model(filepath: Any, custom_objects: Any = None, compile: bool = True) -> Any:
    with h5py.File(filepath, "r") as file, objects.custom_object_scope(custom_objects):
        if "model_config" not in file.attrs:
            raise ValueError(f"{filepath} holds no model. If it holds weights, use `load_weights`.")
        model = deserialize(json.loads(file.attrs["model_config"]))
        read_weights(file, model, skipped=_names(file, "weights_beyond_config"))
        if compile and "training_config" in file.attrs:
            config = json.loads(file.attrs["training_config"])
            for key in config.keys() & {"metrics", "weighted_metrics"}:
                config[key] = _revived(config[key], metrics.get)
            model.compile(optimizers.deserialize(config.pop("optimizer_config")), **config)
            if "optimizer_weights" in file:
                model._make_train_function()
                try:
                    model.optimizer.set_weights(_read(file["optimizer_weights"]))
                except ValueError as error:
                    warnings.warn(f"The optimizer starts afresh: {error}", stacklevel=2)
    return model

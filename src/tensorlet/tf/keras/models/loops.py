"""Passes over the data, and what the callbacks hear of them."""

import warnings
from collections.abc import Container
from typing import Any

import numpy as np

from ..callbacks.base import CallbackList, History, ProgbarLogger


def listeners(model: Any, given: Any, data: Any, verbose: int, **params: Any) -> CallbackList:
    callbacks = CallbackList([*(given or ()), *([ProgbarLogger()] if verbose else [])])
    sizes = {"batch_size": getattr(data, "batch_size", None), "samples": data.samples}
    names = model.metrics_names
    if params.get("do_validation"):
        names = names + [f"val_{name}" for name in names]
    callbacks.set_model(model)
    callbacks.set_params(
        {"epochs": 1, "steps": data.steps, "verbose": verbose, "metrics": names} | sizes | params
    )
    return callbacks


def measure(model: Any, mode: str, data: Any, callbacks: CallbackList) -> dict[str, Any]:
    """One pass of training or testing. Returns the mean loss, and each metric."""
    model.reset_metrics()
    begin, end = (getattr(callbacks, f"on_{mode}_batch_{when}") for when in ("begin", "end"))
    names = model.metrics_names
    total = 0.0
    count = 0
    results: dict[str, Any] = {}
    for index, (size, arrays) in enumerate(data):
        logs = {"batch": index, "size": size}
        begin(index, logs)
        results = dict(zip(names, model._step(mode, arrays), strict=True))
        weight = 1 if data.samples is None else size
        total = total + float(results["loss"]) * weight
        count = count + weight
        end(index, logs | results)
        if mode == "train" and model.stop_training:
            return results | {"loss": total / count}
    if not count or count < (data.steps or 0):
        warnings.warn(f"The data ran out after {count} batches.", stacklevel=3)
        model.stop_training |= mode == "train"
    return results | {"loss": total / count} if count else {}


def train(
    model: Any, data: Any, held_out: Any, epochs: range, frequency: Any, given: Any, verbose: int
) -> History:
    model.history = History()
    model.stop_training = False
    everyone = [*(given or ()), model.history]
    callbacks = listeners(
        model, everyone, data, verbose, epochs=epochs.stop, do_validation=held_out is not None
    )
    if verbose and data.samples:
        checked = getattr(held_out, "samples", None)
        validation = f", validate on {checked} samples" if checked else ""
        print(f"Train on {data.samples} samples{validation}")
    callbacks.on_train_begin({})
    for epoch in epochs:
        if model.stop_training:
            break
        callbacks.on_epoch_begin(epoch, {})
        logs = measure(model, "train", data, callbacks)
        is_listed = isinstance(frequency, Container)
        is_due = epoch + 1 in frequency if is_listed else (epoch + 1) % frequency == 0
        if held_out is not None and is_due and not model.stop_training:
            callbacks.on_test_begin({})
            logs |= {f"val_{k}": x for k, x in measure(model, "test", held_out, callbacks).items()}
            callbacks.on_test_end({})
        callbacks.on_epoch_end(epoch, logs)
    callbacks.on_train_end({})
    return model.history


def test(model: Any, data: Any, given: Any, verbose: int) -> list[Any]:
    callbacks = listeners(model, given, data, verbose)
    callbacks.on_test_begin({})
    results = measure(model, "test", data, callbacks)
    callbacks.on_test_end(results)
    return list(results.values())


def predict(model: Any, data: Any, given: Any, verbose: int) -> list[np.ndarray]:
    callbacks = listeners(model, given, data, verbose)
    batches = []
    callbacks.on_predict_begin({})
    for index, (size, arrays) in enumerate(data):
        callbacks.on_predict_batch_begin(index, {"batch": index, "size": size})
        batches.append(model._step("predict", arrays))
        callbacks.on_predict_batch_end(index, {"batch": index, "size": size})
    callbacks.on_predict_end({})
    return [np.concatenate(list(map(np.atleast_1d, parts))) for parts in zip(*batches, strict=True)]

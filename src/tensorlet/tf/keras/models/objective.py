"""What `compile` adds to a model's graph: targets, the loss and the metrics."""

import warnings
from typing import Any

import numpy as np

from tensorlet import tf

from ...layers.calls import mask_of
from .. import losses, metrics
from ..losses import functions as loss_functions
from ..losses.classes import weighted
from ..metrics import functions as accuracies
from .batches import arrays_for
from .wiring import computable

_SPARSE = loss_functions.sparse_categorical_crossentropy
_CATEGORICAL = loss_functions.categorical_crossentropy
_BINARY = loss_functions.binary_crossentropy


def per_output(given: Any, names: list[str], what: str, default: Any = None) -> list[Any]:
    if isinstance(given, dict) and "class_name" not in given:
        if unknown := given.keys() - set(names):
            raise ValueError(f"Unknown entries in {what}: {unknown}. The outputs are {names}.")
        return [given.get(name, default) for name in names]
    if not isinstance(given, list | tuple):
        return [default if given is None else given] * len(names)
    if len(given) != len(names):
        raise ValueError(f"{what} needs one entry for each of the outputs {names}.")
    return list(given)


def _metric_lists(given: Any, names: list[str]) -> list[list[Any]]:
    """The metrics of each output."""
    if not isinstance(given, dict | list | tuple | None):
        raise TypeError(f"Metrics must come in a list or a dictionary, not as {given!r}.")
    if isinstance(given, dict) or any(isinstance(item, list) for item in given or ()):
        lists = per_output(given, names, "metrics", [])
        return [item if isinstance(item, list) else [item] for item in lists]
    shared = list(given or ())
    return [shared, *(list(map(_with_own_totals, shared)) for _ in names[1:])]


def _with_own_totals(metric: Any) -> Any:
    return metric.from_config(metric.get_config()) if isinstance(metric, metrics.Metric) else metric


def _added_metrics(layer: Any) -> list[tuple[str, Any]]:
    return layer._added_metrics + [x for inner in layer._sublayers() for x in _added_metrics(inner)]


class _Head:
    """An output that has a loss."""

    def __init__(self, name: str, output: Any, loss: Any, mode: Any, target: Any) -> None:
        self.name = name
        self.output = output
        self.is_fed = target is None
        loss = losses.get(loss)
        self.loss = loss if isinstance(loss, losses.Loss) else losses.LossFunctionWrapper(loss)
        self.function = getattr(self.loss, "fn", None)
        if target is None:
            target = tf.placeholder(output.dtype, [None] * len(output.shape), f"{name}_target")
        rank = 2 if mode == "temporal" else 1
        self.sample_weight = tf.placeholder_with_default(
            tf.ones([1] * rank), [None] * rank, f"{name}_sample_weights"
        )
        self.target = target
        self.mask = mask_of(output)
        self.weights = self.sample_weight
        if self.mask is not None:
            self.weights, _ = weighted(tf.cast(self.mask, tf.float32), self.sample_weight)

    def metric(self, given: Any) -> tuple[str, Any]:
        choices: tuple[Any, Any]
        if given in ("accuracy", "acc", "crossentropy", "ce"):
            if self.output.shape[-1].value == 1 or self.function is _BINARY:
                choices = accuracies.binary_accuracy, _BINARY
            elif self.function is _SPARSE:
                choices = accuracies.sparse_categorical_accuracy, _SPARSE
            else:
                choices = accuracies.categorical_accuracy, _CATEGORICAL
            name, found = ("acc", choices[0]) if given[0] == "a" else ("ce", choices[1])
        else:
            found = metrics.get(given)
            name = getattr(found, "name", None) or getattr(found, "__name__", type(found).__name__)
        is_ready = isinstance(found, metrics.Metric)
        return name, found if is_ready else metrics.MeanMetricWrapper(found, name)

    def check(self, y: np.ndarray) -> None:
        shape = tf.TensorShape([None]).concatenate(self.output.shape[1:])
        is_strict = self.function in (_CATEGORICAL, _BINARY, loss_functions.mse)
        if is_strict and not shape.is_compatible_with(y.shape):
            message = f"A target array with shape {y.shape} was passed for {self.name}, "
            message += f"of shape {shape}."
            if self.function is _CATEGORICAL and y.shape[-1] == 1:
                message += " For labels that are integers, use sparse_categorical_crossentropy."
            raise ValueError(message)


def _weights(y: np.ndarray, by_sample: Any, by_class: Any) -> Any:
    if not isinstance(by_class, dict | None):
        warnings.warn("As in Keras, a `class_weight` that is no dict is ignored.", stacklevel=2)
        by_class = None
    if not by_class:
        return None if by_sample is None else np.asarray(by_sample)
    if y.ndim > 2:
        raise ValueError("`class_weight` is not supported for targets of 3 or more dimensions.")
    classes = (y.argmax(1) if y.shape[1] > 1 else y[:, 0]).astype(int).tolist()
    if unknown := set(classes) - by_class.keys():
        raise ValueError(f"The classes {unknown} are in the data but not in `class_weight`.")
    return np.array([by_class[c] for c in classes]) * (1 if by_sample is None else by_sample)


class Objective:
    """`results` are the loss of a batch, then each metric so far. `names` are theirs."""

    def __init__(self, model: Any, settings: dict[str, Any]) -> None:
        names = model.output_names
        self.heads: list[_Head] = []
        self.metrics: dict[str, Any] = {}
        self.results: list[Any] = []
        loss, scales, modes, targets = (
            per_output(None if settings[key] == [] else settings[key], names, key)
            for key in ("loss", "loss_weights", "sample_weight_mode", "target_tensors")
        )
        terms = []
        heads = {}
        for i, name in enumerate(names):
            if loss[i] is not None:
                head = heads[i] = _Head(name, model.outputs[i], loss[i], modes[i], targets[i])
                with tf.name_scope("loss"):
                    term = tf.reduce_mean(head.loss(head.target, head.output, head.weights))
                terms.append(term if scales[i] is None else scales[i] * term)
                if len(names) > 1:
                    self._measure(f"{name}_loss", metrics.Mean(f"{name}_loss"), term)
        self.heads = [head for head in heads.values() if head.is_fed]
        lists = {
            kind: _metric_lists(settings[f"{kind}metrics"], names) for kind in ("", "weighted_")
        }
        for i, head in heads.items():
            prefix = f"{head.name}_" if len(names) > 1 else ""
            for kind, weights in ("", head.mask), ("weighted_", head.weights):
                for given in lists[kind][i]:
                    name, metric = head.metric(given)
                    name = prefix + kind + name
                    self._measure(name, metric, head.target, head.output, sample_weight=weights)
        for name, value in _added_metrics(model):
            if computable([value], model.inputs):
                self._measure(name, metrics.Mean(name), value)
        # A call of the model on constants has added losses too.
        added = model.losses
        own = {*model._select(added, None), *model._select(added, model.inputs)}
        terms += map(tf.reduce_mean, computable([x for x in added if x in own], model.inputs))
        if not terms:
            raise ValueError("The model cannot be compiled because it has no loss to optimize.")
        self.loss = tf.add_n([tf.cast(term, terms[0].dtype) for term in terms])
        self.results.insert(0, self.loss)
        self.names = ["loss", *self.metrics]
        # Freezing a layer later, as a GAN does, changes only the models that are compiled later.
        self.trained = model.trainable_weights
        self.updates = computable(model.updates, model.inputs)

    def _measure(self, name: str, metric: Any, *args: Any, **kwargs: Any) -> None:
        unique = name
        number = 0
        while unique in self.metrics:
            number += 1
            unique = f"{name}_{number}"
        self.metrics[unique] = metric
        with tf.name_scope("metrics"):
            self.results.append(metric(*args, **kwargs))

    @property
    def placeholders(self) -> list[Any]:
        return [head.target for head in self.heads] + [head.sample_weight for head in self.heads]

    def values(self, y: Any, sample_weight: Any, class_weight: Any) -> list[Any]:
        """What to feed to `placeholders`."""
        names = [head.name for head in self.heads]
        targets = arrays_for(y, names, [head.target for head in self.heads], "target")
        for head, target in zip(self.heads, targets, strict=True):
            head.check(target)
        if isinstance(class_weight, dict) and not class_weight.keys() & set(names):
            class_weight = [class_weight] * len(names)
        elif isinstance(class_weight, list | tuple) and len(class_weight) > 1 and len(names) == 1:
            class_weight = [class_weight]
        if isinstance(sample_weight, list) and sample_weight and np.isscalar(sample_weight[0]):
            sample_weight = np.array(sample_weight)
        by_sample = per_output(sample_weight, names, "sample_weight")
        by_class = per_output(class_weight, names, "class_weight")
        return targets + list(map(_weights, targets, by_sample, by_class))

    def reset(self) -> None:
        for metric in self.metrics.values():
            metric.reset_states()

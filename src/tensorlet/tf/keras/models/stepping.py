"""A model that is compiled, and runs one batch at a time."""

from types import MappingProxyType
from typing import Any

import numpy as np

from tensorlet.graph import errors, nest

from .. import backend, optimizers
from .batches import arrays_for
from .network import Network
from .objective import Objective
from .wiring import computable


def unlisted(results: list[Any]) -> Any:
    return results[0] if len(results) == 1 else results


def _placeholder_like(data: Any) -> Any:
    array = np.asarray(data)
    dtype = backend.floatx() if array.dtype.kind == "f" else array.dtype
    return backend.placeholder((None, *(array.shape[1:] or [1])), dtype=dtype)


class Stepping(Network):
    optimizer: Any = None
    _objective: Objective | None = None
    _functions: dict[str, Any] = {}

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        metrics: Any = None,
        loss_weights: Any = None,
        sample_weight_mode: Any = None,
        weighted_metrics: Any = None,
        target_tensors: Any = None,
        **options: Any,
    ) -> None:
        errors.reject("compile", **options)
        self.optimizer = optimizers.get(optimizer)
        self.loss = loss
        self.loss_weights = loss_weights
        settings = {
            "loss": loss,
            "metrics": metrics or [],
            "loss_weights": loss_weights,
            "sample_weight_mode": sample_weight_mode,
            "weighted_metrics": weighted_metrics,
            "target_tensors": target_tensors,
        }
        # Not a plain dictionary, in which a metric would count as one of the model's layers.
        self._settings = MappingProxyType(settings)
        self._objective = None
        self._functions = {}
        if self.outputs:
            self._compiled()

    def _compiled(self) -> Objective:
        if self.optimizer is None:
            raise RuntimeError("You must compile your model before training or testing it.")
        if self._objective is None:
            with self.outputs[0].graph.as_default():
                self._objective = Objective(self, dict(self._settings))
        return self._objective

    @property
    def metrics_names(self) -> list[str]:
        return list(self._objective.names) if self._objective else ["loss"]

    @property
    def metrics(self) -> list[Any]:
        return list(self._objective.metrics.values()) if self._objective else []

    @property
    def total_loss(self) -> Any:
        return self._compiled().loss

    def reset_metrics(self) -> None:
        if self._objective:
            self._objective.reset()

    def _fed(self) -> dict[str, Any]:
        pairs = zip(self.input_names, self.inputs, strict=True)
        return {name: x for name, x in pairs if x.op.type == "Placeholder"}

    def _input_arrays(self, x: Any) -> list[Any]:
        if self.inputs is None:
            is_many = isinstance(x, dict) or (
                isinstance(x, list | tuple) and hasattr(x[0], "shape")
            )
            self._set_inputs(nest.map_structure(_placeholder_like, x if is_many else np.asarray(x)))
        fed = self._fed()
        return arrays_for(x, list(fed), list(fed.values()), "input")

    def _arrays(
        self, x: Any, y: Any = None, sample_weight: Any = None, *, class_weight: Any = None
    ) -> list[Any]:
        return self._input_arrays(x) + self._compiled().values(y, sample_weight, class_weight)

    def _function(self, mode: str) -> Any:
        if mode not in self._functions:
            with self.outputs[0].graph.as_default():
                self._functions = self._functions | {mode: self._make_function(mode)}
        return self._functions[mode]

    def _make_function(self, mode: str) -> Any:
        for weight in self.weights:
            backend.track_variable(weight)
        inputs = [backend.learning_phase(), *self._fed().values()]
        updates = computable(self.state_updates, self.inputs)
        if mode == "predict":
            return backend.function(inputs, self.outputs, updates)
        objective = self._compiled()
        if mode == "train":
            updates = list(objective.updates)
            if objective.trained:
                with self.outputs[0].graph.name_scope("training"):
                    updates += self.optimizer.get_updates(objective.loss, objective.trained)
        return backend.function(inputs + objective.placeholders, objective.results, updates)

    def _make_train_function(self) -> None:
        self._function("train")

    def _make_predict_function(self) -> None:
        self._function("predict")

    def _step(self, mode: str, arrays: list[Any]) -> list[Any]:
        return self._function(mode)([mode == "train", *arrays])

    def train_on_batch(
        self,
        x: Any,
        y: Any = None,
        sample_weight: Any = None,
        class_weight: Any = None,
        reset_metrics: bool = True,
    ) -> Any:
        return self._on_batch(
            "train", self._arrays(x, y, sample_weight, class_weight=class_weight), reset_metrics
        )

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, reset_metrics: bool = True
    ) -> Any:
        return self._on_batch("test", self._arrays(x, y, sample_weight), reset_metrics)

    def _on_batch(self, mode: str, arrays: list[Any], reset_metrics: bool) -> Any:
        results = self._step(mode, arrays)
        if reset_metrics:
            self.reset_metrics()
        return unlisted(results)

    def predict_on_batch(self, x: Any) -> Any:
        return unlisted(self._step("predict", self._input_arrays(x)))

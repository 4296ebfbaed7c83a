"""`tf.keras.constraints`: what an optimizer does to a weight after each step."""

from dataclasses import asdict, dataclass, is_dataclass
from typing import Any

from tensorlet.graph.tensor import Tensor
from tensorlet.ops import arithmetic, clipping, elementwise, reductions

from .._namespace import missing_names as _missing_names
from . import objects, settings


class Constraint:
    def __call__(self, w: Any) -> Any:
        return w

    def get_config(self) -> dict[str, Any]:
        return asdict(self) if is_dataclass(self) else {}


def _norms(w: Any, axis: Any) -> Tensor:
    return elementwise.sqrt(reductions.reduce_sum(elementwise.square(w), axis, keepdims=True))


@dataclass(eq=False)
class MaxNorm(Constraint):
    max_value: float = 2
    axis: Any = 0

    def __call__(self, w: Any) -> Tensor:
        return MinMaxNorm(0.0, self.max_value, axis=self.axis)(w)


@dataclass(eq=False)
class MinMaxNorm(Constraint):
    min_value: float = 0.0
    max_value: float = 1.0
    rate: float = 1.0
    axis: Any = 0

    def __call__(self, w: Any) -> Tensor:
        norms = _norms(w, self.axis)
        allowed = clipping.clip_by_value(norms, self.min_value, self.max_value)
        wanted = self.rate * allowed + (1 - self.rate) * norms
        return w * (wanted / (settings.epsilon() + norms))


@dataclass(eq=False)
class UnitNorm(Constraint):
    axis: Any = 0

    def __call__(self, w: Any) -> Tensor:
        return w / (settings.epsilon() + _norms(w, self.axis))


class NonNeg(Constraint):
    def __call__(self, w: Any) -> Tensor:
        return w * elementwise.cast(arithmetic.greater_equal(w, 0.0), w.dtype.base_dtype)


max_norm = maxnorm = MaxNorm
non_neg = nonneg = NonNeg
unit_norm = unitnorm = UnitNorm
min_max_norm = MinMaxNorm


def serialize(constraint: Any) -> Any:
    return objects.serialize_keras_object(constraint)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    return objects.deserialize_keras_object(config, globals(), custom_objects, "constraint")


def get(identifier: Any) -> Any:
    return objects.find(identifier, globals(), "constraint")


__getattr__ = _missing_names(__name__)

"""`tf.keras.regularizers`."""

from typing import Any

import numpy as np

from tensorlet.ops import elementwise, reductions, sources

from .._namespace import missing_names as _missing_names
from . import objects


class Regularizer:
    def __call__(self, x: Any) -> Any:
        return 0.0

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Regularizer":
        return cls(**config)


class L1L2(Regularizer):
    def __init__(self, l1: float = 0.0, l2: float = 0.0) -> None:
        self.l1, self.l2 = np.float32(l1), np.float32(l2)

    def __call__(self, x: Any) -> Any:
        if not self.l1 and not self.l2:
            return sources.constant(0.0)
        penalty: Any = 0.0
        for weight, size in (self.l1, elementwise.abs), (self.l2, elementwise.square):
            if weight:
                penalty += float(weight) * reductions.reduce_sum(size(x))
        return penalty

    def get_config(self) -> dict[str, float]:
        return {"l1": float(self.l1), "l2": float(self.l2)}


def l1(l: float = 0.01) -> L1L2:  # noqa: E741
    return L1L2(l1=l)


def l2(l: float = 0.01) -> L1L2:  # noqa: E741
    return L1L2(l2=l)


def l1_l2(l1: float = 0.01, l2: float = 0.01) -> L1L2:
    return L1L2(l1, l2)


def serialize(regularizer: Any) -> Any:
    return objects.serialize_keras_object(regularizer)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    if isinstance(config, str):
        config = {"class_name": config, "config": {}}
    return objects.deserialize_keras_object(config, globals(), custom_objects, "regularizer")


def get(identifier: Any) -> Any:
    return identifier if callable(identifier) else deserialize(identifier)


__getattr__ = _missing_names(__name__)

"""`tf.keras.initializers`: TensorFlow's, with narrower defaults for the plain random ones."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from .. import initializers as _plain
from .._namespace import missing_names as _missing_names
from ..initializers import (
    Constant,
    GlorotNormal,
    GlorotUniform,
    Identity,
    Initializer,
    Ones,
    Orthogonal,
    VarianceScaling,
    Zeros,
    constant,
    glorot_normal,
    glorot_uniform,
    he_normal,
    he_uniform,
    identity,
    lecun_normal,
    lecun_uniform,
    ones,
    orthogonal,
    zeros,
)
from . import objects


@dataclass(eq=False)
class RandomUniform(_plain.RandomUniform):
    minval: Any = -0.05
    maxval: Any = 0.05


@dataclass(eq=False)
class RandomNormal(_plain.RandomNormal):
    stddev: Any = 0.05


@dataclass(eq=False)
class TruncatedNormal(_plain.TruncatedNormal):
    stddev: Any = 0.05


uniform = random_uniform = RandomUniform
normal = random_normal = RandomNormal
truncated_normal = TruncatedNormal
zero, one = Zeros, Ones


def serialize(initializer: Any) -> Any:
    return objects.serialize_keras_object(initializer)


def deserialize(config: Any, custom_objects: Any = None) -> Any:
    found = objects.deserialize_keras_object(config, globals(), custom_objects, "initializer")
    return found() if isinstance(found, partial) else found


def get(identifier: Any) -> Any:
    if isinstance(identifier, type):
        return identifier()
    return identifier if callable(identifier) else deserialize(identifier)


__getattr__ = _missing_names(__name__)

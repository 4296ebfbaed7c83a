"""Layers that make one tensor of a list of them."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

from .declared import Declared


class Merge(Declared):
    supports_masking = True
    takes_two = False

    def call(self, inputs: Any) -> Tensor:
        if not isinstance(inputs, list | tuple) or len(inputs) < 2:
            raise ValueError(f"Layer {self.name} merges a list of two or more tensors: {inputs}")
        if self.takes_two and len(inputs) > 2:
            raise ValueError(f"Layer {self.name} takes two tensors, not {len(inputs)}.")
        return self.merge(list(inputs))

    def merge(self, xs: list[Tensor]) -> Tensor:
        """Tensors of lower rank gain axes behind their batch axis."""
        rank = max(x.shape.rank or 0 for x in xs)
        for i in range(len(xs)):
            for _ in range(rank - (xs[i].shape.rank or rank)):
                xs[i] = tf.expand_dims(xs[i], 1)
        return reduce(self.combine, xs)

    def combine(self, a: Tensor, b: Tensor) -> Tensor:
        raise NotImplementedError

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        masks = [m for m in mask or () if m is not None]
        return reduce(operator.and_, masks) if masks else None


class Add(Merge):
    def combine(self, a: Tensor, b: Tensor) -> Tensor:
        return a + b


class Subtract(Merge):
    takes_two = True

    def combine(self, a: Tensor, b: Tensor) -> Tensor:
        return a - b


class Multiply(Merge):
    def combine(self, a: Tensor, b: Tensor) -> Tensor:
        return a * b


class Maximum(Merge):
    def combine(self, a: Tensor, b: Tensor) -> Tensor:
        return tf.maximum(a, b)


class Minimum(Merge):
    def combine(self, a: Tensor, b: Tensor) -> Tensor:
        return tf.minimum(a, b)


class Average(Add):
    def merge(self, xs: list[Tensor]) -> Tensor:
        return super().merge(xs) / len(xs)


class Concatenate(Merge):
    axis: int = -1

    def merge(self, xs: list[Tensor]) -> Tensor:
        return tf.concat(xs, self.axis)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if all(m is None for m in mask or ()):
            return None
        parts = []
        for x, m in zip(inputs, mask, strict=True):
            part = tf.ones_like(x, tf.bool)
            if m is not None:
                part &= tf.expand_dims(m, -1) if len(m.shape) < len(x.shape) else m
            parts.append(part)
        return tf.reduce_all(tf.concat(parts, self.axis), -1)


class Dot(Merge):
    axes: Any
    normalize: bool = False

    takes_two = True

    def merge(self, xs: list[Tensor]) -> Tensor:
        given = [self.axes] * 2 if isinstance(self.axes, int) else self.axes
        axes = [axis % len(x.shape) for x, axis in zip(xs, given, strict=True)]
        if self.normalize:
            xs = [tf.nn.l2_normalize(x, axis) for x, axis in zip(xs, axes, strict=True)]
        return tf.keras.backend.batch_dot(*xs, axes)

    def compute_mask(self, inputs: Any, mask: Any = None) -> None:
        return None


def _function(layer: type[Merge]) -> Callable[..., Tensor]:
    return lambda inputs, *args, **kwargs: layer(*args, **kwargs)(inputs)


add, subtract, multiply, average = map(_function, (Add, Subtract, Multiply, Average))
maximum, minimum, concatenate, dot = map(_function, (Maximum, Minimum, Concatenate, Dot))

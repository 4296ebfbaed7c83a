"""Draws from categorical and gamma distributions, with TensorFlow's numbers for the same seeds."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlet.graph import constants, dtypes, shapes
from tensorlet.graph.attributes import SEEDS
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import arithmetic, filling, philox
from .random import BLOCKS_PER_NUMBER, generator_of, seed_attrs
from .sizes import static_int

_DOUBLE = np.dtype(np.float64)


class Multinomial(HostOp):
    signature = "logits: T, num_samples: int32 -> output_dtype"
    allowed = {"T": dtypes.FLOATS, "output_dtype": dtypes.INDICES}
    attributes = SEEDS | {"output_dtype": dtypes.int64}

    def infer(self) -> StaticShape:
        return shapes.with_rank(self.inputs[0].static_shape, 2)[0], static_int(self.inputs[1])

    def compute(self, resources: Resources, logits: np.ndarray, count: np.ndarray) -> list[Any]:
        if logits.ndim != 2 or not logits.shape[1]:
            raise ValueError(f"logits must be a matrix with columns, not {list(logits.shape)}")
        rows, samples = len(logits), count.item()
        if samples < 0:
            raise ValueError(f"num_samples must not be negative, but is {samples}")
        generator = generator_of(self, resources)
        start = generator.reserve(rows * -(-samples // 4) * 4 * 2 * BLOCKS_PER_NUMBER)
        draws = generator.doubles(start, rows * samples).reshape(rows, samples)
        totals = logits.astype(_DOUBLE)
        totals[~np.isfinite(logits)] = -np.inf
        totals -= totals.max(1, keepdims=True, initial=np.finfo(_DOUBLE).min)
        np.exp(totals, totals).cumsum(1, out=totals)
        pairs = zip(totals, draws * totals[:, -1:], strict=True)
        return [np.reshape([row.searchsorted(x, "right") for row, x in pairs], draws.shape)]


def multinomial(
    logits: Any,
    num_samples: Any,
    seed: int | None = None,
    name: str | None = None,
    output_dtype: Any = None,
) -> Tensor:
    with name_scope(name, "multinomial", [logits]):
        logits = convert_to_tensor(logits, name="logits")
        dtype = dtypes.as_dtype(output_dtype or dtypes.int64)
        return Multinomial.apply(logits, num_samples, output_dtype=dtype, **seed_attrs(seed))


def categorical(
    logits: Any,
    num_samples: Any,
    dtype: Any = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    return multinomial(logits, num_samples, seed, name or "categorical", dtype)


class _Draws:
    """A stream for each element. A block gives two numbers, of which the second is used first."""

    def __init__(
        self, seeds: tuple[int, int], positions: np.ndarray, make: Callable[..., Any]
    ) -> None:
        self._seeds = seeds
        self._positions = positions
        self._make = make
        self._spare = np.full(len(positions), np.nan)

    def next(self, elements: np.ndarray) -> np.ndarray:
        numbers = self._spare[elements]
        is_spent = np.isnan(numbers)
        fresh = elements[is_spent]
        self._spare[elements] = np.nan
        words = philox.block(*self._seeds, self._positions[fresh])
        self._spare[fresh], numbers[is_spent] = self._make(words, _DOUBLE)
        self._positions[fresh] += 1
        return numbers


class RandomGamma(HostOp):
    """By Marsaglia and Tsang's method (2000)."""

    signature = "shape: S, alpha: T -> T"
    allowed = {"S": dtypes.INDICES, "T": dtypes.FLOATS}
    attributes = SEEDS

    def infer(self) -> StaticShape:
        head = constants.constant_shape(self.inputs[0])
        tail = self.inputs[1].static_shape
        return None if head is None or tail is None else head + tail

    def compute(self, resources: Resources, shape: np.ndarray, alpha: np.ndarray) -> list[Any]:
        if not (alpha > 0).all():
            raise ValueError("alpha must be positive")
        count = math.prod(shape.tolist())
        generator = generator_of(self, resources)
        alphas = np.repeat(alpha.ravel().astype(_DOUBLE), count)
        start = generator.reserve(alphas.size * BLOCKS_PER_NUMBER)
        positions = start + np.arange(alphas.size, dtype=np.uint64) * BLOCKS_PER_NUMBER
        uniform, normal = (
            _Draws(generator.seeds, positions, f) for f in (philox.uniforms, philox.normals)
        )
        result = np.full_like(alphas, np.nan)
        ones = np.flatnonzero(alphas == 1)
        result[ones] = -np.log1p(-uniform.next(ones))
        pending = np.flatnonzero(alphas != 1)
        shifted = alphas + np.where(alphas < 1, 2, -1) / 3
        while len(pending):
            x = normal.next(pending)
            cubes = (1 + x / np.sqrt(9 * shifted[pending])) ** 3
            tried = pending[cubes > 0]
            x = x[cubes > 0]
            cubes = cubes[cubes > 0]
            bounds = x * x / 2 + shifted[tried] * (1 - cubes + np.log(cubes))
            is_taken = np.log(uniform.next(tried)) < bounds
            result[tried[is_taken]] = (shifted[tried] * cubes)[is_taken]
            pending = pending[np.isnan(result[pending])]
        small = np.flatnonzero(alphas < 1)
        result[small] *= uniform.next(small) ** (1 / alphas[small])
        return [result.reshape(alpha.size, count).T.reshape(*shape, *alpha.shape)]


def random_gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "random_gamma", [shape, alpha, beta]):
        shape = convert_to_tensor(shape, dtypes.int32, "shape")
        alpha = convert_to_tensor(alpha, dtype, "alpha")
        beta = convert_to_tensor(1 if beta is None else beta, dtype, "beta")
        drawn = RandomGamma.apply(shape, alpha + filling.zeros_like(beta), **seed_attrs(seed))
        return arithmetic.maximum(np.finfo(alpha.dtype.numpy).tiny, drawn / beta)

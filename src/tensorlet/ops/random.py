"""Random tensors, with TensorFlow's numbers for the same seeds."""

import hashlib
import math
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.backends import memory
from tensorlet.graph import constants, dtypes, shapes
from tensorlet.graph.attributes import SEEDS
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.dtypes import FLOATS, INDICES, as_dtype
from tensorlet.graph.operation import HostOp, LoweredOp, Operation, Ref, Resources
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.seeds import get_seed
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import arithmetic, philox

__all__ = ["random_normal", "random_shuffle", "random_uniform", "truncated_normal"]

# How far each number moves its op along the sequence: room for any run of rejections.
BLOCKS_PER_NUMBER = 256
# Rejection works on this many groups at a time, so that its arrays stay in cache.
_GROUPS_AT_ONCE = 8192


class _Sampler(Operation):
    """An op that fills the shape in its first input with random numbers."""

    signature = "shape: T -> dtype"
    allowed = {"T": INDICES, "dtype": FLOATS, "Tout": INDICES}
    attributes = SEEDS

    def infer(self) -> StaticShape:
        shapes.with_rank(self.inputs[0].static_shape, 1)
        return constants.constant_shape(self.inputs[0])


class _LoweredSampler(_Sampler, LoweredOp):
    is_foldable = False

    def initial_state(self) -> np.ndarray:
        """The two seeds, and the position in their sequence."""
        seeds = philox.session_seeds(self.attrs["seed"], self.attrs["seed2"])
        return np.array([*seeds, 0], np.uint64)

    def numbers(self, words: list[ir.Value], dtype: np.dtype, *parameters: Any) -> list[ir.Value]:
        """The numbers that each block gives."""
        raise NotImplementedError

    def lower(self, state: Ref, shape: ir.Value, *parameters: ir.Value) -> ir.Value:
        _check_is_vector(shape.rank)
        sizes = ir.known_sizes(shape)
        dtype = self.outputs[0].dtype.numpy
        count = ir.zeros(sizes, dtype).size
        seed, seed2, start = (ir.slice(state.read(), [i], [1]) for i in range(3))
        end = start + ir.constant(count * BLOCKS_PER_NUMBER, np.uint64)
        state.write(ir.update(state.read(), end, [2]))

        width = philox.numbers_per_block(dtype)
        blocks = (count + width - 1) // width
        # Where rows are whole blocks, a tile of rows can be drawn just before it is used.
        has_rows = sizes and isinstance(sizes[-1], int) and sizes[-1] % width == 0
        grid = [*sizes[:-1], sizes[-1] // width, 1] if has_rows else [blocks, 1]
        words = philox.block(seed, seed2, start + ir.reshape(ir.iota(blocks, np.uint64), grid))
        columns = self.numbers(words, dtype, *parameters)
        flat = ir.reshape(ir.concat(columns, len(grid) - 1), [blocks * width])
        return ir.cast(ir.reshape(ir.slice(flat, [0], [count]), sizes), dtype)


def _check_is_vector(rank: int) -> None:
    if rank != 1:
        raise ValueError(f"shape must be a vector, but has rank {rank}")


def seed_attrs(seed: int | None) -> dict[str, Any]:
    return dict(zip(("seed", "seed2"), get_seed(seed), strict=True))


def generator_of(op: Operation, resources: Resources) -> philox.Generator:
    return resources.lookup(op, lambda: philox.Generator(op.attrs["seed"], op.attrs["seed2"]))


def _shape_tensor(shape: Any) -> Tensor:
    return convert_to_tensor(shape, name="shape", preferred_dtype=dtypes.int32)


class RandomUniform(_LoweredSampler):
    def numbers(self, words: list[ir.Value], dtype: np.dtype, *parameters: Any) -> list[ir.Value]:
        return philox.uniforms(words, dtype)


class RandomUniformInt(_LoweredSampler):
    signature = "shape: T, minval: Tout, maxval: Tout -> Tout"

    def infer(self) -> StaticShape:
        for bound in self.inputs[1:]:
            shapes.with_rank(bound.static_shape, 0)
        return super().infer()

    def numbers(self, words: list[ir.Value], dtype: np.dtype, *parameters: Any) -> list[ir.Value]:
        low, high = parameters
        if low.rank or high.rank:
            raise ValueError("minval and maxval must be scalars")
        if words[0].size != 0:
            ir.check(low < high, "Need minval < maxval, got {} >= {}".format, low, high)
        # The span may not fit a signed integer. Unsigned ones wrap around to the right answer.
        low, high = ir.cast(low, np.uint64), ir.cast(high, np.uint64)
        return [low + ir.remainder(bits, high - low) for bits in philox.integers(words, dtype)]


def random_uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    dtype = as_dtype(dtype)
    if dtype not in FLOATS + INDICES:
        raise ValueError(f"Cannot draw uniform numbers of dtype {dtype.name}.")
    if maxval is None and dtype.is_integer:
        raise ValueError(f"Must specify maxval for integer dtype {dtype.name}.")
    with name_scope(name, "random_uniform", [shape, minval, maxval]) as scope:
        shape = _shape_tensor(shape)
        low = convert_to_tensor(minval, dtype, "min")
        high = convert_to_tensor(1 if maxval is None else maxval, dtype, "max")
        if dtype.is_integer:
            return RandomUniformInt.apply(shape, low, high, name=scope, **seed_attrs(seed))
        unit = RandomUniform.apply(shape, dtype=dtype, **seed_attrs(seed))
        return arithmetic.add(unit * (high - low), low, name=scope)


class RandomStandardNormal(_LoweredSampler):
    def numbers(self, words: list[ir.Value], dtype: np.dtype, *parameters: Any) -> list[ir.Value]:
        return philox.normals(words, dtype)


def random_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "random_normal", [shape, mean, stddev]) as scope:
        return _scaled(RandomStandardNormal, shape, mean, stddev, dtype, seed, scope)


def _scaled(
    standard: type[_Sampler],
    shape: Any,
    mean: Any,
    stddev: Any,
    dtype: Any,
    seed: int | None,
    name: str,
) -> Tensor:
    dtype = as_dtype(dtype).base_dtype
    if dtype not in FLOATS:
        raise TypeError(f"Cannot draw normal numbers of dtype {dtype.name}.")
    shape = _shape_tensor(shape)
    mean = convert_to_tensor(mean, dtype, "mean")
    stddev = convert_to_tensor(stddev, dtype, "stddev")
    return arithmetic.add(
        standard.apply(shape, dtype=dtype, **seed_attrs(seed)) * stddev, mean, name
    )


class TruncatedNormal(_Sampler, HostOp):
    """Numbers come in groups, and each group draws from a stretch of its own until it is full."""

    def compute(self, resources: Resources, shape: np.ndarray) -> list[np.ndarray]:
        _check_is_vector(shape.ndim)
        if (shape < 0).any():
            raise ValueError(f"Dimensions must be >= 0, but the shape is {shape.tolist()}")
        count = math.prod(shape.tolist())
        dtype = self.outputs[0].dtype.numpy
        memory.require(count * dtype.itemsize)
        width = philox.numbers_per_block(dtype)
        generator = generator_of(self, resources)
        start = generator.reserve(count * BLOCKS_PER_NUMBER)
        groups = np.empty(((count + width - 1) // width, width), dtype)
        stretch = width * BLOCKS_PER_NUMBER // 4
        for first in range(0, len(groups), _GROUPS_AT_ONCE):
            some = groups[first : first + _GROUPS_AT_ONCE]
            numbers = np.arange(first, first + len(some), dtype=np.uint64)
            _fill_by_rejection(some, generator.seeds, start + numbers * stretch)
        return [groups.ravel()[:count].reshape(shape)]


def _fill_by_rejection(groups: np.ndarray, seeds: tuple[int, int], positions: np.ndarray) -> None:
    width = groups.shape[1]
    rows = np.arange(len(groups))
    filled = np.zeros(len(groups), np.intp)
    while len(rows):
        for candidates in philox.normals(philox.block(*seeds, positions), groups.dtype):
            taken = (np.abs(candidates) < 2) & (filled < width)
            groups[rows[taken], filled[taken]] = candidates[taken]
            filled += taken
        short = filled < width
        rows = rows[short]
        filled = filled[short]
        positions = positions[short] + 1


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "truncated_normal", [shape, mean, stddev]) as scope:
        return _scaled(TruncatedNormal, shape, mean, stddev, dtype, seed, scope)


class RandomShuffle(HostOp):
    signature = "value: T -> T"
    attributes = SEEDS

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def compute(self, resources: Resources, value: np.ndarray) -> list[np.ndarray]:
        if value.size <= 1:
            return [value]
        order = list(range(len(value)))
        for i, word in enumerate(generator_of(self, resources).words(len(order) - 1)):
            j = i + word % (len(order) - i)
            order[i], order[j] = order[j], order[i]
        return [value[order]]


def random_shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    return RandomShuffle.apply(value, name=name, **seed_attrs(seed))


def salted_seed(seed: int | None, salt: str) -> int | None:
    """Another seed that follows from this one, by TensorFlow's rule."""
    if seed is None:
        return None
    digest = hashlib.md5(f"{seed}{salt}".encode(), usedforsecurity=False)
    return int(digest.hexdigest()[:8], 16) % 2**31

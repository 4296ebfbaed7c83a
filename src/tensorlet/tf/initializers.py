"""`tf.initializers`: objects that make a variable's initial value from its shape."""

import inspect
import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph import dtypes
from tensorlet.graph.dtypes import DType, as_dtype
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import elementwise, filling, random, shaping, sources

from ._namespace import missing_names as _missing_names
from .variables import global_variables_initializer as global_variables
from .variables import local_variables_initializer as local_variables
from .variables import variables_initializer as variables

__all__ = [
    "constant_initializer",
    "glorot_normal_initializer",
    "glorot_uniform_initializer",
    "ones_initializer",
    "orthogonal_initializer",
    "random_normal_initializer",
    "random_uniform_initializer",
    "truncated_normal_initializer",
    "uniform_unit_scaling_initializer",
    "variance_scaling_initializer",
    "zeros_initializer",
]

# The standard deviation of a standard normal that is cut off at -2 and 2.
TRUNCATED_STDDEV = 0.87962566103423978


class Initializer:
    dtype: Any

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return self._make(shape, as_dtype(self.dtype if dtype is None else dtype))

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        names = inspect.signature(type(self)).parameters
        config = {name: getattr(self, name) for name in names if hasattr(self, name)}
        config.pop("verify_shape", None)
        return config | ({"dtype": as_dtype(self.dtype).name} if "dtype" in config else {})

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Initializer":
        return cls(**config)


@dataclass(eq=False)
class Zeros(Initializer):
    dtype: Any = dtypes.float32

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return filling.zeros(shape, dtype)


@dataclass(eq=False)
class Ones(Initializer):
    dtype: Any = dtypes.float32

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return filling.ones(shape, dtype)


@dataclass(eq=False)
class Constant(Initializer):
    value: Any = 0
    dtype: Any = dtypes.float32
    verify_shape: bool = False

    def __post_init__(self) -> None:
        if not (np.isscalar(self.value) or isinstance(self.value, list | tuple | np.ndarray)):
            raise TypeError(
                f"constant_initializer takes a number, a list or a NumPy array, not {self.value!r}."
            )

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return sources.constant(self.value, dtype, shape, verify_shape=self.verify_shape)


@dataclass(eq=False)
class RandomUniform(Initializer):
    minval: Any = 0
    maxval: Any = None
    seed: int | None = None
    dtype: Any = dtypes.float32

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return random.random_uniform(shape, self.minval, self.maxval, dtype, self.seed)


@dataclass(eq=False)
class _Normal(Initializer):
    mean: Any = 0.0
    stddev: Any = 1.0
    seed: int | None = None
    dtype: Any = dtypes.float32


class RandomNormal(_Normal):
    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return random.random_normal(shape, self.mean, self.stddev, dtype, self.seed)


class TruncatedNormal(_Normal):
    def _make(self, shape: Any, dtype: DType) -> Tensor:
        return random.truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


@dataclass(eq=False)
class UniformUnitScaling(Initializer):
    factor: float = 1.0
    seed: int | None = None
    dtype: Any = dtypes.float32

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        inputs = math.prod(int(size) for size in shape[:-1])
        limit = math.sqrt(3 / max(inputs, 1)) * self.factor
        return random.random_uniform(shape, -limit, limit, dtype, self.seed)


@dataclass(eq=False)
class VarianceScaling(Initializer):
    """The variance is `scale` over the number of a layer's inputs, its outputs or their mean."""

    scale: float = 1.0
    mode: str = "fan_in"
    distribution: str = "truncated_normal"
    seed: int | None = None
    dtype: Any = dtypes.float32

    def __post_init__(self) -> None:
        self.distribution = self.distribution.lower()
        if self.scale <= 0:
            raise ValueError(f"`scale` must be positive, but is {self.scale}.")
        if self.mode not in ("fan_in", "fan_out", "fan_avg"):
            raise ValueError(f"`mode` must be fan_in, fan_out or fan_avg, not {self.mode!r}.")
        if self.distribution not in ("uniform", "normal", "truncated_normal", "untruncated_normal"):
            raise ValueError(
                "`distribution` must be uniform, truncated_normal or untruncated_normal, "
                f"not {self.distribution!r}."
            )

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        variance = self.scale / max(1, _fans(shape)[self.mode])
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return random.random_uniform(shape, -limit, limit, dtype, self.seed)
        stddev = math.sqrt(variance)
        if self.distribution == "untruncated_normal":
            return random.random_normal(shape, 0.0, stddev, dtype, self.seed)
        return random.truncated_normal(shape, 0.0, stddev / TRUNCATED_STDDEV, dtype, self.seed)


def _fans(shape: Any) -> dict[str, float]:
    """The last two axes are a layer's inputs and outputs, and those before them its window."""
    sizes = [int(size) for size in shape] or [1]
    *window, inputs, outputs = sizes if len(sizes) > 1 else sizes * 2
    fan_in = inputs * math.prod(window)
    fan_out = outputs * math.prod(window)
    return {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}


class GlorotUniform(VarianceScaling):
    """As in TensorFlow, both Glorot initializers heed only the dtype that they are called with."""

    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed)


class GlorotNormal(VarianceScaling):
    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed)


@dataclass(eq=False)
class Orthogonal(Initializer):
    """Seen as a matrix with the last axis for columns, the value is orthonormal times `gain`."""

    gain: float = 1.0
    seed: int | None = None
    dtype: Any = dtypes.float32

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        if len(shape) < 2:
            raise ValueError(f"An orthogonal initializer needs two axes or more, not {shape}.")
        rows = math.prod(int(size) for size in shape[:-1])
        columns = int(shape[-1])
        tall = max(rows, columns), min(rows, columns)
        q, r = tf.linalg.qr(random.random_normal(tall, dtype=dtype, seed=self.seed))
        # Without these signs, not every orthogonal matrix would be equally likely.
        q *= elementwise.sign(tf.linalg.tensor_diag_part(r))
        return self.gain * shaping.reshape(
            tf.linalg.matrix_transpose(q) if rows < columns else q, shape
        )


@dataclass(eq=False)
class Identity(Initializer):
    gain: float = 1.0
    dtype: Any = dtypes.float32

    def _make(self, shape: Any, dtype: DType) -> Tensor:
        if len(shape) != 2:
            raise ValueError(f"An identity initializer needs two axes, not {shape}.")
        return self.gain * tf.eye(int(shape[0]), int(shape[1]), dtype=dtype)


he_normal = partial(VarianceScaling, 2.0, "fan_in", "truncated_normal")
he_uniform = partial(VarianceScaling, 2.0, "fan_in", "uniform")
lecun_normal = partial(VarianceScaling, 1.0, "fan_in", "truncated_normal")
lecun_uniform = partial(VarianceScaling, 1.0, "fan_in", "uniform")

zeros = zeros_initializer = Zeros
ones = ones_initializer = Ones
constant = constant_initializer = Constant
random_uniform = random_uniform_initializer = RandomUniform
random_normal = random_normal_initializer = RandomNormal
truncated_normal = truncated_normal_initializer = TruncatedNormal
uniform_unit_scaling = uniform_unit_scaling_initializer = UniformUnitScaling
variance_scaling = variance_scaling_initializer = VarianceScaling
glorot_uniform = glorot_uniform_initializer = GlorotUniform
glorot_normal = glorot_normal_initializer = GlorotNormal
orthogonal = orthogonal_initializer = Orthogonal
identity = Identity

__getattr__ = _missing_names(__name__)

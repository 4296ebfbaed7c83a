"""`tf.contrib.layers`."""

from typing import Any

from tensorlet.graph import dtypes

from .._namespace import missing_names as _missing_names
from ..initializers import TRUNCATED_STDDEV, VarianceScaling


def variance_scaling_initializer(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> VarianceScaling:
    if uniform:
        return VarianceScaling(factor, mode.lower(), "uniform", seed, dtype)
    # Contrib makes up for the truncation with a round 1.3, in place of the exact factor.
    scale = factor * 1.3 * TRUNCATED_STDDEV**2
    return VarianceScaling(scale, mode.lower(), "truncated_normal", seed, dtype)


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> VarianceScaling:
    return variance_scaling_initializer(1.0, "FAN_AVG", uniform, seed, dtype)


xavier_initializer_conv2d = xavier_initializer

__getattr__ = _missing_names(__name__)

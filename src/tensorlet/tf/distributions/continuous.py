"""Distributions over real numbers."""

import math
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph.tensor import Tensor
from tensorlet.ops.random import salted_seed

from .base import Distribution, refusing_nan

_LOG_ROOT_TAU = math.log(math.tau) / 2


class _Located(Distribution):
    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        name = name or type(self).__name__
        self.loc, self.scale = self._take(name, validate_args, allow_nan_stats, loc, scale)

    def _standard(self, x: Tensor) -> Tensor:
        return (x - self.loc) / self.scale

    def _mean(self) -> Tensor:
        return self._spread(self.loc)

    _mode = _mean


class Normal(_Located):
    def _sample_n(self, n: Any, seed: int | None) -> Tensor:
        draws = tf.random_normal(self._draws_shape(n), dtype=self.dtype, seed=seed)
        return draws * self.scale + self.loc

    def _log_prob(self, x: Tensor) -> Tensor:
        return -0.5 * tf.square(self._standard(x)) - (_LOG_ROOT_TAU + tf.log(self.scale))

    def _cdf(self, x: Tensor) -> Tensor:
        return 0.5 * tf.erfc(-self._standard(x) / math.sqrt(2))

    def _survival_function(self, x: Tensor) -> Tensor:
        return 0.5 * tf.erfc(self._standard(x) / math.sqrt(2))

    def _log_cdf(self, x: Tensor) -> Tensor:
        """Far to the left the integral underflows, and its asymptotic series takes over."""
        z = self._standard(x)
        edge = -20.0 if z.dtype.base_dtype is tf.float64 else -10.0
        far, near = tf.minimum(z, edge), tf.maximum(z, edge)
        t = 1 / tf.square(far)
        series = tf.log1p(-t * (1 - 3 * t * (1 - 5 * t))) - tf.log(-far) - 0.5 / t - _LOG_ROOT_TAU
        return tf.where(z > edge, tf.log(0.5 * tf.erfc(-near / math.sqrt(2))), series)

    def _entropy(self) -> Tensor:
        return self._spread(0.5 + _LOG_ROOT_TAU + tf.log(self.scale))

    def _variance(self) -> Tensor:
        return self._spread(tf.square(self.scale))

    def _kl_divergence(self, other: "Normal") -> Tensor:
        ratio = tf.square(self.scale / other.scale)
        return 0.5 * (tf.square(other._standard(self.loc)) + ratio - 1 - tf.log(ratio))


class MultivariateNormalDiag(Normal):
    _parameter_rank = _event_rank = 1

    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str | None = None,
    ) -> None:
        if scale_identity_multiplier is not None:
            given = [x for x in (loc, scale_diag) if hasattr(x, "dtype")]
            dtype = given[0].dtype if given else None
            shift = tf.convert_to_tensor(scale_identity_multiplier, dtype)[..., None]
            scale_diag = shift if scale_diag is None else shift + scale_diag
        super().__init__(
            0 if loc is None else loc,
            1 if scale_diag is None else scale_diag,
            validate_args,
            allow_nan_stats,
            name,
        )

    def _log_prob(self, x: Tensor) -> Tensor:
        return tf.reduce_sum(super()._log_prob(x), -1)

    def _log_cdf(self, x: Tensor) -> Tensor:
        return tf.reduce_sum(super()._log_cdf(x), -1)

    def _cdf(self, x: Tensor) -> Tensor:
        return tf.reduce_prod(super()._cdf(x), -1)

    def _survival_function(self, x: Tensor) -> Tensor:
        return 1 - self._cdf(x)

    def _entropy(self) -> Tensor:
        return tf.reduce_sum(super()._entropy(), -1)

    def _kl_divergence(self, other: Normal) -> Tensor:
        return tf.reduce_sum(super()._kl_divergence(other), -1)


class Laplace(_Located):
    def _sample_n(self, n: Any, seed: int | None) -> Tensor:
        above_minus_one = np.nextafter(*np.array([-1, 0], self.dtype.numpy))
        u = tf.random_uniform(self._draws_shape(n), above_minus_one, 1, self.dtype, seed)
        return self.loc - self.scale * tf.sign(u) * tf.log1p(-abs(u))

    def _log_prob(self, x: Tensor) -> Tensor:
        return -abs(self._standard(x)) - tf.log(2 * self.scale)

    def _cdf(self, x: Tensor) -> Tensor:
        z = self._standard(x)
        return 0.5 - 0.5 * tf.sign(z) * tf.expm1(-abs(z))

    def _log_cdf(self, x: Tensor) -> Tensor:
        z = self._standard(x)
        return tf.where(z < 0, z - math.log(2), tf.log1p(-0.5 * tf.exp(-abs(z))))

    def _entropy(self) -> Tensor:
        return self._spread(1 + tf.log(2 * self.scale))

    def _variance(self) -> Tensor:
        return self._spread(2 * tf.square(self.scale))


class Uniform(Distribution):
    def __init__(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Uniform",
    ) -> None:
        self.low, self.high = self._take(name, validate_args, allow_nan_stats, low, high)

    def range(self, name: str = "range") -> Tensor:
        return self.high - self.low

    def _sample_n(self, n: Any, seed: int | None) -> Tensor:
        return self.low + self.range() * tf.random_uniform(
            self._draws_shape(n), dtype=self.dtype, seed=seed
        )

    def _prob(self, x: Tensor) -> Tensor:
        return tf.cast((x >= self.low) & (x < self.high), self.dtype) / self.range()

    def _log_prob(self, x: Tensor) -> Tensor:
        return tf.log(self._prob(x))

    def _cdf(self, x: Tensor) -> Tensor:
        return tf.clip_by_value((x - self.low) / self.range(), 0, 1)

    def _entropy(self) -> Tensor:
        return tf.log(self.range())

    def _mean(self) -> Tensor:
        return (self.low + self.high) / 2

    def _variance(self) -> Tensor:
        return tf.square(self.range()) / 12


class Gamma(Distribution):
    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Gamma",
    ) -> None:
        self.concentration, self.rate = self._take(
            name, validate_args, allow_nan_stats, concentration, rate
        )

    def _sample_n(self, n: Any, seed: int | None) -> Tensor:
        return tf.random_gamma([n], self.concentration, self.rate, self.dtype, seed)

    def _log_prob(self, x: Tensor) -> Tensor:
        a = self.concentration
        return tf.math.xlogy(a - 1, x) - self.rate * x - tf.lgamma(a) + a * tf.log(self.rate)

    def _entropy(self) -> Tensor:
        a = self.concentration
        return a - tf.log(self.rate) + tf.lgamma(a) + (1 - a) * tf.digamma(a)

    def _mean(self) -> Tensor:
        return self.concentration / self.rate

    def _variance(self) -> Tensor:
        return self._mean() / self.rate

    def _kl_divergence(self, other: "Gamma") -> Tensor:
        a = self.concentration
        b = other.concentration
        ratio = other.rate / self.rate
        return (
            (a - b) * tf.digamma(a)
            + tf.lgamma(b)
            - tf.lgamma(a)
            - b * tf.log(ratio)
            + a * (ratio - 1)
        )


class Exponential(Gamma):
    def __init__(
        self,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Exponential",
    ) -> None:
        super().__init__(1, rate, validate_args, allow_nan_stats, name)

    def _sample_n(self, n: Any, seed: int | None) -> Tensor:
        tiny = np.finfo(self.dtype.numpy).tiny
        u = tf.random_uniform(self._draws_shape(n), tiny, 1, self.dtype, seed)
        return -tf.log(u) / self.rate

    def _cdf(self, x: Tensor) -> Tensor:
        return -tf.expm1(-self.rate * x)


class Dirichlet(Distribution):
    _parameter_rank = _event_rank = 1

    def __init__(
        self,
        concentration: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Dirichlet",
    ) -> None:
        (self.concentration,) = self._take(name, validate_args, allow_nan_stats, concentration)
        self.total_concentration = tf.reduce_sum(self.concentration, -1)

    def _sample_n(self, n: Any, seed: int | None) -> Tensor:
        parts = tf.random_gamma([n], self.concentration, dtype=self.dtype, seed=seed)
        return parts / tf.reduce_sum(parts, -1, keepdims=True)

    def _log_prob(self, x: Tensor) -> Tensor:
        return tf.reduce_sum(tf.math.xlogy(self.concentration - 1, x), -1) - tf.lbeta(
            self.concentration
        )

    def _expected_logs(self) -> Tensor:
        return tf.digamma(self.concentration) - tf.digamma(self.total_concentration)[..., None]

    def _entropy(self) -> Tensor:
        return tf.lbeta(self.concentration) - tf.reduce_sum(
            (self.concentration - 1) * self._expected_logs(), -1
        )

    def _mean(self) -> Tensor:
        return self.concentration / self.total_concentration[..., None]

    def _variance(self) -> Tensor:
        return self._mean() * (1 - self._mean()) / (1 + self.total_concentration[..., None])

    def _kl_divergence(self, other: "Dirichlet") -> Tensor:
        a, b = self.concentration, other.concentration
        return tf.reduce_sum((a - b) * self._expected_logs(), -1) - tf.lbeta(a) + tf.lbeta(b)


class Beta(Distribution):
    """The first part of a Dirichlet distribution over two."""

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Beta",
    ) -> None:
        self.concentration1, self.concentration0 = self._take(
            name, validate_args, allow_nan_stats, concentration1, concentration0
        )
        self._pair = Dirichlet(tf.stack(list(map(self._spread, self._parameters)), -1))
        self.total_concentration = self._pair.total_concentration

    def _sample_n(self, n: Any, seed: int | None) -> Tensor:
        seeds = seed, salted_seed(seed, "beta")
        a, b = (
            tf.random_gamma([n], self._spread(x), dtype=self.dtype, seed=s)
            for x, s in zip(self._parameters, seeds, strict=True)
        )
        return a / (a + b)

    def _log_prob(self, x: Tensor) -> Tensor:
        return self._pair.log_prob(tf.stack([x, 1 - x], -1))

    def _entropy(self) -> Tensor:
        return self._pair.entropy()

    def _mean(self) -> Tensor:
        return self._pair.mean()[..., 0]

    def _variance(self) -> Tensor:
        return self._pair.variance()[..., 0]

    def _mode(self) -> Tensor:
        is_peaked = (self.concentration1 > 1) & (self.concentration0 > 1)
        peak = (self.concentration1 - 1) / (self.total_concentration - 2)
        mode = tf.where_v2(is_peaked, peak, np.nan)
        return mode if self.allow_nan_stats else refusing_nan(mode, "The mode")

    def _kl_divergence(self, other: "Beta") -> Tensor:
        return self._pair.kl_divergence(other._pair)

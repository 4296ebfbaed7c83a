"""Distributions over classes."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

from .base import Distribution


def _one_of(logits: Any, probs: Any) -> Any:
    if (logits is None) == (probs is None):
        raise ValueError("Must pass probs or logits, but not both.")
    return probs if logits is None else logits


class Bernoulli(Distribution):
    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = tf.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Bernoulli",
    ) -> None:
        (x,) = self._take(name, validate_args, allow_nan_stats, _one_of(logits, probs))
        self.logits = tf.log(x) - tf.log1p(-x) if logits is None else x
        self.probs: Tensor = x if logits is None else tf.sigmoid(x)
        self.dtype = tf.as_dtype(dtype)

    def _sample_n(self, n: Any, seed: int | None) -> Tensor:
        draws = tf.random_uniform(self._draws_shape(n), dtype=self.probs.dtype, seed=seed)
        return tf.cast(draws < self.probs, self.dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        labels = self._spread(tf.cast(x, self.logits.dtype))
        return -tf.nn.sigmoid_cross_entropy_with_logits(
            labels=labels, logits=self.logits + tf.zeros_like(labels)
        )

    def _entropy(self) -> Tensor:
        return self.logits * (1 - self.probs) + tf.nn.softplus(-self.logits)

    def _mean(self) -> Tensor:
        return self.probs

    def _variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def _mode(self) -> Tensor:
        return tf.cast(self.probs > 0.5, self.dtype)

    def _kl_divergence(self, other: "Bernoulli") -> Tensor:
        def side(a: Tensor, b: Tensor) -> Tensor:
            return tf.sigmoid(a) * (tf.nn.softplus(-b) - tf.nn.softplus(-a))

        return side(self.logits, other.logits) + side(-self.logits, -other.logits)


class Categorical(Distribution):
    _parameter_rank = 1

    def __init__(
        self,
        logits: Any = None,
        probs: Any = None,
        dtype: Any = tf.int32,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "Categorical",
    ) -> None:
        (x,) = self._take(name, validate_args, allow_nan_stats, _one_of(logits, probs))
        self.logits = tf.log(x) if logits is None else x
        self.probs: Tensor = x if logits is None else tf.nn.softmax(x)
        self.dtype = tf.as_dtype(dtype)
        self.event_size = tf.shape(x)[-1]

    def _sample_n(self, n: Any, seed: int | None) -> Tensor:
        drawn = tf.multinomial(tf.reshape(self.logits, [-1, self.event_size]), n, seed)
        return tf.cast(tf.reshape(tf.transpose(drawn), self._draws_shape(n)[:-1]), self.dtype)

    def _log_prob(self, x: Tensor) -> Tensor:
        classes = tf.range(self.event_size)
        chosen = tf.gather(classes, tf.cast(x, tf.int32))  # fails on a class that there is not
        is_chosen = tf.equal(chosen[..., None], classes)
        return tf.reduce_sum(tf.where_v2(is_chosen, tf.nn.log_softmax(self.logits), 0), -1)

    def _cdf(self, x: Tensor) -> Tensor:
        is_below = tf.range(self.event_size) < tf.cast(x, tf.int32)[..., None]
        return tf.reduce_sum(self.probs * tf.cast(is_below, self.probs.dtype), -1)

    def _entropy(self) -> Tensor:
        return -tf.reduce_sum(tf.nn.log_softmax(self.logits) * self.probs, -1)

    def _mode(self) -> Tensor:
        return tf.cast(tf.argmax(self.logits, -1), self.dtype)

    def _kl_divergence(self, other: "Categorical") -> Tensor:
        gaps = tf.nn.log_softmax(self.logits) - tf.nn.log_softmax(other.logits)
        return tf.reduce_sum(tf.nn.softmax(self.logits) * gaps, -1)

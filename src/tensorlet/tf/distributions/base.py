"""What distributions share. Programs subclass it, so private methods have TensorFlow's names."""

from collections.abc import Callable
from typing import Any

from tensorlet import tf
from tensorlet.graph import errors
from tensorlet.graph.constants import constant_shape
from tensorlet.graph.tensor import Tensor


def _method(kind: str, fallback: Callable[..., Tensor] | None = None) -> Any:
    """A public method that calls the private one of its name, or else `fallback`."""

    def call(self: "Distribution", *values: Any, name: str = kind, value: Any = None) -> Tensor:
        compute = getattr(type(self), f"_{kind}", fallback)
        if compute is None:
            raise NotImplementedError(
                f"Tensorlet does not implement {kind} of {type(self).__name__}."
            )
        with tf.name_scope(self.name), tf.name_scope(name):
            given = [x for x in values or [value] if x is not None]
            return compute(
                self, *(tf.convert_to_tensor(x, preferred_dtype=self.dtype) for x in given)
            )

    return call


class Distribution:
    dtype: Any
    allow_nan_stats = True
    _sample_n: Callable[..., Tensor]
    # The axes at the end of the parameters that belong to one distribution, and those of an event.
    _parameter_rank = _event_rank = 0

    def _take(
        self, name: str, validate_args: bool, allow_nan_stats: bool, *parameters: Any
    ) -> list[Tensor]:
        errors.reject(type(self).__name__, validate_args=validate_args)
        self.allow_nan_stats = allow_nan_stats
        dtype = next((x.dtype for x in parameters if hasattr(x, "dtype")), tf.float32)
        with tf.name_scope(name, values=parameters) as self.name:
            self._parameters = [tf.identity(tf.convert_to_tensor(x, dtype)) for x in parameters]
            self._example = sum(self._parameters[1:], self._parameters[0])
        self.dtype = self._example.dtype.base_dtype
        return self._parameters

    @property
    def batch_shape(self) -> tf.TensorShape:
        return self._example.shape[: -self._parameter_rank or None]

    @property
    def event_shape(self) -> tf.TensorShape:
        return self._example.shape[-1:] if self._event_rank else tf.TensorShape([])

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        return tf.shape(self._example)[: -self._parameter_rank or None]

    def _spread(self, x: Any) -> Tensor:
        return x + tf.zeros_like(self._example)

    def _draws_shape(self, n: Any) -> Tensor:
        return tf.concat([[n], tf.shape(self._example)], 0)

    def sample(
        self, sample_shape: Any = (), seed: int | None = None, name: str = "sample"
    ) -> Tensor:
        with tf.name_scope(self.name), tf.name_scope(name):
            shape = tf.reshape(tf.convert_to_tensor(sample_shape, tf.int32), [-1])
            drawn = self._sample_n(tf.reduce_prod(shape), seed)
            drawn = tf.reshape(drawn, tf.concat([shape, tf.shape(drawn)[1:]], 0))
            drawn.set_shape(
                tf.TensorShape(constant_shape(shape)) + self.batch_shape + self.event_shape
            )
            return drawn

    log_prob = _method("log_prob")
    prob = _method("prob", lambda self, x: tf.exp(self.log_prob(x)))
    cdf = _method("cdf")
    log_cdf = _method("log_cdf", lambda self, x: tf.log(self.cdf(x)))
    survival_function = _method("survival_function", lambda self, x: 1 - self.cdf(x))
    entropy, mean, mode, variance = map(_method, ("entropy", "mean", "mode", "variance"))
    stddev = _method("stddev", lambda self: tf.sqrt(self.variance()))

    def kl_divergence(self, other: "Distribution", name: str = "kl_divergence") -> Tensor:
        return kl_divergence(self, other, self.allow_nan_stats, name)

    def cross_entropy(self, other: "Distribution", name: str = "cross_entropy") -> Tensor:
        return tf.add(self.entropy(), self.kl_divergence(other), name)


def kl_divergence(
    distribution_a: Distribution,
    distribution_b: Distribution,
    allow_nan_stats: bool = True,
    name: str | None = None,
) -> Tensor:
    a, b = distribution_a, distribution_b
    if type(a) is not type(b) or not hasattr(a, "_kl_divergence"):
        raise NotImplementedError(
            f"No KL divergence from {type(a).__name__} to {type(b).__name__}."
        )
    with tf.name_scope(name or "KullbackLeibler"):
        divergence = a._kl_divergence(b)
        return divergence if allow_nan_stats else refusing_nan(divergence, "The KL divergence")


def refusing_nan(statistic: Tensor, what: str) -> Tensor:
    is_defined = ~tf.reduce_any(tf.is_nan(statistic))
    check = tf.Assert(is_defined, [f"{what} is undefined, and allow_nan_stats is False."])
    with tf.control_dependencies([check]):
        return tf.identity(statistic)

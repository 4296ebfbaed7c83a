"""Learning rates that follow from the count of steps."""

import math
from collections.abc import Callable
from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor


def _by_periods(default_name: str, formula: Callable[..., Tensor]) -> Any:
    def decay(
        learning_rate: Any,
        global_step: Any,
        decay_steps: Any,
        decay_rate: Any,
        staircase: bool = False,
        name: str | None = None,
    ) -> Tensor:
        with tf.name_scope(name or default_name) as scope:
            rate, period, factor, step = _alike(learning_rate, decay_steps, decay_rate, global_step)
            return formula(
                rate, factor, tf.floor(step / period) if staircase else step / period, scope
            )

    return decay


def _alike(learning_rate: Any, *others: Any) -> list[Tensor]:
    if any(x is None for x in others):
        raise ValueError("A decay needs the global step and all its settings.")
    rate = tf.convert_to_tensor(learning_rate, name="initial_learning_rate")
    return [rate, *(tf.cast(x, rate.dtype) for x in others)]


exponential_decay = _by_periods(
    "ExponentialDecay", lambda rate, k, t, name: tf.multiply(rate, tf.pow(k, t), name)
)
natural_exp_decay = _by_periods(
    "ExponentialDecay", lambda rate, k, t, name: tf.multiply(rate, tf.pow(tf.exp(-k), t), name)
)
inverse_time_decay = _by_periods(
    "InverseTimeDecay", lambda rate, k, t, name: tf.divide(rate, 1 + k * t, name)
)


def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Tensor:
    with tf.name_scope(name or "PolynomialDecay") as scope:
        rate, step, period, end, power = _alike(
            learning_rate, global_step, decay_steps, end_learning_rate, power
        )
        if cycle:
            period *= tf.maximum(tf.ceil(step / period), 1)
        return tf.add((rate - end) * (1 - tf.minimum(step, period) / period) ** power, end, scope)


def _cosine(rate: Tensor, fraction: Tensor, height: Any, alpha: Any, name: str) -> Tensor:
    return tf.multiply(
        rate, (1 - alpha) * (0.5 * height * (1 + tf.cos(math.pi * fraction))) + alpha, name
    )


def cosine_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Tensor:
    with tf.name_scope(name or "CosineDecay") as scope:
        rate, step, period = _alike(learning_rate, global_step, decay_steps)
        return _cosine(rate, tf.minimum(step, period) / period, 1, alpha, scope)


def cosine_decay_restarts(
    learning_rate: Any,
    global_step: Any,
    first_decay_steps: Any,
    t_mul: Any = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Tensor:
    with tf.name_scope(name or "SGDRDecay") as scope:
        rate, step, period, growth, shrinking = _alike(
            learning_rate, global_step, first_decay_steps, t_mul, m_mul
        )
        time, is_steady = step / period, tf.equal(growth, 1)
        restarts = tf.floor(
            tf.where(is_steady, time, tf.log(1 - time * (1 - growth)) / tf.log(growth))
        )
        start = tf.where(is_steady, restarts, (1 - growth**restarts) / (1 - growth))
        return _cosine(rate, (time - start) / growth**restarts, shrinking**restarts, alpha, scope)


def piecewise_constant(x: Any, boundaries: Any, values: Any, name: str | None = None) -> Tensor:
    if len(boundaries) != len(values) - 1:
        raise ValueError("There must be one more value than there are boundaries.")
    with tf.name_scope(name or "PiecewiseConstant") as scope:
        x = tf.convert_to_tensor(x)
        passed = tf.count_nonzero(x > tf.cast(list(boundaries), x.dtype))
        return tf.gather(list(values), passed, name=scope)

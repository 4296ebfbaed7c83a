"""A whole training step as one tensor, and Slim's loop around it."""

import time
from typing import Any

from tensorlet import tf
from tensorlet.graph import errors
from tensorlet.graph.tensor import Tensor

from ...ordering import with_dependencies

_USE_GLOBAL_STEP: Any = 0
_OPTIMIZERS = {
    "Adagrad": lambda rate: tf.train.AdagradOptimizer(rate),
    "Adam": lambda rate: tf.train.AdamOptimizer(rate),
    "Ftrl": lambda rate: tf.train.FtrlOptimizer(rate),
    "Momentum": lambda rate: tf.train.MomentumOptimizer(rate, 0.9),
    "RMSProp": lambda rate: tf.train.RMSPropOptimizer(rate),
    "SGD": lambda rate: tf.train.GradientDescentOptimizer(rate),
}
_SUMMARIES = ("learning_rate", "loss", "gradients", "gradient_norm", "global_gradient_norm")


def _after_updates(loss: Any, update_ops: Any) -> Tensor:
    updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS) if update_ops is None else update_ops
    return with_dependencies(list(updates), loss)


def _multiplied(pairs: list[Any], multipliers: Any) -> list[Any]:
    def scaled(grad: Any, var: Any) -> Any:
        keys = [key for key in (var, var.name, var.op.name) if key in multipliers]
        return tf.scalar_mul(multipliers[keys[0]], grad) if keys and grad is not None else grad

    return [(scaled(grad, var), var) for grad, var in pairs] if multipliers else pairs


def create_train_op(
    total_loss: Any,
    optimizer: Any,
    global_step: Any = _USE_GLOBAL_STEP,
    update_ops: Any = None,
    variables_to_train: Any = None,
    transform_grads_fn: Any = None,
    summarize_gradients: bool = False,
    gate_gradients: int = 1,
    aggregation_method: Any = None,
    colocate_gradients_with_ops: bool = False,
    check_numerics: bool = True,
    clip_gradient_norm: float = 0,
    gradient_multipliers: Any = None,
) -> Tensor:
    step = tf.train.get_or_create_global_step() if global_step is _USE_GLOBAL_STEP else global_step
    loss = _after_updates(total_loss, update_ops)
    pairs = _multiplied(optimizer.compute_gradients(loss, variables_to_train), gradient_multipliers)
    if clip_gradient_norm > 0:
        pairs = [
            (tf.clip_by_norm(grad, clip_gradient_norm), var)
            for grad, var in pairs
            if grad is not None
        ]
    pairs = transform_grads_fn(pairs) if transform_grads_fn else pairs
    if summarize_gradients:
        for grad, var in pairs:
            if grad is not None:
                tf.summary.histogram(f"{var.op.name}/gradient", getattr(grad, "values", grad))
    update = optimizer.apply_gradients(pairs, step)
    with tf.name_scope("train_op"):
        if check_numerics:
            loss = tf.check_numerics(loss, "LossTensor is inf or nan")
        return with_dependencies([update], loss)


def _summarize_each(pairs: list[Any], summaries: Any) -> None:
    for grad, var in pairs:
        values = getattr(grad, "values", grad)
        name = var.name.replace(":", "_")
        if values is not None and "gradients" in summaries:
            tf.summary.histogram(f"gradients/{name}", values)
        if values is not None and "gradient_norm" in summaries:
            tf.summary.scalar(f"gradient_norm/{name}", tf.global_norm([values]))


def optimize_loss(
    loss: Any,
    global_step: Any,
    learning_rate: Any,
    optimizer: Any,
    gradient_noise_scale: Any = None,
    gradient_multipliers: Any = None,
    clip_gradients: Any = None,
    learning_rate_decay_fn: Any = None,
    update_ops: Any = None,
    variables: Any = None,
    name: str | None = None,
    summaries: Any = None,
    colocate_gradients_with_ops: bool = False,
    increment_global_step: bool = True,
) -> Tensor:
    errors.reject("optimize_loss", gradient_noise_scale=gradient_noise_scale)
    summaries = (
        ("loss", "learning_rate", "global_gradient_norm") if summaries is None else summaries
    )
    if unknown := set(summaries) - set(_SUMMARIES):
        raise ValueError(f"summaries must be among {_SUMMARIES}, but has {unknown}.")
    step = tf.train.get_global_step() if global_step is None else global_step
    with tf.variable_scope(name, "OptimizeLoss", [loss]):
        loss = _after_updates(loss, update_ops)
        rate = learning_rate
        if isinstance(rate, float):
            rate = tf.get_variable(
                "learning_rate", [], initializer=tf.constant_initializer(rate), trainable=False
            )
        if learning_rate_decay_fn is not None:
            rate = learning_rate_decay_fn(rate, step)
            if "learning_rate" in summaries:
                tf.summary.scalar("learning_rate", rate)
        if isinstance(optimizer, str):
            if optimizer not in _OPTIMIZERS:
                raise ValueError(
                    f"The optimizer must be one of {', '.join(_OPTIMIZERS)}, not {optimizer}."
                )
            optimizer = _OPTIMIZERS[optimizer]
        if callable(optimizer):
            optimizer = optimizer() if rate is None else optimizer(rate)
        pairs = _multiplied(optimizer.compute_gradients(loss, variables), gradient_multipliers)
        grads, trained = zip(*pairs, strict=True)
        shows_norm = "global_gradient_norm" in summaries or "gradient_norm" in summaries
        if shows_norm:
            tf.summary.scalar("global_norm/gradient_norm", tf.global_norm(grads))
        if callable(clip_gradients):
            pairs = clip_gradients(pairs)
        elif clip_gradients is not None:
            pairs = list(
                zip(tf.clip_by_global_norm(grads, clip_gradients)[0], trained, strict=True)
            )
        if "loss" in summaries:
            tf.summary.scalar("loss", loss)
        _summarize_each(pairs, summaries)
        if shows_norm and clip_gradients is not None:
            clipped = tf.global_norm([grad for grad, _ in pairs])
            tf.summary.scalar("global_norm/clipped_gradient_norm", clipped)
        update = optimizer.apply_gradients(pairs, step if increment_global_step else None, "train")
        return with_dependencies([update], loss)


def train(
    train_op: Tensor,
    logdir: str | None,
    log_every_n_steps: int = 1,
    number_of_steps: int | None = None,
    global_step: Any = None,
    save_summaries_secs: float = 600,
    save_interval_secs: float = 600,
    session_config: Any = None,
    **options: Any,
) -> Any:
    """`slim.learning.train`. Its other options are those of `Supervisor`."""
    step = tf.train.get_or_create_global_step() if global_step is None else global_step
    loss = None
    options |= {"save_summaries_secs": save_summaries_secs, "save_model_secs": save_interval_secs}
    supervisor = tf.train.Supervisor(logdir=logdir, global_step=step, **options)
    with supervisor.managed_session(config=session_config) as session:
        done = session.run(step)
        while not supervisor.should_stop() and (not number_of_steps or done < number_of_steps):
            start = time.perf_counter()
            loss, done = session.run([train_op, step])
            if done % log_every_n_steps == 0:
                tf.logging.info(
                    "global step %d: loss = %.4f (%.3f sec/step)",
                    done,
                    loss,
                    time.perf_counter() - start,
                )
        if logdir:
            supervisor.saver.save(session, supervisor.save_path, step)
    return loss

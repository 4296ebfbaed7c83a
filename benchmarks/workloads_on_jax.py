"""The classifiers' training steps as one `jax.jit` call each."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from classifiers import EVERY_CLASSIFIER, RATE
from timing import measure, report

# As in TensorFlow 1.15. By default a GPU would round the operands to ten bits.
jax.config.update("jax_default_matmul_precision", "highest")


def loss_of(model, layers, h, labels):
    for layer, (kernel, bias) in zip(model.convolutions, layers):
        axes = "NHWC", "HWIO", "NHWC"
        h = jax.lax.conv_general_dilated(h, kernel, [layer.stride] * 2, "SAME", None, None, axes)
        h = jax.nn.relu(h + bias)
        if layer.is_pooled:
            h = jax.lax.reduce_window(h, -np.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")
    for kernel, bias in layers[len(model.convolutions) :]:
        logits = h.reshape(len(h), -1) @ kernel + bias
        h = jax.nn.relu(logits)
    return -jnp.mean(jnp.sum(labels * jax.nn.log_softmax(logits), 1))


def figures(name):
    model = EVERY_CLASSIFIER[name]
    layers, inputs, labels = model.start()

    @partial(jax.jit, donate_argnums=0)
    def train(state, inputs, labels):
        layers, m, v, count = state
        loss, grads = jax.value_and_grad(partial(loss_of, model))(layers, inputs, labels)
        m = jax.tree.map(lambda m, g: m + (g - m) * 0.1, m, grads)
        v = jax.tree.map(lambda v, g: v + (g * g - v) * 0.001, v, grads)
        rate = RATE * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        layers = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), layers, m, v)
        return loss, (layers, m, v, count + 1)

    m, v = (jax.tree.map(np.zeros_like, layers) for _ in range(2))
    state = jax.device_put((layers, m, v, np.float32(1)))

    def step():
        nonlocal state
        loss, state = train(state, inputs, labels)
        return np.asarray(loss)

    return measure(step, 0.4, 20)


if __name__ == "__main__":
    report(figures)

"""The training steps as one `jax.jit` call each, with the parameters kept on the device."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from networks import report
from on_numpy import new_slots, update

jax.config.update("jax_enable_x64", True)
# Handing a step this small to another thread only slows it.
jax.config.update("jax_cpu_enable_async_dispatch", False)


def make_step(network):
    parameters, inputs, labels = network.start()
    activation = getattr(jax.nn, network.activation)

    def loss_of(parameters, layer, labels):
        for weights, biases in zip(parameters[::2], parameters[1::2]):
            logits = layer @ weights + biases
            layer = activation(logits)
        if network.is_logic_gate:
            return jnp.mean(jnp.square(jax.nn.sigmoid(logits) - labels))
        return -jnp.mean(jnp.sum(labels * jax.nn.log_softmax(logits), 1))

    @partial(jax.jit, donate_argnums=0)
    def train(state, inputs, labels):
        parameters, slots, count = state
        inputs, labels = inputs.astype(network.dtype), labels.astype(network.dtype)
        loss, gradients = jax.value_and_grad(loss_of)(parameters, inputs, labels)
        updates = [update(network, jnp.sqrt, count, *pair) for pair in zip(gradients, slots)]
        parameters = [old - change for old, (change, _) in zip(parameters, updates)]
        count = count + 1 if network.optimizer == "adam" else None
        return loss, (parameters, [new for _, new in updates], count)

    count = np.ones((), network.dtype) if network.optimizer == "adam" else None
    state = jax.device_put((parameters, new_slots(network, parameters), count))

    def step():
        nonlocal state
        loss, state = train(state, inputs, labels)
        return np.asarray(loss)

    return step


if __name__ == "__main__":
    report(make_step)

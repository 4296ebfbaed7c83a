"""The training steps written by hand in NumPy."""

import numpy as np
from networks import report

# Each function, and its slope in terms of its result.
ACTIVATIONS = {
    "tanh": (np.tanh, lambda y: 1 - y * y),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), lambda y: y * (1 - y)),
    "relu": (lambda x: np.maximum(x, 0), lambda y: y > 0),
}
SLOT_STARTS = {"sgd": [], "momentum": [0], "adagrad": [0.1], "rmsprop": [1], "adam": [0, 0]}


def new_slots(network, parameters):
    return [
        [np.full_like(p, start) for start in SLOT_STARTS[network.optimizer]] for p in parameters
    ]


def update(network, sqrt, count, gradient, slots):
    """What to subtract from a parameter, and its optimizer's new state."""
    name, rate = network.optimizer, network.rate
    if name == "sgd":
        return rate * gradient, slots
    if name == "momentum":
        velocity = 0.9 * slots[0] + gradient
        return rate * velocity, [velocity]
    if name == "adagrad":
        squares = slots[0] + gradient * gradient
        return rate * gradient / sqrt(squares), [squares]
    if name == "rmsprop":
        squares = 0.9 * slots[0] + 0.1 * gradient * gradient
        return rate * gradient / sqrt(squares + 1e-10), [squares]
    mean, squares = 0.9 * slots[0] + 0.1 * gradient, 0.999 * slots[1] + 0.001 * gradient * gradient
    rate = rate * (1 - 0.999**count) ** 0.5 / (1 - 0.9**count)
    return rate * mean / (sqrt(squares) + 1e-8), [mean, squares]


def loss_and_slope(network, logits, labels):
    if network.is_logic_gate:
        y = 1 / (1 + np.exp(-logits))
        error = y - labels
        return (error * error).sum() / len(y), 2 / len(y) * error * y * (1 - y)
    shifted = logits - logits.max(1, keepdims=True)
    powers = np.exp(shifted)
    total = powers.sum(1, keepdims=True)
    loss = (labels * (np.log(total) - shifted)).sum() / len(logits)
    return loss, (powers / total - labels) / len(logits)


def make_step(network):
    parameters, inputs, labels = network.start()
    activation, slope = ACTIVATIONS[network.activation]
    slots, count = new_slots(network, parameters), 0

    def step():
        nonlocal count
        count += 1
        layers = [np.asarray(inputs, network.dtype)]
        for i in range(0, len(parameters) - 2, 2):
            layers.append(activation(layers[-1] @ parameters[i] + parameters[i + 1]))
        logits = layers[-1] @ parameters[-2] + parameters[-1]
        loss, delta = loss_and_slope(network, logits, np.asarray(labels, network.dtype))
        for i in range(len(parameters) - 2, -1, -2):
            layer = layers.pop()
            gradients = layer.T @ delta, delta.sum(0)
            if layers:
                delta = delta @ parameters[i].T * slope(layer)
            for j, gradient in enumerate(gradients, i):
                change, slots[j] = update(network, np.sqrt, count, gradient, slots[j])
                parameters[j] -= change
        return loss

    return step


if __name__ == "__main__":
    report(make_step)

"""The small networks that every runtime trains.

This and `on_tf.py` also run on the Python 3.7 that TensorFlow 1.15 needs.
"""

from typing import NamedTuple

import numpy as np
import timing

RATES = {"sgd": 0.01, "momentum": 0.01, "adagrad": 0.01, "rmsprop": 0.001, "adam": 0.0001}


class Network(NamedTuple):
    widths: tuple
    batch: int
    activation: str
    optimizer: str
    dtype: str = "float32"

    @property
    def is_logic_gate(self):
        """One output is a sigmoid under a squared error. More are classes under cross-entropy."""
        return self.widths[-1] == 1

    @property
    def rate(self):
        return 0.05 if self.is_logic_gate else RATES[self.optimizer]

    def start(self):
        """The parameters, as weights and biases in turn, then the inputs and the labels."""
        random = np.random.RandomState(0)
        parameters = []
        for n_in, n_out in zip(self.widths, self.widths[1:]):
            parameters += [random.randn(n_in, n_out) / np.sqrt(n_in), np.zeros(n_out)]
        parameters = [array.astype(self.dtype) for array in parameters]
        if self.is_logic_gate:
            # Strided and of another dtype, as people feed it.
            table = np.array([[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
            return parameters, table[:, :2], table[:, 2:]
        inputs = random.randn(self.batch, self.widths[0]).astype(self.dtype)
        one_hot = np.eye(self.widths[-1], dtype=self.dtype)
        return parameters, inputs, one_hot[random.randint(len(one_hot), size=self.batch)]


NETWORKS = {
    "xor": Network((2, 4, 1), 4, "tanh", "sgd"),
    "iris": Network((5, 128, 3), 1, "sigmoid", "sgd"),
    "moons": Network((2, 15, 2), 100, "tanh", "sgd"),
    "policy": Network((8, 64, 64, 4), 32, "relu", "adam"),
    "xor_float64": Network((2, 7, 1), 4, "sigmoid", "momentum", "float64"),
    "iris_batch": Network((4, 10, 3), 30, "relu", "adagrad"),
    "moons_float64": Network((2, 15, 2), 100, "tanh", "sgd", "float64"),
    "wine": Network((13, 27, 3), 16, "tanh", "rmsprop"),
    "deep": Network((6, 20, 20, 20, 5), 24, "relu", "momentum"),
    "digits": Network((64, 33, 10), 50, "sigmoid", "adam"),
    "policy_float64": Network((8, 64, 64, 4), 32, "relu", "adam", "float64"),
}


def report(make_step):
    """Prints the figures for the network that the command line names."""
    timing.report(lambda name: timing.measure(make_step(NETWORKS[name])))

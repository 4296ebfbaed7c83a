"""The larger dense and convolutional classifiers: relu layers, cross-entropy and Adam."""

from typing import NamedTuple

import numpy as np

RATE = 1e-5


class Convolution(NamedTuple):
    """Padded to keep its size, as TensorFlow's SAME is, and perhaps followed by a 2x2 max-pool."""

    window: int
    channels: int
    stride: int = 1
    is_pooled: bool = False


def weights(random, *shape):
    return (random.randn(*shape) / np.sqrt(np.prod(shape[:-1]))).astype("float32")


def one_hot(random, batch, classes):
    return np.eye(classes, dtype="float32")[random.randint(classes, size=batch)]


class Classifier(NamedTuple):
    batch: int
    input_shape: tuple
    widths: tuple
    convolutions: tuple = ()

    def start(self):
        """The weights and the biases of each layer, then the inputs and the labels."""
        random = np.random.RandomState(0)
        *space, width = self.input_shape
        shapes = []
        for layer in self.convolutions:
            shapes.append((layer.window, layer.window, width, layer.channels))
            space = [-(-n // layer.stride // (1 + layer.is_pooled)) for n in space]
            width = layer.channels
        shapes += zip([width * int(np.prod(space)), *self.widths], self.widths)
        layers = [(weights(random, *shape), np.zeros(shape[-1], "float32")) for shape in shapes]
        inputs = random.randn(self.batch, *self.input_shape).astype("float32")
        return layers, inputs, one_hot(random, self.batch, self.widths[-1])


CLASSIFIERS = {
    "mnist_mlp": Classifier(128, (784,), (256, 256, 10)),
    "mlp_wide": Classifier(256, (1024,), (1024, 1024, 10)),
    "mlp_odd": Classifier(100, (333,), (517, 129, 7)),
    "convnet": Classifier(
        50, (28, 28, 1), (256, 10), (Convolution(5, 32, 1, True), Convolution(5, 64, 1, True))
    ),
    "convnet_small": Classifier(
        96, (20, 20, 3), (84, 10), (Convolution(3, 12, 1, True), Convolution(3, 40, 1, True))
    ),
    "strided": Classifier(
        64, (32, 32, 3), (10,), tuple(Convolution(3, channels, 2) for channels in (32, 64, 128))
    ),
}
# Only `gpus.py` runs these.
LARGE = {
    "mlp_large": Classifier(1024, (2048,), (4096, 4096, 10)),
    "vgg": Classifier(
        128,
        (32, 32, 3),
        (512, 10),
        tuple(
            Convolution(3, n, 1, is_pooled) for n in (64, 128, 256) for is_pooled in (False, True)
        ),
    ),
}
EVERY_CLASSIFIER = {**CLASSIFIERS, **LARGE}

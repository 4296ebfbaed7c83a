"""The graph and session that train a network.

Compiling costs more than a small run, so runs share a network wherever they can. What differs
between them is fed or held in a variable, and widths are rounded up, with the spare units switched
off. Every program has one fixed shape, so no result depends on the runs that came before.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tensorlet import tf
from tensorlet.nets.layers import Head, Layer, forward

MEASURED_AT_ONCE = 128
# The widest vector holds this many numbers, so the spare units cost next to nothing.
_WIDTH_STEP = 16
_OPTIMIZERS = {
    # A short memory for the squares suits the few thousand steps of a table's run, as in RealMLP.
    "adam": partial(tf.train.AdamOptimizer, beta2=0.95),
    "sgd": tf.train.GradientDescentOptimizer,
    "momentum": partial(tf.train.MomentumOptimizer, momentum=0.9),
    "rmsprop": tf.train.RMSPropOptimizer,
    "adagrad": tf.train.AdagradOptimizer,
}


class Batches(NamedTuple):
    """Arrays by [batch, row, ...]. Spare rows fill the last batch, with label -1 and weight 0."""

    inputs: Any
    labels: Any
    weights: Any


class Structure(NamedTuple):
    """All that the graph is made from."""

    inputs: int
    hidden: tuple[int, ...]  # see `rounded`
    activation: str
    head: Head
    optimizer: str
    batch_size: int
    has_l2: bool
    dropout: float
    dropout_seed: int | None
    compiles: bool


def rounded(widths: Sequence[int]) -> tuple[int, ...]:
    return tuple(width + -width % _WIDTH_STEP for width in widths)


class Network:
    def __init__(self, structure: Structure) -> None:
        self._structure = structure
        self._starts: dict[tf.Variable, tf.Tensor] = {}
        self._shapes: list[tuple[int, ...]] = []
        with tf.Graph().as_default() as graph:
            tf.set_random_seed(structure.dropout_seed)
            sizes = [structure.inputs, *structure.hidden, structure.head.outputs]
            self._layers = [
                Layer(self._variable(inputs, outputs), self._variable(outputs))
                for inputs, outputs in pairwise(sizes)
            ]
            self._parameters = [variable for layer in self._layers for variable in layer]
            self._in_use = [self._variable(width) for width in structure.hidden]
            self._l2 = self._variable()
            self._pos_weight = self._variable(sizes[-1])
            self._build_step()
            self._build_totals()
            self._initialize = tf.global_variables_initializer()
        config = tf.ConfigProto()
        if structure.compiles:
            config.graph_options.optimizer_options.global_jit_level = tf.OptimizerOptions.ON_1
        self._session = tf.Session(graph=graph, config=config)

    def _variable(self, *shape: int) -> tf.Variable:
        start = tf.placeholder(tf.float32, shape)
        variable = tf.Variable(start)
        self._starts[variable] = start
        return variable

    def _batch(self, rows: int) -> Batches:
        return Batches(
            tf.placeholder(tf.float32, [rows, self._structure.inputs]),
            tf.placeholder(tf.int32 if self._structure.head.classes else tf.float32, [rows]),
            tf.placeholder(tf.float32, [rows]),
        )

    def _outputs_and_loss(self, batch: Batches, dropout: float) -> tuple[tf.Tensor, tf.Tensor]:
        def thin(depth: int, units: tf.Tensor) -> tf.Tensor:
            return tf.nn.dropout(units * self._in_use[depth], rate=dropout)

        outputs = forward(batch.inputs, self._layers, self._structure.activation, thin)
        losses = self._structure.head.losses(outputs, batch.labels, self._pos_weight)
        return outputs, tf.reduce_sum(losses * batch.weights)

    def _build_step(self) -> None:
        self._trained = self._batch(self._structure.batch_size)
        self._rate = tf.placeholder(tf.float32, [])
        _, loss = self._outputs_and_loss(self._trained, self._structure.dropout)
        if self._structure.has_l2:
            loss += self._l2 * sum(tf.nn.l2_loss(layer.weights) for layer in self._layers)
        optimizer = _OPTIMIZERS[self._structure.optimizer](self._rate)
        self._step = optimizer.minimize(loss, var_list=self._parameters)

    def _build_totals(self) -> None:
        self._measured = self._batch(MEASURED_AT_ONCE)
        outputs, loss = self._outputs_and_loss(self._measured, 0.0)
        head = self._structure.head
        right = tf.constant(0.0)
        if head.classes:
            is_right = tf.equal(head.guesses(outputs), self._measured.labels)
            right = tf.reduce_sum(tf.cast(is_right, tf.float32))
        self._totals = tf.stack([loss, right])

    def start(self, layers: Sequence[Layer], l2: float, pos_weight: np.ndarray) -> None:
        """Forgets the run before, and takes these layers as the start of the next."""
        parameters = [array for layer in layers for array in layer]
        self._shapes = [array.shape for array in parameters]
        in_use = [np.ones_like(layer.biases) for layer in layers[:-1]]
        values = [*parameters, *in_use, np.array(l2), pos_weight]
        feeds = {}
        for start, value in zip(self._starts.values(), values, strict=True):
            feeds[start] = np.zeros([int(size) for size in start.shape], np.float32)
            feeds[start][_corner(value.shape)] = value
        self._session.run(self._initialize, feeds)

    def train(self, batches: Batches, rates: Sequence[float]) -> None:
        """Takes a step on the weighted sum of each batch's losses."""
        run = self._session.run
        step = self._step
        rate_feed = self._rate
        inputs, labels, weights = self._trained
        for x, y, w, rate in zip(*batches, rates, strict=True):
            run(step, {inputs: x, labels: y, weights: w, rate_feed: rate})

    def totals(self, batches: Batches) -> tuple[float, float]:
        """The weighted sum of all losses, and how many rows get the right class."""
        inputs, labels, weights = self._measured
        loss = right = 0.0
        for x, y, w in zip(*batches, strict=True):
            feeds = {inputs: x, labels: y, weights: w}
            more_loss, more_right = self._session.run(self._totals, feeds).tolist()
            loss += more_loss
            right += more_right
        return loss, right

    def layers(self) -> list[Layer]:
        """The weights as they are now, without the spare units."""
        padded = self._session.run(self._parameters)
        arrays = [x[_corner(shape)] for x, shape in zip(padded, self._shapes, strict=True)]
        return list(map(Layer, arrays[::2], arrays[1::2]))


def _corner(shape: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(map(slice, shape))


_lending = threading.Lock()


@lru_cache(maxsize=16)
def _idle(structure: Structure) -> list[Network]:
    return []


@contextmanager
def borrowed(structure: Structure) -> Iterator[Network]:
    """A network that no other thread is using."""
    # A session that may yet turn to native code, or that draws random numbers, is not shared:
    # its results would depend on the runs before.
    idle = _idle(structure) if structure.compiles and not structure.dropout else []
    with _lending:
        network = idle.pop() if idle else None
    network = network or Network(structure)
    try:
        yield network
    finally:
        idle.append(network)

"""A training run as event files for TensorBoard."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from tensorlet import tf
from tensorlet.nets.dataset import InputError
from tensorlet.nets.layers import Layer, forward
from tensorlet.nets.model import Model
from tensorlet.nets.training import Epoch, OnEpoch

MOST_HISTOGRAMS = 100  # of each array, besides the first and the last


@contextmanager
def logging_to(folder: str) -> Iterator[OnEpoch]:
    """Gives a callback for training. It writes a folder for each part of the rows, so that
    TensorBoard draws their curves in one chart."""
    os.makedirs(folder, exist_ok=True)
    try:
        with ExitStack() as closing:
            yield _Board(folder, closing).note
    except tf.errors.OpError as error:
        raise InputError(f"Cannot write the log: {error.message}") from None


class _Board:
    def __init__(self, folder: str, closing: ExitStack) -> None:
        self._folder, self._closing = folder, closing

    def note(self, epoch: Epoch) -> None:
        if epoch.number == 1:
            self._start(epoch)
        for part, curve in epoch.curves.items():
            summary = tf.Summary()
            summary.value.add(tag="loss", simple_value=curve.loss[-1])
            summary.value.add(tag=self._measure, simple_value=curve.score[-1])
            self._writers[part].add_summary(summary, epoch.number)
        stride = math.ceil(epoch.epochs / MOST_HISTOGRAMS)
        if epoch.number % stride == 0 or epoch.number in (1, epoch.epochs):
            self._note_weights(epoch)

    def _start(self, epoch: Epoch) -> None:
        model = epoch.model()
        self._measure = "accuracy" if model.schema.classes else "rmse"
        self._writers = {
            part: self._closing.enter_context(
                tf.summary.FileWriter(os.path.join(self._folder, part))
            )
            for part in epoch.curves
        }
        with tf.Graph().as_default() as graph:
            self._variables = _build(model)
            self._writers["train"].add_graph(graph)
            for variable in self._variables:
                tf.summary.histogram(variable.op.name.replace("/", "_"), variable)
            self._histograms = tf.summary.merge_all()
        self._session = self._closing.enter_context(tf.Session(graph=graph))

    def _note_weights(self, epoch: Epoch) -> None:
        arrays = [array for layer in epoch.model().layers for array in layer]
        # The trainer reports weights that have diverged.
        if all(np.isfinite(array).all() for array in arrays):
            feeds = dict(zip(self._variables, arrays, strict=True))
            summary = self._session.run(self._histograms, feeds)
            self._writers["train"].add_summary(summary, epoch.number)


def _build(model: Model) -> list[tf.Variable]:
    """The network as it was asked for. The graph that trains it has spare units, and no names."""
    inputs = tf.placeholder(tf.float64, [None, model.encoder.width], "inputs")
    layers = []
    for depth, arrays in enumerate(model.layers, 1):
        with tf.name_scope(f"layer_{depth}/"):
            starts = (tf.zeros(array.shape, tf.float64) for array in arrays)
            named = zip(starts, Layer._fields, strict=True)
            layers.append(Layer(*(tf.Variable(start, name=name) for start, name in named)))
    outputs = forward(inputs, layers, model.settings.activation)
    head = model.head
    labels = tf.placeholder(tf.int32 if head.classes else tf.float64, [None], "labels")
    with tf.name_scope("loss"):
        tf.reduce_mean(head.losses(outputs, labels, np.array(model.pos_weight)))
    if head.classes:
        with tf.name_scope("probabilities"):
            head.probabilities(outputs)
    return [variable for layer in layers for variable in layer]

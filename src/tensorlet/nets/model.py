"""A trained network, with all that is needed to apply it to new rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.nets import scores
from tensorlet.nets.arrays import from_arrays_like
from tensorlet.nets.dataset import Dataset, Schema
from tensorlet.nets.encoding import Encoder
from tensorlet.nets.layers import Head, Layer, forward
from tensorlet.nets.settings import Settings

_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class Model:
    """Where a method takes `data`, that is a Dataset, or raw points: a matrix or a data frame with
    the columns of `schema.kinds`, in their own units."""

    schema: Schema
    encoder: Encoder
    settings: Settings  # as they were used, with the defaults worked out
    layers: tuple[Layer, ...]  # from the encoder's inputs to logits, or to the label's own units
    pos_weight: tuple[float, ...]  # the weighted loss's, for each output
    usual: float  # of the training rows: the index of the commonest class, or the mean label

    @property
    def head(self) -> Head:
        return Head(str(self.settings.loss), len(self.schema.classes))

    def outputs(self, inputs: tf.Tensor) -> tf.Tensor:
        """Builds the layers over encoded rows, as constants in the default graph."""
        layers = [Layer(*(tf.constant(x, inputs.dtype) for x in layer)) for layer in self.layers]
        return forward(inputs, layers, self.settings.activation)

    def probabilities(self, data: Any) -> np.ndarray:
        """By [row, class]."""
        return self._run(data, lambda outputs, _: [self.head.probabilities(outputs)])[0]

    def predict(self, data: Any) -> np.ndarray:
        """For each row, an index into `schema.classes`, or a number."""
        if self.schema.classes:
            return self.probabilities(data).argmax(axis=1)
        return self._run(data, lambda outputs, _: [outputs])[0][:, 0]

    def score(self, data: Dataset) -> scores.Scores:
        head = self.head
        if not head.classes:
            return scores.of_numbers(data.labels, self.predict(data), self.usual)

        def fetches(outputs: tf.Tensor, labels: tf.Tensor) -> list[tf.Tensor]:
            losses = head.losses(outputs, labels, np.array(self.pos_weight))
            return [head.probabilities(outputs), losses]

        probabilities, losses = self._run(data, fetches)
        loss = float(losses[data.labels < head.classes].mean())
        return scores.of_classes(data.labels, probabilities, data.classes, int(self.usual), loss)

    def _run(
        self, data: Any, build: Callable[[tf.Tensor, tf.Tensor], list[tf.Tensor]]
    ) -> list[np.ndarray]:
        """Doubles keep a row's result from changing visibly with the rows beside it."""
        if not isinstance(data, Dataset):
            data = from_arrays_like(data, self.schema)
        with tf.Session(graph=tf.Graph()) as session:
            inputs = tf.placeholder(tf.float64, [None, self.encoder.width])
            labels = tf.placeholder(tf.int32, [None])
            fetches = build(self.outputs(inputs), labels)
            results = []
            for start in range(0, len(data) or 1, _ROWS_AT_ONCE):
                rows = data.take(slice(start, start + _ROWS_AT_ONCE))
                feeds = {inputs: self.encoder.encode(rows)}
                if self.schema.classes:
                    feeds[labels] = rows.labels
                results.append(session.run(fetches, feeds))
        return [np.concatenate(pieces) for pieces in zip(*results, strict=True)]

    def layers_in_own_units(self) -> list[Layer]:
        """The layers as they act on unscaled numbers; `encoder.names` names the first one's rows.

        This is exact for a linear model. With hidden layers, outliers are also drawn in first.
        """
        weights, biases = (array.copy() for array in self.layers[0])
        for row, numbers in self.encoder.scaled.items():
            weights[row] /= numbers.scale
            biases -= numbers.centre * weights[row]
        return [Layer(weights, biases), *self.layers[1:]]

    def separating_line(self) -> tuple[float, float, float] | None:
        """For a linear model of two classes over two numbers, (a, b, c) such that it predicts the
        second class where ax + by + c > 0. So the line is y = -(a / b)x - c / b, unless b is 0."""
        is_plane = len(self.encoder.scaled) == self.encoder.width == 2
        if len(self.layers) > 1 or self.head.classes != 2 or not is_plane:
            return None
        terms = np.vstack(self.layers_in_own_units()[0])
        a, b, c = (terms[:, 0] if self.head.outputs == 1 else terms[:, 1] - terms[:, 0]).tolist()
        return a, b, c

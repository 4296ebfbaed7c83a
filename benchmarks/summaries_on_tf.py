"""The steps of `on_tf.py`, each of which also writes the loss and the first layer's histogram."""

import itertools
import tempfile
from functools import partial

from networks import report
from on_tf import build, tf


def make_step(folder, network):
    session, loss, train, (x, inputs), (y, labels) = build(network)
    tf.summary.scalar("loss", loss)
    tf.summary.histogram("weights", tf.trainable_variables()[0])
    merged = tf.summary.merge_all()
    writer = tf.summary.FileWriter(folder)
    counter = itertools.count()

    def step():
        value, summary, _ = session.run([loss, merged, train], feed_dict={x: inputs, y: labels})
        writer.add_summary(summary, next(counter))
        return value

    return step


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as logs:
        report(partial(make_step, logs))

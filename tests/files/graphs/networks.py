"""A net with convolutions, branches and a loop, as a checkpoint and as a frozen graph.

The files beside this one come from: PYTHON_WITH_TENSORFLOW_1_15 tests/files/graphs/networks.py
"""

import json
import os

import numpy as np

FEEDS = {"x:0": np.sin(np.arange(64)).reshape(2, 4, 4, 2), "lengths:0": [2, 1]}


def build(tf):
    x = tf.placeholder(tf.float32, [None, 4, 4, 2], "x")
    lengths = tf.placeholder(tf.int32, [None], "lengths")
    training = tf.placeholder_with_default(False, [], "training")
    x = tf.layers.batch_normalization(tf.layers.conv2d(x, 3, 3, padding="same"), training=training)
    x = tf.layers.max_pooling2d(tf.nn.relu(x), 2, 2)
    x = tf.layers.dropout(tf.reshape(x, [-1, 2, 6]), seed=1, training=training)
    _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(2), x, lengths, dtype=tf.float32)
    tf.identity(state.h, "y")


def write(tf, folder):
    build(tf)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(tf.get_collection("update_ops"), {**FEEDS, "training:0": True})
    tf.train.Saver().save(session, os.path.join(folder, "network"), write_state=False)
    frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
    tf.train.write_graph(frozen, folder, "network_frozen.pb", as_text=False)
    with open(os.path.join(folder, "network.json"), "w") as file:
        json.dump(predict(session), file)


def predict(session):
    return [session.run("y:0", {**FEEDS, "training:0": mode}).tolist() for mode in (False, True)]


if __name__ == "__main__":
    import tensorflow

    write(tensorflow, os.path.dirname(os.path.abspath(__file__)))

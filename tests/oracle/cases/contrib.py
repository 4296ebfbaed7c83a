"""Less usual arguments of `tf.contrib`, and of the parts of `tf.nn` that came from it."""

import numpy as np
from oracle.cases.layers import IMAGES, LINES, ROWS, model
from oracle.cases.variables import names
from oracle.table import Scenario, numbers


def repeated_layers(tf):
    slim, x = tf.contrib.slim, tf.constant(IMAGES)
    for layer in slim.conv2d, slim.convolution, slim.conv2d_transpose, slim.separable_conv2d:
        slim.repeat(x, 1, layer, 2, 3)
    slim.repeat(tf.constant(LINES), 1, tf.contrib.layers.conv1d, 2, 3)
    return names(tf.global_variables()), slim.repeat(x, 1, slim.max_pool2d, 2).name


def separable_collections(tf):
    collections = {"weights": ["decayed"]}
    tf.contrib.slim.separable_conv2d(tf.constant(IMAGES), 2, 3, variables_collections=collections)
    return names(tf.get_collection("decayed"))


def frozen_batch_norm(name, x, **options):
    options.update(trainable=False, scale=True, renorm_decay=0.9)
    return model(name, lambda tf: tf.contrib.slim.batch_norm(tf.constant(x), 0.5, **options))


def unclipped_block_cell(tf):
    cell = tf.contrib.rnn.LSTMBlockCell(2, cell_clip=-1)
    return cell(tf.constant(ROWS), cell.zero_state(4, tf.float32))


def nested_steps_in_both_directions(tf):
    class Two(tf.nn.rnn_cell.RNNCell):
        state_size = 3
        output_size = (3, 3)

        def call(self, x, state):
            return (x[0] + state, x[1]), x[0] + state

    steps = [(tf.constant(ROWS + i), tf.constant(ROWS * i)) for i in range(2)]
    return tf.nn.static_bidirectional_rnn(
        Two(), Two(), steps, dtype=tf.float32, sequence_length=[1, 2, 2, 1]
    )


def lookup_of_three_axes(tf):
    places = [[0, 0, 0], [0, 1, 0], [1, 1, 0], [1, 1, 1]]
    ids = tf.SparseTensor(places, tf.constant([1, -1, 3, 2], tf.int64), [2, 2, 2])
    weights = tf.SparseTensor(places, [1.0, 2.0, 3.0, 4.0], [2, 2, 2])
    return tf.nn.safe_embedding_lookup_sparse(tf.constant(ROWS), ids, weights)


def tag_that_is_ruled_out(tf):
    scores = numbers(1, 2, 3)
    scores[..., 2] = -np.inf
    given = scores, [[0, 1]], [2], numbers(3, 3)
    return tf.contrib.crf.crf_log_likelihood(*map(tf.constant, given))[0]


CASES = [
    Scenario(repeated_layers),
    Scenario(separable_collections),
    frozen_batch_norm("frozen_batch_norm_of_rows", ROWS),
    frozen_batch_norm("frozen_batch_norm_of_images", IMAGES),
    frozen_batch_norm("frozen_batch_norm_in_place", IMAGES, updates_collections=None),
    *(
        model(build.__name__, build)
        for build in (
            unclipped_block_cell,
            nested_steps_in_both_directions,
            lookup_of_three_axes,
            tag_that_is_ruled_out,
        )
    ),
]

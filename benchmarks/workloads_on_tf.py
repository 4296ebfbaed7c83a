"""The workloads of `workloads.py`, on whichever TensorFlow 1 API imports.

Each builds its graph and returns a step, which trains once and gives the loss.
"""

import itertools
import os
import tempfile
import time
from functools import partial

import classifiers
import numpy as np
from classifiers import EVERY_CLASSIFIER, one_hot, weights
from runtimes import tensorflow
from timing import measure, report

tf = tensorflow()
random = np.random.RandomState(0)
FOLDER = tempfile.TemporaryDirectory()


def mlp(x, widths, activation):
    for i, shape in enumerate(zip(widths, widths[1:])):
        x = tf.matmul(activation(x) if i else x, tf.Variable(weights(random, *shape)))
        x += tf.Variable(tf.zeros(shape[1:]))
    return x


def cross_entropy(logits, labels):
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=labels, logits=logits))


def fed(array):
    return tf.placeholder(array.dtype, [None, *array.shape[1:]])


def trainer(loss, optimizer, *feeds):
    """The steps take the `feeds` in turn."""
    fetches, feeds = [loss, optimizer.minimize(loss)], itertools.cycle(feeds or [None])
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    tf.train.start_queue_runners(session)
    return lambda: session.run(fetches, next(feeds))[0]


def classifier(model):
    layers, inputs, labels = model.start()
    x, y = fed(inputs), fed(labels)
    h = x
    for layer, (kernel, bias) in zip(model.convolutions, layers):
        h = tf.nn.conv2d(h, tf.Variable(kernel), [1, layer.stride, layer.stride, 1], "SAME")
        h = tf.nn.relu(tf.nn.bias_add(h, tf.Variable(bias)))
        if layer.is_pooled:
            h = tf.nn.max_pool(h, [1, 2, 2, 1], [1, 2, 2, 1], "SAME")
    for kernel, bias in layers[len(model.convolutions) :]:
        rows = tf.reshape(h, [-1, len(kernel)])
        logits = tf.matmul(rows, tf.Variable(kernel)) + tf.Variable(bias)
        h = tf.nn.relu(logits)
    optimizer = tf.train.AdamOptimizer(classifiers.RATE)
    return trainer(cross_entropy(logits, y), optimizer, {x: inputs, y: labels})


def pinn(rows, hidden):
    points = random.rand(2, rows, 1).astype("float32")
    x, t = map(fed, points)
    u = mlp(tf.concat([x, t], 1), [2, *hidden, 1], tf.tanh)
    u_x, u_t = tf.gradients(u, [x, t])
    residual = u_t + u * u_x - 0.01 * tf.gradients(u_x, x)[0]
    loss = tf.reduce_mean(tf.square(residual)) + tf.reduce_mean(tf.square(u - tf.sin(3 * x)))
    return trainer(loss, tf.train.AdamOptimizer(1e-3), {x: points[0], t: points[1]})


def sequence_classifier(last_output, shape, units):
    inputs, labels = random.randn(*shape).astype("float32"), one_hot(random, shape[0], 10)
    x, y = fed(inputs), fed(labels)
    loss = cross_entropy(mlp(last_output(x, units), [units, 10], None), y)
    return trainer(loss, tf.train.AdamOptimizer(1e-4), {x: inputs, y: labels})


def scanned_lstm(x, units):
    kernel = tf.Variable(weights(random, int(x.shape[2]) + units, 4 * units))
    zero = tf.zeros([tf.shape(x)[0], units])

    def cell(state, row):
        i, j, f, o = tf.split(tf.matmul(tf.concat([row, state[1]], 1), kernel), 4, 1)
        c = state[0] * tf.sigmoid(f + 1) + tf.sigmoid(i) * tf.tanh(j)
        return c, tf.tanh(c) * tf.sigmoid(o)

    return tf.scan(cell, tf.transpose(x, [1, 0, 2]), (zero, zero))[1][-1]


def from_numpy(shape, dtype=None, partition_info=None):
    return tf.constant(weights(random, *map(int, shape)))


def dynamic_rnn(cell_name, x, units):
    with tf.variable_scope("cell", initializer=from_numpy):
        cell = getattr(tf.nn.rnn_cell, cell_name)(units)
        return tf.nn.dynamic_rnn(cell, x, dtype=tf.float32)[0][:, -1]


def table(rows, width):
    return tf.Variable(tf.random_uniform([rows, width], -0.1, 0.1, seed=1))


def embedding(rows, width, batch, words):
    batches = random.randint(rows, size=(50, batch, words))
    x, labels = fed(batches[0]), one_hot(random, batch, 4)
    y = fed(labels)
    mean = tf.reduce_mean(tf.nn.embedding_lookup(table(rows, width), x), 1)
    loss = cross_entropy(mlp(mean, [width, 4], None), y)
    return trainer(loss, tf.train.AdagradOptimizer(0.05), *({x: ids, y: labels} for ids in batches))


def word2vec(rows, width, batch):
    pairs = random.zipf(1.1, (50, 2, batch, 1)) % rows
    x, y = map(fed, pairs[0])
    vectors = tf.nn.embedding_lookup(table(rows, width), x[:, 0])
    sampled = tf.nn.log_uniform_candidate_sampler(y, 1, 64, True, rows, seed=1)
    outputs = table(rows, width), tf.Variable(tf.zeros([rows]))
    loss = tf.reduce_mean(tf.nn.nce_loss(*outputs, y, vectors, 64, rows, sampled_values=sampled))
    return trainer(loss, tf.train.GradientDescentOptimizer(0.1), *({x: a, y: b} for a, b in pairs))


def policy(widths, longest, is_masked):
    states, actions = (
        tf.placeholder(tf.float32, [None, widths[0]]),
        tf.placeholder(tf.int32, [None]),
    )
    rewards = tf.placeholder(tf.float32, [None])
    logits = mlp(states, widths, tf.nn.relu)
    losses = rewards * tf.nn.sparse_softmax_cross_entropy_with_logits(labels=actions, logits=logits)
    loss = tf.reduce_mean(tf.boolean_mask(losses, rewards > 0.2) if is_masked else losses)
    episodes = [
        {
            states: random.randn(length, widths[0]),
            actions: random.randint(widths[-1], size=length),
            rewards: random.rand(length),
        }
        for length in random.randint(10, longest, 200)
    ]
    return trainer(loss, tf.train.AdamOptimizer(1e-4), *episodes)


def flowers(rows, columns):
    classes = random.randint(3, size=rows)
    return (random.randn(rows, columns) + classes[:, None]).astype("float32"), classes


def small_trainer(features, classes):
    logits = mlp(features, [int(features.shape[1]), 10, 3], tf.nn.relu)
    loss = cross_entropy(logits, tf.one_hot(classes, 3))
    return trainer(loss, tf.train.GradientDescentOptimizer(0.01))


def queues(columns, batch):
    path = os.path.join(FOLDER.name, "flowers.csv")
    np.savetxt(path, np.column_stack(flowers(150, columns)), "%.2g", ",")
    _, line = tf.TextLineReader().read(tf.train.string_input_producer([path]))
    *features, label = tf.decode_csv(line, [[0.0]] * columns + [[0]])
    return small_trainer(*tf.train.batch([tf.stack(features), label], batch))


def dataset(rows, columns, batch):
    data = tf.data.Dataset.from_tensor_slices(flowers(rows, columns))
    data = data.map(lambda x, y: (x * 0.5 - 1, y)).shuffle(100, seed=1).repeat().batch(batch)
    return small_trainer(*tf.data.make_one_shot_iterator(data).get_next())


def keras(rows, widths, batch):
    """A step is one call of `fit`, for one epoch."""
    inputs, classes = flowers(rows, widths[0])
    layers = [tf.keras.layers.Dense(n, activation="relu") for n in widths[1:]]
    start = tf.keras.layers.InputLayer(widths[:1])
    model = tf.keras.Sequential([start, *layers, tf.keras.layers.Dense(3, activation="softmax")])
    model.set_weights([weights(random, *x.shape) for x in model.get_weights()])
    model.compile("sgd", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return lambda: model.fit(inputs, classes, batch, shuffle=False, verbose=0).history["loss"][0]


def big_graph(nodes):
    """Builds residual layers until they and their gradients make about this many nodes."""
    start = time.perf_counter()
    inputs = random.randn(8, 16).astype("float32")
    x = h = fed(inputs)
    for _ in range(nodes // _NODES_PER_LAYER):
        h += 0.01 * tf.tanh(mlp(h, [16, 16], None))
    loss = trainer(
        tf.reduce_mean(tf.square(h)), tf.train.GradientDescentOptimizer(0.01), {x: inputs}
    )()
    return {
        "us": (time.perf_counter() - start) * 1e6,
        "loss": float(loss),
        "first_result": time.time(),
    }


_NODES_PER_LAYER = 44  # in TensorFlow 1.15

# Each with the number of steps after which the losses must agree: enough to reach native code.
STEPS = {
    **{name: (partial(classifier, model), 20) for name, model in EVERY_CLASSIFIER.items()},
    "pinn": (partial(pinn, 4096, [20] * 6), 30),
    "pinn_wide": (partial(pinn, 10_000, [50] * 4), 10),
    "lstm": (partial(sequence_classifier, scanned_lstm, (32, 28, 28), 64), 50),
    "rnn_lstm": (
        partial(sequence_classifier, partial(dynamic_rnn, "LSTMCell"), (20, 35, 50), 100),
        50,
    ),
    "rnn_gru": (
        partial(sequence_classifier, partial(dynamic_rnn, "GRUCell"), (64, 20, 16), 48),
        50,
    ),
    "embedding": (partial(embedding, 200_000, 64, 32, 10), 500),
    "word2vec": (partial(word2vec, 200_000, 128, 128), 500),
    "policy": (partial(policy, [8, 64, 64, 4], 64, False), 500),
    "policy_masked": (partial(policy, [4, 32, 2], 200, True), 500),
    "queues": (partial(queues, 4, 10), 500),
    "queues_wide": (partial(queues, 13, 32), 500),
    "dataset": (partial(dataset, 150, 4, 10), 500),
    "dataset_wide": (partial(dataset, 5000, 20, 64), 500),
    "keras": (partial(keras, 2000, (20, 32, 32), 32), 10),
    "keras_iris": (partial(keras, 150, (4, 10), 8), 30),
}
GRAPHS = {"graph_10k": 10_000, "graph_30k": 30_000}


def figures(name):
    if name in GRAPHS:
        return big_graph(GRAPHS[name])
    build, checked_steps = STEPS[name]
    return measure(build(), 0.4, checked_steps)


if __name__ == "__main__":
    report(figures)

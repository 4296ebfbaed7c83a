"""The saturn sweep as one plain TensorFlow 1 program: 1 to 15 nodes, ten runs, 50 epochs."""

import sys

import numpy as np
import tensorflow as tf

BATCH = 100


def read(path):
    table = np.loadtxt(path, np.float32, delimiter=",", skiprows=1)
    return table[:, 1:], table[:, 0].astype(np.int64)


def accuracies(width, train, test):
    points = tf.placeholder(tf.float32, [None, 2])
    labels = tf.placeholder(tf.int64, [None])
    first = tf.get_variable("first", [2, width])
    second = tf.get_variable("second", [width, 2])
    hidden = tf.tanh(tf.matmul(points, first) + tf.Variable(tf.zeros([width])))
    logits = tf.matmul(hidden, second) + tf.Variable(tf.zeros([2]))
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
    step = tf.train.GradientDescentOptimizer(1.0).minimize(tf.reduce_mean(losses))
    accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), labels), tf.float32))
    start_afresh = tf.global_variables_initializer()
    with tf.Session() as session:
        for _ in range(10):
            session.run(start_afresh)
            for _ in range(50):
                for row in range(0, len(train[0]), BATCH):
                    x, y = (array[row : row + BATCH] for array in train)
                    session.run(step, {points: x, labels: y})
            yield session.run(accuracy, {points: test[0], labels: test[1]})


if __name__ == "__main__":
    train, test = map(read, sys.argv[1:])
    for width in range(1, 16):
        with tf.Graph().as_default():
            print(width, np.mean(list(accuracies(width, train, test))))

"""One hidden layer separates three kinds of points that no line can."""

import numpy as np
import points
import tensorflow as tf

HIDDEN_UNITS = 15


def layer(name, inputs, units):
    with tf.variable_scope(name):
        weights = tf.get_variable("weights", [inputs.shape[1], units])
        biases = tf.get_variable("biases", [units], initializer=tf.zeros_initializer())
        return tf.matmul(inputs, weights) + biases


tf.set_random_seed(1)
point = tf.placeholder(tf.float32, [None, 2])
label = tf.placeholder(tf.int64, [None])
logits = layer("output", tf.tanh(layer("hidden", point, HIDDEN_UNITS)), 2)
loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=label, logits=logits))
train = tf.train.AdamOptimizer(0.02).minimize(loss)
guess = tf.argmax(logits, 1)
start_afresh = tf.global_variables_initializer()

random = np.random.RandomState(0)
with tf.Session() as session:
    for draw in [points.clusters, points.moons, points.saturn]:
        train_points, train_classes = draw(random, 1000)
        test_points, test_classes = draw(random, 500)
        session.run(start_afresh)
        for _ in range(2000):
            rows = random.randint(1000, size=100)
            session.run(train, {point: train_points[rows], label: train_classes[rows]})
        accuracy = np.mean(session.run(guess, {point: test_points}) == test_classes)
        print(f"Accuracy on {draw.__name__}: {accuracy:.3f}")

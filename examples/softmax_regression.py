"""Softmax regression finds the line between two clouds of points."""

import numpy as np
import points
import tensorflow as tf

tf.app.flags.DEFINE_integer("epochs", 5, "Passes over the training points.")
tf.app.flags.DEFINE_boolean("verbose", False, "Print the loss after each pass.")
FLAGS = tf.app.flags.FLAGS


def main(_):
    random = np.random.RandomState(0)
    train_points, train_classes = points.linear(random, 1000)
    test_points, test_classes = points.linear(random, 500)

    point = tf.placeholder(tf.float32, [None, 2])
    label = tf.placeholder(tf.int64, [None])
    weights = tf.get_variable("weights", [2, 2], initializer=tf.zeros_initializer())
    biases = tf.get_variable("biases", [2], initializer=tf.zeros_initializer())
    chances = tf.nn.softmax(tf.nn.xw_plus_b(point, weights, biases))
    loss = -tf.reduce_mean(tf.reduce_sum(tf.one_hot(label, 2) * tf.log(chances), axis=1))
    train = tf.train.GradientDescentOptimizer(1.0).minimize(loss)
    accuracy = tf.reduce_mean(tf.to_float(tf.equal(tf.argmax(chances, 1), label)))

    with tf.Session():
        tf.global_variables_initializer().run()
        for epoch in range(FLAGS.epochs):
            for rows in np.arange(1000).reshape(10, 100):
                train.run({point: train_points[rows], label: train_classes[rows]})
            if FLAGS.verbose:
                mean_loss = loss.eval({point: train_points, label: train_classes})
                print(f"Epoch {epoch + 1}: loss {mean_loss:.3f}")
        (across, up), offset = weights.eval()[:, 0], biases.eval()[0]
        print(f"Line: y = {-across / up:.2f} x + {-offset / up:.2f}")
        print(f"Accuracy: {accuracy.eval({point: test_points, label: test_classes}):.3f}")


if __name__ == "__main__":
    tf.app.run()

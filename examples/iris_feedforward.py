"""A feed-forward network learns the Iris flowers one at a time, and is tested on a third."""

import os

import numpy as np
import tensorflow as tf

table = np.loadtxt(os.path.join(os.path.dirname(__file__), "iris.csv"), str, delimiter=",")
lengths = table[:, :4].astype(float)
species = np.unique(table[:, 4], return_inverse=True)[1]
random = np.random.RandomState(0)
test_rows, train_rows = np.split(random.permutation(len(table)), [50])
lengths = (lengths - lengths[train_rows].mean(0)) / lengths[train_rows].std(0)

tf.set_random_seed(1)
flower = tf.placeholder("float", [None, 4])
label = tf.placeholder("int64", [None])
layer = flower
for n_in, n_out in [(4, 32), (32, 3)]:
    weights = tf.Variable(tf.truncated_normal([n_in, n_out], stddev=0.1))
    logits = tf.matmul(layer, weights) + tf.Variable(tf.zeros([n_out]))
    layer = tf.nn.sigmoid(logits)
loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=label, logits=logits))
train = tf.train.MomentumOptimizer(0.01, 0.9).minimize(loss)
accuracy = tf.reduce_mean(tf.cast(tf.equal(tf.argmax(logits, 1), label), "float"))

with tf.Session() as session:
    session.run(tf.global_variables_initializer())
    for epoch in range(1, 101):
        for row in random.permutation(train_rows):
            session.run(train, {flower: lengths[[row]], label: species[[row]]})
        if epoch % 25 == 0:
            seen, unseen = (
                session.run(accuracy, {flower: lengths[rows], label: species[rows]})
                for rows in (train_rows, test_rows)
            )
            print(
                f"Epoch {epoch}: {seen:.0%} of training flowers right, {unseen:.0%} of the others"
            )

"""Softmax regression on the Iris flowers, which arrive from a CSV file through queues."""

import os

import tensorflow as tf

SPECIES = ["setosa", "versicolor", "virginica"]
PATH = os.path.join(os.path.dirname(__file__), "iris.csv")

files = tf.train.string_input_producer([PATH], num_epochs=100)
_, line = tf.TextLineReader().read(files)
*lengths, name = tf.decode_csv(line, [[0.0]] * 4 + [[""]])
flowers, names = tf.train.shuffle_batch(
    [tf.stack(lengths), name], batch_size=30, capacity=600, min_after_dequeue=150
)
one_hot = tf.to_float(tf.equal(names[:, None], SPECIES))

logits = tf.matmul(flowers, tf.Variable(tf.zeros([4, 3]))) + tf.Variable(tf.zeros([3]))
loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=one_hot, logits=logits))
train = tf.train.AdamOptimizer(0.03).minimize(loss)

with tf.Session() as session:
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
    coordinator = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(session, coordinator)
    batches = 0
    try:
        while True:
            session.run(train)
            batches += 1
    except tf.errors.OutOfRangeError:
        print(f"The file ran out after {batches} batches.")
    coordinator.request_stop()
    coordinator.join(threads)

    # Feeding the batch takes the queue's place.
    unseen = [[4.8, 3.3, 1.5, 0.3], [5.9, 2.7, 4.1, 1.2], [7.1, 3.0, 6.2, 2.2]]
    guesses = session.run(tf.argmax(logits, 1), {flowers: unseen * 10})[:3]
    print("Three new flowers:", ", ".join(SPECIES[guess] for guess in guesses))

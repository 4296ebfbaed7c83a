"""One neuron learns OR and AND. It cannot learn XOR, and a hidden layer can."""

import tensorflow as tf

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]
GATES = {"OR": [0, 1, 1, 1], "AND": [0, 0, 0, 1], "XOR": [0, 1, 1, 0]}


def dense(inputs, units):
    weights = tf.Variable(tf.random_normal([int(inputs.shape[1]), units]))
    return tf.matmul(inputs, weights) + tf.Variable(tf.zeros([units]))


def learn(gate, hidden_units):
    tf.reset_default_graph()
    tf.set_random_seed(1)
    bits = tf.placeholder(tf.float32, [None, 2])
    wanted = tf.placeholder(tf.float32, [None])
    features = tf.tanh(dense(bits, hidden_units)) if hidden_units else bits
    answer = tf.sigmoid(dense(features, 1))[:, 0]
    train = tf.train.GradientDescentOptimizer(0.5).minimize(tf.reduce_mean((answer - wanted) ** 2))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(5000):
            session.run(train, {bits: BITS, wanted: GATES[gate]})
        return session.run(answer, {bits: BITS})


for gate, hidden_units in [("OR", 0), ("AND", 0), ("XOR", 0), ("XOR", 4)]:
    answers = " ".join(f"{answer:.1f}" for answer in learn(gate, hidden_units))
    print(f"{gate} with {hidden_units} hidden units: {answers}")

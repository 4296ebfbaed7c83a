"""The training steps through `Session.run`, on whichever TensorFlow 1 API imports."""

from networks import report
from runtimes import tensorflow

tf = tensorflow()

OPTIMIZERS = {
    "sgd": tf.train.GradientDescentOptimizer,
    "momentum": lambda rate: tf.train.MomentumOptimizer(rate, 0.9),
    "adagrad": tf.train.AdagradOptimizer,
    "rmsprop": tf.train.RMSPropOptimizer,
    "adam": tf.train.AdamOptimizer,
}


def build(network):
    """A ready session, the loss, the training op, and each placeholder with its data."""
    parameters, inputs, labels = network.start()
    tf.reset_default_graph()
    x = tf.placeholder(network.dtype, [None, network.widths[0]])
    y = tf.placeholder(network.dtype, [None, network.widths[-1]])
    layer = x
    for weights, biases in zip(parameters[::2], parameters[1::2]):
        logits = tf.matmul(layer, tf.Variable(weights)) + tf.Variable(biases)
        layer = getattr(tf.nn, network.activation)(logits)
    if network.is_logic_gate:
        loss = tf.reduce_mean(tf.square(tf.sigmoid(logits) - y))
    else:
        loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=logits))
    train = OPTIMIZERS[network.optimizer](network.rate).minimize(loss)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session, loss, train, (x, inputs), (y, labels)


def make_step(network):
    session, loss, train, (x, inputs), (y, labels) = build(network)
    return lambda: session.run([loss, train], feed_dict={x: inputs, y: labels})[0]


if __name__ == "__main__":
    report(make_step)

import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

X, Y = numbers(2, 3), numbers(3)


def evaluated(tf, grads):
    """Whether each gradient is sparse, and its dense value."""
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return [
            None
            if g is None
            else [isinstance(g, tf.IndexedSlices), session.run(tf.convert_to_tensor(g))]
            for g in grads
        ]


def several_ys_and_weights(tf):
    x = tf.constant(Y)
    grads = tf.gradients([x * x, tf.sin(x), x], x, [None, tf.constant(Y), Y])
    return evaluated(tf, grads + tf.gradients(x * x, x, 2.0))


def stops(tf):
    a = tf.constant(3.0)
    b = 2 * a
    grads = tf.gradients(a * b, [a, b]) + tf.gradients(a * b, [a, b], stop_gradients=[a, b])
    return evaluated(tf, grads + tf.gradients(a * tf.stop_gradient(b), [a, b]))


def unconnected(tf):
    x, other, i = tf.constant(X), tf.Variable(Y), tf.constant(2)
    grads = tf.gradients(x * tf.to_float(i), [other, i]) + tf.gradients(tf.to_int32(x), x)
    for choice in ("zero", tf.UnconnectedGradients.ZERO, tf.UnconnectedGradients.NONE):
        grads += tf.gradients(x, other, unconnected_gradients=choice)
    return evaluated(tf, grads)


def variables_to_third_order(tf):
    v = tf.Variable(Y)
    grads = [tf.tanh(v) * v]
    for _ in range(3):
        grads += tf.gradients(grads[-1], v)
    return evaluated(tf, grads)


def sums_of_slices(tf):
    v = tf.Variable(X)
    rows = tf.gather(v, [1, 1])
    grads = tf.gradients([rows, tf.gather(v, [0]) * 2], v)
    return evaluated(tf, grads + tf.gradients([rows, v * v], v))


def refused_arguments(tf):
    x = tf.constant(X)
    with tf.Graph().as_default():
        foreign = tf.constant(1.0)
    calls = [
        lambda: tf.gradients(x, x, [x, x]),
        lambda: tf.gradients(x, x, unconnected_gradients="some"),
        lambda: tf.gradients(tf.truncatemod(x, x), x),
        lambda: tf.gradients(x, foreign),
        lambda: tf.clip_by_value(x[0], x, 1),
        lambda: tf.global_norm(x),
    ]
    return [outcome(call) for call in calls]


def clipped_slices(tf):
    (slices,) = tf.gradients(
        tf.gather(tf.Variable(X, name="v"), [1, 1]) * Y, tf.trainable_variables()
    )
    together, norm = tf.clip_by_global_norm([slices, None, tf.constant(Y)], 1.0)
    alone = [tf.clip_by_norm(slices, 1.0), tf.clip_by_value(slices, -0.5, 0.5)]
    return evaluated(
        tf, [*together, norm, *alone, tf.scalar_mul(2, slices), tf.cast(slices, tf.float64)]
    )


def clip_together(limit):
    def build(tf, *xs):
        clipped, norm = tf.clip_by_global_norm(xs, limit)
        return [*clipped, norm]

    return build


CASES = [
    Scenario(several_ys_and_weights),
    Scenario(stops),
    Scenario(unconnected),
    Scenario(variables_to_third_order),
    Scenario(sums_of_slices),
    Scenario(refused_arguments),
    Scenario(clipped_slices),
    Op("stop_gradient", lambda tf, x: tf.stop_gradient(x), X, smooth=False),
    Op("clip_by_value", lambda tf, x, top: tf.clip_by_value(x, -1, top), X, abs(Y)),
    Op(
        "clip_at_limits",
        lambda tf, x: tf.clip_by_value(x, 0, 1),
        np.float32([0, 1, np.nan]),
        smooth=False,
    ),
    Op("clip_by_norm", lambda tf, x: [tf.clip_by_norm(x, 1), tf.clip_by_norm(x, 2.0, [1])], X),
    Op("clip_zero_norm", lambda tf, x: tf.clip_by_norm(x, 1.0), np.float32([0, 0])),
    Op("global_norm", lambda tf, x, y: tf.global_norm([x, None, y]), X, Y),
    Op("clip_by_global_norm", clip_together(1), X, Y),
    Op("global_norm_within_limit", clip_together(100.0), X),
    Op("global_norm_infinite", clip_together(1.0), np.float32([np.inf, 1]), gradient=False),
]

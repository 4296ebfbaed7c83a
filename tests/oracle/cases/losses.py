import numpy as np
from oracle.cases.variables import names
from oracle.table import Scenario, Values, numbers

X, SHARES, WEIGHTS = (
    numbers(4, 3),
    numbers(4, 3, low=0.1, high=0.9),
    np.array([1, 0, 2, 0.5], "float32"),
)
CLASSES, BITS = np.array([0, 2, 1, 2]), (numbers(4, 3, low=0) > 1).astype("float32")


def loss(name, labels, x=X, weights=WEIGHTS[:, None], **options):
    def build(tf, x):
        reductions = tf.losses.Reduction.all()
        function = getattr(tf.losses, name)
        return [
            function(labels, x, **options),
            *(function(labels, x, weights=weights, reduction=r, **options) for r in reductions),
        ]

    return Values(name, build, x, smooth=False)  # they compute in single precision


def total(tf):
    tf.get_variable("w", initializer=X, regularizer=tf.contrib.layers.l1_l2_regularizer(0.1, 0.2))
    tf.losses.mean_squared_error(X, SHARES)
    tf.contrib.losses.softmax_cross_entropy(tf.constant(X), tf.constant(BITS))
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session.run([tf.losses.get_total_loss(), tf.losses.get_regularization_loss()])


def metric(name, *more, labels=BITS[:, 0], predictions=SHARES[:, 0], **options):
    def run(tf):
        weights, given = (
            tf.placeholder(tf.float32, [4]),
            [] if labels is None else [tf.constant(labels)],
        )
        value, update = getattr(tf.metrics, name)(
            *given, tf.constant(predictions), *more, weights=weights, **options
        )
        session = tf.Session()
        session.run(tf.local_variables_initializer())
        updates = [session.run(update, {weights: w}) for w in (WEIGHTS, WEIGHTS[::-1])]
        return updates, session.run(value), names(tf.local_variables())

    return Scenario(run, "_".join(["running", name, *options]))


COUNTS = [
    "precision",
    "recall",
    "true_positives",
    "true_negatives",
    "false_positives",
    "false_negatives",
]


def normal_tails(tf):
    x, kinds = tf.constant([-30.0, -10.5, -4.0, 0.5]), tf.contrib.distributions
    tail = kinds.Normal(0.0, 1.0).log_cdf(x)
    round_one = kinds.MultivariateNormalDiag(x, scale_identity_multiplier=2.0)
    return tf.Session().run([tail, tf.gradients(tail, x), round_one.log_prob(x / 2)])


def gradient_checks(tf):
    x = tf.placeholder(tf.float64, [2, 3])
    y, start = tf.reduce_sum(tf.sin(x), 1), np.arange(6.0).reshape(2, 3)
    with tf.Session():
        error = tf.test.compute_gradient_error([x], [(2, 3)], y, (2,))
        return tf.test.compute_gradient(x, (2, 3), y, (2,), start), bool(error < 1e-6)


CASES = [
    Scenario(normal_tails, tolerance=1e-5),
    Scenario(gradient_checks, tolerance=1e-6),
    loss("mean_squared_error", SHARES),
    loss("absolute_difference", SHARES),
    loss("huber_loss", SHARES, delta=0.7),
    loss("log_loss", BITS, SHARES),
    loss("hinge_loss", BITS),
    loss("cosine_distance", SHARES, axis=1),
    loss("sigmoid_cross_entropy", BITS, label_smoothing=0.1),
    loss("softmax_cross_entropy", np.eye(3)[CLASSES], weights=WEIGHTS, label_smoothing=0.1),
    loss("sparse_softmax_cross_entropy", CLASSES[:, None], weights=WEIGHTS),
    Scenario(total),
    metric("mean", labels=None),
    metric("accuracy", labels=CLASSES, predictions=CLASSES[::-1] % 2),
    *map(metric, ["mean_absolute_error", "mean_squared_error", "root_mean_squared_error", "auc"]),
    metric("auc", curve="PR"),
    *(metric(name, predictions=BITS[:, 1]) for name in COUNTS),
    metric("true_positives_at_thresholds", [0.3, 0.6]),
    metric("mean_iou", 3, labels=CLASSES, predictions=CLASSES[::-1]),
]

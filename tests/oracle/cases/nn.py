import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

X, CUBE, ROW = numbers(2, 3), numbers(2, 3, 2), numbers(3)
EDGES = np.float32([0, 6, -1, 7, -100, 100, np.nan])
WEIGHTS = numbers(2, 3, low=0, high=1)
ACTIVATIONS = ["relu", "relu6", "leaky_relu", "elu", "selu", "softplus", "softsign"]
RANKED = ("shape", "rank")


def nn(name, function, *inputs, keywords=None, **options):
    return Op(
        name, lambda tf, *xs: getattr(tf.nn, function)(*xs, **(keywords or {})), *inputs, **options
    )


def entropy(name, kind, labels, logits, **options):
    def build(tf, labels, logits):
        return getattr(tf.nn, kind + "_cross_entropy_with_logits")(labels=labels, logits=logits)

    return Op(name, build, labels, logits, **options)


def against_distribution(tf, logits):
    """The gradient is the true derivative only where the labels sum to 1."""
    labels = np.array([[0.25, 0.25, 0.5], [0, 1, 0]])
    return tf.nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits)


def dropout(name, *inputs, **keywords):
    def build(tf, x, *keep_prob):
        tf.set_random_seed(1)
        return tf.nn.dropout(x, *keep_prob, **keywords)

    # Each run draws a new mask.
    return Op(name, build, *inputs, smooth=False)


def numpy_and_variable_inputs(tf):
    ys = []
    for x in (X, tf.Variable(X)):
        ys += [*tf.nn.moments(tf.identity(x), [0]), tf.nn.l2_normalize(x, 1), tf.nn.softmax(x)]
        ys += [tf.nn.softmax_cross_entropy_with_logits(labels=WEIGHTS, logits=x)]
        ys += [tf.nn.dropout(x, 0.5, [None, 1], seed=1), tf.clip_by_global_norm([x], 1.0)[1]]
    facts = [y.name for y in ys], tf.get_default_graph().version
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return facts, session.run(ys)


def refused_arguments(tf):
    x = tf.constant(X)
    calls = [
        lambda: tf.nn.dropout(x),
        lambda: tf.nn.dropout(x, 0.0),
        lambda: tf.nn.dropout(x, 0.5, rate=0.5),
        lambda: tf.nn.dropout(x, x),
        lambda: tf.nn.dropout([1], 0.5),
        lambda: tf.nn.softmax(x, 2),
        lambda: tf.nn.softmax(x, 0, dim=0),
        lambda: tf.nn.bias_add(x, ROW, "CN"),
        lambda: tf.nn.softmax_cross_entropy_with_logits(labels=x),
        lambda: tf.nn.sigmoid_cross_entropy_with_logits(labels=ROW, logits=x),
    ]
    return [outcome(call) for call in calls]


CASES = [
    *[nn(name, name, X * 4) for name in ACTIVATIONS],
    *[nn(name + "_edges", name, EDGES, smooth=False) for name in ACTIVATIONS],
    nn("relu_integers", "relu", np.int32([-1, 2])),
    nn("leaky_relu_integers", "leaky_relu", np.int32([-1, 2]), keywords={"alpha": 2}),
    nn("leaky_relu_doubles", "leaky_relu", numbers(4, dtype="float64")),
    nn("softplus_tail", "softplus", np.float32([-20, -21]), gradient=False),
    nn("bias_add", "bias_add", CUBE, numbers(2)),
    nn("bias_add_channels_first", "bias_add", CUBE, ROW, keywords={"data_format": "NCHW"}),
    nn("bias_add_no_rows", "bias_add", numbers(0, 3), ROW),
    nn("bias_add_never_broadcasts", "bias_add", X, numbers(1), fails=True),
    nn("bias_add_to_vector", "bias_add", ROW, ROW, fails=True),
    nn("xw_plus_b", "xw_plus_b", X, numbers(3, 2), numbers(2)),
    nn("l2_loss", "l2_loss", X),
    nn("l2_normalize", "l2_normalize", X),
    nn(
        "l2_normalize_zeros",
        "l2_normalize",
        X * np.float32([0, 1, 1]),
        keywords={"dim": 0},
        smooth=False,
    ),
    # With its gradient stopped at the mean, the variance has TensorFlow's wrong second derivative.
    nn("moments", "moments", CUBE, keywords={"axes": [0, 2]}, smooth=False),
    nn("moments_kept", "moments", X, keywords={"axes": [0], "keep_dims": True}, smooth=False),
    nn(
        "batch_normalization",
        "batch_normalization",
        X,
        ROW,
        abs(ROW),
        X[0],
        X[1],
        keywords={"variance_epsilon": 1e-3},
    ),
    Op(
        "batch_normalization_bare",
        lambda tf, x, m: tf.nn.batch_normalization(x, m, m * m, None, None, 0.1),
        X,
        ROW,
    ),
    dropout("dropout_fed", numbers(3, 4), np.float32(0.6)),
    dropout("dropout_rate", numbers(3, 4), rate=0.3, seed=7),
    dropout("dropout_rows", numbers(4, 2), keep_prob=0.5, noise_shape=[4, 1]),
    dropout("dropout_keeps_all", X, keep_prob=1.0),
    nn("softmax", "softmax", CUBE),
    nn("softmax_large", "softmax", np.float32([1000, 999, -np.inf]), smooth=False),
    nn("softmax_no_rows", "softmax", numbers(0, 3)),
    nn("softmax_first_axis", "softmax", CUBE, keywords={"axis": 0}, declare=RANKED),
    nn("softmax_scalar", "softmax", numbers(), fails=True),
    nn("log_softmax", "log_softmax", X),
    nn("log_softmax_dim", "log_softmax", CUBE, keywords={"dim": -2}, declare=RANKED),
    Op("log_of_softmax", lambda tf, x: tf.log(tf.nn.softmax(x)), X),
    Op("entropy", against_distribution, X),
    entropy("entropy_any_labels", "softmax", WEIGHTS, X, smooth=False),
    entropy("entropy_integer_labels", "softmax", np.int32([0, 1, 0]), ROW),
    entropy("entropy_one_row_of_labels", "softmax", WEIGHTS[:1], X, gradient=False),
    entropy("entropy_half", "softmax", WEIGHTS, X.astype("float16"), smooth=False),
    entropy("entropy_no_rows", "softmax", numbers(0, 3), numbers(0, 3)),
    entropy("entropy_mismatch", "softmax", numbers(2, 2), X, fails=True),
    nn("entropy_v2", "softmax_cross_entropy_with_logits_v2", abs(CUBE), CUBE, smooth=False),
    nn(
        "entropy_v2_axis",
        "softmax_cross_entropy_with_logits_v2",
        abs(CUBE),
        CUBE,
        keywords={"axis": 1},
        smooth=False,
        declare=RANKED,
    ),
    entropy("sparse", "sparse_softmax", np.int64([2, 0]), X),
    entropy("sparse_sequences", "sparse_softmax", np.int32([[0, 1, 1], [1, 0, 0]]), CUBE),
    entropy("sparse_one_example", "sparse_softmax", np.int32(1), ROW),
    entropy(
        "sparse_masked_class", "sparse_softmax", [1], np.float32([[-np.inf, 2, 1]]), smooth=False
    ),
    entropy("sparse_no_rows", "sparse_softmax", np.int32([]), numbers(0, 3)),
    entropy("sparse_label_too_large", "sparse_softmax", [0, 3], X, fails=True),
    entropy("sparse_label_negative", "sparse_softmax", [-1, 0], X, fails=True),
    entropy(
        "sparse_labels_transposed", "sparse_softmax", np.zeros((3, 2), "int32"), CUBE, fails=True
    ),
    entropy("logistic", "sigmoid", WEIGHTS, X),
    entropy("logistic_edges", "sigmoid", np.float32([0.3, 1, 1]), np.float32([0, 100, -100])),
    entropy("logistic_tail", "sigmoid", np.float32([1, 0]), np.float32([20, -20]), gradient=False),
    nn("weighted", "weighted_cross_entropy_with_logits", WEIGHTS, X, abs(ROW)),
    nn(
        "weighted_at_zero",
        "weighted_cross_entropy_with_logits",
        WEIGHTS,
        X * 0,
        keywords={"pos_weight": 2},
        smooth=False,
    ),
    Scenario(numpy_and_variable_inputs),
    Scenario(refused_arguments),
]

"""Rarely used arguments that change a result, or turn it into an error."""

import os
import tempfile

import numpy as np
from oracle.table import Scenario, outcome


def fetched(tf, build):
    return outcome(lambda: tf.Session().run(build()))


def allow_nan_stats(tf):
    Beta, Normal = tf.distributions.Beta, tf.distributions.Normal
    unit, broken = Normal(0.0, 1.0), Normal(np.nan, 1.0)
    builds = [
        lambda: Beta(0.5, 2.0, allow_nan_stats=False).mode(),
        lambda: Beta(3.0, 2.0, allow_nan_stats=False).mode(),
        lambda: tf.is_nan(Beta(0.5, 2.0).mode()),
        lambda: tf.distributions.kl_divergence(broken, unit, allow_nan_stats=False),
        lambda: Normal(0.0, 1.0, allow_nan_stats=False).kl_divergence(broken),
        lambda: Normal(1.0, 1.0, allow_nan_stats=False).kl_divergence(unit),
    ]
    return [fetched(tf, build) for build in builds]


def expand_nonconcat_dim(tf):
    pieces = [tf.SparseTensor([[0, 1]], [1.0], [1, width]) for width in (2, 3)]
    builds = [
        lambda: tf.sparse_concat(0, pieces),
        lambda: tf.sparse_concat(0, pieces, expand_nonconcat_dim=True),
        lambda: tf.sparse_concat(-1, pieces),
    ]
    return [fetched(tf, build) for build in builds]


def iterator_shared_name(tf):
    first = tf.data.Dataset.range(5).make_initializable_iterator("rows")
    second, of_floats, other = (
        tf.data.Iterator.from_structure(dtype, [], name)
        for dtype, name in [(tf.int64, "rows"), (tf.float32, "rows"), (tf.int64, "other")]
    )
    session = tf.Session()
    session.run(first.initializer)
    order = first, second, first, of_floats, other
    return [outcome(lambda x=x: session.run(x.get_next())) for x in order]


def ready_for_local_init_op(tf):
    def start(is_local, make_check, is_supervised):
        with tf.Graph().as_default():
            key = tf.GraphKeys.LOCAL_VARIABLES if is_local else tf.GraphKeys.GLOBAL_VARIABLES
            variable = tf.Variable(1.0, collections=[key])
            options = {"ready_for_local_init_op": make_check([variable])}
            if is_supervised:
                opened = tf.train.Supervisor(saver=None, **options).managed_session()
            else:
                opened = tf.train.MonitoredTrainingSession(scaffold=tf.train.Scaffold(**options))
            with opened as session:
                return session.run(variable)

    checks = tf.report_uninitialized_variables, lambda xs: tf.group(tf.square(xs[0]))
    return [
        outcome(lambda case=(is_local, check, is_supervised): start(*case))
        for is_local in (False, True)
        for check in checks
        for is_supervised in (False, True)
    ]


def declared_dtypes(tf):
    table = tf.contrib.lookup.index_table_from_tensor
    return [
        fetched(tf, lambda: tf.accumulate_n([tf.ones(2)], tensor_dtype=tf.float32)),
        fetched(tf, lambda: tf.accumulate_n([tf.ones(2)], tensor_dtype=tf.int32)),
        outcome(lambda: table([1, 2], dtype=tf.int64).key_dtype.name),
        outcome(lambda: table([1, 2]).key_dtype.name),
        outcome(lambda: table(["a"], dtype=tf.int64).key_dtype.name),
    ]


def conversion_priority(tf):
    class Thing:
        pass

    register = tf.register_tensor_conversion_function
    register(Thing, lambda *_, **__: NotImplemented, 1)
    register(Thing, lambda *_, **__: tf.constant(2), 2)
    register(Thing, lambda *_, **__: tf.constant(3), 3)
    return fetched(tf, lambda: tf.convert_to_tensor(Thing()))


def training_in_a_direct_call(tf):
    keras, x = tf.keras, tf.ones([1, 10, 10])
    inputs = keras.Input([10, 10])
    layers = [
        keras.Sequential([keras.layers.Dropout(0.5)]),
        keras.Model(inputs, keras.layers.Dropout(0.5)(inputs)),
        keras.layers.TimeDistributed(keras.layers.Dropout(0.5)),
    ]
    for layer in layers:
        layer(x)
    return [
        fetched(tf, lambda layer=layer, on=on: tf.reduce_max(layer.call(x, training=on)))
        for layer in layers
        for on in (False, True)
    ]


def summaries_of_optimize_loss(tf):
    def tags(summaries):
        with tf.Graph().as_default():
            loss, step = tf.square(tf.Variable(1.0, name="w")), tf.train.create_global_step()
            options = {"clip_gradients": 1.0, "summaries": summaries}
            tf.contrib.layers.optimize_loss(loss, step, 0.1, "SGD", **options)
            return [x.op.name for x in tf.get_collection(tf.GraphKeys.SUMMARIES)]

    choices = None, ["gradients", "gradient_norm"], [], ["other"]
    return [outcome(lambda x=x: tags(x)) for x in choices]


def by_name_from_a_checkpoint(tf):
    model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_dim=1)])
    with tempfile.TemporaryDirectory() as folder, tf.Session():
        path = os.path.join(folder, "weights")
        model.save_weights(path)
        return outcome(lambda: model.load_weights(path, by_name=True))


CASES = [
    Scenario(allow_nan_stats),
    Scenario(expand_nonconcat_dim),
    Scenario(iterator_shared_name),
    Scenario(ready_for_local_init_op),
    Scenario(declared_dtypes),
    Scenario(conversion_priority),
    Scenario(training_in_a_direct_call),
    Scenario(summaries_of_optimize_loss),
    Scenario(by_name_from_a_checkpoint),
]

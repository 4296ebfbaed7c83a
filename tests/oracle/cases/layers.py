"""Models whose variables get fixed values by name, so names, order and arithmetic all count."""

import tempfile
import zlib

import numpy as np
from oracle.cases.variables import names
from oracle.table import Scenario, numbers

ROWS, LINES, IMAGES = numbers(4, 3), numbers(2, 6, 3), numbers(2, 5, 6, 3)


def load_by_name(tf, session):
    for v in tf.global_variables():
        random = np.random.RandomState(zlib.crc32(v.name.encode()))
        v.load(
            random.uniform(0.1 if "variance" in v.name else -0.7, 0.7, v.shape.as_list()), session
        )


def model(name, build, feeds=None, tolerance=1e-5):
    """The tolerance allows for several layers' roundings."""

    def run(tf):
        outputs = tf.contrib.framework.nest.flatten(build(tf))
        floats = [y for y in outputs if y.dtype.is_floating]
        loss = tf.add_n(
            [tf.reduce_sum(tf.sin(y)) for y in floats] + tf.losses.get_regularization_losses()
        )
        variables = sorted(tf.trainable_variables(), key=lambda v: v.name)
        grads = (
            [tf.convert_to_tensor(g) for g in tf.gradients(loss, variables) if g is not None]
            if variables
            else []
        )
        updates = tf.get_collection(tf.GraphKeys.UPDATE_OPS)
        with tf.Session() as session:
            load_by_name(tf, session)
            values = session.run(
                [outputs, [tf.concat([tf.reshape(g, [-1]) for g in grads], 0)] if grads else []],
                feeds,
            )
            session.run(updates, feeds)
            moving = session.run(
                {v.name: v for v in tf.global_variables() if "moving" in v.name}, feeds
            )
        facts = sorted(names(tf.global_variables())), sorted(names(tf.model_variables()))
        return values, moving, facts, [str(y.shape) for y in outputs]

    return Scenario(run, name, tolerance)


def layer(name, x, *arguments, **options):
    build = lambda tf: getattr(tf.layers, name)(tf.constant(x), *arguments, **options)  # noqa: E731
    return model("_".join([name, str(x.ndim), *map(str, options)]), build)


def slim(name, x, *arguments, **options):
    build = lambda tf: getattr(tf.contrib.slim, name)(tf.constant(x), *arguments, **options)  # noqa: E731
    return model("_".join(["slim", name, str(x.ndim), *options]), build)


def switched(tf):
    training = tf.placeholder_with_default(False, [], "training")
    x = tf.layers.batch_normalization(tf.constant(IMAGES), training=training, momentum=0.5)
    x = tf.layers.batch_normalization(tf.layers.flatten(x)[:, :4], training=training, momentum=0.5)
    return tf.layers.dropout(x, 0.3, seed=1, training=training)


def shared(tf):
    x, penalty = tf.constant(ROWS), tf.contrib.layers.l2_regularizer(0.1)
    with tf.variable_scope("net"):
        first = tf.layers.dense(x, 3, name="same", kernel_regularizer=penalty)
        again = tf.layers.dense(first, 3, name="same", reuse=True, kernel_regularizer=penalty)
        return tf.layers.dense(tf.layers.dense(again, 2), 2, tf.nn.relu)


def slim_net(tf):
    slim = tf.contrib.slim
    with slim.arg_scope(
        [slim.conv2d, slim.fully_connected],
        weights_regularizer=slim.l2_regularizer(0.01),
        activation_fn=tf.tanh,
    ):
        x = slim.repeat(tf.constant(IMAGES), 2, slim.conv2d, 2, [3, 3], scope="conv1")
        x = slim.conv2d(
            x, 3, 2, stride=2, normalizer_fn=slim.batch_norm, normalizer_params={"decay": 0.5}
        )
        x = slim.flatten(slim.max_pool2d(slim.repeat(x, 1, slim.conv2d, 2, 1), 2))
        return slim.stack(slim.dropout(x, is_training=False), slim.fully_connected, [3, 2])


def seeded_net(tf):
    """With only a graph seed, each initial value depends on the count of the nodes before it."""
    tf.set_random_seed(3)
    x = tf.placeholder(tf.float32, [None, 5, 6, 3])
    x = tf.layers.max_pooling2d(tf.layers.conv2d(x, 2, 3, activation=tf.nn.relu), 2, 2, "same")
    x = tf.layers.dense(tf.layers.flatten(tf.layers.conv2d(x, 2, 1, padding="same")), 3, tf.tanh)
    x = tf.contrib.layers.fully_connected(tf.layers.dense(x, 2, use_bias=False), 2)
    training, image = tf.placeholder(tf.bool, []), tf.placeholder(tf.float32, [None, 4, 4, 2])
    tf.layers.dense(tf.layers.dropout(x, training=training), 2)
    for mode, padding in (training, "same"), (True, "valid"), (False, "same"):
        tf.layers.dense(tf.layers.batch_normalization(x, training=mode), 2)
        normalized = tf.layers.batch_normalization(image, training=mode)
        tf.contrib.layers.batch_norm(image, is_training=mode)
        tf.layers.conv2d_transpose(normalized, 2, 3, 2, padding)
    tf.layers.dense(x, 2)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session.run(tf.global_variables()), names(tf.global_variables())


def end_points(tf):
    slim = tf.contrib.slim
    with slim.arg_scope([slim.conv2d, slim.max_pool2d], outputs_collections="ends"):
        x = slim.max_pool2d(slim.conv2d(IMAGES, 2, 3, scope="a"), 2, scope="b")
    slim.utils.collect_named_outputs("ends", "block", x)
    ends = slim.utils.convert_collection_to_dict("ends", clear_collection=True)
    return list(ends), slim.utils.last_dimension(x.shape, min_rank=4), tf.get_collection("ends")


def batch_norm_order(tf):
    for x in ROWS, LINES, IMAGES:
        for options in {}, {"fused": False}, {"updates_collections": None}:
            tf.contrib.layers.batch_norm(tf.constant(x), scale=True, **options)
    return names(tf.trainable_variables())


def debiased_batch_norm(tf):
    is_training = tf.placeholder(tf.bool, [])
    tf.contrib.layers.batch_norm(
        tf.constant(IMAGES), 0.9, is_training=is_training, zero_debias_moving_mean=True
    )
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    for flag in True, False, True:
        session.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS), {is_training: flag})
    return session.run({v.name: v for v in tf.global_variables()}), names(tf.model_variables())


def slim_loading(tf):
    slim, v, session = tf.contrib.slim, tf.Variable(ROWS, name="v"), tf.Session()
    values, updates = slim.metrics.aggregate_metric_map({"mean": tf.metrics.mean(v)})
    session.run([v.initializer, tf.local_variables_initializer()])
    with tempfile.TemporaryDirectory() as folder:
        path = tf.train.Saver().save(session, folder + "/model")
        session.run(v.assign(v * 2))
        wanted = [v, tf.Variable(0.0, name="absent")]
        session.run(*slim.assign_from_checkpoint(path, wanted, ignore_missing_vars=True))
    return session.run([v, updates]), session.run(values)


CASES = [
    Scenario(slim_loading, tolerance=1e-5),
    model(
        "instance_norm_channels_first",
        lambda tf: tf.contrib.layers.instance_norm(tf.constant(IMAGES), data_format="NCHW"),
    ),
    Scenario(end_points),
    Scenario(batch_norm_order),
    Scenario(debiased_batch_norm, tolerance=1e-5),
    model("group_norm", lambda tf: tf.contrib.layers.group_norm(tf.constant(IMAGES), 2, 2, (1, 3))),
    layer("dense", LINES, 2),
    layer("conv1d", LINES, 2, 3, padding="causal", dilation_rate=2),
    layer("conv2d", IMAGES, 2, (3, 2), 2, "same"),
    layer("conv3d", IMAGES[..., None], 2, 2),
    layer("conv2d_transpose", IMAGES, 2, 3, 2),
    layer("conv2d_transpose", IMAGES, 2, 3, 2, padding="same"),
    layer("separable_conv2d", IMAGES, 2, 3, depth_multiplier=2),
    layer("separable_conv1d", LINES, 2, 3),
    layer("max_pooling1d", LINES, 2, 2),
    layer("average_pooling2d", IMAGES, 3, 2, padding="same"),
    layer("batch_normalization", IMAGES, training=True, momentum=0.5),
    layer("batch_normalization", ROWS, training=True, momentum=0.5, scale=False),
    layer("batch_normalization", LINES, axis=1),
    model("switched_off", switched),
    model("switched_on", switched, {"training:0": True}, 1e-4),  # four numbers' variance divides
    model("shared", shared),
    model("slim_net", slim_net),
    slim("fully_connected", ROWS, 2, activation_fn=None),
    slim("conv2d_transpose", IMAGES, 2, 3, 2),
    slim("separable_conv2d", IMAGES, 2, 3, 1),
    slim("separable_conv2d", IMAGES, None, 3, 2, stride=2),
    slim("batch_norm", ROWS, decay=0.5, scale=True, updates_collections=None),
    slim("batch_norm", IMAGES, is_training=False),
    slim("layer_norm", LINES),
    slim("instance_norm", IMAGES),
    slim("avg_pool2d", IMAGES, 2),
    slim("bias_add", ROWS),
    model("embed_sequence", lambda tf: tf.contrib.layers.embed_sequence([[0, 2]], 3, 2)),
    Scenario(seeded_net),
]

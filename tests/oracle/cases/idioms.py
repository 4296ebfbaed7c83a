"""What research code does with several features at once."""

import importlib

import numpy as np
from oracle.table import Scenario, Values, numbers, outcome


def tables_in_pieces(tf):
    """RMSProp moves only the rows that were looked up, so it shows whether they stayed sparse."""
    first, second = tf.Variable(numbers(3, 2)), tf.Variable(numbers(2, 2))
    wide = tf.Variable(numbers(6, 1))
    table = tf.concat([tf.concat([tf.zeros([1, 2]), first, second], 0), wide], 1)
    ids = tf.placeholder(tf.int64, [None])
    step = tf.train.RMSPropOptimizer(0.1).minimize(tf.nn.embedding_lookup(table, ids) ** 2)
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    for batch in [0, 2, 2, 5], [1, 3]:
        session.run(step, {ids: batch})
    return session.run(tf.global_variables())


def ops_that_keep_a_gradient_sparse(tf):
    table = tf.Variable(numbers(3, 2))
    with tf.get_default_graph().gradient_override_map({"Round": "Identity", "Sign": "Square"}):
        overridden = [tf.round(table), tf.sign(table)]
    tables = [
        *overridden,
        -table,
        tf.cast(table, tf.float64),
        tf.add_n([table, table]),
        tf.Print(table, []),
        tf.nn.bias_add(table, [1.0, 2]),
        tf.identity_n([table])[0],
        tf.custom_gradient(lambda x: (x * 1, lambda grad: -grad))(table * 1),
        tf.concat([table * 2, tf.ones([1, 2])], 0),
    ]
    grads = [tf.gradients(tf.gather(x, [1, 1]), table)[0] for x in tables]
    # As the gradients of several towers are averaged.
    mean = tf.reduce_mean(tf.stack(grads), 0)
    return [type(x).__name__ for x in grads], tf.Session().run(mean, {table: numbers(3, 2)})


def norms_of_gradients_of_repeated_ids(tf):
    table = tf.constant(numbers(3, 2))
    ids = tf.SparseTensor([[0, 0], [0, 1], [1, 0]], [1, 2, 1], [2, 2])
    results = [
        tf.nn.embedding_lookup_sparse(table, ids, None, combiner="sum"),
        tf.sparse_segment_sum(table, ids.values, [0, 0, 1]),
    ]
    return tf.Session().run([tf.global_norm(tf.gradients(y, table)) for y in results])


def sizes_that_layers_need(tf):
    images = tf.placeholder(tf.float32, [2, None, None, 3])
    size = tf.placeholder(tf.int32, [])
    results = [
        tf.image.central_crop(images[0], 0.7),
        tf.image.resize_image_with_crop_or_pad(images[0], 3, 5),
        tf.image.crop_to_bounding_box(images, 0, 0, size, size),
        tf.contrib.seq2seq.tile_batch(images, 3),
    ]
    return [str(x.shape) for x in results]


def boxes_that_overlap_by_the_threshold(tf):
    boxes = [[0.0, 0, 1, 2], [0, 0, 1, 1], [5, 5, 6, 6]]
    kept = [tf.image.non_max_suppression(boxes, [3.0, 2, 1], 3, most) for most in (0.5, 0.51)]
    return tf.Session().run(kept)


def ranges_and_views_as_structures(tf):
    x = tf.constant(1)
    named = {"b": 1, "a": 2}
    structures = [range(2), named.values(), named.keys(), named.items(), b"ab"]
    return (
        [tf.nest.flatten(each) for each in structures],
        [tf.nest.map_structure(lambda leaf: leaf * 2, each) for each in structures],
        len(tf.group({"x": x}.values()).control_inputs),
    )


def mistakes_found_while_building(tf):
    image = tf.ones([1, 4, 4, 3])
    mistakes = [
        lambda: tf.nn.conv2d(image, tf.ones([3, 3, 1, 4]), [1] * 4, "SAME"),
        lambda: tf.nn.conv3d(image[None], tf.ones([1, 3, 3, 1, 4]), [1] * 5, "SAME"),
        lambda: tf.constant(image),
        lambda: tf.PaddingFIFOQueue(2, [tf.int32], [tf.TensorShape(None)]),
        lambda: tf.keras.backend.is_channels_first,
    ]
    return [outcome(mistake) for mistake in mistakes]


def ranges_of_keras(tf):
    calls = [(-3,), (3,), (2.5,), (3, 0, -1), (0, 2, 1, "float64")]
    return tf.Session().run([tf.keras.backend.arange(*call) for call in calls])


def generators_without_steps(tf):
    def batches():
        yield np.ones([2, 1]), np.ones([2, 1])

    model = tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=[1])])
    model.compile("sgd", "mse")
    calls = [
        lambda: model.fit(batches(), verbose=0),
        lambda: model.fit(batches(), steps_per_epoch=1, validation_data=batches(), verbose=0),
        lambda: model.evaluate_generator(batches()),
        lambda: model.predict(batches()),
    ]
    return [outcome(call) for call in calls]


def batches_of_uneven_examples(tf):
    length = tf.train.range_input_producer(3, num_epochs=1, shuffle=False).dequeue()
    places = tf.range(tf.cast(length, tf.int64))
    labels = tf.SparseTensor(places[:, None], places * 2, [tf.cast(length, tf.int64)])
    example = {"ids": places, "words": tf.fill([2, length], "a"), "labels": labels}
    pairs = tf.train.batch(example, 2, dynamic_pad=True, allow_smaller_final_batch=True)
    again = tf.train.batch([pairs["labels"]], 3, enqueue_many=True)
    session = tf.Session()
    session.run(tf.local_variables_initializer())
    # The runners take turns, so that none competes with a run for its elements.
    seen = [str(pairs["words"].shape), str(again.indices.shape)]
    source, first, second = tf.get_collection(tf.GraphKeys.QUEUE_RUNNERS)
    for runner in source, first:
        for thread in runner.create_threads(session, start=True):
            thread.join()
    seen.append(session.run(pairs))
    session.run(second.enqueue_ops)
    session.run(second.enqueue_ops, {pairs["labels"]: ([[1, 0], [1, 3]], [7, 8], [2, 4])})
    return seen, session.run(again)


def a_scope_that_is_changed(tf):
    with tf.variable_scope("outer", reuse=True) as outer:
        outer._reuse = False
        before = outer.caching_device
        outer.set_caching_device("/cpu:0")
        with tf.variable_scope("inner") as inner:
            return before, inner.caching_device, tf.get_variable("new", []).name


def inner_module(tf, path):
    """Only the launcher lets `import` find Tensorlet's."""
    if tf.__name__ == "tensorflow":
        return importlib.import_module("tensorflow." + path)
    return importlib.import_module("tensorlet.tf._views").load("tensorlet.tf." + path)


def private_helpers(tf):
    core_rnn_cell = inner_module(tf, "contrib.rnn.python.ops.core_rnn_cell")
    gen_nn_ops = inner_module(tf, "python.ops.gen_nn_ops")
    x = tf.constant(numbers(2, 3))
    y = core_rnn_cell._linear([x, x], 2, True, tf.ones_initializer(), tf.constant_initializer(2))
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session.run([y, gen_nn_ops.relu_grad(x + 1, x)])


CASES = [
    Scenario(tables_in_pieces),
    Scenario(ops_that_keep_a_gradient_sparse),
    Scenario(norms_of_gradients_of_repeated_ids),
    Scenario(sizes_that_layers_need),
    Scenario(boxes_that_overlap_by_the_threshold),
    Scenario(ranges_and_views_as_structures),
    Scenario(mistakes_found_while_building),
    Scenario(ranges_of_keras),
    Scenario(generators_without_steps),
    Scenario(batches_of_uneven_examples),
    Scenario(a_scope_that_is_changed),
    Scenario(private_helpers),
    Values(
        "hue_of_negative_pixels",
        lambda tf, x: tf.image.adjust_hue(x, 0.3),
        numbers(2, 2, 3),
        gradient=False,
        declare=["shape"],
    ),
]

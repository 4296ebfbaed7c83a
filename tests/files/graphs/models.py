"""Writes small models in each format that holds a graph, and reads them, on either runtime.

The files beside this one come from: PYTHON_WITH_TENSORFLOW_1_15 tests/files/graphs/models.py
"""

import json
import os

import numpy as np

KINDS = {"ref": False, "resource": True}
FEEDS = {"ids:0": [0, 2, 2, 1], "labels:0": [0, 1, 1, 0]}


def build(tf, use_resource):
    tf.set_random_seed(1)
    ids = tf.placeholder(tf.int32, [None], "ids")
    labels = tf.placeholder(tf.int32, [None], "labels")
    with tf.variable_scope("net", use_resource=use_resource):
        table, w = tf.get_variable("table", [3, 2]), tf.get_variable("w", [2, 2])
        b = tf.get_variable("b", initializer=w.initialized_value()[0] * 0.5)
        step = tf.train.get_or_create_global_step()
    logits = tf.matmul(tf.tanh(tf.nn.embedding_lookup(table, ids)), w) + b
    probabilities = tf.nn.softmax(logits, name="probabilities")
    likelihoods = tf.reduce_sum(tf.one_hot(labels, 2) * tf.log(probabilities), 1)
    loss = tf.reduce_mean(-likelihoods, name="loss")
    tf.train.AdamOptimizer(0.1).minimize(loss, step)
    tf.variables_initializer(tf.global_variables(), "init")
    return ids, probabilities


def train(tf, session):
    for _ in range(3):
        session.run(tf.get_collection("train_op"), FEEDS)
    return {v.name: session.run(v).tolist() for v in tf.global_variables()}


def predict(session, ids="ids:0", probabilities="probabilities:0"):
    return session.run(probabilities, {ids: FEEDS["ids:0"]}).tolist()


def write(tf, folder):
    """Also writes what `read` should give, to expected.json."""
    expected = {}
    for kind, use_resource in KINDS.items():
        path = os.path.join(folder, kind)
        with tf.Graph().as_default(), tf.Session() as session:
            ids, probabilities = build(tf, use_resource)
            session.run("init")
            seen = expected[kind] = {"from_start": train(tf, session)}
            tf.train.Saver().save(session, path, write_state=False)
            frozen = tf.graph_util.convert_variables_to_constants(
                session, session.graph_def, ["probabilities"]
            )
            tf.train.write_graph(frozen, folder, kind + "_frozen.pb", as_text=False)
            tf.saved_model.simple_save(session, path + "_model", {"x": ids}, {"y": probabilities})
            seen["frozen"] = seen["served"] = predict(session)
            seen["resumed"] = train(tf, session)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.multiply(tf.placeholder(tf.float32, [], "x"), tf.Variable(1.5), "y")
        session.run(tf.global_variables_initializer())
        builder = tf.saved_model.Builder(os.path.join(folder, "text_model"))
        builder.add_meta_graph_and_variables(session, ["a", "b"], strip_default_attrs=True)
        builder.save(as_text=True)
        expected["text"] = session.run("y:0", {"x:0": 3}).tolist()
    with open(os.path.join(folder, "expected.json"), "w") as file:
        json.dump(expected, file, sort_keys=True)


def read(tf, folder):
    found = {}
    for kind in KINDS:
        path, seen = os.path.join(folder, kind), found.setdefault(kind, {})
        with tf.Graph().as_default(), tf.Session() as session:
            saver = tf.train.import_meta_graph(path + ".meta")
            session.run("init")
            seen["from_start"] = train(tf, session)
            session.run("init")
            saver.restore(session, path)
            seen["resumed"] = train(tf, session)
        with tf.Graph().as_default(), tf.Session() as session:
            with open(path + "_frozen.pb", "rb") as file:
                tf.import_graph_def(tf.GraphDef.FromString(file.read()), name="")
            seen["frozen"] = predict(session)
        with tf.Graph().as_default(), tf.Session() as session:
            meta = tf.saved_model.loader.load(session, ["serve"], path + "_model")
            signature = meta.signature_def["serving_default"]
            seen["served"] = predict(
                session, signature.inputs["x"].name, signature.outputs["y"].name
            )
    with tf.Graph().as_default(), tf.Session() as session:
        tf.saved_model.loader.load(session, ["b", "a"], os.path.join(folder, "text_model"))
        found["text"] = session.run("y:0", {"x:0": 3}).tolist()
    return found


def check(tf, folder):
    with open(os.path.join(folder, "expected.json")) as file:
        _assert_close(read(tf, folder), json.load(file), "")


def _assert_close(found, expected, where):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), where
        for key in expected:
            _assert_close(found[key], expected[key], where + " " + key)
    else:
        # Six steps in single precision, with sums taken in another order.
        np.testing.assert_allclose(found, expected, 1e-5, 1e-7, err_msg=where)


def write_with_missing_ops(tf, folder):
    """A convolution, a conditional, a loop, complex numbers, and a queue with its runner."""
    with tf.Graph().as_default():
        x = tf.placeholder(tf.float32, [1, 2, 2, 1], "x")
        image = tf.nn.conv2d(
            x, tf.Variable(tf.ones([1, 1, 1, 1]) * 2), [1] * 4, "SAME", name="conv"
        )
        tf.reduce_sum(image, name="total")
        size = tf.reduce_sum(x, name="size")
        tf.identity(tf.cond(size > 0, lambda: size * 2, lambda: -size), "chosen")
        tf.identity(tf.while_loop(lambda n: n < 100, lambda n: n * 3, [size]), "grown")
        tf.abs(tf.cast(size, tf.complex64), "modulus")
        tf.add_to_collection("order", tf.nn.top_k([1.0, 3.0, 2.0], 2).indices)
        tf.identity(tf.train.input_producer([7], shuffle=False).dequeue(), "queued")
        tf.train.export_meta_graph(os.path.join(folder, "missing.meta"))


if __name__ == "__main__":
    import tensorflow

    here = os.path.dirname(os.path.abspath(__file__))
    write(tensorflow, here)
    write_with_missing_ops(tensorflow, here)

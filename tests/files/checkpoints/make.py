"""Writes the checkpoints in this folder. Run it with a Python that has TensorFlow 1.15.5.

The tests import it for the values, and to build the same graphs on Tensorlet.
"""

import os

import numpy as np

KINDS = ["float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16"]
VALUES = {kind: (np.arange(6).reshape(2, 3) * 20.5).astype(kind) for kind in KINDS}
VALUES["scope/scalar"] = np.array(-7, "int64")
VALUES["empty"] = np.zeros((0, 2), "float32")
VALUES["flags"] = np.array([True, False, True])
VALUES["words"] = np.array([[b"", b"a\0"], [b"\xff" * 200, "é".encode()]], object)
# Offsets of 64 and more take two bytes in a slice's key.
PARTITIONED = {"rows": (np.arange(260.0).reshape(130, 2), 0), "columns": (np.eye(3, 5), 1)}
STEPS = 3


def variables(tf):
    """They take turns on two devices, so that a sharded saver writes two shards."""
    for position, (name, value) in enumerate(VALUES.items()):
        with tf.device(f"/cpu:{position % 2}"):
            tf.Variable(value, name=name, dtype=tf.as_dtype(value.dtype))


def partitioned_variables(tf):
    for name, (value, axis) in PARTITIONED.items():

        def part(shape, dtype, partition_info, value=value):
            start = partition_info.var_offset
            return value[tuple(map(slice, start, np.add(start, shape)))]

        partitioner = tf.fixed_size_partitioner(3, axis)
        tf.get_variable(name, value.shape, tf.float64, part, partitioner=partitioner)


def training(tf):
    weights = tf.Variable([[1.0, -1.2], [-0.5, 0.9]], name="weights")
    bias = tf.Variable([0.1, 0.2], name="bias", use_resource=True)
    loss = tf.reduce_sum(tf.square(tf.tanh(weights + bias) - 0.3))
    return tf.train.AdamOptimizer(0.1).minimize(loss, tf.train.get_or_create_global_step())


def session(tf):
    return tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))


def save(tf, build, prefix, meta=False, **options):
    with tf.Graph().as_default():
        build(tf)
        saver = tf.train.Saver(**options)
        with session(tf) as sess:
            sess.run(tf.global_variables_initializer())
            return saver.save(sess, prefix, write_meta_graph=meta, write_state=False)


def train(tf, folder):
    """Goes on from the folder's latest checkpoint, if it has one."""
    with tf.Graph().as_default(), tf.Session() as sess:
        step, saver = training(tf), tf.train.Saver()
        sess.run(tf.global_variables_initializer())
        if tf.train.latest_checkpoint(folder):
            saver.restore(sess, tf.train.latest_checkpoint(folder))
        for _ in range(STEPS):
            sess.run(step)
        prefix = os.path.join(folder, "adam")
        return saver.save(sess, prefix, tf.train.get_global_step(), write_meta_graph=False)


def old_saver(tf):
    """The nodes that a Saver of TensorFlow 0.x made, with an op to restore each variable."""
    with tf.Graph().as_default():
        pair = [tf.Variable([1.0, 2.0], name="a"), tf.Variable(3, name="b")]
        path = tf.constant("model", name="save/Const")
        write = tf.raw_ops.SaveSlices(
            filename=path, tensor_names=["a", "b"], shapes_and_slices=["", ""], data=pair
        )
        with tf.control_dependencies([write]):
            done = tf.identity(path, name="save/control_dependency")
        values = [
            tf.raw_ops.RestoreSlice(
                file_pattern=path, tensor_name=v.op.name, shape_and_slice="", dt=v.dtype.base_dtype
            )
            for v in pair
        ]
        restore = tf.group(*map(tf.assign, pair, values), name="save/restore_all")
        saver_def = tf.train.SaverDef(
            filename_tensor_name=path.name, save_tensor_name=done.name, restore_op_name=restore.name
        )
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            tf.train.Saver(saver_def=saver_def).save(sess, "./old", write_state=False)


def main():
    import tensorflow as tf

    os.chdir(os.path.dirname(os.path.abspath(__file__)))
    save(tf, variables, "./v2")
    save(tf, variables, "./v2_sharded", meta=True, sharded=True)
    save(tf, variables, "./v1", write_version=1)
    save(tf, variables, "./v1_sharded", write_version=1, sharded=True)
    save(tf, partitioned_variables, "./v2_slices")
    save(tf, partitioned_variables, "./v1_slices", write_version=1)
    old_saver(tf)
    tf.io.gfile.makedirs("training")
    tf.io.gfile.rmtree("training")
    train(tf, "training")
    train(tf, "training")


if __name__ == "__main__":
    main()

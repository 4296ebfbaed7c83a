"""Writes the event file and the TFRecord files of this folder, and says what such files hold.

    PYTHON_WITH_TENSORFLOW_1_15 tests/files/records/make.py

The tests run the same functions on Tensorlet.
"""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

HERE = Path(__file__).parent
EVENTS = "events.out.tfevents"
RECORDS = {"examples.tfrecord": "", "examples.tfrecord.gz": "GZIP", "examples.tfrecord.z": "ZLIB"}


def write(tf, folder):
    with tf.Graph().as_default():
        write_events(tf, Path(folder))
    for name, compression in RECORDS.items():
        with tf.python_io.TFRecordWriter(str(Path(folder, name)), compression) as writer:
            for i in range(3):
                writer.write(example(tf, i).SerializeToString())


def write_events(tf, folder):
    x = tf.placeholder(tf.float32, [1, 2, 2, 1], name="x")
    tf.summary.scalar("total", tf.reduce_sum(x))
    tf.summary.histogram("values", x)
    tf.summary.image("picture", x)
    tf.summary.text("note", tf.constant("café"))
    merged = tf.summary.merge_all()
    with tempfile.TemporaryDirectory(dir=str(folder)) as logs, tf.Session() as session:
        with tf.summary.FileWriter(logs, session.graph.as_graph_def()) as writer:
            for step in range(3):
                pixels = np.arange(4).reshape(1, 2, 2, 1) - step
                writer.add_summary(session.run(merged, {x: pixels}), step)
            by_hand = tf.Summary(value=[tf.Summary.Value(tag="accuracy", simple_value=0.75)])
            writer.add_summary(by_hand, 2**40)
        next(Path(logs).iterdir()).replace(folder / EVENTS)


def example(tf, i):
    train = tf.train
    features = {
        "label": train.Feature(int64_list=train.Int64List(value=[i - 1])),
        "sizes": train.Feature(float_list=train.FloatList(value=[0.5] * i)),
        "pixels": train.Feature(bytes_list=train.BytesList(value=[bytes([i, 255, 0])])),
    }
    return train.Example(features=train.Features(feature=features))


def events_in(tf, folder):
    found = []
    for event in tf.train.summary_iterator(str(Path(folder, EVENTS))):
        if event.file_version:
            found.append(event.file_version)
        if event.graph_def:
            found.append([[x.name, x.op] for x in tf.GraphDef.FromString(event.graph_def).node])
        found += [[event.step, value.tag, shown(value)] for value in event.summary.value]
    return found


def shown(value):
    if value.HasField("histo"):
        h = value.histo
        return [h.min, h.max, h.num, h.sum, h.sum_squares, list(h.bucket_limit), list(h.bucket)]
    if value.HasField("image"):
        return np.array(Image.open(io.BytesIO(value.image.encoded_image_string))).tolist()
    if value.HasField("tensor"):
        return value.tensor.string_val[0].decode()
    return value.simple_value


def examples_in(tf, folder, name):
    """As a reader and a parser in a graph see them."""
    with tf.Graph().as_default(), tf.Session() as session:
        files = tf.FIFOQueue(1, tf.string)
        session.run(files.enqueue(str(Path(folder, name))))
        key, record = tf.TFRecordReader(options=tf.io.TFRecordOptions(RECORDS[name])).read(files)
        features = {
            "label": tf.FixedLenFeature([], tf.int64),
            "sizes": tf.VarLenFeature(tf.float32),
            "pixels": tf.FixedLenFeature([], tf.string),
        }
        parsed = tf.parse_single_example(record, features)
        parts = [parsed["label"], parsed["sizes"].values, tf.decode_raw(parsed["pixels"], tf.uint8)]
        rows = [session.run([key, *parts]) for _ in range(3)]
    return [[int(key.split(b":")[-1]), *(x.tolist() for x in rest)] for key, *rest in rows]


def contents(tf, folder):
    return [events_in(tf, folder), *(examples_in(tf, folder, name) for name in RECORDS)]


if __name__ == "__main__":
    import tensorflow

    assert tensorflow.__version__ == "1.15.5"
    write(tensorflow, HERE)

import os
import tempfile

import numpy as np
from oracle.table import Scenario, numbers, outcome

X, Y = numbers(5, 2), np.arange(5)


def drained(tf, session, element, feeds=None):
    seen = []
    while len(seen) < 40:
        try:
            seen.append(session.run(element, feeds))
        except tf.errors.OutOfRangeError:
            break
    return seen


def pipeline(name, build):
    def run(tf):
        dataset = build(tf, tf.data.Dataset)
        element = dataset.make_one_shot_iterator().get_next()
        shapes = [str(x.shape) for x in tf.contrib.framework.nest.flatten(element)]
        return drained(tf, tf.Session(), element), shapes

    return Scenario(run, name)


def fed_and_restarted(tf):
    rows, factor = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.float32, [])
    iterator = (
        tf.data.Dataset.from_tensor_slices(rows)
        .map(lambda x: x * factor)
        .shuffle(9, 1)
        .batch(2)
        .make_initializable_iterator()
    )
    element, session = iterator.get_next(), tf.Session()
    results = [outcome(lambda: session.run(element))]
    for k in 1, 2:
        session.run(iterator.initializer, {rows: X[k:], factor: k})
        results.append(drained(tf, session, element))
    return results


def switched(tf):
    sets = [tf.data.Dataset.range(*bounds) for bounds in ([2], [10, 13])]
    shared, handle = tf.data.Iterator.from_structure(tf.int64, []), tf.placeholder(tf.string, [])
    chosen = tf.data.Iterator.from_string_handle(handle, tf.int64).get_next()
    element, session, results = shared.get_next(), tf.Session(), []
    for dataset in sets:
        session.run(shared.make_initializer(dataset))
        name = session.run(dataset.make_one_shot_iterator().string_handle())
        results += [drained(tf, session, element), drained(tf, session, chosen, {handle: name})]
    return results


def from_files(tf):
    with tempfile.TemporaryDirectory() as folder:
        text, records = (os.path.join(folder, name) for name in "ab")
        with open(text, "wb") as file:
            file.write(b"x,y\r\n1,2\n3,4\n")
        with tf.python_io.TFRecordWriter(records) as writer:
            writer.write(b"one")
        sets = [
            tf.data.TextLineDataset([text, text])
            .skip(1)
            .take(2)
            .map(lambda line: tf.decode_csv(line, [[0], [0.0]])),
            tf.data.TFRecordDataset(records),
            tf.data.FixedLengthRecordDataset(text, 3, 2, 2),
            tf.data.Dataset.list_files(text).flat_map(tf.data.TextLineDataset),
        ]
        return [drained(tf, tf.Session(), x.make_one_shot_iterator().get_next()) for x in sets]


def ragged():
    for length in range(1, 6):
        yield list(range(length)), "word"


def ranges(tf, D):
    return D.from_tensor_slices([1, 4, 2, 6, 3, 5, 1]).map(lambda n: (tf.range(n), n))


def windows(tf, D):
    batched = lambda key, window: window.padded_batch(2, ([None], []))  # noqa: E731
    key = lambda x, n: tf.to_int64(n % 3)  # noqa: E731
    return ranges(tf, D).apply(tf.contrib.data.group_by_window(key, batched, 2))


def buckets(tf, D):
    bucket = tf.data.experimental.bucket_by_sequence_length
    return ranges(tf, D).apply(bucket(lambda x, n: n, [3, 5], [2, 3, 1]))


def padded_to_a_constant(tf, D):
    return D.range(1, 4).map(tf.range).padded_batch(2, tf.constant([4], tf.int64))


def files_in_turns(tf):
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, name) for name in "abc"]
        for path, count in zip(paths, [4, 1, 3]):
            with open(path, "w") as file:
                file.writelines(f"{path[-1]}{i}\n" for i in range(count))
        sets = [
            tf.data.TextLineDataset(paths, num_parallel_reads=2),
            tf.data.FixedLengthRecordDataset(paths, 3, num_parallel_reads=3),
        ]
        return [drained(tf, tf.Session(), x.make_one_shot_iterator().get_next()) for x in sets]


CASES = [
    Scenario(files_in_turns),
    pipeline("padded_to_a_constant", padded_to_a_constant),
    pipeline("windows", windows),
    pipeline("buckets", buckets),
    pipeline("slices", lambda tf, D: D.from_tensor_slices(({"x": X, "y": Y}, Y)).batch(2)),
    pipeline("repeat", lambda tf, D: D.from_tensor_slices(Y).repeat(2).batch(4, True).prefetch(1)),
    pipeline("shuffle", lambda tf, D: D.range(12).shuffle(5, seed=3).batch(12)),
    pipeline("reshuffle", lambda tf, D: D.range(6).shuffle(9, seed=3).batch(6).repeat(3)),
    pipeline("shuffle_repeat", lambda tf, D: D.range(6).shuffle(4, 1).repeat(3).batch(9)),
    pipeline(
        "shuffle_repeat_twice", lambda tf, D: D.range(6).shuffle(9, 1).repeat(2).repeat(2).batch(12)
    ),
    pipeline("shuffle_repeat_1", lambda tf, D: D.range(6).shuffle(4, 1).repeat(1).batch(6)),
    pipeline(
        "shuffle_apart", lambda tf, D: D.range(6).shuffle(4, 1).prefetch(1).repeat(2).batch(6)
    ),
    pipeline("shuffle_once", lambda tf, D: D.range(6).shuffle(9, 3, False).batch(6).repeat(2)),
    pipeline(
        "map",
        lambda tf, D: D.from_tensor_slices((X, Y)).map(
            lambda x, y: {"sum": tf.reduce_sum(x), "text": tf.as_string(y)}
        ),
    ),
    pipeline(
        "filter",
        lambda tf, D: D.range(9).filter(lambda x: x % 3 > 0).skip(1).take(4).cache().repeat(2),
    ),
    pipeline(
        "zip",
        lambda tf, D: D.zip((D.range(9).shard(2, 1), D.from_tensors([1, 2]).repeat())).enumerate(3),
    ),
    pipeline(
        "concatenate",
        lambda tf, D: (
            D.range(2).concatenate(D.range(7, 9)).batch(3).apply(tf.data.experimental.unbatch())
        ),
    ),
    pipeline(
        "interleave",
        lambda tf, D: D.range(1, 6).interleave(lambda n: D.from_tensors(n).repeat(n), 2, 2),
    ),
    pipeline(
        "padded",
        lambda tf, D: D.from_generator(ragged, (tf.int32, tf.string), ([None], [])).padded_batch(
            2, ([None], [])
        ),
    ),
    Scenario(fed_and_restarted),
    Scenario(switched),
    Scenario(from_files),
]

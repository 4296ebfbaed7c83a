import os
import tempfile
from pathlib import Path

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


def zipped_with_itself(tf, D):
    plain = D.range(5).shuffle(5, 1)
    repeated = plain.repeat(2)
    pairs = D.zip((plain.map(lambda i: 10 * i), plain)).repeat(2)
    return pairs.concatenate(D.zip((repeated.map(lambda i: 10 * i), repeated))).batch(20)


def joined_to_itself(tf, D):
    shuffled = D.range(5).shuffle(5, 1)
    return shuffled.concatenate(shuffled).repeat(2).batch(20)


def unseeded_shuffle_used_twice(tf):
    def summary(dataset):
        """Whether the two uses agree, and whether two epochs do."""
        both, session = tf.data.Dataset.zip((dataset, dataset)).repeat(2).batch(200), tf.Session()
        iterators = both.make_initializable_iterator(), both.make_one_shot_iterator()
        session.run(iterators[0].initializer)
        pairs = session.run([iterator.get_next() for iterator in iterators])
        return [[np.array_equal(a, b), np.array_equal(a[:50], a[50:100])] for a, b in pairs]

    numbers = tf.data.Dataset.range(50)
    shuffled = numbers.shuffle(50)
    return list(map(summary, [shuffled, shuffled.repeat(2), numbers.shuffle(50, None, False)]))


def outcomes(tf, dataset, count=13):
    element, session = dataset.make_one_shot_iterator().get_next(), tf.Session()
    return [outcome(lambda: session.run(element)) for _ in range(count)]


def going_on_after_a_bad_record(tf):
    parsed = tf.data.Dataset.from_tensor_slices(list("12x456")).map(tf.string_to_number)
    sets = [
        parsed.batch(2),
        parsed.batch(3).repeat(2),
        parsed.batch(1).shuffle(2, 1),
        parsed.batch(1).shuffle(9, 1),
        parsed.batch(2).apply(tf.data.experimental.unbatch()),
        parsed.filter(lambda x: x > 1),
        parsed.cache().repeat(2),
        parsed.concatenate(parsed),
        tf.data.Dataset.range(2).flat_map(lambda _: parsed),
        parsed.flat_map(tf.data.Dataset.from_tensors),
    ]
    return [outcomes(tf, dataset) for dataset in sets]


def a_failed_element_is_not_counted(tf):
    def all_but_two(i):
        if i == 2:
            raise ValueError("two")
        return i

    D = tf.data.Dataset
    flawed = D.range(8).map(lambda i: tf.reshape(tf.py_func(all_but_two, [i], tf.int64), []))
    by_parity = tf.data.experimental.group_by_window(lambda i: i % 2, lambda _, w: w.batch(2), 2)
    lengths = D.from_tensor_slices([1, 2, 1, 1])
    sets = [
        flawed.take(4),
        flawed.skip(4),
        flawed.shard(2, 1),
        flawed.apply(by_parity),
        D.zip((D.range(8), flawed, D.range(8))),
        D.range(2).interleave(lambda i: flawed.take(4).map(lambda x: x + 10 * i), 2, 3),
        flawed.take(4).interleave(lambda i: D.from_tensors(i).repeat(2), 3),
        D.from_generator(lambda: iter([1, [2, 3], 4]), tf.int32, []),
        lengths.map(tf.range).batch(2).shuffle(1),
        lengths.map(lambda n: (tf.range(n), [7])).apply(tf.data.experimental.unbatch()),
    ]
    return [outcomes(tf, dataset) for dataset in sets]


def bad_settings(tf):
    three = tf.data.Dataset.range(3)
    no_room = tf.data.experimental.group_by_window(lambda i: i, lambda _, w: w, 0)
    sets = [three.shard(2, 2), three.batch(0), three.shuffle(0), three.apply(no_room)]
    return [outcomes(tf, dataset, 2) for dataset in sets]


def bad_files(tf):
    with tempfile.TemporaryDirectory() as folder:
        text, whole, cut, absent = (os.path.join(folder, name) for name in "abcd")
        with tf.python_io.TFRecordWriter(whole) as writer:
            writer.write(b"one")
            writer.write(b"two")
        Path(cut).write_bytes(Path(whole).read_bytes()[:-2])
        Path(text).write_bytes(b"1\r2\n3\n")
        sets = [
            tf.data.TextLineDataset([text, absent, text]),
            tf.data.TFRecordDataset([whole, absent, whole]),
            tf.data.TFRecordDataset([cut, whole]),
            tf.data.FixedLengthRecordDataset(text, 4),
            tf.data.Dataset.range(2).cache(os.path.join(absent, "cache")),
        ]
        not_zipped = tf.data.TextLineDataset(text, "GZIP")
        return [outcomes(tf, dataset, 5) for dataset in sets], outcomes(tf, not_zipped, 1)


def cached_in_a_file(tf):
    with tempfile.TemporaryDirectory() as folder:
        rows = tf.data.Dataset.from_tensor_slices((X, list("abcde"))).shuffle(5, 1)
        return outcomes(tf, rows.cache(tf.constant(os.path.join(folder, "cache"))).repeat(2))


def fused(count):
    return lambda tf, D: D.range(6).apply(tf.data.experimental.shuffle_and_repeat(4, count, 1))


CASES = [
    Scenario(files_in_turns),
    pipeline("zipped_with_itself", zipped_with_itself),
    pipeline("joined_to_itself", joined_to_itself),
    Scenario(unseeded_shuffle_used_twice),
    Scenario(going_on_after_a_bad_record),
    Scenario(a_failed_element_is_not_counted),
    Scenario(bad_settings),
    Scenario(bad_files),
    Scenario(cached_in_a_file),
    pipeline("shuffle_and_repeat_1", fused(1)),
    pipeline("shuffle_and_repeat_2", fused(2)),
    pipeline(
        "shuffle_repeat_tensor_1",
        lambda tf, D: D.range(6).shuffle(4, 1).repeat(tf.constant(1, tf.int64)).batch(6),
    ),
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

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from oracle.cases.queues import facts, outcomes
from oracle.table import Scenario, outcome


@contextmanager
def in_folder_with(**files):
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in files.items():
            Path(folder, name).write_bytes(contents)
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)


def closed_queue_of(tf, session, names):
    queue = tf.FIFOQueue(9, tf.string)
    session.run(queue.enqueue_many([names]))
    session.run(queue.close())
    return queue


def until_the_end(tf, fetches):
    """What runners produce, with the facts of the graph."""
    tensors = list(fetches.values()) if isinstance(fetches, dict) else fetches
    seen = [facts(tf, *(tensors if isinstance(tensors, list) else [tensors]))]
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(coord=coordinator)
        with coordinator.stop_on_exception():
            while True:
                seen.append(session.run(fetches))
        coordinator.join(threads)
    return seen, len(threads), [variable.name for variable in tf.local_variables()]


def text_lines(tf):
    with in_folder_with(a=b"head\n1\r\n\n \n2\r3", b=b"", c=b"head\n4\n5\n6\n"):
        session, reader = tf.Session(), tf.TextLineReader(skip_header_lines=1)
        queue = closed_queue_of(tf, session, ["a", "b", "missing", "c", "c"])
        one, some = reader.read(queue), reader.read_up_to(queue, 3)
        counts = [reader.num_records_produced(), reader.num_work_units_completed()]
        steps = [one, one, some, counts, one, one, counts, reader.reset(), counts, some, some]
        return facts(tf, *one, *some, *counts), outcomes(session, *steps), one._fields


def whole_files(tf):
    with in_folder_with(a=b"1\r\n\0", b=b""):
        session, reader = tf.Session(), tf.WholeFileReader()
        queue = closed_queue_of(tf, session, ["a", "b"])
        one, contents = reader.read(queue), tf.read_file("a")
        steps = [reader.read_up_to(queue, 2), reader.num_work_units_completed(), one, one]
        steps += [contents, tf.read_file("missing"), tf.read_file(".")]
        return facts(tf, reader.reader_ref, contents), outcomes(session, *steps)


def matched_names(tf):
    with in_folder_with(b1=b"", a1=b"", a2=b""):
        names = tf.train.match_filenames_once(["?1", "./a[2-3]", "none*"])
        return until_the_end(tf, tf.train.string_input_producer(names, 1, False).dequeue())


def shuffled_strings(tf):
    tf.set_random_seed(1)
    return until_the_end(tf, tf.train.string_input_producer(list("abcd"), 2).dequeue_many(4))


def rows(tf):
    return until_the_end(tf, tf.train.input_producer([[1], [2]], None, 2, False).dequeue())


def shuffled_slices(tf):
    tf.set_random_seed(2)
    example = tf.train.slice_input_producer([np.arange(10).reshape(5, 2), list("abcde")], 2)
    return until_the_end(tf, tf.train.batch(example, 4))


def smaller_final_batch_of_dictionary(tf):
    number = tf.train.range_input_producer(5, 1, False).dequeue()
    batch = tf.train.batch({"b": number, "a": 0.5}, 3, capacity=1, allow_smaller_final_batch=True)
    return until_the_end(tf, batch)


def shuffled_batches(tf):
    # Nothing can leave before the queue is closed, so the order does not depend on the threads.
    tf.set_random_seed(3)
    numbers = tf.train.limit_epochs(tf.range(3), 2)
    return until_the_end(tf, tf.train.shuffle_batch([numbers], 3, 9, 6, enqueue_many=True))


def joined_batches(tf):
    examples = [{"a": tf.train.limit_epochs(tf.constant(1), 3)} for _ in range(2)]
    ordered = tf.train.batch_join(examples, 2, shapes=[[]])
    return until_the_end(tf, tf.train.shuffle_batch_join([ordered], 1, 5, 1))


def several_threads(tf):
    number = tf.train.range_input_producer(50, 2).dequeue()
    batch = tf.train.batch([number], 100, num_threads=3, name="all")
    return until_the_end(tf, tf.reduce_sum(batch))


def csv_in_batches(tf):
    with in_folder_with(data=b"1,a\n2,b\n3,c\n"):
        _, line = tf.TextLineReader().read(tf.train.string_input_producer(["data"], 2))
        return until_the_end(tf, tf.train.batch(tf.decode_csv(line, [[0.0], [""]]), 2))


def refused_pipelines(tf):
    loose = tf.placeholder(tf.float32, [None])
    actions = [
        lambda: tf.train.string_input_producer([]),
        lambda: tf.train.string_input_producer("name"),
        lambda: tf.train.limit_epochs(1, 0),
        lambda: tf.train.input_producer(tf.placeholder(tf.float32)),
        lambda: tf.train.batch([], 2),
        lambda: tf.train.batch([loose], 2),
        lambda: tf.train.batch([1], 2, enqueue_many=True),
        lambda: tf.train.batch_join([[1], [1.5]], 2),
        lambda: tf.train.shuffle_batch([1], 2, 3, 3),
        lambda: tf.train.QueueRunner(),
        lambda: tf.train.start_queue_runners(),
        lambda: tf.train.start_queue_runners(tf.train.Coordinator()),
    ]
    return [outcome(action) for action in actions]


def coordinator_states(tf):
    coordinator = tf.train.Coordinator((KeyError,))
    seen = [coordinator.should_stop(), coordinator.wait_for_stop(0)]
    for errors in [KeyError, ValueError], [IndexError, ValueError], [ValueError]:
        coordinator.clear_stop()
        for error in errors:
            with coordinator.stop_on_exception():
                raise error
        seen += [coordinator.should_stop(), coordinator.joined, outcome(coordinator.join)]
        seen += [coordinator.joined, outcome(coordinator.raise_requested_exception)]
    return [*seen, outcome(lambda: coordinator.request_stop((OSError, OSError(), None)))]


CASES = [
    Scenario(text_lines),
    Scenario(whole_files),
    Scenario(matched_names),
    Scenario(shuffled_strings),
    Scenario(rows),
    Scenario(shuffled_slices),
    Scenario(smaller_final_batch_of_dictionary),
    Scenario(shuffled_batches),
    Scenario(joined_batches),
    Scenario(several_threads),
    Scenario(csv_in_batches),
    Scenario(refused_pipelines),
    Scenario(coordinator_states),
]

"""TFRecord and event files: both directions, and what damage does to them."""

import json
import random
import struct
import subprocess
import sys
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from files.records import make

from tensorlet import tf
from tensorlet.formats import crc

COMPRESSIONS = ["", "GZIP", "ZLIB"]


def write(path, records, options=None):
    with tf.io.TFRecordWriter(path, options) as writer:
        for record in records:
            writer.write(record)


def read(path, options=None):
    return list(tf.io.tf_record_iterator(path, options))


def run_python(code, folder):
    program = f"import sys\nfrom tensorlet import tf\n{code}"
    return subprocess.check_output([sys.executable, "-c", program], cwd=folder, text=True)


def test_reads_what_tensorflow_wrote():
    events, *examples = make.contents(tf, make.HERE)
    assert events[0] == "brain.Event:2" and ["values", "HistogramSummary"] in events[1]
    assert [1, "total", 2.0] in events and [2, "note", "café"] in events
    assert [0, "picture/image/0", [[0, 85], [170, 255]]] in events
    assert events[-1] == [2**40, "accuracy", 0.75]
    rows = [[-1, [], [0, 255, 0]], [0, [0.5], [1, 255, 0]], [1, [0.5, 0.5], [2, 255, 0]]]
    assert [[row[1:] for row in file] for file in examples] == [rows] * 3


def test_writes_what_tensorflow_wrote(tmp_path):
    make.write(tf, tmp_path)
    assert make.contents(tf, tmp_path) == make.contents(tf, make.HERE)


def test_tensorflow_reads_what_we_wrote(tmp_path, tf1):
    make.write(tf, tmp_path)
    seen = tf1(f"""
        import json, runpy
        print(json.dumps(runpy.run_path({make.__file__!r})["contents"](tf, ".")))
    """)
    assert json.loads(seen) == make.contents(tf, make.HERE)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_records_of_any_size_come_back(tmp_path, compression):
    records = [b"", random.Random(0).randbytes(100_000), bytes(2**24 + 1), b"a"]
    write(tmp_path / "data", records, tf.io.TFRecordOptions(compression, compression_level=1))
    assert read(tmp_path / "data", compression) == records


@pytest.mark.parametrize("name", make.RECORDS)
def test_files_can_be_concatenated(tmp_path, name):
    (tmp_path / name).write_bytes((make.HERE / name).read_bytes() * 2)
    compression = make.RECORDS[name]
    assert read(tmp_path / name, compression) == read(make.HERE / name, compression) * 2


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_flushed_records_can_be_read(tmp_path, compression):
    with tf.io.TFRecordWriter(tmp_path / "data", compression) as writer:
        writer.write(b"first")
        writer.flush()
        assert next(tf.io.tf_record_iterator(tmp_path / "data", compression)) == b"first"


@pytest.mark.parametrize("name", [make.EVENTS, *make.RECORDS])
def test_damage_gives_true_records_and_then_the_clear_error(tmp_path, name):
    def records_of(path):
        if name == make.EVENTS:
            return tf.train.summary_iterator(path)
        return tf.io.tf_record_iterator(path, make.RECORDS[name])

    whole, truth = (make.HERE / name).read_bytes(), list(records_of(make.HERE / name))
    chance, path, errors = random.Random(0), tmp_path / "damaged", 0
    for _ in range(300):
        data = bytearray(whole)
        if is_cut := chance.random() < 0.5:
            del data[chance.randrange(1, len(data)) :]
        else:
            data[chance.randrange(len(data))] ^= chance.randrange(1, 256)
        path.write_bytes(data)
        found = []
        try:
            found.extend(records_of(path))
        except tf.errors.DataLossError as error:
            assert str(path) in error.message
            errors += 1
        else:
            # Nothing shows a cut between records, and some bytes of a compressed file are unused.
            assert (is_cut and not make.RECORDS.get(name)) or found == truth
        assert found == truth[: len(found)]
    assert errors > 250


@pytest.mark.parametrize("compression", ["", "ZLIB"])
def test_a_false_length_with_a_true_checksum_takes_no_memory(tmp_path, compression):
    length = struct.pack("<Q", 2**33)
    data = length + struct.pack("<I", crc.masked(length)) + b"short"
    (tmp_path / "data").write_bytes(zlib.compress(data) if compression else data)
    tracemalloc.start()
    try:
        with pytest.raises(tf.errors.DataLossError, match="truncated record at 0"):
            read(tmp_path / "data", compression)
        assert tracemalloc.get_traced_memory()[1] < 2**26
    finally:
        tracemalloc.stop()


def test_a_reader_names_the_damaged_file(tmp_path):
    path = tmp_path / "cut.tfrecord"
    path.write_bytes((make.HERE / "examples.tfrecord").read_bytes()[:-1])
    files, session = tf.FIFOQueue(1, tf.string), tf.Session()
    session.run(files.enqueue(str(path)))
    with pytest.raises(tf.errors.DataLossError, match=r"cut\.tfrecord; truncated record"):
        session.run(tf.TFRecordReader().read_up_to(files, 5))


def test_records_that_are_not_events_are_data_loss(tmp_path):
    write(tmp_path / "data", [b"\xff"])
    with pytest.raises(tf.errors.DataLossError, match="valid Event"):
        list(tf.train.summary_iterator(tmp_path / "data"))


def test_misuse_of_a_record_writer(tmp_path):
    with pytest.raises(tf.errors.NotFoundError, match="nowhere"):
        tf.io.TFRecordWriter(tmp_path / "nowhere" / "data")
    with pytest.raises(ValueError, match="compression_type"):
        tf.io.TFRecordWriter(tmp_path / "data", "bz2")
    writer = tf.io.TFRecordWriter(tmp_path / "data", tf.io.TFRecordCompressionType.GZIP)
    with writer, pytest.raises(TypeError, match="bytes"):
        writer.write("text")
    with pytest.raises(tf.errors.FailedPreconditionError, match="closed"):
        writer.write(b"late")


def test_a_parser_names_the_feature_and_the_example():
    records = [make.example(tf, i).SerializeToString() for i in (1, 2)]
    features = {"sizes": tf.FixedLenFeature([1], tf.float32)}
    parsed = tf.parse_example(records, features, example_names=["one", "two"])
    with pytest.raises(tf.errors.InvalidArgumentError, match="'sizes' of example two has 2 values"):
        tf.Session().run(parsed)


def steps_in(folder):
    return [
        [event.step for event in tf.train.summary_iterator(path) if event.HasField("summary")]
        for path in sorted(folder.iterdir())
    ]


def test_events_are_in_the_file_at_once(tmp_path):
    writer = tf.summary.FileWriter(tmp_path, flush_secs=1000)
    writer.add_summary(tf.Summary(), 7.0)
    assert steps_in(tmp_path) == [[7]]


def test_no_writer_overwrites_the_events_of_another(tmp_path):
    writer = tf.train.SummaryWriter(tmp_path)
    for step in range(3):
        writer.reopen()
        writer.add_event(tf.Event(step=step, summary=tf.Summary()))
        writer.close()
    with pytest.warns(UserWarning, match="closed FileWriter"):
        writer.add_summary(b"", 3)
    assert steps_in(tmp_path) == [[0], [1], [2]]


def test_the_cache_keeps_one_writer_for_a_folder(tmp_path):
    for step in range(2):
        tf.summary.FileWriterCache.get(tmp_path).add_summary(b"", step)
    tf.summary.FileWriterCache.clear()
    assert steps_in(tmp_path) == [[0, 1]]


def test_a_histogram_puts_each_value_under_the_first_limit_above_it():
    chance = np.random.default_rng(0)
    values = chance.choice([-1, 1], 50_000) * np.exp(chance.uniform(-30, 50, 50_000))
    x = tf.placeholder(tf.float64)
    summary, session = tf.summary.histogram("h", x), tf.Session()
    limits = tf.Summary.FromString(session.run(summary, {x: values})).value[0].histo.bucket_limit
    inner = np.array(limits[1:-1])
    values = np.concatenate([values, inner, np.nextafter(inner, -np.inf)])
    histo = tf.Summary.FromString(session.run(summary, {x: values})).value[0].histo
    assert len(histo.bucket) == 1551
    assert histo.bucket == np.bincount(np.searchsorted(limits, values, "right")).tolist()


def test_misuse_of_a_file_writer(tmp_path):
    with tf.summary.FileWriter(tmp_path) as writer:
        for unevaluated in [tf.summary.merge_all(), tf.summary.scalar("a", 1.0)]:
            with pytest.raises(TypeError, match="what a session gives"):
                writer.add_summary(unevaluated)
        with pytest.raises(TypeError, match="Expected a GraphDef"):
            writer.add_graph(tf.Session())
    with pytest.raises(tf.errors.AlreadyExistsError, match="tfevents"):
        tf.summary.FileWriter(next(tmp_path.iterdir()))


def test_a_program_that_closes_nothing_loses_nothing(tmp_path):
    program = """
logs, records = tf.summary.FileWriter("logs"), tf.io.TFRecordWriter("data", "GZIP")
logs.add_summary(b"", 5)
records.write(b"kept")
"""
    run_python(program, tmp_path)
    assert steps_in(tmp_path / "logs") == [[5]]
    assert read(tmp_path / "data", "GZIP") == [b"kept"]


def test_protobuf_and_pillow_load_only_when_used(tmp_path):
    program = """
tf.train.range_input_producer(3), tf.gfile.Exists("."), tf.compat.as_bytes("")
print(tf.summary.merge_all().name, {"google.protobuf", "PIL"} & set(sys.modules))
"""
    assert run_python(program, tmp_path) == "Merge/MergeSummary:0 set()\n"


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_threads_may_share_a_writer(tmp_path, compression):
    records = [random.Random(seed).randbytes(20_000) for seed in range(400)]
    path = str(tmp_path / "records")
    with tf.io.TFRecordWriter(path, compression) as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(writer.write, records))
    assert sorted(read(path, compression)) == sorted(records)

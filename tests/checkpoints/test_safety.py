"""Saves that are stopped, files that are damaged, and restores that fail."""

import errno
import os
import random
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from files.checkpoints import make
from numpy.testing import assert_array_equal

from tensorlet import tf
from tensorlet.formats import messages
from tensorlet.formats.checkpoints import bundle, table
from tensorlet.formats.checkpoints.stored import Selection

# A save changes what is on disk only by these, and by writing a file before it is synced.
STEPS = ["fsync", "replace", "link", "remove", "mkdir", "rmdir"]
SAVES = {
    "same prefix": ({}, None),
    "next step": ({}, 2),
    "sharded, same prefix": ({"sharded": True}, None),
    "sharded, next step": ({"sharded": True}, 2),
    "version 1": ({"write_version": 1}, None),
}


class Run:
    """Two variables that are always equal, saved once with the value 1 and now set to 2."""

    def __init__(self, options, step):
        with tf.device("/cpu:0"):
            a = tf.Variable([1], name="a")
        with tf.device("/cpu:1"):
            b = tf.Variable([1], name="b")
        self.session, self.step = tf.Session(), step
        self.saver = tf.train.Saver(max_to_keep=1, **options)
        self.session.run(tf.global_variables_initializer())
        self.saver.save(self.session, "run/model", step and 1)
        self.session.run([a.assign([2]), b.assign([2])])

    def save(self, folder="run"):
        self.saver.save(self.session, f"{folder}/model", self.step)


def saved_value(folder):
    prefix = tf.train.latest_checkpoint(folder)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(f"{prefix}.meta").restore(session, prefix)
        [a], [b] = session.run(["a:0", "b:0"])
    assert a == b
    return a


def before_each_step(patch, action):
    originals = {name: getattr(os, name) for name in STEPS}
    busy = []

    def watched(name):
        def step(*arguments, **keywords):
            if not busy:
                busy.append(name)
                try:
                    action()
                finally:
                    busy.clear()
            return originals[name](*arguments, **keywords)

        return step

    for name in STEPS:
        patch.setattr(os, name, watched(name))


def left_by_kills(run, name="killed"):
    """A copy of the folder at each step. As after a kill, it lacks what Python has not flushed."""
    copies = []
    with pytest.MonkeyPatch.context() as patch:
        before_each_step(
            patch, lambda: copies.append(shutil.copytree("run", name + str(len(copies))))
        )
        run.save()
    return copies


@pytest.mark.parametrize("kind", SAVES)
def test_a_kill_at_any_step_leaves_the_old_or_the_new(kind):
    run = Run(*SAVES[kind])
    copies = left_by_kills(run)
    values = [saved_value(folder) for folder in [*copies, "run"]]
    assert values == sorted(values) and {*values} == {1, 2}
    assert not [name for name in os.listdir("run") if "temp" in name or "tmp" in name]
    for folder in copies:
        run.save(folder)
        assert saved_value(folder) == 2


def test_tensorflow_loads_what_any_kill_leaves(tf1):
    copies = []
    for number, (options, step) in enumerate(SAVES.values()):
        with tf.Graph().as_default():
            copies += left_by_kills(Run(options, step), f"killed{number}-")
        shutil.rmtree("run")
    output = tf1(f"""
        pair = [tf.Variable([0], name=name) for name in "ab"]
        saver, session = tf.train.Saver(), tf.Session()
        for folder in {copies}:
            saver.restore(session, tf.train.latest_checkpoint(folder))
            print(np.mean(session.run(pair)))
    """)
    assert list(map(float, output.split())) == [saved_value(folder) for folder in copies]


@pytest.mark.parametrize("kind", SAVES)
def test_a_disk_that_fills_at_any_step_loses_nothing(kind):
    steps = len(left_by_kills(Run(*SAVES[kind])))
    for allowed in range(steps):
        shutil.rmtree("run")
        tf.reset_default_graph()
        run, room = Run(*SAVES[kind]), iter(range(allowed))

        def use_room(room=room):
            if next(room, None) is None:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with pytest.MonkeyPatch.context() as patch:
            before_each_step(patch, use_room)
            try:
                run.save()
                possible = {2}
            except tf.errors.ResourceExhaustedError:
                possible = {1, 2}
        assert saved_value("run") in possible


def test_saves_again_where_there_are_no_hard_links(monkeypatch):
    def refuse(*paths):
        raise OSError(errno.EPERM, "no links here")

    run = Run({}, None)
    monkeypatch.setattr(os, "link", refuse)
    run.save()
    assert saved_value("run") == 2
    assert len(os.listdir("run")) == len(["checkpoint", "index", "data", "meta"])


def contents(prefix):
    reader = tf.train.NewCheckpointReader(prefix)
    return {name: reader.get_tensor(name).tolist() for name in reader.get_variable_to_shape_map()}


@pytest.mark.parametrize(
    "name",
    [
        "v2.index",
        "v2.data-00000-of-00001",
        "v2_sharded.data-00001-of-00002",
        "v2_slices.index",
        "v1",
        "v1_slices",
    ],
)
def test_damage_gives_the_clear_error_or_changes_nothing(written_by_tf, name):
    shutil.copytree(written_by_tf, "copy")
    path, prefix = Path("copy", name), f"copy/{name.partition('.')[0]}"
    whole, expected, chance = path.read_bytes(), contents(prefix), random.Random(name)
    for _ in range(150):
        at, size = chance.randrange(len(whole)), chance.choice([1, 1, 4, 8])
        noise = chance.choice([chance.randbytes(size), b"\xff" * size])
        is_cut = chance.random() < 0.3
        path.write_bytes(whole[:at] if is_cut else whole[:at] + noise + whole[at + size :])
        try:
            # A few bytes of a table are padding.
            assert contents(prefix) == expected and not is_cut
        except tf.errors.DataLossError as error:
            assert name in error.message


@pytest.mark.parametrize(
    "entry",
    [
        {"dtype": 1, "shape": {"dim": [{"size": 2**40}]}, "size": 2**42},
        {"dtype": 1, "shape": {"dim": [{"size": 2**40}]}, "size": 4},
        {"dtype": 7, "shape": {"dim": [{"size": 2**40}]}, "size": 4},
        {"dtype": 1, "shape": {"dim": [{"size": 2**62}] * 3}},
        {"dtype": 1, "shape": {"dim": [{"size": -1}]}},
        {"dtype": 1, "size": 4, "offset": -4},
        {"dtype": 1, "size": 4, "shard_id": 3},
        {"dtype": 1, "shape": {"dim": [{"size": 2**40}]}, "slices": [{"extent": [{}]}]},
    ],
)
def test_an_index_with_good_checksums_and_bad_numbers(entry):
    header = messages.BundleHeaderProto(num_shards=1).SerializeToString()
    Path(bundle.data_path("bad", 0, 1)).write_bytes(bytes(8))
    with open("bad.index", "wb") as file:
        row = messages.BundleEntryProto(**entry).SerializeToString()
        table.write(file, [(b"", header), (b"x", row)])
    with pytest.raises(tf.errors.DataLossError, match=r"bad\.(index|data)"):
        contents("bad")


@pytest.mark.parametrize("text", [b"", b'model_checkpoint_path: "mod', b"\xff\0"])
def test_a_damaged_state_file_is_not_taken_for_a_fresh_start(text):
    Path("checkpoint").write_bytes(text)
    with pytest.raises(tf.errors.DataLossError, match="checkpoint"):
        tf.train.latest_checkpoint(".")


@pytest.mark.parametrize("options", [{}, {"sharded": True}, {"reshape": True}])
def test_a_restore_from_damaged_data_changes_no_variable(options):
    first = tf.Variable([1.0, 2.0], name="a")
    words = tf.Variable("x", name="b", use_resource=True)
    with tf.device("/cpu:1"):
        last = tf.Variable([3.0], name="z")
    saver = tf.train.Saver(**options)
    with tf.Session() as session, tf.Session() as fresh:
        session.run(tf.global_variables_initializer())
        saver.save(session, "model")
        session.run([first.assign([7, 8]), words.assign("y")])
        data = max(Path().glob("model.data-*"))
        data.write_bytes(data.read_bytes()[:-1] + b"?")
        for target in session, fresh:
            with pytest.raises(tf.errors.DataLossError, match=f"{data.name}.*'z'"):
                saver.restore(target, "model")
        assert [x.tolist() for x in session.run([first, last])] == [[7, 8], [3]]
        assert session.run(words) == b"y"
        assert len(fresh.run(tf.report_uninitialized_variables())) == 3


def test_a_failed_restore_lists_every_misfit_with_its_nearest_names():
    def old(tf):
        for name, size in {"dense/kernel": 4, "dense_1/kernel": 3, "bias": 1, "step": 1}.items():
            tf.Variable(tf.ones([size]), name=name)

    make.save(tf, old, "model")
    good = tf.Variable([5.0], name="bias")
    tf.Variable(tf.zeros([3]), name="dense/kernel", use_resource=True)
    tf.Variable([0.0], name="a/long/scope/bias")
    tf.Variable([0], name="step")
    with tf.Session() as session:
        session.run(good.initializer)
        with pytest.raises(tf.errors.NotFoundError) as caught:
            tf.train.Saver().restore(session, "model")
        assert session.run(good) == 5
    assert caught.value.message.split("\n  ")[1:] == [
        "Key a/long/scope/bias not found in checkpoint; nearest: bias",
        "dense/kernel is [4] in the checkpoint, but [3] in the graph; nearest: dense_1/kernel",
        "step is DT_FLOAT in the checkpoint, but DT_INT32 in the graph",
    ]


def test_ctrl_c_does_not_leave_half_a_restore(monkeypatch):
    run, read, calls = Run({}, None), Selection.read_into, []

    def interrupted(self, array):
        calls.append(array)
        if len(calls) == 2:
            raise KeyboardInterrupt
        read(self, array)

    monkeypatch.setattr(Selection, "read_into", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run.saver.restore(run.session, "run/model")
    assert_array_equal(run.session.run(["a:0", "b:0"]), [[1], [1]])


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("sharded", [False, True])
def test_no_variable_is_copied(use_resource, sharded):
    value = np.arange(2**20, dtype="float32")
    given = tf.placeholder(tf.float32, value.shape)
    variable = tf.Variable(given, use_resource=use_resource)
    saver = tf.train.Saver(sharded=sharded)
    with tf.Session() as session:
        session.run(variable.initializer, {given: value})
        saver.save(session, "model")
        tracemalloc.start()
        saver.restore(session, saver.save(session, "model"))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < value.nbytes / 2
        assert_array_equal(session.run(variable), value)

"""What TensorFlow's recordings cannot show: threads, compiled plans, time and paths."""

import os
import threading
import time
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from tensorlet import tf


def started(**options):
    saver, session = tf.train.Saver(**options), tf.Session()
    session.run(tf.global_variables_initializer())
    return saver, session


@pytest.mark.parametrize("use_resource", [False, True])
def test_plans_see_restored_values(backend, use_resource):
    count = tf.Variable([0, 0], use_resource=use_resource)
    step = count.assign_add([1, 2])
    saver, session = started()
    session.run(step)
    saver.save(session, "model")
    before = session.run(step)
    saver.restore(session, "model")
    assert_array_equal([session.run(count), session.run(step), before], [[1, 2], [2, 4], [2, 4]])


def test_a_variable_of_open_shape_takes_the_saved_one(backend):
    loose = tf.Variable([1, 2, 3], validate_shape=False)
    total = tf.reduce_sum(loose)
    saver, session = started()
    saver.save(session, "model")
    session.run(tf.assign(loose, [9], validate_shape=False))
    assert session.run(total) == 9
    saver.restore(session, "model")
    assert session.run(total) == 6


def test_the_savers_ops_keep_their_order_within_a_run():
    count = tf.Variable(1, name="count")
    before, step = count * 1, count.assign_add(10)
    with tf.control_dependencies([step]):
        tf.train.Saver(name="late")
    _, session = started()
    session.run(["save/SaveV2", "late/SaveV2"], {"save/Const:0": "early", "late/Const:0": "late"})
    assert [tf.train.load_variable(prefix, "count") for prefix in ("early", "late")] == [1, 11]
    feed = {"save/Const:0": "early"}
    assert session.run([before, "save/RestoreV2:0", "save/Assign:0"], feed) == [11, 1, 1]
    assert session.run([step, "save/restore_all"], feed)[0] == 1
    assert session.run("save/Assign:0", {"save/RestoreV2:0": 5}) == 5


def test_a_save_is_of_one_moment_while_other_threads_train(backend):
    pair = [tf.Variable(tf.zeros([50_000]), name=name) for name in "ab"]
    step = tf.group(*[x.assign_add(tf.ones([50_000])) for x in pair])
    saver, session = started()
    stop = threading.Event()

    def train():
        while not stop.wait(0.0001):
            session.run(step)

    thread = threading.Thread(target=train)
    thread.start()
    try:
        for _ in range(10):
            reader = tf.train.load_checkpoint(saver.save(session, "model", write_meta_graph=False))
            assert len({*reader.get_tensor("a"), *reader.get_tensor("b")}) == 1
    finally:
        stop.set()
        thread.join()


def test_keeps_one_checkpoint_of_each_period(monkeypatch):
    tf.Variable(0)
    hours = [0.0]
    monkeypatch.setattr(time, "time", lambda: hours[0] * 3600)
    saver, session = started(max_to_keep=1, keep_checkpoint_every_n_hours=2)
    for step in range(7):
        hours[0] = step + 0.5
        saver.save(session, "model", step)
    assert sorted(path.stem for path in Path().glob("*.index")) == ["model-2", "model-4", "model-6"]


def test_another_spelling_of_a_path_does_not_delete_it():
    tf.Variable(0)
    saver, session = started(max_to_keep=1)
    saver.save(session, "model")
    saver.save(session, Path("model").absolute())
    assert tf.train.checkpoint_exists("model")


def test_removes_only_a_checkpoints_own_files():
    tf.Variable(0)
    saver, session = started(max_to_keep=1)
    os.mkdir("run[1]")
    for name in "m-1", "m-1.data.csv", "m-10.index":
        Path("run[1]", name).touch()
    Path("run[1]/m-1.index.0123abcd.tmp").touch()
    for step in 1, 2:
        saver.save(session, "run[1]/m", step)
    left = sorted(path.name for path in Path("run[1]").glob("m-1*"))
    assert left == ["m-1", "m-1.data.csv", "m-10.index"]


def test_a_folder_with_relative_paths_can_be_moved(tmp_path):
    tf.Variable(4, name="x")
    saver, session = started(save_relative_paths=True)
    saver.save(session, tmp_path / "here" / "model")
    os.rename("here", "there")
    assert tf.train.load_variable("there", "x:0") == 4


def test_says_what_to_pass_instead_of_a_folder_or_a_file():
    tf.Variable(0)
    saver, session = started()
    saver.save(session, "run/model")
    with pytest.raises(ValueError, match="latest_checkpoint"):
        saver.restore(session, "run")
    with pytest.raises(tf.errors.DataLossError, match=r"Pass their prefix, run/model$"):
        saver.restore(session, "run/model.data-00000-of-00001")
    os.remove("run/model.data-00000-of-00001")
    with pytest.raises(tf.errors.NotFoundError, match=r"model\.data-00000-of-00001"):
        saver.restore(session, "run/model")


def test_a_save_over_links_leaves_their_targets_alone():
    w = tf.Variable(1.0, name="w")
    saver, session = started()
    saver.save(session, "old/m")
    os.mkdir("new")
    for path in Path("old").iterdir():
        Path("new", path.name).symlink_to(path.resolve())
    w.load(7.0, session)
    saver.save(session, "new/m")
    assert [tf.train.load_variable(folder, "w") for folder in ("old", "new")] == [1, 7]


def test_a_reader_keeps_the_checkpoint_that_it_opened():
    w = tf.Variable(1.0, name="w")
    saver, session = started()
    reader = tf.train.NewCheckpointReader(saver.save(session, "./m"))
    w.load(7.0, session)
    saver.save(session, "./m")
    assert reader.get_tensor("w") == 1

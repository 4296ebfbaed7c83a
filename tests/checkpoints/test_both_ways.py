"""Checkpoints go from TensorFlow 1.15 to Tensorlet, and back."""

import shutil

import numpy as np
import pytest
from files.checkpoints import make
from numpy.testing import assert_allclose, assert_array_equal

from tensorlet import tf
from tensorlet.ops.restoring import RestoreV2
from tensorlet.ops.saving import SaveSlices, SaveV2

FORMS = {
    "v2": {},
    "v2_sharded": {"sharded": True},
    "v1": {"write_version": 1},
    "v1_sharded-?????-of-00002": {"write_version": 1, "sharded": True},
}


def assert_holds(session, values):
    found = session.run({v.op.name: v for v in tf.global_variables()})
    assert found.keys() == values.keys()
    for name, value in values.items():
        assert_array_equal(found[name], value, strict=True)


@pytest.mark.parametrize("prefix", FORMS)
def test_restores_what_tensorflow_wrote(written_by_tf, prefix):
    make.variables(tf)
    with tf.Session() as session:
        tf.train.Saver().restore(session, written_by_tf / prefix)
        assert_holds(session, make.VALUES)


@pytest.mark.parametrize("prefix", FORMS)
def test_reads_without_a_graph(written_by_tf, prefix):
    reader = tf.train.NewCheckpointReader(written_by_tf / prefix)
    shapes = sorted((name, list(value.shape)) for name, value in make.VALUES.items())
    assert tf.train.list_variables(written_by_tf / prefix) == shapes
    assert reader.get_variable_to_dtype_map()["words"] is tf.string
    for name, value in make.VALUES.items():
        assert_array_equal(reader.get_tensor(name), value, strict=True)


@pytest.mark.parametrize("prefix", FORMS)
def test_reads_its_own(prefix):
    assert make.save(tf, make.variables, prefix.partition("-")[0], **FORMS[prefix]) == prefix
    make.variables(tf)
    with tf.Session() as session:
        tf.train.Saver(**FORMS[prefix]).restore(session, prefix)
        assert_holds(session, make.VALUES)


def test_data_is_byte_for_byte_tensorflows(written_by_tf, tmp_path):
    make.save(tf, make.variables, "v2")
    name = "v2.data-00000-of-00001"
    assert (tmp_path / name).read_bytes() == (written_by_tf / name).read_bytes()


@pytest.mark.parametrize("prefix", ["v2_slices", "v1_slices"])
def test_joins_and_cuts_the_slices_of_partitioned_variables(written_by_tf, prefix):
    path = str(written_by_tf / prefix)
    for name, (value, _) in make.PARTITIONED.items():
        assert_array_equal(tf.train.load_variable(path, name), value)
    across = RestoreV2.apply(path, ["rows"], ["130 2 40,60:1,1"], dtypes=[tf.float64])
    assert across.shape == [60, 1]
    assert_array_equal(tf.Session().run(across), make.PARTITIONED["rows"][0][40:100, 1:])


def test_a_slice_that_was_not_saved_is_an_error():
    tf.Session().run(SaveV2.build("half", ["x"], ["4 0,2"], [[1.0, 2.0]]))
    with pytest.raises(tf.errors.DataLossError, match="slices of 'x'"):
        tf.train.load_variable("half", "x")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("v2_sharded", make.VALUES),
        ("old", {"a": np.float32([1, 2]), "b": np.int32(3)}),
    ],
)
def test_an_imported_saver_restores_and_saves(written_by_tf, name, values):
    saver = tf.train.import_meta_graph(written_by_tf / f"{name}.meta")
    with tf.Session() as first, tf.Session() as second:
        saver.restore(first, written_by_tf / name)
        saver.restore(second, saver.save(first, "again"))
        assert_holds(second, values)


def test_an_old_savers_restore_lists_all_that_is_missing(written_by_tf):
    saver = tf.train.import_meta_graph(written_by_tf / "old.meta")
    with pytest.raises(tf.errors.NotFoundError, match=r"(?s)Key a not found.*Key b not found"):
        saver.restore(tf.Session(), written_by_tf / "v1")


def assert_same_training(ours, theirs):
    assert tf.train.list_variables(ours) == tf.train.list_variables(theirs)
    for name, _ in tf.train.list_variables(ours):
        values = [tf.train.load_variable(prefix, name) for prefix in (ours, theirs)]
        # A bias passes close to zero, by steps of 0.1 that each round in their last digit.
        assert_allclose(*values, rtol=1e-5, atol=1e-7)


def test_adam_goes_on_from_tensorflows_checkpoint(written_by_tf):
    shutil.copytree(written_by_tf / "training", "run")
    assert tf.train.latest_checkpoint("run").endswith("adam-6")
    tf.train.remove_checkpoint("run/adam-6")
    tf.train.update_checkpoint_state("run", "run/adam-3")
    assert_same_training(make.train(tf, "run"), written_by_tf / "training" / "adam-6")


def test_tensorflow_reads_ours_and_goes_on(written_by_tf, tf1):
    shutil.copy(written_by_tf / "make.py", ".")
    for prefix, options in FORMS.items():
        make.save(tf, make.variables, prefix.partition("-")[0], meta=True, **options)
    make.train(tf, "run")
    rows = make.PARTITIONED["rows"][0]
    for kind in SaveV2, SaveSlices:
        specs = ["130 2 0,70:-", "130 2 70,60:-"]
        tf.Session().run(kind.build(kind.__name__, ["rows"] * 2, specs, [rows[:70], rows[70:]]))
    # More entries than one block of the index holds.
    many = [f"{number:0300d}" for number in range(1000)]
    tf.Session().run(SaveV2.build("many", many, [""] * len(many), [tf.constant(1)] * len(many)))
    tf1(f"""
        import make
        for prefix in {list(FORMS)}:
            with tf.Graph().as_default(), make.session(tf) as session:
                saver = tf.train.import_meta_graph(prefix.partition("-")[0] + ".meta")
                saver.restore(session, "./" + prefix)
                saver.restore(session, saver.save(session, "./again_" + prefix[:2]))
                for name, value in make.VALUES.items():
                    np.testing.assert_array_equal(session.run(name + ":0"), value)
        for prefix in "./SaveV2", "./SaveSlices":
            rows = tf.raw_ops.RestoreV2(
                prefix=prefix, tensor_names=["rows"], shape_and_slices=[""], dtypes=[tf.float64]
            )
            np.testing.assert_array_equal(tf.Session().run(rows[0]), make.PARTITIONED["rows"][0])
        reader = tf.train.NewCheckpointReader("./many")
        assert sum(map(reader.get_tensor, reader.get_variable_to_shape_map())) == {len(many)}
        make.train(tf, "run")
    """)
    assert_same_training("run", written_by_tf / "training" / "adam-6")

"""`tensorlet inspect`."""

import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from files.records import make

from tensorlet import cli, inspection, tf

WEIGHTS = np.float32([[1, 2, 3], [4, 5, 6]])
SHARD = "old/model-00000-of-00001"
IRIS = Path(__file__).parent.parent / "examples" / "iris.csv"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `tensorlet` in `tmp_path`, and gives its status and its lines, with single spaces."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tensorlet", *map(str, arguments)])
        status = 0
        try:
            cli.main()
        except SystemExit as stop:
            status = stop.code
        return status, [" ".join(x.split()) for x in "".join(capsys.readouterr()).splitlines()]

    return run


@pytest.fixture
def saved(tmp_path):
    """One small model, in each kind of file."""
    x = tf.placeholder(tf.float32, [None, 2], "x")
    y = tf.matmul(x, tf.Variable(WEIGHTS, name="layer/w"), name="y")
    tf.Variable(["a", "bc"], name="words")
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    tf.train.Saver().save(session, str(tmp_path / "run" / "model"), 5)
    tf.train.Saver(write_version=1, sharded=True).save(session, str(tmp_path / "old" / "model"))
    tf.saved_model.simple_save(session, str(tmp_path / "served"), {"in": x}, {"out": y})
    frozen = tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
    for name, as_text in [("frozen.pb", False), ("frozen.pbtxt", True)]:
        tf.train.write_graph(frozen, str(tmp_path), name, as_text)
    tf.train.write_graph(session.graph, str(tmp_path), "unfrozen.pb", False)
    return frozen


@pytest.mark.parametrize(
    "path",
    [
        *(f"run/model-5{end}" for end in ["", ".index", ".meta", ".data-00000-of-00001"]),
        *[
            "run",
            "run/checkpoint",
            "old",
            "old/model.meta",
            SHARD,
            "served",
            "served/saved_model.pb",
        ],
        *["frozen.pb", "frozen.pbtxt"],
    ],
)
def test_lists_and_exports_the_weights(saved, command, path):
    status, lines = command("inspect", path, "--npz", "out.npz")
    assert status == 0
    assert {"layer/w float32 [2,3]", "x:0 float32 [?,2]", "y:0 float32 [?,3]"} <= set(lines)
    assert "Tensorlet has all of its ops." in lines
    with np.load("out.npz") as arrays:
        np.testing.assert_array_equal(arrays["layer/w"], WEIGHTS, strict=True)
        assert "frozen" in path or arrays["words"].tolist() == [b"a", b"bc"]


def test_lists_tags_and_signatures(saved, command):
    lines = command("inspect", "served")[1]
    assert {"Tags: serve", "input in x:0 float32 [?,2]", "output out y:0 float32 [?,3]"} <= {*lines}


def test_names_the_ops_that_we_lack(saved, command):
    saved.node.add(name="z", op="Teleport", input=["y"])
    Path("odd").write_bytes(saved.SerializeToString())
    lines = command("inspect", "odd")[1]
    assert lines[-2:] == ["Ops that Tensorlet lacks, and their uses (1):", "Teleport 1"]


def test_finds_the_checkpoint_of_a_folder_that_has_moved(saved, command):
    shutil.move("run", "moved")
    assert command("inspect", "moved")[1][0] == f"Checkpoint {Path('moved', 'model-5')}"


def test_exports_nothing_where_the_weights_are_elsewhere(saved, command):
    status, lines = command("inspect", "unfrozen.pb", "--npz", "out.npz")
    assert status == 1 and "layer/w float32 [2,3]" in lines and "no weights" in lines[-1]
    assert not Path("out.npz").exists()
    assert "would overwrite" in command("inspect", "frozen.pb", "--npz", "./frozen.pb")[1][-1]


@pytest.mark.parametrize("end, is_exported", [("meta", True), ("data-00000-of-00001", False)])
def test_exports_only_sound_weights(saved, command, end, is_exported):
    Path(f"run/model-5.{end}").write_bytes(b"\xff" * 100)
    status, lines = command("inspect", "run", "--npz", "out.npz")
    assert status == 1 and f"model-5.{end}" in lines[-1]
    assert Path("out.npz").exists() == is_exported


def test_lists_a_trained_model(command):
    command("train", IRIS, "--hidden", 5, "--epochs", 1, "--save", "model")
    status, lines = command("inspect", "model", "--npz", "out.npz")
    assert status == 0 and "Classes (3):" in lines and "Inputs (4):" in lines
    with np.load("out.npz") as arrays:
        assert [x.shape for x in arrays.values()] == [(4, 5), (5,), (5, 3), (3,)]


@pytest.mark.parametrize("name", make.RECORDS)
def test_lists_the_features_of_records(command, name):
    lines = command("inspect", make.HERE / name)[1]
    assert lines[1].startswith("Records: 3,") and "sizes float32 length 0 to 2 in 3" in lines


def test_lists_the_whole_events_of_a_file_that_is_cut_short(command):
    Path("events").write_bytes((make.HERE / make.EVENTS).read_bytes()[:-1])
    status, lines = command("inspect", "events")
    assert "values histogram 3 events steps 0 to 2" in lines
    assert status == 1 and "DataLossError: events; truncated record" in lines[-1]


def test_a_name_cannot_drive_the_terminal(command):
    with tf.summary.FileWriter("logs") as writer:
        writer.add_summary(tf.Summary(value=[{"tag": "a\x1b[2J", "simple_value": 1}]))
    assert command("inspect", "logs")[1][-1].startswith("a [2J scalar")


@pytest.mark.parametrize(
    "path, cause", [("none", "No such file"), (".", "holds no"), (IRIS, "is no")]
)
def test_refuses_other_things(command, path, cause):
    status, lines = command("inspect", path)
    assert status == 1 and len(lines) == 1 and cause in lines[0]


@pytest.mark.parametrize(
    "name",
    [
        *["run/model-5.index", "run/model-5.data-00000-of-00001", "run/model-5.meta", SHARD],
        *["served/saved_model.pb", "frozen.pb", "frozen.pbtxt", make.EVENTS, *make.RECORDS],
    ],
)
def test_damage_gives_only_the_clear_error(saved, tmp_path, name):
    """Graphs have no checksum, so not all damage to them shows."""
    shutil.copytree(make.HERE, tmp_path, dirs_exist_ok=True)
    path, chance, failures = tmp_path / name, random.Random(0), 0
    whole = path.read_bytes()
    for _ in range(30):
        data = bytearray(whole)
        if chance.random() < 0.5:
            del data[chance.randrange(len(data)) :]
        else:
            data[chance.randrange(len(data))] ^= chance.randrange(1, 256)
        path.write_bytes(data)
        if failure := inspection.examine(str(path)).failure:
            assert isinstance(failure, tf.errors.DataLossError) and str(path) in failure.message
            failures += 1
    assert failures >= 10


def test_exports_over_no_other_kind_of_file(saved, command):
    status, lines = command("inspect", "run", "--npz", "run/model-5.index")
    assert status == 1 and "would overwrite" in lines[0]


def test_looks_past_a_stale_state_file_and_into_folders(saved, command, tmp_path):
    (tmp_path / "run" / "checkpoint").write_text('model_checkpoint_path: "/gone/other"')
    (tmp_path / "outer").mkdir()
    (tmp_path / "run").rename(tmp_path / "outer" / "run")
    status, lines = command("inspect", "outer")
    assert status == 0 and any("model-5" in line for line in lines)


def test_the_weights_of_several_folders_are_not_mixed(saved, command):
    shutil.copytree("run", "runs/a")
    Path("runs/empty").mkdir()
    assert command("inspect", "runs", "--npz", "one.npz")[1][-1] == "Arrays written to one.npz: 2"
    shutil.copytree("served", "runs/b")
    status, lines = command("inspect", "runs", "--npz", "both.npz")
    assert status == 1 and "several folders" in lines[-1] and str(Path("runs", "b")) in lines[-1]
    assert not Path("both.npz").exists()

"""Meta graphs, frozen graphs and SavedModels, to and from TensorFlow, and when damaged."""

import json
import os
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from files.graphs import models, networks

from tensorlet import tf
from tensorlet.formats import messages
from tensorlet.formats.errors import Corrupt
from tensorlet.runtime.runs import Run

FILES = Path(models.__file__).parent
IMAGE = {"x:0": np.ones([1, 2, 2, 1])}


def test_tensorflows_files_give_its_values(backend):
    models.check(tf, FILES)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_tensorflows_convolutions_branches_and_loops_predict_its_values(backend, is_frozen):
    session = tf.Session()
    if is_frozen:
        frozen = tf.GraphDef.FromString((FILES / "network_frozen.pb").read_bytes())
        tf.import_graph_def(frozen, name="")
    else:
        tf.train.import_meta_graph(FILES / "network.meta").restore(session, FILES / "network")
    expected = json.loads((FILES / "network.json").read_text())
    np.testing.assert_allclose(networks.predict(session), expected, 1e-5, 1e-7)


def test_our_files_give_our_values(tmp_path):
    models.write(tf, tmp_path)
    models.check(tf, tmp_path)


def test_tensorflow_reads_our_files(tf1, tmp_path):
    models.write(tf, tmp_path)
    shutil.copy(models.__file__, tmp_path)
    assert tf1("import models; models.check(tf, '.'); print('equal')") == "equal\n"


@pytest.mark.parametrize("kind", models.KINDS)
def test_an_imported_graph_stays_finite_where_a_probability_underflows(kind):
    saver, session = tf.train.import_meta_graph(FILES / f"{kind}.meta"), tf.Session()
    saver.restore(session, FILES / kind)
    tf.trainable_variables("net/b")[0].load([500, -500], session)
    session.run(tf.get_collection("train_op"), models.FEEDS)
    values = session.run(["loss:0", *tf.global_variables()], models.FEEDS)
    assert values[0] > 400
    assert all(np.isfinite(value).all() for value in values)


@pytest.mark.parametrize("kind", models.KINDS)
def test_imported_gradients_are_one_program_for_any_batch(kind, sizes):
    tf.train.import_meta_graph(FILES / f"{kind}.meta")
    graph, session = tf.get_default_graph(), tf.Session()
    session.run("init")
    update = next(x for x in graph.get_operations() if "net/w/" in x.name and "ApplyAdam" in x.type)
    feeds = [graph.get_tensor_by_name(name) for name in models.FEEDS]
    plan = Run([update], feeds, session._store, None)
    for batch in 3, 5, 7:
        plan.run([np.zeros(batch, np.int32)] * 2)
    assert not plan.only_segment._halves
    assert len(plan.only_segment._generation.variants) <= 2


@pytest.mark.parametrize("kind", models.KINDS)
def test_an_imported_graph_takes_a_new_optimizer_and_saves_again(kind, tmp_path):
    saver, session = (
        tf.train.import_meta_graph(FILES / f"{kind}.meta", import_scope="a"),
        tf.Session(),
    )
    saver.restore(session, FILES / kind)
    loss = tf.get_default_graph().get_tensor_by_name("a/loss:0")
    feeds = {f"a/{name}": value for name, value in models.FEEDS.items()}
    step = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
    before, after = (session.run([loss, step], feeds)[0] for _ in range(2))
    assert after < before
    expected, path = session.run(loss, feeds), saver.save(session, tmp_path / "again")
    with tf.Graph().as_default(), tf.Session() as other:
        tf.train.import_meta_graph(f"{path}.meta").restore(other, path)
        assert other.run("a/loss:0", feeds) == expected


def test_a_missing_op_fails_only_the_runs_that_need_it():
    tf.train.import_meta_graph(FILES / "missing.meta")
    session = tf.Session()
    assert session.run("size:0", IMAGE) == 4
    assert session.run("total:0", {"conv:0": np.full([1, 2, 2, 1], 3)}) == 12
    with pytest.raises(tf.errors.UnimplementedError, match="DT_COMPLEX64"):
        session.run([tf.global_variables_initializer(), "modulus:0"], IMAGE)
    assert session.run(tf.report_uninitialized_variables()).size == 1


def test_missing_ops_are_exported_as_they_came():
    original = tf.MetaGraphDef.FromString((FILES / "missing.meta").read_bytes())
    tf.train.import_meta_graph(original)
    again = tf.train.export_meta_graph()
    nodes = {node.name: node for node in again.graph_def.node}
    # A loop is written afresh, with other nodes.
    loop = ("while", "grown")
    for node in (x for x in original.graph_def.node if not x.name.startswith(loop)):
        for copy in node, nodes[node.name]:
            copy.attr.pop("_class", None)
            if node.op == "Const":
                copy.attr["value"].s = tf.make_ndarray(copy.attr["value"].tensor).dumps()
        assert nodes[node.name] == node
    assert again.collection_def == original.collection_def


def test_tensorflow_runs_the_ops_that_we_only_passed_on(tf1, tmp_path):
    tf.train.import_meta_graph(FILES / "missing.meta", import_scope="a")
    tf.train.export_meta_graph(tmp_path / "again.meta", as_text=True)
    printed = tf1("""
        tf.train.import_meta_graph("again.meta")
        session = tf.Session()
        session.run(tf.global_variables_initializer())
        names = ["a/total:0", "a/chosen:0", "a/grown:0", "a/modulus:0"]
        print(session.run(names, {"a/x:0": np.ones([1, 2, 2, 1])}))
    """)
    assert printed == "[8.0, 8.0, 108.0, 4.0]\n"


def test_queue_runners_are_imported():
    tf.train.import_meta_graph(FILES / "missing.meta", import_scope="a")
    with tf.Session() as session:
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        assert session.run("a/queued:0") == 7
        coordinator.request_stop()
        coordinator.join(threads)


def test_collections_of_every_kind(caplog):
    v = tf.Variable(1.0, name="v")
    plain = {"ints": [1, 2], "floats": [0.5], "texts": [b"a"]}
    for key, items in {**plain, "mine": [v], "mixed": [1, "a"], "objects": [object()]}.items():
        tf.get_collection_ref(key).extend(items)
    tf.add_to_collection(tf.GraphKeys.SAVERS, tf.train.Saver())
    with tf.device("/gpu:0"):
        tf.constant(1, name="placed")
    meta = tf.train.export_meta_graph()
    assert "'mixed'" in caplog.text and "'objects'" in caplog.text
    with tf.Graph().as_default() as graph:
        tf.train.import_meta_graph(meta, True, "a", input_map={"v/read": tf.constant(2.0)})
        assert {key: tf.get_collection(key) for key in plain} == plain
        assert tf.get_collection("mine") == [graph.get_tensor_by_name("a/v:0")]
        assert tf.global_variables() == tf.trainable_variables()
        assert tf.get_collection("savers")[0].saver_def.restore_op_name == "a/save/restore_all"
        assert graph.get_operation_by_name("a/placed").device == ""


def damaged(data, rng):
    if rng.random() < 0.3:
        return data[: rng.randrange(len(data))]
    changed = bytearray(data)
    for _ in range(rng.choice([1, 1, 4])):
        changed[rng.randrange(len(data))] ^= rng.choice([1, 2, 4, rng.randrange(256)])
    return bytes(changed)


@pytest.mark.parametrize(
    "name",
    [
        "ref.meta",
        "resource.meta",
        "missing.meta",
        "ref_model/saved_model.pb",
        "text_model/saved_model.pbtxt",
    ],
)
def test_damage_gives_only_the_clear_error(name, tmp_path):
    """These formats have no checksum, so some damage leaves a valid graph."""
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    path, rng, refused = tmp_path / name, random.Random(name), 0
    data, trials = path.read_bytes(), int(os.environ.get("TENSORLET_TEST_DAMAGE", 40))
    tags = ["a", "b"] if "text" in name else ["serve"]
    for _ in range(trials):
        path.write_bytes(damaged(data, rng))
        with tf.Graph().as_default() as graph, tf.Session() as session:
            try:
                if name.endswith(".meta"):
                    tf.train.import_meta_graph(path)
                else:
                    tf.saved_model.load(session, tags, path.parent)
            except tf.errors.DataLossError as error:
                assert str(path) in str(error)
                assert not graph.get_operations() and not tf.global_variables()
                refused += 1
            except (tf.errors.OpError, RuntimeError) as error:
                # The graph is valid, but is no longer the one that has these tags or variables.
                assert any(x in str(error) for x in ("tags", "does not fit", "does not implement"))
    assert refused > trials / 4


def test_damage_to_a_frozen_graph_gives_only_the_clear_error():
    data, rng, refused = (FILES / "ref_frozen.pb").read_bytes(), random.Random(0), 0
    for _ in range(int(os.environ.get("TENSORLET_TEST_DAMAGE", 200))):
        with tf.Graph().as_default() as graph:
            try:
                tf.import_graph_def(messages.parse(tf.GraphDef, damaged(data, rng)))
            except Corrupt:
                assert not graph.get_operations()
                refused += 1
    assert refused > 50


def small_model():
    x = tf.placeholder(tf.float32, [None], "x")
    y, session = tf.multiply(x, tf.Variable(2.0), "y"), tf.Session()
    session.run(tf.global_variables_initializer())
    return session, {"x": x}, {"y": y}


def test_a_saved_model_that_stops_at_any_step_is_whole_or_absent(tmp_path, monkeypatch):
    session, inputs, outputs = small_model()
    replace = os.replace
    for steps in range(10):
        folder, left = tmp_path / str(steps), iter(range(steps))

        def replace_a_few_times(*paths, left=left):
            if next(left, None) is None:
                raise KeyboardInterrupt
            replace(*paths)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(os, "replace", replace_a_few_times)
            tf.saved_model.simple_save(session, folder, inputs, outputs)
        is_whole = tf.saved_model.contains_saved_model(folder)
        if not is_whole:
            tf.saved_model.simple_save(session, folder, inputs, outputs)
        with tf.Session(graph=tf.Graph()) as other:
            tf.saved_model.load(other, ["serve"], folder)
            assert other.run("y:0", {"x:0": [3]}) == 6
        if is_whole:
            break
    assert is_whole and steps >= 3


def test_a_saved_model_replaces_nothing(tmp_path):
    session, inputs, outputs = small_model()
    tf.saved_model.simple_save(session, tmp_path / "model", inputs, outputs)
    assert sorted(os.listdir(tmp_path / "model")) == ["saved_model.pb", "variables"]
    for folder in tmp_path / "model", tmp_path:
        with pytest.raises(AssertionError, match="isn't empty"):
            tf.saved_model.Builder(folder)
    with pytest.raises(RuntimeError, match=r"\['train'\], but \['serve'\]"):
        tf.saved_model.load(session, ["train"], tmp_path / "model")
    with pytest.raises(OSError, match="does not exist"):
        tf.saved_model.load(session, ["serve"], tmp_path)


def model_with_an_asset(folder):
    (folder / "words.txt").write_bytes(b"some words")
    path = tf.constant(str(folder / "words.txt"))
    words = tf.Variable("", name="words", collections=[tf.GraphKeys.LOCAL_VARIABLES])
    main_op = words.assign(tf.read_file(path)).op
    builder = tf.saved_model.builder.SavedModelBuilder(folder / "model")
    builder.add_meta_graph_and_variables(tf.Session(), ["train"])
    builder.add_meta_graph(["serve"], assets_collection=[path], main_op=main_op)
    builder.save()
    (folder / "words.txt").unlink()


def test_assets_travel_with_the_model(tmp_path):
    model_with_an_asset(tmp_path)
    with tf.Session(graph=tf.Graph()) as session:
        tf.saved_model.load(session, ["serve"], tmp_path / "model", "a")
        assert session.run("a/words:0") == b"some words"


def test_tensorflow_finds_our_assets(tf1, tmp_path):
    model_with_an_asset(tmp_path)
    program = (
        "s = tf.Session(); tf.saved_model.load(s, ['serve'], 'model'); print(s.run('words:0'))"
    )
    assert tf1(program) == "b'some words'\n"


def test_signatures():
    sm, text, scores = tf.saved_model, tf.placeholder(tf.string), tf.zeros([2])
    signature = sm.classification_signature_def(text, None, scores)
    assert sm.get_tensor_from_tensor_info(signature.outputs["scores"]) is scores
    assert signature.inputs["inputs"].tensor_shape.unknown_rank
    assert sm.is_valid_signature(sm.regression_signature_def(text, scores))
    for inputs in (scores, scores), (text, None):
        with pytest.raises(ValueError, match="needs inputs and outputs"):
            sm.regression_signature_def(*inputs)


def test_a_program_without_files_does_not_load_protobuf():
    program = """
import sys
from tensorlet import tf
step = tf.train.AdamOptimizer().minimize(tf.Variable(1.0, use_resource=True) ** 2)
session = tf.Session()
session.run(tf.global_variables_initializer())
session.run(step)
print("google.protobuf" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"

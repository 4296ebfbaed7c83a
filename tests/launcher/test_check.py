import json

import pytest

from tensorlet.launcher import checking


def missing(project, source):
    report = checking.check(str(project.write("main.py", source)))
    assert not report.unreadable
    return [(x.name, x.line) for x in report.missing]


def command(project, *args):
    return project.python("-m", "tensorlet", "check", *args)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("import tensorflow as t\nt.estimator.Estimator()", "tf.estimator"),
        ("import tensorflow.compat.v1 as tf\ntf.nope", "tf.compat.v1.nope"),
        ("import tensorflow.nn\ntensorflow.train.Server", "tf.train.Server"),
        ("#\nimport tensorflow.python.nope.deeper as x; x.y", "tf.python.nope"),
        ("#\nfrom tensorflow.python.ops.math_ops import add, no", "tf.python.ops.math_ops.no"),
        ("#\nfrom keras.applications import VGG16", "keras.applications"),
        ("import tensorflow as tf; slim = tf.contrib.slim\nslim.nope", "tf.contrib.slim.nope"),
        ("from tensorflow import *\nnn.nope", "tf.nn.nope"),
        ("from helpers import *\ntf.nope", "tf.nope"),
        ("import tensorflow as tf\ntf.GraphKeys.NOPE", "tf.GraphKeys.NOPE"),
        ("def f():\n    tf.nope(1).x\nimport tensorflow as tf", "tf.nope"),
        ("import tensorflow as tf\nprint 'a', `tf.nope`", "tf.nope"),
    ],
)
def test_finds_a_missing_name(project, source, name):
    assert missing(project, source) == [(name, 2)]


def test_leaves_alone_what_is_not_tensorflows(project):
    source = """
        import tensorflow as tf
        from tensorflow import layers
        from .keras import nope
        FLAGS = tf.app.flags.FLAGS
        FLAGS.rate, "tf.nope", tf.float32.name
        tf.mine = 1
        tf.mine.real
        [tf.count for tf in terms]
        def weigh(tf):
            layers = []
            layers.append(tf.frequency)
    """
    assert missing(project, source) == []


def test_a_fallback_counts_only_when_it_is_needed(project):
    source = """
        import tensorflow as tf
        try:
            tf.old
        except AttributeError:
            tf.add
        try:
            tf.add
        except:
            tf.older
        if tf.__version__ < "0.12":
            tf.oldest
        try:
            import tflearn
        except ImportError:
            tf.needed
    """
    assert missing(project, source) == [("tf.needed", 15)]
    guarded = checking.check(str(project.root)).guarded
    assert [x.name for x in guarded] == ["tf.old", "tf.older", "tf.oldest", "tflearn"]


def test_notebook_cells_share_their_imports(project):
    project.notebook("a.ipynb", "%matplotlib inline\nimport tensorflow as tf", "!ls\nprint tf.nope")
    (found,) = checking.check(str(project.root)).missing
    assert (found.name, found.cell, found.line) == ("tf.nope", 2, 2)


def test_libraries_count_unless_the_code_base_holds_them(project):
    project.write("main.py", "import tflearn.layers, sonnet, numpy\nfrom tensorflow_hub import M")
    project.write("sonnet/__init__.py")
    project.write("env/pyvenv.cfg")
    project.write("env/other.py", "import edward")
    report = checking.check(str(project.root))
    assert [(x.name, x.line) for x in report.libraries] == [("tflearn", 1), ("tensorflow_hub", 2)]
    assert not report.ok


def test_pins(project):
    bad = ["tensorflow-gpu >= 1.4", "Keras", "numpy==1.14.5", "numpy<2", "scipy~=1.2.0", "tflearn"]
    good = ["# tensorflow", "numpy>=1.1", "numpy==2.*", "scipy~=1.2", "pyDOE==0.3.8", "-e ."]
    project.write("requirements.txt", "\n".join(bad + good))
    report = checking.check(str(project.root))
    assert [x.name for x in report.pins] == bad
    assert report.ok


def test_unreadable_files_do_not_stop_the_rest(project):
    project.write("a.py", "print 'old'\nx = = 1\n")
    project.write("b.ipynb", "[]")
    (project.root / "c.py").write_bytes(b"\xff\xfe\0")
    project.write("d.py", "x = 1\0")
    project.write("e.py", "import tensorflow.nope")
    report = checking.check(str(project.root))
    assert (len(report.unreadable), report.unreadable[0].line, len(report.missing)) == (4, 2, 1)


def test_the_command_reports_and_runs_nothing(project):
    project.write("helper.py", "open('ran', 'w')")
    project.write("main.py", "import helper, tensorflow as tf\ntf.estimator\ntf.matmull")
    text, data = command(project, "."), command(project, "--json", ".")
    assert (text.returncode, text.stderr, data.returncode) == (1, "", 1)
    assert "tf.matmull: Did you mean tf.matmul?\n    main.py:3\n" in text.stdout
    assert text.stdout.endswith("1 of 2 files would not run.\n")
    first = json.loads(data.stdout)["missing"][0]
    assert (first["name"], first["file"], first["line"]) == ("tf.estimator", "main.py", 2)
    assert command(project, "helper.py").returncode == 0
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(("path", "message"), [("absent", "No such file"), (".", "no Python")])
def test_nothing_to_check_is_an_error(project, path, message):
    result = command(project, path)
    assert result.returncode == 1
    assert message in result.stderr

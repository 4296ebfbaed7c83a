import pytest


def test_every_listed_path_imports_and_has_its_names(project):
    source = """
        import importlib
        from tensorlet.tf._internal_paths import SOURCES

        for path in SOURCES:
            try:
                module = importlib.import_module("tensorflow." + path)
                assert [getattr(module, name) for name in dir(module) if name[0] != "_"]
            except Exception as error:
                print(path, repr(error))
    """
    project.write("main.py", source)
    assert project.output("main.py") == ""


@pytest.mark.parametrize(
    "source",
    [
        "import tensorflow.compat.v1 as v1; v1.disable_v2_behavior(); assert v1 is tf",
        "from tensorflow.compat.v1.train import Saver; assert Saver is tf.train.Saver",
        "from tensorflow.compat import v1; assert v1.compat.v1 is tf",
        "from tensorflow.python.framework import ops; ops.reset_default_graph()",
        "from tensorflow.python.ops.math_ops import *; assert matmul is tf.matmul",
        "from tensorflow.python.ops import nn, rnn_cell; nn.relu, rnn_cell.GRUCell",
        "import tensorflow.contrib.slim as slim; assert slim.conv2d is tf.contrib.slim.conv2d",
        "from tensorflow.examples.tutorials.mnist import input_data; input_data.read_data_sets",
        "import tensorflow.examples.tutorials.mnist.input_data as data; data.read_data_sets",
        "from tensorflow.contrib.learn.python.learn.datasets.mnist import read_data_sets",
        "import keras; assert keras is tf.keras",
        "from keras.layers.core import Dense; assert Dense is tf.keras.layers.Dense",
        "from keras.layers.recurrent import LSTM; from keras.layers.merge import concatenate",
        "from keras.engine.topology import Layer; from keras.engine import Model",
        "from keras.utils import np_utils; np_utils.to_categorical",
        "from tensorflow.python.keras.layers import Dense; assert Dense is tf.keras.layers.Dense",
    ],
)
def test_usual_imports(project, source):
    project.write("main.py", f"import tensorflow as tf\n{source}")
    project.output("main.py")


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("import tensorflow.estimator", "Estimators are not supported"),
        ("from tensorflow import feature_column", "Feature columns are not supported"),
        ("from keras.applications.vgg16 import VGG16", "no ready-made models"),
        ("from tensorflow.python.ops import nope", "Tensorlet lacks it"),
    ],
)
def test_an_absent_module_comes_with_advice(project, source, advice):
    project.write("main.py", source)
    assert advice in project.run("main.py").stderr

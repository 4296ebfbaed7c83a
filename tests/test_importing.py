"""What TensorFlow cannot be the oracle for, in exporting and importing graphs."""

import numpy as np
import pytest

from tensorlet import tf
from tensorlet.formats import messages
from tensorlet.graph.operation import LoweredOp
from tensorlet.ops import catalog, imported_gradients

FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }"
X = "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"


def load(text, **options):
    return tf.import_graph_def(messages.parse_text(tf.GraphDef, text), name="", **options)


def test_the_catalog_has_only_tensorflows_types():
    types = catalog.op_types()
    assert {"MatMul", "ReluGrad", "ResourceApplyAdam", "RestoreV2"} <= types.keys()
    assert not {"Unary", "InitializedValue", "MissingOp", "While"} & types.keys()


def test_an_op_of_our_own_is_never_exported():
    class Mine(LoweredOp):
        def infer(self):
            return []

    Mine.build(name="mine")
    with pytest.raises(ValueError, match="'mine': TensorFlow has no op of type Mine"):
        tf.get_default_graph().as_graph_def()


@pytest.mark.parametrize(
    "node, message",
    [
        (f"name: 'y' op: 'Neg' input: 'z' {FLOAT}", "unknown input 'z'"),
        (f"name: 'y' op: 'Neg' input: 'y' {FLOAT}", "cycle"),
        (f"name: 'y' op: 'Neg' input: 'x:1' {FLOAT}", "no 'x:1'"),
        (f"name: 'y' op: 'Neg' input: 'x' input: 'x' {FLOAT}", "takes 1 inputs, but has 2"),
        (f"name: 'y\\n__import__(\"os\")' op: 'Neg' input: 'x' {FLOAT}", "not allowed"),
        ("name: 'y' op: 'Neg' input: 'x' attr { key: 'T' value { type: DT_INT32 } }", "not int32"),
        ("name: 'y' op: 'Neg' input: 'x' attr { key: 'T' value { i: 1 } }", "T is not a DType"),
        ("name: 'y' op: 'Assign' input: 'x' input: 'x'", "not float32_ref"),
        ("name: 'y' op: 'Unpack' input: 'x'", "lacks the attribute num"),
        ("name: 'y' op: 'Unpack' input: 'x' attr { key: 'num' value { i: 999999999 } }", "outputs"),
    ],
)
def test_an_invalid_graph_is_refused_and_adds_nothing(node, message):
    own = tf.constant(1.0)
    with pytest.raises(ValueError, match=message):
        load(f"{X} node {{ name: 'fine' op: 'Neg' input: 'x' }} node {{ {node} }}")
    with pytest.raises(ValueError, match="input_map"):
        load(f"{X} node {{ name: 'fine' op: 'Neg' input: 'x' }}", input_map={"x": own, "x:1": own})
    assert tf.get_default_graph().get_operations() == [own.op]
    assert own.consumers() == []
    assert tf.placeholder(tf.float32, name="x").name == "x:0"


@pytest.mark.parametrize(
    "attr, lacking",
    [
        ("key: 'incompatible_shape_error' value { b: false }", "incompatible_shape_error=False"),
        ("key: 'novelty' value { b: true }", "Equal with the attribute novelty"),
    ],
)
def test_a_setting_that_we_lack_is_never_ignored(attr, lacking):
    load(f"{X} node {{ name: 'y' op: 'Equal' input: 'x' input: 'x' attr {{ {attr} }} }}")
    with pytest.raises(tf.errors.UnimplementedError, match=lacking):
        tf.Session().run("y", {"x:0": 1})


def test_an_old_graph_has_no_type_attributes_and_no_unknown_shape():
    empty = (
        "attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape {} } }"
    )
    load(f"""
        node {{ name: 'x' op: 'Placeholder' {empty} }}
        node {{ name: 'v' op: 'Variable' {empty} }}
        node {{ name: 'set' op: 'Assign' input: 'v' input: 'x' {FLOAT} }}
        node {{ name: 'shape' op: 'Shape' input: 'set' {FLOAT} }}
        node {{ name: 'y' op: 'Reshape' input: 'x' input: 'shape' {FLOAT} }}
    """)
    assert tf.Session().run("y:0", {"x:0": [1, 2]}).tolist() == [1, 2]


def test_a_gradient_that_was_python_code_is_not_replaced_by_ours():
    override = "attr { key: '_gradient_op_type' value { s: 'Mine' } }"
    types = "attr { key: 'T' value { list { type: DT_FLOAT } } }"
    text = f"{X} node {{ name: 'y' op: 'IdentityN' input: 'x' {override} {types} }}"
    x, y = load(text, return_elements=["x:0", "y:0"])
    assert tf.Session().run(y, {x: 3}) == 3
    with pytest.raises(LookupError, match="not registered"):
        tf.gradients(y, x)


@pytest.mark.parametrize("kind", [imported_gradients.SeluGrad, imported_gradients.SoftsignGrad])
def test_second_derivatives_that_tensorflow_lacks(kind):
    x, session = tf.placeholder(tf.float64), tf.Session()
    y, at = kind.apply(tf.sin(x), x), np.array([-0.7, 0.4])
    expected = (session.run(y, {x: at + 1e-6}) - session.run(y, {x: at - 1e-6})) / 2e-6
    np.testing.assert_allclose(session.run(tf.gradients(y, x)[0], {x: at}), expected, 1e-6)


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_variable_that_the_outputs_change_is_not_frozen(use_resource):
    v = tf.Variable(1, name="v", use_resource=use_resource)
    tf.identity(v.assign_add(1), "y")
    session = tf.Session()
    session.run(v.initializer)
    with pytest.raises(ValueError, match="Cannot freeze 'v'"):
        tf.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])


def test_each_import_of_a_resource_variable_has_its_own_value():
    tf.Variable(1, name="v", use_resource=True)
    meta = tf.train.export_meta_graph()
    tf.train.import_meta_graph(meta, import_scope="a")
    first, second = tf.global_variables()
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(first.assign(2))
    assert session.run([first, second]) == [2, 1]
    assert second.op.get_attr("shared_name") == b"a/v"


def test_an_initial_value_may_read_a_variable_that_is_not_initialized():
    doubled = tf.Variable(tf.Variable(2) * 2)
    session = tf.Session()
    session.run(doubled.initializer)
    assert session.run(doubled) == 4


def test_fed_gradients_are_not_computed():
    v, optimizer = tf.Variable(1.0), tf.train.GradientDescentOptimizer(1.0)
    pairs = optimizer.compute_gradients(v * tf.placeholder(tf.float32, []))
    step, session = optimizer.apply_gradients(pairs), tf.Session()
    session.run(v.initializer)
    session.run(step, {pairs[0][0]: 3})
    assert session.run(v) == -2


def test_a_filled_constant_is_stored_once():
    tf.constant(1.0, shape=[1000, 1000], name="ones")
    graph_def = tf.get_default_graph().as_graph_def(add_shapes=True)
    assert graph_def.ByteSize() < 200
    (ones,) = tf.import_graph_def(graph_def, return_elements=["ones:0"])
    assert tf.Session().run(tf.reduce_sum(ones)) == 1e6


def test_internal_names():
    graph_util = tf.python.framework.graph_util
    builder, tag_constants = tf.python.saved_model.builder, tf.python.saved_model.tag_constants
    assert graph_util.extract_sub_graph is tf.graph_util.extract_sub_graph
    assert (builder.SavedModelBuilder, tag_constants.SERVING) == (tf.saved_model.Builder, "serve")
    assert tf.contrib.util.make_ndarray is tf.make_ndarray

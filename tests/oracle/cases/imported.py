"""Op types that no builder makes, reached by importing a node."""

import numpy as np
from oracle.table import Op, Scenario, numbers, outcome

X, Y, ROW = numbers(2, 3), numbers(2, 3, low=-3.0, high=7.0), numbers(3)
POSITIVE = numbers(2, 3, low=0.5, high=2.0)


def node(tf, op_type, inputs, outputs=1, **attrs):
    graph_def, names = tf.GraphDef(versions={"producer": 134}), []
    for i, x in enumerate(map(tf.convert_to_tensor, inputs)):
        names.append(graph_def.node.add(name=f"x{i}", op="Placeholder").name)
        graph_def.node[-1].attr["dtype"].type = x.dtype.as_datatype_enum
        inputs[i] = x
    made = graph_def.node.add(name="y", op=op_type, input=names)
    for name, value in attrs.items():
        field = {bool: "b", int: "i", bytes: "s"}.get(type(value), "type")
        setattr(made.attr[name], field, getattr(value, "as_datatype_enum", value))
    wanted = [f"y:{i}" for i in range(outputs)]
    return tf.import_graph_def(graph_def, dict(zip(names, inputs)), wanted)


def row(op_type, *inputs, attrs=None, outputs=1, name=None, **options):
    """The last input has the type `T`."""

    def build(tf, *xs):
        return node(tf, op_type, list(xs), outputs, T=xs[-1].dtype, **(attrs or {}))

    return Op(name or op_type, build, *inputs, **options)


def gather(tf, x, indices):
    return node(tf, "Gather", [x, indices], Tparams=x.dtype, Tindices=tf.int32)


def concat(tf, *xs):
    return node(tf, "Concat", [1, *xs], T=xs[0].dtype, N=2)


def stitch(tf, *xs):
    return node(tf, "DynamicStitch", [[2, 0], 1, *xs], T=xs[0].dtype, N=2)


def cumprod(tf, x):
    flags = [{}, {"exclusive": True}, {"exclusive": True, "reverse": True}]
    return [node(tf, "Cumprod", [x, -1], T=x.dtype, **attrs)[0] for attrs in flags]


def prevented_gradient(tf):
    x = tf.constant(1.0)
    (y,) = node(tf, "PreventGradient", [x], T=x.dtype)
    return tf.Session().run(y), outcome(lambda: tf.gradients(y, x))


def importing(tf):
    with tf.Graph().as_default() as source:
        x = tf.placeholder(tf.float32, [], "x")
        with tf.control_dependencies([tf.no_op("first")]):
            tf.negative(x, "y")
    graph_def = source.as_graph_def()
    nodes = list(graph_def.node)[::-1]
    graph_def = tf.GraphDef(node=nodes, versions=graph_def.versions)
    made = [
        tf.import_graph_def(graph_def, {"x": tf.constant(2.0)}, ["y:0", "y", "x:0"], name)
        for name in (None, None, "", "", "a")
    ]
    calls = [
        lambda: tf.import_graph_def(source),
        lambda: tf.import_graph_def(graph_def, {"z:0": made[0][0]}),
        lambda: tf.import_graph_def(graph_def, {"x:1": made[0][0]}),
        lambda: tf.import_graph_def(graph_def, {"x:0": tf.constant(1)}),
        lambda: tf.import_graph_def(graph_def, None, ["z"]),
        lambda: tf.import_graph_def(graph_def, None, [made[0][0]]),
        lambda: tf.import_graph_def(tf.GraphDef(node=nodes[:1])),
        lambda: tf.import_graph_def(tf.GraphDef(node=nodes * 2)),
    ]
    return (
        [[x.name for x in (*elements, *elements[1].control_inputs)] for elements in made],
        tf.Session().run([elements[0] for elements in made]),
        tf.constant(0, name="y").name,
        [outcome(call) for call in calls],
    )


def node_defs(tf):
    x = tf.placeholder(tf.float32, [None, 1], "x")
    v = tf.Variable(np.float32([1, 2]))
    tensors = [x, tf.nn.bias_add(x, [1.0]), tf.squeeze(x, 1), tf.split(x, 2)[1], tf.stack([x, x])]
    tensors += [
        tf.nn.leaky_relu(x, 0.5),
        tf.random_shuffle(x, 3),
        tf.assign_add(v, v),
        v.initial_value,
    ]
    ops = [x.op for x in tensors] + [v.op, tf.FIFOQueue(2, [tf.int32], [[3]]).queue_ref.op]
    seen = [outcome(lambda: x.op.get_attr("other"))]
    for op in ops:
        names = sorted(name for name in op.node_def.attr if name != "_class")
        values = [op.node_def.attr[name].SerializeToString() for name in names]
        kinds = [type(op.get_attr(name)).__name__ for name in names]
        seen.append([op.node_def.op, list(op.node_def.input), names, values, kinds])
    return seen


def tensor_protos(tf):
    arguments = [
        (1.5,),
        ([[1, 2]],),
        ("a",),
        (0.5, tf.float16, [2]),
        ([True, False],),
        ([], tf.int64),
    ]
    protos = [tf.make_tensor_proto(*each) for each in arguments]
    return [[proto.dtype, tf.make_ndarray(proto)] for proto in protos]


def graph_utilities(tf):
    a, b = tf.Variable(2.0, name="a"), tf.Variable(3.0, name="b")
    tf.negative(tf.identity(a * b), "y")
    tf.square(a, "unused")
    session, util = tf.Session(), tf.graph_util
    session.run(tf.global_variables_initializer())
    graph_def = session.graph_def
    needed = util.extract_sub_graph(graph_def, ["y"])
    made = [
        needed,
        util.remove_training_nodes(needed),
        util.remove_training_nodes(needed, ["a/read"]),
        util.convert_variables_to_constants(session, graph_def, ["y"], ["a"]),
        util.convert_variables_to_constants(session, graph_def, ["y"], None, ["a"]),
    ]
    calls = [lambda x=x: util.extract_sub_graph(graph_def, x) for x in (["y:0"], "y")]
    nodes = [[[x.name, x.op, *x.input] for x in each.node] for each in made]
    return nodes, [outcome(call) for call in calls]


CASES = [
    *[row(f"{name}Grad", X, Y) for name in ("Relu", "Relu6", "LeakyRelu", "Elu", "Softplus")],
    *[row(f"{name}Grad", POSITIVE, X) for name in ("Tanh", "Sigmoid", "Sqrt", "Rsqrt", "Inv")],
    # TensorFlow has no gradient for the second, and that of the first leaves out a factor.
    *[row(f"{name}Grad", X, Y, gradient=False) for name in ("Selu", "Softsign")],
    row("Inv", POSITIVE),
    row("Div", X, POSITIVE),
    row("Div", np.int32([7, -7]), np.int32(2), name="Div_of_integers"),
    row("Mod", np.int32([7, -7]), np.int32(2)),
    row("DivNoNan", X, ROW),
    row("DivNoNan", X, np.float32([0, 1, 0]), name="DivNoNan_by_zero", smooth=False),
    row("SelectV2", np.array([True, False, True]), X, numbers()),
    row(
        "BatchMatMul", numbers(2, 1, 3), numbers(2, 2, 3), attrs={"adj_y": True}, declare=["shape"]
    ),
    row("BiasAddV1", X, ROW),
    row("Snapshot", X, gradient=False),
    row("OnesLike", X),
    row("CheckNumerics", X, attrs={"message": b"m"}),
    row("CheckNumerics", np.float32(np.inf), attrs={"message": b"m"}, name="infinite", fails=True),
    row("ListDiff", np.int32([3, 1, 2, 3]), np.int32([1]), outputs=2),
    Op("Gather", gather, X, np.int32([[1, 1, 0]]), declare=["shape"]),
    Op("Concat", concat, X, Y),
    Op("DynamicStitch", stitch, X, ROW, declare=["nothing"]),
    Op("Cumprod", cumprod, X, gradient=False),
    Scenario(prevented_gradient),
    Scenario(importing),
    Scenario(node_defs),
    Scenario(tensor_protos),
    Scenario(graph_utilities),
]

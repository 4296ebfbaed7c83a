import numpy as np
from oracle.table import Op, Scenario, numbers, outcome


def started(tf):
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def names(items):
    return [item.name for item in items]


def change(name, build, start, *inputs, **options):
    """A row for an op that changes a variable, which holds `start`."""

    def run(tf, *xs):
        v = tf.Variable(start)
        with tf.control_dependencies([v.initializer]):
            return build(tf, v, *xs)

    return Op(name, run, *inputs, gradient=False, **options)


def scatter(name, function, indices, updates, **options):
    def build(tf, *arguments):
        return getattr(tf, function)(*arguments)

    return change(name, build, numbers(4, 2), indices, updates, **options)


def attributes(tf):
    with tf.name_scope("layer"):
        v = tf.Variable([[1, 2]], name="v", dtype="float64")
    made = [v, tf.Variable("a", False), tf.Variable(lambda: tf.ones([2])), tf.Variable(np.ones(1))]
    parts = [v.op, v.initializer, v.initial_value, v.value(), v.read_value(), tf.identity(v)]
    operations = names(tf.get_default_graph().get_operations())
    return [repr(x) for x in made], [x.trainable for x in made], names(parts), operations


def collections(tf):
    with tf.name_scope("a"):
        tf.Variable(1.0, name="trained")
    tf.Variable(1, trainable=False, name="fixed")
    tf.Variable(1.0, collections=[tf.GraphKeys.LOCAL_VARIABLES], name="local")
    tf.Variable(1.0, False, [tf.GraphKeys.MODEL_VARIABLES, "variables"], name="model")
    lists = [tf.global_variables, tf.trainable_variables, tf.local_variables, tf.model_variables]
    return [names(f()) for f in [*lists, tf.all_variables]], names(tf.trainable_variables("a"))


def uninitialized(tf):
    empty = tf.report_uninitialized_variables()
    a, b = tf.Variable(1.0, name="a"), tf.Variable(2, name="b", collections=["local_variables"])
    report = tf.report_uninitialized_variables()
    session = tf.Session()
    seen = [str(report), tf.get_default_graph().version, session.run(empty)]
    for step in (tf.no_op(), tf.initialize_all_variables(), tf.initialize_local_variables()):
        session.run(step)
        seen.append(session.run([report, tf.is_variable_initialized(a)]))
        seen += [outcome(lambda x=x: session.run(x)) for x in (a, a * 2, b.assign_add(1))]
    return seen


def initial_values_from_variables(tf):
    tf.set_random_seed(1)
    a = tf.Variable(tf.truncated_normal([2]))
    made = [a, tf.Variable(a), tf.Variable(a * 2 + a), tf.Variable(a.initialized_value() * 3)]
    count = tf.get_default_graph().version
    # TensorFlow races when one run initializes them all.
    session = tf.Session()
    for variable in made:
        session.run(variable.initializer)
    return count, session.run(made)


def initialized_value(tf):
    v = tf.Variable([1, 2])
    value, session = v.initialized_value(), tf.Session()
    before = session.run(value)
    v.load([3, 4], session)
    return str(value), before, session.run(value), v.eval(session)


def resizing(tf):
    x = tf.placeholder(tf.float32)
    v = tf.Variable(x, validate_shape=False)
    resize, keep, total = tf.assign(v, x, validate_shape=False), v.assign(x), tf.reduce_sum(v)
    session = tf.Session()
    session.run(v.initializer, {x: [1, 2]})
    seen = [repr(v)]
    for op, value in [(keep, [3]), (resize, [[3], [4]]), (keep, [[5], [6]]), (resize, 7)]:
        seen += [outcome(lambda op=op, value=value: session.run(op, {x: value}))]
        seen += [session.run(total)]
    return seen


def counting(tf):
    v = tf.Variable(np.int64(1))
    count, session = v.count_up_to(3), started(tf)
    return str(count), [outcome(lambda: session.run(count)) for _ in range(4)], session.run(v)


def refused_variables(tf):
    v = tf.Variable([1.0, 2.0])
    calls = [
        tf.Variable,
        lambda: tf.Variable(tf.placeholder(tf.float32, [None])),
        lambda: tf.Variable(1.5, dtype=tf.int32),
        lambda: tf.Variable(tf.zeros([1]), dtype=tf.float64),
        lambda: tf.Variable(1, collections="mine"),
        lambda: tf.Variable(1, constraint=3),
        lambda: v.assign([1.0]),
        lambda: v.assign(tf.constant([1, 2])),
        lambda: v.assign_add(1.0),
        lambda: v.scatter_sub([1.0]),
        lambda: list(v),
    ]
    return [outcome(call) for call in calls]


def initializers(tf):
    tf.set_random_seed(2)
    layers = tf.contrib.layers
    kinds = [
        None,
        tf.zeros_initializer,
        tf.ones_initializer(),
        tf.constant_initializer([1, 2]),
        tf.random_uniform_initializer(-1, 1),
        tf.random_normal_initializer(1, 2, seed=3),
        tf.truncated_normal_initializer(stddev=0.1),
        tf.uniform_unit_scaling_initializer(1.4),
        tf.glorot_normal_initializer,
        tf.variance_scaling_initializer(2, "fan_out", "untruncated_normal"),
        tf.initializers.he_normal(),
        tf.initializers.lecun_uniform(seed=4),
        layers.xavier_initializer(),
        layers.xavier_initializer(uniform=False),
        layers.variance_scaling_initializer(),
    ]
    made = [tf.get_variable(f"v{i}", [2, 1, 2], initializer=x) for i, x in enumerate(kinds)]
    made += [tf.get_variable(f"rank{len(shape)}", shape) for shape in ([], [3], [2, 3])]
    made += [tf.get_variable(dtype, 2, dtype) for dtype in ("float64", "int32", "bool")]
    made += [tf.Variable(tf.glorot_uniform_initializer(dtype=tf.float64)([2]))]
    return started(tf).run(made), names(tf.get_default_graph().get_operations())


def scope_names(tf):
    seen = []

    def note(name):
        scope = tf.get_variable_scope()
        variable = tf.get_variable(name, [])
        seen.append([scope.name, scope.original_name_scope, variable.name, tf.constant(0).name])

    tf.Variable(0, name="taken")
    note("taken")
    with tf.name_scope("ops"), tf.variable_scope("a") as a:
        note("u")
        for _ in range(2):
            with tf.variable_scope(None, "layer"):
                note("u")
    with tf.variable_scope("a"):
        note("v")
        with tf.variable_scope(None, "layer"):
            note("v")
    with tf.variable_scope("b"):
        with tf.variable_scope(a):
            note("w")
        with tf.variable_scope(a, auxiliary_name_scope=False):
            note("x")
        with tf.variable_scope("c", auxiliary_name_scope=False):
            note("x")
    with tf.variable_scope(None, "a"):
        note("y")
    with tf.name_scope("ops"), tf.variable_scope(tf.get_variable_scope()), tf.variable_scope(""):
        note("z")
    return seen, names(a.trainable_variables())


def reuse(tf):
    def get(mode, name="v", shape=(2,), **options):
        with tf.variable_scope("a", reuse=mode), tf.variable_scope("b", reuse=False):
            return outcome(lambda: tf.get_variable(name, shape, **options).name)

    seen = [get(True), get(None), get(False), get(True), get(True, shape=None)]
    seen += [get(True, shape=[3]), get(True, dtype=tf.int32), get(tf.AUTO_REUSE)]
    seen += [get(tf.AUTO_REUSE, "w"), get(None, "x", None), get(None, "x", initializer=1.0)]
    seen += [get(None, "x", None, dtype=tf.int32, initializer=1.0)]
    seen += [get(None, "x", None, dtype=tf.float32, initializer=1.0)]
    with tf.variable_scope("a") as scope:
        scope.reuse_variables()
        seen.append(tf.get_variable("b/v").name)
    with tf.variable_scope(scope):
        seen.append(tf.get_variable_scope().reuse)
    with tf.variable_scope(tf.get_variable_scope()):
        tf.get_variable_scope().reuse_variables()
    return seen, tf.get_variable_scope().reuse, tf.get_default_graph().version


def scope_defaults(tf):
    defaults = {"initializer": tf.constant_initializer(3), "regularizer": tf.reduce_sum}
    with tf.variable_scope("a", dtype=tf.float64, **defaults), tf.variable_scope("b"):
        made = [
            tf.get_variable("u", [2]),
            tf.get_variable("v", [2], tf.float32, tf.ones_initializer, lambda v: None),
            tf.get_variable("w", initializer=np.arange(2), trainable=False),
            tf.get_variable("x", initializer=lambda: tf.constant([5.0])),
            tf.get_variable("y", [1], initializer=lambda shape, dtype, partition_info: [6]),
        ]
    losses = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
    return started(tf).run([made, losses]), names(losses), names(tf.trainable_variables())


def custom_getters(tf):
    def renamed(getter, name, *args, **kwargs):
        return getter(name + "_outer", *args, **kwargs)

    def doubled(getter, name, **kwargs):
        return 2 * getter(name + "_inner", **kwargs)

    with tf.variable_scope("a", custom_getter=renamed):
        with tf.variable_scope("b", custom_getter=doubled):
            x = tf.get_variable("v", initializer=[1.0])
        tf.get_variable("w", [1])
    return x.name, started(tf).run(x), names(tf.global_variables())


CASES = [
    change("assign", lambda tf, v, x: tf.assign(v, x), numbers(2), numbers(2, low=0)),
    change("assign_strings", lambda tf, v: v.assign(["b", "cd"]), ["", "a"]),
    change("assign_other_shape", lambda tf, v, x: v.assign(x), numbers(2), numbers(3), fails=True),
    change("assign_add", lambda tf, v, x: v.assign_add(x), np.array([1, 2]), [3, 4]),
    change("assign_sub", lambda tf, v, x: tf.assign_sub(v, x, name="s"), 1.0, numbers()),
    change("add_no_broadcast", lambda tf, v, x: v.assign_add(x), numbers(2), numbers(), fails=True),
    scatter("scatter_update", "scatter_update", [3, 0, 3], numbers(3, 2)),
    scatter("scatter_add", "scatter_add", np.int32([[1, 1], [0, 1]]), numbers(2, 2, 2)),
    scatter("scatter_sub", "scatter_sub", 2, numbers(2)),
    scatter("scatter_scalar", "scatter_update", [1, 2], numbers()),
    scatter("scatter_nothing", "scatter_add", np.zeros(0, "int32"), numbers(0, 2)),
    scatter("scatter_past_end", "scatter_add", [0, 4], numbers(2, 2), fails=True),
    scatter("scatter_negative", "scatter_update", [-1], numbers(1, 2), fails=True),
    scatter("scatter_other_shape", "scatter_sub", [0], numbers(1, 3), fails=True),
    Scenario(attributes),
    Scenario(collections),
    Scenario(uninitialized),
    Scenario(initial_values_from_variables),
    Scenario(initialized_value),
    Scenario(resizing),
    Scenario(counting),
    Scenario(refused_variables),
    Scenario(initializers),
    Scenario(scope_names),
    Scenario(reuse),
    Scenario(scope_defaults),
    Scenario(custom_getters),
]

import numpy as np
from oracle.cases import optimizers
from oracle.cases.variables import names, started
from oracle.table import Scenario, numbers, outcome


def with_resources(case):
    def run(tf):
        with tf.variable_scope("", use_resource=True):
            seen = case.run(tf)
        assert all(v.op.type == "VarHandleOp" for v in tf.global_variables())
        return seen

    return Scenario(run, case.name)


def attributes(tf):
    tf.set_random_seed(1)
    v = tf.Variable([[1.0, 2.0]], name="v", use_resource=True)
    tensors = [v.handle, v.value(), v.read_value(), v * 2, tf.identity(v), tf.gather(v, [0])]
    tensors += [tf.nn.embedding_lookup(v, [0]), tf.is_variable_initialized(v)]
    later = tf.get_variable("later", [2], use_resource=True)
    return repr(v), list(map(str, tensors)), repr(v.initializer), started(tf).run([v, later])


def reads_are_snapshots(tf):
    v = tf.Variable([1.0, 2.0], use_resource=True)
    before = v.read_value()
    with tf.control_dependencies([before]):
        change = v.assign_add([1.0, 1.0], read_value=False)
    with tf.control_dependencies([change]):
        tensors = [tf.identity(before), before * 1, v * 1, v.read_value()]
    session = started(tf)
    return [session.run(tensors) for _ in range(3)]


def changes(tf):
    v, count = (tf.Variable(x, use_resource=True) for x in (numbers(3, 2), 0))
    text = tf.Variable("a", use_resource=True)
    steps = [
        tf.assign(v, numbers(3, 2, low=0)),
        v.assign_sub(np.ones([3, 2], "float32")),
        tf.scatter_update(v, [1], [[5.0, 6.0]]),
        tf.scatter_add(v, [0, 0], numbers(2, 2)),
        tf.scatter_sub(v, [2], [[1.0, 1.0]]),
        tf.scatter_sub(v, [3], [[1.0, 1.0]]),
        text.assign("b"),
        *[count.count_up_to(1)] * 2,
    ]
    session = tf.Session()
    ready = [tf.is_variable_initialized(text), v.initialized_value()]
    seen = [session.run(ready), outcome(lambda: session.run(v))]
    session.run(tf.global_variables_initializer())
    seen += [outcome(lambda x=x: session.run(tf.convert_to_tensor(x))) for x in steps]
    v.load(np.zeros([3, 2]), session)
    return seen, session.run(ready), outcome(lambda: v.assign([1.0]))


def enabled_everywhere(tf):
    tf.enable_resource_variables()
    try:
        made = [tf.Variable(1), tf.get_variable("v", []), tf.Variable(1, use_resource=False)]
        with tf.variable_scope("a", use_resource=False):
            made += [tf.get_variable("v", []), tf.Variable(1)]
    finally:
        tf.disable_resource_variables()
    return names(made), [v.op.type for v in [*made, tf.Variable(1)]]


CASES = [
    *[with_resources(optimizers.training(kind, "float32")) for kind in optimizers.OPTIMIZERS],
    Scenario(attributes),
    Scenario(reads_are_snapshots),
    Scenario(changes),
    Scenario(enabled_everywhere),
]

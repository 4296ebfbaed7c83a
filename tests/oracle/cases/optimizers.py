from oracle.cases.variables import names, started
from oracle.table import Op, Scenario, numbers, outcome

OPTIMIZERS = {
    "descent": lambda train: train.GradientDescentOptimizer(0.1),
    "momentum": lambda train: train.MomentumOptimizer(0.1, 0.9),
    "nesterov": lambda train: train.MomentumOptimizer(0.1, 0.9, use_nesterov=True),
    "adagrad": lambda train: train.AdagradOptimizer(0.1, 0.2),
    "rmsprop": lambda train: train.RMSPropOptimizer(0.1, momentum=0.5),
    "centered": lambda train: train.RMSPropOptimizer(0.1, 0.8, 0.5, 1e-3, centered=True),
    "adam": lambda train: train.AdamOptimizer(0.1),
}


def training(kind, dtype):
    """One variable has a dense gradient, and one a sparse gradient with repeated rows."""

    def run(tf):
        w = tf.Variable(numbers(2, dtype=dtype), name="w")
        table = tf.Variable(numbers(4, 2, dtype=dtype), name="table")
        rows = tf.placeholder(tf.int32, [None])
        loss = tf.reduce_sum(tf.square(tf.gather(table, rows) * w - 1))
        optimizer = OPTIMIZERS[kind](tf.train)
        step = optimizer.minimize(loss)
        session = started(tf)
        feeds = [[0, 2, 0], [1, 2], [], [2, 2, 2, 0]]
        losses = [session.run([loss, step], {rows: feed})[0] for feed in feeds]
        variables = tf.global_variables()
        updates = [op for op in step.control_inputs if "update_w" in op.name]
        return {
            "losses": losses,
            "variables": dict(zip(names(variables), session.run(variables))),
            "slots": {x: optimizer.get_slot(w, x).name for x in optimizer.get_slot_names()},
            "own": names(optimizer.variables()),
            "ops": [repr(op) for op in [step, *updates]],
        }

    return Scenario(run, f"{kind}_{dtype}")


def names_in_scopes(tf):
    with tf.variable_scope("net"):
        loss = tf.square(tf.get_variable("w", []))
        with tf.name_scope("train"):
            first = tf.train.AdamOptimizer().minimize(loss)
    shared = tf.train.AdamOptimizer(name="Other")
    steps = [first, shared.minimize(loss), shared.minimize(loss, name="again")]
    steps.append(tf.train.AdamOptimizer().minimize(loss))
    steps.append(tf.train.AdamOptimizer().minimize(loss))
    return names(tf.global_variables()), names(steps), names(tf.get_collection("train_op"))


def decaying_rate(tf):
    step = tf.train.get_or_create_global_step()
    rate = tf.train.exponential_decay(0.25, step, 2, 0.5, staircase=True)
    w = tf.Variable(1.0)
    train = tf.train.GradientDescentOptimizer(rate).minimize(w * w, step)
    session = started(tf)
    seen = [[session.run(train), session.run([rate, w])] for _ in range(4)]
    return seen, repr(step), repr(train), tf.train.global_step(session, step)


def finding_the_global_step(tf):
    seen = [tf.train.get_global_step()]
    tf.Variable(0, name="global_step")
    seen += [str(tf.train.get_or_create_global_step()), outcome(tf.train.create_global_step)]
    tf.add_to_collection(tf.GraphKeys.GLOBAL_STEP, tf.Variable(0.0))
    return seen, outcome(tf.train.get_global_step), repr(tf.train.create_global_step(tf.Graph()))


def options(tf):
    bounded = tf.Variable([1.0, 2.0], constraint=lambda x: tf.maximum(x, 0.5))
    frozen, unused, rate = tf.Variable(2.0), tf.Variable(3.0), tf.placeholder(tf.float32)
    step = tf.train.MomentumOptimizer(rate, lambda: 0.5).minimize(
        bounded * frozen, var_list=[[bounded], {"a": unused}], grad_loss=tf.constant([3.0, 1.0])
    )
    session = started(tf)
    session.run(step, {rate: 0.25})
    return session.run(tf.global_variables()), outcome(lambda: session.run(step, {rate: [1, 2]}))


def variable_of_unknown_shape(tf):
    w = tf.Variable([1.0, 2.0], validate_shape=False)
    step = tf.train.RMSPropOptimizer(0.1).minimize(tf.reduce_sum(w * w))
    session = started(tf)
    session.run(step)
    return session.run(tf.global_variables())


def subclasses(tf):
    class Clipped(tf.train.AdagradOptimizer):
        def apply_gradients(self, grads_and_vars, global_step=None, name=None):
            pairs = [(tf.clip_by_value(grad, -1, 1), var) for grad, var in grads_and_vars]
            return super().apply_gradients(pairs, global_step, name)

    class Summing(tf.train.Optimizer):
        def _create_slots(self, var_list):
            for var in var_list:
                self._zeros_slot(var, "sum", self._name)

        def _apply_dense(self, grad, var):
            total = self.get_slot(var, "sum").assign_add(grad)
            return tf.group(var.assign_sub(0.1 * total), total)

    w = tf.Variable([0.25, -3.0])
    loss = tf.reduce_sum(w * w)
    steps = [Clipped(0.5).minimize(loss), Summing(False, "Summing").minimize(loss)]
    session = started(tf)
    for step in steps * 2:
        session.run(step)
    return {v.name: session.run(v) for v in tf.global_variables()}


def refused_training(tf):
    optimizer = tf.train.GradientDescentOptimizer(0.1)
    seen = [outcome(lambda: optimizer.minimize(tf.constant(1.0)))]
    w, bounded = tf.Variable([1.0]), tf.Variable([1.0], constraint=tf.abs)
    calls = [
        lambda: optimizer.minimize(tf.constant(1.0)),
        lambda: optimizer.minimize(tf.cast(w, tf.int32)),
        lambda: optimizer.minimize(w * w, gate_gradients=5),
        lambda: optimizer.minimize(tf.gather(bounded, [0])),
        lambda: optimizer.apply_gradients([]),
        lambda: optimizer.apply_gradients([(None, w)]),
        lambda: optimizer.apply_gradients([(tf.zeros([2]), w)]),
        lambda: tf.train.GradientDescentOptimizer([0.1]).minimize(w * w),
        lambda: tf.train.AdagradOptimizer(0.1, 0),
        lambda: tf.train.exponential_decay(0.1, None, 10, 0.5),
    ]
    return seen + [outcome(call) for call in calls]


CASES = [
    *[training(kind, "float32") for kind in OPTIMIZERS],
    *[training(kind, "float64") for kind in ("adagrad", "centered", "adam")],
    Op("exponential_decay", lambda tf, step: tf.train.exponential_decay(0.1, step, 10, 0.9), 25),
    Scenario(names_in_scopes),
    Scenario(decaying_rate),
    Scenario(finding_the_global_step),
    Scenario(options),
    Scenario(variable_of_unknown_shape),
    Scenario(subclasses),
    Scenario(refused_training),
]

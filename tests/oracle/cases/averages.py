import importlib
from operator import attrgetter

from oracle.cases.variables import names, started
from oracle.table import Scenario, numbers, outcome


def internal(tf, path):
    """TensorFlow hides these modules from attributes, and we import them only in the launcher."""
    if tf.__name__ == "tensorlet.tf":
        return attrgetter(path)(tf)
    return importlib.import_module(f"tensorflow.{path}")


def state(tf, session):
    return {v.name: session.run(v) for v in tf.global_variables()}


def averages(use_resource, **options):
    def run(tf):
        with tf.variable_scope("net", use_resource=use_resource):
            w = tf.get_variable("w", initializer=numbers(3))
            step = tf.Variable(0, trainable=False, name="step")
        x = tf.placeholder(tf.float32, [2], "x")
        ema = tf.train.ExponentialMovingAverage(0.6, step if options else None, **options)
        early = ema.average_name(w), ema.average(w)
        update = ema.apply([w, x])
        change = [w.assign(w * 2), step.assign_add(4)]
        session = started(tf)
        for i in range(4):
            session.run(change)
            session.run(update, {x: [i, 1]})
        restored = {key: v.name for key, v in ema.variables_to_restore().items()}
        facts = [early, repr(update), ema.average(x).name, names(tf.moving_average_variables())]
        return state(tf, session), restored, facts, outcome(lambda: ema.apply([step]))

    return Scenario(run, "_".join(["resource" if use_resource else "ref", *options]))


def averages_advance_the_seeds_alike(tf):
    w = tf.Variable([1.0, 2.0])
    counts = []
    for tracked in ([w], [w * 2], None):
        tf.train.ExponentialMovingAverage(0.5).apply(tracked)
        counts.append(tf.get_default_graph().version)
    return counts, names(tf.global_variables())


def assigning(tf):
    moving_averages = internal(tf, "python.training.moving_averages")
    v, w = tf.Variable([0.0, 0.0], name="v"), tf.Variable(numbers(2, dtype="float64"))
    x = tf.placeholder(tf.float32, [2])
    updates = [
        moving_averages.assign_moving_average(w, tf.cast(x, tf.float64), 0.9, zero_debias=False),
        moving_averages.assign_moving_average(v, x, 0.75),
        moving_averages.assign_moving_average(v, x * x, tf.constant(0.5)),
        moving_averages.weighted_moving_average(x, 0.5, x[0]),
    ]
    session = started(tf)
    seen = [session.run(update, {x: [i, 2]}) for i in (1, 3) for update in updates]
    return seen, state(tf, session), names(updates)


def batch_statistics_in_a_branch(tf):
    x, is_training = tf.placeholder(tf.float32, [None, 2]), tf.placeholder(tf.bool, [])
    mean, variance = tf.nn.moments(x, [0])
    ema = tf.train.ExponentialMovingAverage(0.5)

    def updated():
        with tf.control_dependencies([ema.apply([mean, variance])]):
            return tf.identity(mean), tf.identity(variance)

    used = tf.cond(is_training, updated, lambda: (ema.average(mean), ema.average(variance)))
    session = started(tf)
    modes = enumerate([True, False, True, False, False])
    seen = [session.run(used, {x: numbers(i + 2, 2), is_training: mode}) for i, mode in modes]
    return seen, state(tf, session)


CASES = [
    averages(False),
    averages(True),
    averages(False, zero_debias=True),
    Scenario(averages_advance_the_seeds_alike),
    Scenario(assigning),
    Scenario(batch_statistics_in_a_branch),
]

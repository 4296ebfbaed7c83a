"""Rarer ways in which programs use the public classes, and the mistakes that they make there."""

import os
import tempfile

import numpy as np
from oracle.table import Scenario, outcome


def metrics_of_unfit_predictions(tf):
    def measured(metric, *arguments):
        value, update = metric(*arguments)
        session = tf.Session()
        session.run(tf.local_variables_initializer())
        session.run(update)
        return session.run(value)

    labels, scores = tf.constant([0, 1, 1]), tf.constant([-1, 0.7, 3])
    calls = [
        (tf.metrics.mean_squared_error, labels, scores),
        (tf.metrics.mean_absolute_error, labels, scores),
        (tf.metrics.root_mean_squared_error, labels, scores),
        (tf.metrics.accuracy, labels, tf.constant([0, 1, 0], tf.int64)),
        (tf.metrics.auc, labels, scores),
        (tf.metrics.precision_at_thresholds, labels, scores, [0.5]),
        (tf.contrib.metrics.f1_score, labels, scores),
    ]
    return [outcome(lambda call=call: measured(*call)) for call in calls]


def tails_of_distributions(tf):
    normal, laplace = tf.distributions.Normal(0.0, 1.0), tf.distributions.Laplace(1.0, 2.0)
    tails = [tf.log(normal.survival_function([-1.0, 7])), laplace.log_cdf([-60.0, 0, 1, 4])]
    return tf.Session().run(tails)


def a_class_that_there_is_not(tf):
    chosen = tf.placeholder(tf.int32, [None])
    log_prob, session = tf.distributions.Categorical([0.0, 1]).log_prob(chosen), tf.Session()
    return [outcome(lambda x=x: session.run(log_prob, {chosen: [0, x]})) for x in (1, 2, -1)]


def images_with_other_channels(tf):
    return [
        outcome(lambda f=f, shape=shape: f(tf.placeholder(tf.float32, shape)).dtype.name)
        for f in (tf.image.grayscale_to_rgb, tf.image.rgb_to_grayscale)
        for shape in ([2, 2, 1], [2, 2, 3], [2, 2, None], [2, 2], None)
    ]


def tensors_in_test_assertions(tf):
    case = tf.test.TestCase("setUp")
    row = tf.constant([1.0, 2])
    pairs = [([[1, 2]], row[None]), ([row[0]], [1]), ([[1, 3]], row[None])]
    pairs += [([np.ones(2), {"a": 1}], [[1, 1], {"a": 1}])]
    with tf.Session():
        return [outcome(lambda pair=pair: case.assertAllClose(*pair)) for pair in pairs]


def runners_of_a_monitored_session(tf):
    with tf.train.MonitoredSession() as session:
        return tf.train.start_queue_runners(session)


def a_hook_that_asks_for_a_trace(tf):
    seen = []

    class Tracer(tf.train.SessionRunHook):
        def before_run(self, context):
            return tf.train.SessionRunArgs(None, options=tf.RunOptions(trace_level=3))

        def after_run(self, context, values):
            seen.append([values.options.trace_level, values.options.timeout_in_ms])
            seen.append(bool(values.run_metadata.step_stats.dev_stats))

    doubled = tf.Variable(1.0) * 2
    with tf.train.MonitoredSession(hooks=[Tracer()]) as session:
        session.run(doubled)
        session.run(doubled, options=tf.RunOptions(timeout_in_ms=60_000))
    return seen


def a_saver_hook_without_a_saver(tf):
    tf.train.create_global_step()
    scaffold = tf.train.Scaffold(saver=tf.train.Saver())
    with tempfile.TemporaryDirectory() as folder:
        hook = tf.train.CheckpointSaverHook(folder, save_steps=1)
        return outcome(lambda: tf.train.SingularMonitoredSession([hook], scaffold))


def a_looper_with_its_own_methods(tf):
    calls, coordinator = [], tf.train.Coordinator()

    class Looper(tf.train.LooperThread):
        def start_loop(self):
            calls.append("start")

        def run_loop(self):
            calls.append("run")
            coordinator.request_stop()

        def stop_loop(self):
            calls.append("stop")

    Looper(coordinator, 60).start()
    coordinator.join()
    return calls


def a_file_used_after_closing(tf):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "text")
        writer, reader, seen = tf.gfile.GFile(path, "a"), tf.gfile.GFile(path), []
        for letter in "ab":
            with writer:
                writer.write(letter)
            with reader:
                seen.append(reader.read())
        return seen


def a_scope_entered_twice(tf):
    scope, names = tf.variable_scope("kept"), []
    for name in "ab":
        with scope:
            names += [tf.get_variable(name, []).name, tf.no_op().name]
    return names


def synchronized_on_read(tf):
    when = tf.VariableSynchronization.ON_READ
    made = tf.Variable(1.0, synchronization=when), tf.get_variable("v", [], synchronization=when)
    return [variable.trainable for variable in made]


def accumulators_out_of_range(tf):
    return [
        outcome(lambda kind=kind, x=x: kind(0.1, initial_accumulator_value=x).get_name())
        for kind in (tf.train.FtrlOptimizer, tf.train.ProximalAdagradOptimizer)
        for x in (-1.0, 0.0)
    ]


CASES = [
    Scenario(metrics_of_unfit_predictions),
    Scenario(tails_of_distributions),
    Scenario(a_class_that_there_is_not),
    Scenario(images_with_other_channels),
    Scenario(tensors_in_test_assertions),
    Scenario(runners_of_a_monitored_session),
    Scenario(a_hook_that_asks_for_a_trace),
    Scenario(a_saver_hook_without_a_saver),
    Scenario(a_looper_with_its_own_methods),
    Scenario(a_file_used_after_closing),
    Scenario(a_scope_entered_twice),
    Scenario(synchronized_on_read),
    Scenario(accumulators_out_of_range),
]

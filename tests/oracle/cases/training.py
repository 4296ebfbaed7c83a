import os
import tempfile

import numpy as np
from oracle.cases.variables import names, started
from oracle.table import Scenario, numbers, outcome

TEXTS = ["The cat's NASAReport, the cat.", "a Cat and the-dog", "the cat"]


def optimizer(name, *arguments, **options):
    def run(tf):
        dense, table = (
            tf.Variable(numbers(3), name="dense"),
            tf.Variable(numbers(4, 3), name="table", use_resource=True),
        )
        loss = tf.reduce_sum(tf.sin(tf.gather(table, [2, 0, 2]) * dense))
        train, session = (
            getattr(tf.train, name + "Optimizer")(*arguments, **options).minimize(loss),
            started(tf),
        )
        for _ in range(3):
            session.run(train)
        return session.run({v.name: v for v in tf.global_variables()})

    return Scenario(run, name, 1e-5)  # three steps


def decay(name, *arguments, **options):
    def run(tf):
        step = tf.placeholder(tf.int64, [])
        inputs = (step, *arguments) if name == "piecewise_constant" else (0.5, step, *arguments)
        rate = getattr(tf.train, name)(*inputs, **options)
        return np.array([tf.Session().run(rate, {step: n}) for n in (0, 3, 4, 9, 30)])

    return Scenario(run, "_".join([name, *options]))


def toy(tf):
    w = tf.get_variable("w", initializer=numbers(2))
    return w, tf.reduce_sum(tf.square(w - 3)), tf.train.get_or_create_global_step()


def monitored(tf):
    with tempfile.TemporaryDirectory() as folder:
        w, loss, step = toy(tf)
        tf.summary.scalar("loss", loss)
        train, results = tf.train.GradientDescentOptimizer(0.1).minimize(loss, step), []
        for _ in range(2):
            final = tf.train.FinalOpsHook([w, step])
            hooks = [
                tf.train.StopAtStepHook(3),
                tf.train.NanTensorHook(loss),
                tf.train.LoggingTensorHook([loss], 2),
                final,
            ]
            with tf.train.MonitoredTrainingSession(checkpoint_dir=folder, hooks=hooks) as session:
                while not session.should_stop():
                    session.run(train)
            results += [
                final.final_ops_values,
                os.path.basename(tf.train.latest_checkpoint(folder)),
            ]
        tf.summary.FileWriterCache.clear()
        return results


def monitored_input(tf):
    number, seen = tf.train.range_input_producer(3, 1, False).dequeue(), []
    with tf.train.MonitoredSession() as session:
        while not session.should_stop():
            seen.append(session.run(number))
    return seen


def supervised(tf):
    with tempfile.TemporaryDirectory() as folder:
        w, _, step = toy(tf)
        grow, results = w.assign(w * 2), []
        for _ in range(2):
            supervisor = tf.train.Supervisor(logdir=folder, save_model_secs=0)
            with supervisor.managed_session() as session:
                results.append(session.run(grow))
                supervisor.saver.save(session, supervisor.save_path, step)
        return results, outcome(lambda: tf.constant(1))


def optimize_loss(tf):
    w, loss, step = toy(tf)
    train = tf.contrib.layers.optimize_loss(loss, step, 0.1, "Adam", clip_gradients=1.0)
    other = tf.contrib.slim.learning.create_train_op(
        loss, tf.train.GradientDescentOptimizer(0.1), clip_gradient_norm=1.0
    )
    session = started(tf)
    return [session.run(x) for x in (train, other, train, [w, step])], names(tf.global_variables())


def scipy_optimizer(tf):
    x, losses = tf.Variable([-1.0, 2.0], dtype=tf.float64), []
    loss = tf.reduce_sum((x - [1, 3]) ** 2) + x[0] * x[1]
    optimizer = tf.contrib.opt.ScipyOptimizerInterface(
        loss, var_to_bounds={x: (0, 9)}, options={"maxiter": 50}
    )
    session = started(tf)
    optimizer.minimize(session, fetches=[loss], loss_callback=losses.append)
    return session.run(x), losses[0]


def hparams(tf):
    settings = tf.contrib.training.HParams(rate=0.1, sizes=[1, 2], name="a", on=False)
    settings.parse("rate=2,sizes=[3,4,5],name=b c,on=true").parse_json('{"rate": 3}')
    wrong = [
        outcome(lambda text=text: settings.parse(text))
        for text in ("other=1", "rate=x", "rate=[1]")
    ]
    return (
        settings.values(),
        settings.to_json(sort_keys=True),
        wrong,
        outcome(lambda: settings.set_hparam("on", 3)),
    )


def vocabulary(tf):
    results = []
    for least in 0, 1:
        processor = tf.contrib.learn.preprocessing.VocabularyProcessor(6, least)
        rows = list(processor.fit_transform(TEXTS))
        results.append([rows, len(processor.vocabulary_), list(processor.reverse(rows))])
    return results


CASES = [
    optimizer("Adadelta", 1.0),
    optimizer("Ftrl", 0.1, l1_regularization_strength=0.1, l2_regularization_strength=0.2),
    optimizer(
        "ProximalAdagrad", 0.1, l1_regularization_strength=0.1, l2_regularization_strength=0.2
    ),
    optimizer("ProximalGradientDescent", 0.1, 0.1, 0.2),
    decay("natural_exp_decay", 4, 0.3, staircase=True),
    decay("inverse_time_decay", 4, 0.3),
    decay("polynomial_decay", 8, 0.1, 2),
    decay("polynomial_decay", 8, cycle=True),
    decay("cosine_decay", 8, 0.1),
    decay("cosine_decay_restarts", 4, 2.0, 0.5),
    decay("piecewise_constant", [3, 8], [1.0, 0.5, 0.1]),
    Scenario(monitored),
    Scenario(monitored_input),
    Scenario(supervised),
    Scenario(optimize_loss),
    Scenario(scipy_optimizer, tolerance=1e-5),  # SciPy's own versions differ
    Scenario(hparams),
    Scenario(vocabulary),
]

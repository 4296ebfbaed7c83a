import functools
import os
import tempfile

import numpy as np
from oracle.table import Op, Scenario, outcome


def in_empty_folder(run):
    @functools.wraps(run)
    def moved(tf):
        start = os.getcwd()
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            try:
                return run(tf)
            finally:
                os.chdir(start)

    return moved


def started(tf, **options):
    saver, session = tf.train.Saver(**options), tf.Session()
    session.run(tf.global_variables_initializer())
    return saver, session


def text(path):
    with open(path) as file:
        return file.read()


def nodes_of_savers(tf):
    tf.Variable([1.0, 2.0], name="b")
    with tf.device("/cpu:0"):
        tf.Variable(3, name="a", use_resource=True)
    tf.Variable([4], name="loose", validate_shape=False)
    graph, seen = tf.get_default_graph(), []
    for options in [
        {},
        {"sharded": True, "max_to_keep": None, "name": "other"},
        {"reshape": True},
        {"write_version": tf.train.SaverDef.V1, "sharded": True},
    ]:
        count, version = len(graph.get_operations()), graph.version
        saver = tf.train.Saver(**options)
        # The NoOp that TensorFlow adds to a group for each device is counted, but not made.
        made = [op for op in graph.get_operations()[count:] if "/NoOp" not in op.name]
        ops = " ".join(op.name + "=" + op.type for op in made)
        seen.append([ops, graph.version - version, saver.as_saver_def().SerializeToString()])
    return seen


@in_empty_folder
def keeps_the_latest(tf):
    step = tf.Variable(7, name="step")
    saver, session = started(tf, max_to_keep=2)
    paths = [saver.save(session, "run/m", number) for number in [1, 2, 2, step]]
    paths.append(saver.save(session, "run/m", 9, write_state=False, write_meta_graph=False))
    seen = [paths, saver.last_checkpoints, sorted(os.listdir("run")), text("run/checkpoint")]
    state = tf.train.get_checkpoint_state("run")
    resumed = tf.train.Saver(max_to_keep=2, pad_step_number=True)
    resumed.recover_last_checkpoints(list(state.all_model_checkpoint_paths))
    resumed.save(session, "run/m", 10, latest_filename="other")
    return [
        seen,
        [tf.train.latest_checkpoint("run", name) for name in [None, "other", "none"]],
        [tf.train.checkpoint_exists("run/m-%d" % number) for number in [2, 7]],
        [resumed.last_checkpoints, tf.train.get_checkpoint_state("nowhere")],
    ]


@in_empty_folder
def keeps_all(tf):
    tf.Variable(0)
    saver, session = started(tf, max_to_keep=0)
    for step in range(3):
        saver.save(session, "./m", step, write_meta_graph=False)
    tf.train.update_checkpoint_state(".", "./gone", ["./m-1"], latest_filename="stale")
    stale = [text("stale"), tf.train.latest_checkpoint(".", "stale")]
    return saver.last_checkpoints, sorted(os.listdir(".")), text("checkpoint"), stale


@in_empty_folder
def renames_and_reshapes(tf):
    old = tf.Variable([[1, 2], [3, 4]], name="old")
    saver, session = started(tf, var_list={"kept/as": old})
    saver.save(session, "./m")
    flat = tf.Variable([0, 0, 0, 0], name="flat")
    strict = outcome(lambda: tf.train.Saver({"kept/as": flat}).restore(session, "./m"))
    tf.train.Saver({"kept/as": flat}, reshape=True).restore(session, "./m")
    reader = tf.train.NewCheckpointReader("./m")
    facts = [reader.debug_string(), reader.has_tensor("old"), tf.train.list_variables(".")]
    return strict, session.run(flat), facts, outcome(lambda: reader.get_tensor("old"))


@in_empty_folder
def misuse(tf):
    session, Saver = tf.Session(), tf.train.Saver
    empty, deferred = Saver(allow_empty=True), Saver(defer_build=True)
    seen = [outcome(Saver), empty.save(session, "./m"), empty.restore(session, "./m")]
    x = tf.Variable(1.0, name="x")
    seen.append(outcome(lambda: deferred.save(session, "./m")))
    deferred.build()
    seen.append(outcome(lambda: deferred.save(session, "./m")))
    session.run(x.initializer)
    return seen + [
        outcome(action)
        for action in [
            lambda: deferred.save(session, "./m"),
            lambda: deferred.save(session, "two/levels/m"),
            lambda: deferred.save(session, "checkpoint"),
            lambda: deferred.save(session, "./m", latest_filename="a/b"),
            lambda: deferred.save(None, "./m"),
            lambda: deferred.restore(session, None),
            lambda: deferred.restore(session, "./none"),
            lambda: Saver({"y": x}).restore(session, "./m"),
            lambda: Saver({"x": tf.Variable(1)}).restore(session, "./m"),
            lambda: Saver([x, x]),
            lambda: Saver({"a": x, "b": x}),
            lambda: Saver([tf.constant(1)]),
            lambda: Saver(x),
            lambda: Saver([x], defer_build=True),
            lambda: tf.train.NewCheckpointReader("./none"),
        ]
    ]


@in_empty_folder
def initializes_from_a_checkpoint(tf):
    saved = {"old/a": tf.Variable([1.0]), "old/in/b": tf.Variable([2.0]), "c": tf.Variable([3.0])}
    saver, session = started(tf, var_list=saved)
    saver.save(session, "run/m")
    variables = [tf.get_variable(name, [1]) for name in ["new/a", "new/in/b", "top/c", "named"]]
    variables.append(tf.Variable([0.0], use_resource=True))
    version = tf.get_default_graph().version
    tf.train.init_from_checkpoint("run", {"old/": "new/", "/": "top/", "c": "named"})
    tf.train.init_from_checkpoint("run/m", {"old/a": variables[-1]})
    nodes = tf.get_default_graph().version - version
    session.run(tf.variables_initializer(variables))
    wrong = [{"none": variables[0]}, {"c": tf.Variable(1.0)}, {"c": "new/"}, {"x/": "new/"}]
    failures = [outcome(lambda x=x: tf.train.init_from_checkpoint("run", x)) for x in wrong]
    return session.run(variables), nodes, failures


CASES = [
    Scenario(nodes_of_savers),
    Scenario(keeps_the_latest),
    Scenario(keeps_all),
    Scenario(renames_and_reshapes),
    Scenario(misuse),
    Scenario(initializes_from_a_checkpoint),
    Op(
        "string_join",
        lambda tf, x: tf.string_join([x, "b", x], "-"),
        np.array([b"a", b""], object),
    ),
]

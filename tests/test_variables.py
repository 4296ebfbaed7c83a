"""When variables are read and written. TensorFlow races in many of these, so it is no oracle."""

import gc
import random
import threading
import weakref

import numpy as np
import pytest

from tensorlet import tf

pytestmark = pytest.mark.usefixtures("backend")


def started():
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    return session


def plain(values):
    return [np.asarray(value).tolist() for value in values]


def through_host_op(x):
    return tf.reshape(tf.unique(tf.reshape(x, [-1]))[0], tf.shape(x))


def through_half_floats(x):
    return tf.cast(tf.cast(x, tf.float16), x.dtype.base_dtype)


def through_computed_size(x):
    """The size comes from data, so the program must stop to learn it."""
    ones = tf.ones([tf.cast(tf.reduce_max(x) * 0 + 1, tf.int32)], x.dtype.base_dtype)
    return x * tf.reduce_sum(ones)


COPIES = [lambda x: x + 0, through_host_op, through_half_floats, through_computed_size]


@pytest.fixture(params=COPIES)
def copy(request):
    """Reads a value, in one program or in each of the ways that split a plan into several."""
    return request.param


def test_a_fetched_variable_is_read_last_and_the_loss_first(copy):
    w = tf.Variable(4.0)
    loss = w * w
    [(grad, _)] = tf.train.GradientDescentOptimizer(0.25).compute_gradients(loss)
    train = tf.train.GradientDescentOptimizer(0.25).apply_gradients([(copy(grad), w)])
    session, late = started(), copy(copy(copy(w))) + w
    assert session.run([loss, w, tf.identity(w), late, train]) == [16, 2, 2, 8, None]
    assert session.run([train, late, w, loss]) == [None, 4, 1, 4]


def test_a_read_sees_exactly_the_writes_among_its_ancestors(copy):
    v = tf.Variable(1.0)
    write = v.assign(copy(v) + 1)
    with tf.control_dependencies([write]):
        after = copy(v * 10)
    unordered = copy(copy(copy(v))) * v
    session = started()
    assert session.run([after, unordered]) == [20, 1]
    assert session.run([unordered, after]) == [4, 30]


def test_an_assignments_output_is_the_variable(copy):
    v = tf.Variable(0.0)
    first = v.assign(1.0)
    between = copy(first)
    second = tf.assign_add(first, between + 1)
    with tf.control_dependencies([second]):
        later = copy(first)
    assert started().run([first, between, second, later]) == [3, 1, 3, 3]


def test_unordered_writes_apply_in_creation_order(copy):
    v = tf.Variable(0.0)
    slow = v.assign(copy(copy(v + 5)))
    quick = v.assign_add(1.0)
    session = started()
    assert session.run([quick, slow, v]) == [6, 6, 6]
    assert session.run([slow.op, quick.op, v]) == [None, None, 12]


def test_two_variables_swap(copy):
    a, b = tf.Variable([1.0, 2.0]), tf.Variable([3.0, 4.0])
    swap = tf.group(a.assign(b), b.assign(copy(a)))
    session = started()
    assert plain(session.run([a, b, swap])) == [[3, 4], [1, 2], None]
    assert plain(session.run([a, b, swap])) == [[1, 2], [3, 4], None]


@pytest.mark.parametrize("seed", range(25))
def test_random_reads_and_writes_follow_the_rules(seed):
    """Each step adds to one variable what it reads from another, after some earlier steps."""
    choose = random.Random(seed)
    variables = [tf.Variable(float(i + 1)) for i in range(3)]
    steps, outputs = [], []
    for _ in range(7):
        source, target = choose.randrange(3), choose.choice([0, 1, 2, None])
        after = choose.sample(range(len(steps)), min(len(steps), choose.randrange(3)))
        with tf.control_dependencies([outputs[i] for i in after]):
            value = choose.choice(COPIES)(choose.choice(COPIES)(variables[source] % 7 + 1))
        outputs.append(value if target is None else variables[target].assign_add(value))
        steps.append((source, target, {*after}.union(*[steps[i][2] for i in after])))

    session, start = started(), [1, 2, 3]
    for _ in range(2):
        # For each variable, its value after each step that writes it. -1 is the run's start.
        history, reads = [{-1: value} for value in start], []
        for i, (source, target, ancestors) in enumerate(steps):
            reads.append(history[source][max(history[source].keys() & {-1, *ancestors})] % 7 + 1)
            if target is not None:
                history[target][i] = history[target][max(history[target])] + reads[i]
        start = [values[max(values)] for values in history]
        expected = [reads[i] if step[1] is None else start[step[1]] for i, step in enumerate(steps)]
        assert session.run(outputs) == expected
        assert session.run(variables) == start


def test_a_variable_takes_its_own_transpose():
    start = np.arange(400.0).reshape(20, 20)
    v = tf.Variable(start)
    np.testing.assert_array_equal(started().run(v.assign(tf.transpose(v))), start.T)


def test_a_fetched_array_is_the_callers_own(copy):
    v = tf.Variable([1.0, 2.0])
    step = v.assign_add(copy(v))
    session = started()
    before, after = session.run(v), session.run(step)
    session.run(step)
    assert plain([before, after]) == [[1, 2], [2, 4]]
    session.run(step)[:] = session.run(v)[:] = -1
    assert session.run(v).tolist() == [8, 16]


def test_a_fed_array_is_neither_kept_nor_written():
    v, fed = tf.Variable([0.0, 0.0]), np.ones(2, np.float32)
    session = tf.Session()
    v.load(fed, session)
    session.run(v.assign_add([1, 1]))
    assert fed.tolist() == [1, 1]
    fed[:] = 7
    assert session.run(v).tolist() == [2, 2]


def test_feeding_a_variable_leaves_it_unchanged(copy):
    v = tf.Variable(1.0)
    doubled, session = copy(v) * 2, started()
    assert session.run([doubled, v], {v: 5}) == [10, 5]
    assert session.run(doubled) == 2


def test_a_failure_undoes_no_write_and_makes_none(copy):
    count, table = tf.Variable(0), tf.Variable([0.0, 0.0])
    rows = tf.placeholder(tf.int32, [None])
    with tf.control_dependencies([count.assign_add(1)]):
        update = tf.scatter_add(table, copy(rows), 1.0)
    session = started()
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"indices\[1\] = 2 is not in \[0, 2\)"
    ):
        session.run(update, {rows: [0, 2]})
    assert plain(session.run([count, table])) == [1, [0, 0]]


def test_a_bad_row_changes_neither_a_variable_nor_its_slot():
    table = tf.Variable([1.0, 1.0])
    grad = tf.IndexedSlices(tf.ones([2]), tf.constant([0, 5]))
    step = tf.train.MomentumOptimizer(0.1, 0.9).apply_gradients([(grad, table)])
    session = started()
    with pytest.raises(tf.errors.InvalidArgumentError, match="SparseApplyMomentum"):
        session.run(step)
    assert plain(session.run(tf.global_variables())) == [[1, 1], [0, 0]]


def test_one_run_initializes_variables_from_each_other(copy):
    a = tf.Variable(tf.truncated_normal([3]))
    b = tf.Variable(copy(a) * 0 + a * 2)
    c = tf.Variable(b.initialized_value() + a)
    session, drawn = tf.Session(), []
    for _ in range(2):
        session.run(tf.global_variables_initializer())
        first, second, third = session.run([a, b, c])
        assert plain([second, third]) == plain([first * 2, first * 3])
        drawn.append(first.tolist())
    assert drawn[0] != drawn[1]


def test_plans_follow_a_variable_that_changes_size(copy):
    v = tf.Variable([1.0], validate_shape=False)
    total = tf.reduce_sum(copy(v))
    grow = tf.assign(v, tf.concat([v, [total + 1]], 0), validate_shape=False)
    with tf.control_dependencies([grow]):
        after = tf.reduce_sum(copy(v))
    late = tf.reduce_sum(copy(copy(v)) + v)
    session = started()
    seen = [[*session.run([after, late]), session.run(total)] for _ in range(3)]
    assert seen == [[3, 2, 3], [7, 6, 7], [15, 14, 15]]


def test_a_size_is_read_from_a_variable_that_changes():
    n = tf.Variable(1)
    before, after = tf.ones([n]), tf.ones([n.assign_add(1)])
    session = started()
    assert [[len(x) for x in session.run([after, before])] for _ in range(2)] == [[2, 1], [3, 2]]


def test_an_uninitialized_variable_is_named(copy):
    v = tf.Variable(1.0, name="weights")
    read, session = copy(v), tf.Session()
    with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized value weights"):
        session.run(read)
    session.run(v.initializer)
    assert session.run(read) == 1


def test_each_session_has_its_own_values():
    step = tf.Variable(0).assign_add(1)
    first, second = started(), started()
    assert [first.run(step), first.run(step), second.run(step)] == [1, 2, 1]


def test_threads_lose_no_update():
    v = tf.Variable(np.zeros(100))
    step, session = v.assign_add(np.ones(100)).op, started()
    threads = [
        threading.Thread(target=lambda: [session.run(step) for _ in range(200)]) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (session.run(v) == 800).all()


def test_an_optimizers_updates_are_one_program(monkeypatch, capsys):
    w, table = tf.Variable(1.0, name="w"), tf.Variable([1.0, 2.0], name="table")
    rows = tf.placeholder(tf.int32, [None])
    step = tf.train.AdagradOptimizer(0.1).minimize(w * tf.gather(table, rows + 1))
    session = started()
    monkeypatch.setenv("TENSORLET_DEBUG", "1")
    session.run(step, {rows: [0, 0]})
    [program] = [line for line in capsys.readouterr().err.splitlines() if "ApplyAdagrad" in line]
    assert "update_w/ApplyAdagrad" in program and "update_table/SparseApplyAdagrad" in program


def test_threads_share_variables_but_not_scopes():
    found = []

    def look():
        found.append(tf.get_variable_scope().name)
        with tf.variable_scope("a", reuse=True):
            found.append(tf.get_variable("v"))

    with tf.variable_scope("a"):
        v = tf.get_variable("v", [1])
        thread = threading.Thread(target=look)
        thread.start()
        thread.join()
    assert found == ["", v]


def test_a_dropped_graph_is_freed():
    def train():
        with tf.Graph().as_default() as graph, tf.variable_scope("a"):
            tf.get_variable_scope().set_initializer(tf.ones([2]))
            v = tf.get_variable("v")
            tf.get_variable_scope().set_initializer(None)
            step = tf.train.AdamOptimizer().minimize(v * tf.random_normal([2]))
            started().run(step)
            tf.get_variable_scope().set_initializer(v)
        return weakref.ref(graph)

    graph = train()
    gc.collect()
    assert graph() is None


def test_what_is_not_implemented_raises():
    with pytest.raises(NotImplementedError, match="partitioner"):
        tf.get_variable("v", [1], partitioner=lambda shape, dtype: [1])


def test_a_first_value_outlives_a_later_failure(backend):
    v, index = tf.Variable([1, 2]), tf.placeholder(tf.int32, [])
    with tf.control_dependencies([v.initializer]):
        picked = tf.gather(v, index)
    with tf.Session() as session:
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(picked, {index: 2})
        assert session.run(v).tolist() == [1, 2]

"""Branches and loops. Their nodes are not TensorFlow's, so only values are compared."""

import numpy as np
from oracle.cases.variables import started
from oracle.table import Scenario, Values, numbers, outcome

X, W, STEPS = numbers(2, 3), numbers(3, 3), numbers(4, 2, 3)
N = np.int32(3)


def branch(tf, x, w, p):
    return tf.cond(p, lambda: tf.tanh(tf.matmul(x, w)), lambda: x * x)


def nested_branches(tf, x, w):
    def inner():
        return tf.cond(tf.reduce_sum(w) > 100, lambda: x + 1, lambda: tf.exp(x) * w[0])

    return tf.cond(tf.reduce_sum(x * x) > 0, inner, lambda: x)


def counted(tf, x, w, n):
    def body(i, h):
        return i + 1, tf.tanh(tf.matmul(h, w)) + tf.cast(i, h.dtype)

    return tf.while_loop(
        lambda i, h: i < n, body, [0, x], [tf.TensorShape([]), tf.TensorShape(None)]
    )


def until_large(tf, x):
    return tf.while_loop(lambda h: tf.reduce_sum(h * h) < 100, lambda h: h * 1.5, [x])


def capped(tf, x):
    return tf.while_loop(
        lambda h: tf.reduce_sum(h * h) < 1e6, lambda h: h * 2, [x], maximum_iterations=3
    )


def growing(tf, x):
    shapes = [tf.TensorShape([]), tf.TensorShape(None)]
    body = lambda i, h: (i + 1, tf.concat([h, tf.sin(h)], 0))  # noqa: E731
    return tf.while_loop(lambda i, h: i < 3, body, [0, x], shapes)[1]


def branch_in_loop(tf, x, w):
    def body(i, h):
        return i + 1, tf.cond(tf.equal(i % 2, 0), lambda: tf.sin(h * w[0]), lambda: h * h)

    return tf.while_loop(
        lambda i, h: i < 4, body, [0, x], [tf.TensorShape([]), tf.TensorShape(None)]
    )[1]


def loop_in_branch(tf, x, w, p):
    return tf.cond(p, lambda: counted(tf, x, w, 2)[1], lambda: x * 2)


def nested_loops(tf, x, w):
    shapes = [tf.TensorShape([]), tf.TensorShape(None)]
    body = lambda i, h: (i + 1, counted(tf, h, w, i + 1)[1] * x)  # noqa: E731
    return tf.while_loop(lambda i, h: i < 3, body, [0, x], shapes)[1]


def array_in_loop(tf, steps, x):
    rows = tf.TensorArray(x.dtype, 4).unstack(steps)

    def body(i, out):
        return i + 1, out.write(i, rows.read(i) * x)

    out = tf.TensorArray(x.dtype, 0, dynamic_size=True)
    return tf.while_loop(lambda i, out: i < 4, body, [0, out])[1].stack()


def array_ops(tf, x, w):
    array = tf.TensorArray(x.dtype, 2, infer_shape=False, clear_after_read=False).split(w, [1, 2])
    other = tf.TensorArray(x.dtype, 3, clear_after_read=False).scatter([2, 0], x).write(1, w[0])
    return array.concat(), array.read(1) * 2, other.gather([0, 1, 0]), other.stack(), other.size()


def lookups(tf, table, ids):
    return tf.map_fn(lambda i: tf.sin(tf.gather(table, i)), ids, table.dtype)


def variables_in_branches(tf):
    v, p = tf.Variable(1.0), tf.placeholder(tf.bool, [])
    changed = tf.cond(p, lambda: v.assign_add(2.0), lambda: v * 10)
    session = started(tf)
    return [[session.run(changed, {p: side}), session.run(v)] for side in (True, False, True)]


def variables_in_loops(use_resource):
    def run(tf):
        v = tf.Variable(1.0, use_resource=use_resource)

        def body(i):
            with tf.control_dependencies([v.assign_add(tf.cast(i, tf.float32))]):
                return i + 1

        done = tf.while_loop(lambda i: i < 5, body, [0], parallel_iterations=1)
        session = started(tf)
        return [[session.run(done), session.run(v)] for _ in range(2)]

    return Scenario(run, f"variables_in_loops_{use_resource}")


def training_through_a_loop(use_resource):
    def run(tf):
        w = tf.Variable(W / 2, use_resource=use_resource)
        states = tf.scan(lambda h, x: tf.tanh(tf.matmul(h, w) + x), STEPS, tf.zeros([2, 3]))
        loss = tf.reduce_mean(states**2)
        train = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
        session = started(tf)
        return [session.run([loss, train])[0] for _ in range(3)], session.run(w)

    return Scenario(run, f"training_through_a_loop_{use_resource}")


def random_in_a_loop(tf):
    drawn = tf.map_fn(
        lambda x: x + tf.random_uniform([], seed=3), tf.zeros([4]), parallel_iterations=1
    )
    session = tf.Session()
    return session.run(drawn), session.run(drawn)


def an_idle_branch_does_not_fail(tf):
    i = tf.placeholder(tf.int32, [])
    safe = tf.cond(i < 3, lambda: tf.gather([1, 2, 3], i), lambda: 12 // (i - 1))
    return [tf.Session().run(safe, {i: value}) for value in (1, 7)]


def effects_of_branches_in_a_loop(tf):
    v, table = tf.Variable(0.0), tf.constant([1.0, 2.0, 4.0])

    def body(i, total):
        def inside():
            drawn = tf.random_uniform([], seed=3) * tf.gather(table, i)
            return tf.cond(i > 0, lambda: v.assign_add(drawn) + 0, lambda: drawn)

        return i + 1, total + tf.cond(i < 3, inside, lambda: tf.cast(12 // (i - 2), tf.float32))

    def pure(i):
        drawn = tf.cond(tf.equal(i % 2, 1), lambda: tf.random_uniform([], seed=4), lambda: 0.0)
        return drawn + tf.cond(i < 3, lambda: tf.gather(table, i), lambda: -1.0)

    def counting(i):
        with tf.control_dependencies([tf.cond(i > 1, lambda: v.assign_add(1.0), lambda: 0.0)]):
            return i + 1

    loops = [
        tf.while_loop(lambda i, total: i < 6, body, [0, 0.0], parallel_iterations=1),
        tf.map_fn(pure, tf.range(6), tf.float32, parallel_iterations=1),
        tf.while_loop(lambda i: i < 5, counting, [0], parallel_iterations=1),
        tf.map_fn(lambda i: tf.cond(i > 1, lambda: table[i], lambda: 0.0), tf.range(4), tf.float32),
    ]
    session = started(tf)
    return [[outcome(lambda x=x: session.run(x)), session.run(v)] for x in loops]


def array_writes_in_loops(tf):
    def written(size, trips, place, value=lambda i: [i, 2 * i], dtype=tf.int32):
        def body(i, out):
            return i + 1, out.write(place(i), value(i))

        first = tf.TensorArray(dtype, size)
        return tf.while_loop(lambda i, out: i < trips, body, [0, first])[1].stack()

    words = tf.TensorArray(tf.string, 2).unstack([b"a", b"b"])
    stacks = [
        written(3, 3, lambda i: 2 - i),
        written(3, 2, lambda i: i),
        written(0, 0, lambda i: i),
        written(2, 2, lambda i: i, lambda i: words.read(1 - i), tf.string),
        written(2, 3, lambda i: i),
        written(3, 3, lambda i: i // 2),
    ]
    return [outcome(lambda x=x: tf.Session().run(x)) for x in stacks]


def unstacked_arrays_read_in_loops(tf):
    def read(array):
        return outcome(lambda: tf.Session().run(tf.map_fn(array.read, tf.range(3))))

    growing = tf.TensorArray(tf.int32, 0, dynamic_size=True)
    rebuilt = tf.TensorArray(tf.int32, handle=growing.handle, flow=growing.flow)
    results = [read(x.unstack([1, 2, 3])) for x in (rebuilt, tf.TensorArray(tf.int32, 2))]
    short = tf.TensorArray(tf.int32, 3).unstack([1, 2])
    with tf.control_dependencies([short.write(2, 7).flow]):
        return [*results, read(short)]


def an_unused_result_needs_no_feed(tf):
    unfed = tf.placeholder(tf.float32, [])
    i, _ = tf.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x + unfed), [0, 0.0])
    return tf.Session().run(i)


def cases(tf):
    i = tf.placeholder(tf.int32, [])
    pairs = [(i < 1, lambda: tf.constant(10)), (i < 3, lambda: i * 2)]
    both = tf.case(pairs, lambda: -i), tf.switch_case(i, [lambda: i + 5, lambda: i + 7])
    exclusive, session = tf.case(pairs, lambda: -i, exclusive=True), tf.Session()
    return [session.run(both, {i: n}) for n in (0, 1, 5)], outcome(
        lambda: session.run(exclusive, {i: 0})
    )


def mistakes(tf):
    x, inside, session = tf.constant([1.0]), [], tf.Session()
    tf.while_loop(lambda i: i < 2, lambda i: inside.append(i + 1) or inside[0], [0])
    twice = tf.TensorArray(tf.float32, 1).write(0, 1.0).write(0, 2.0).stack()
    beyond = tf.map_fn(lambda i: tf.gather(x, i), tf.range(3), tf.float32)
    actions = [
        lambda: tf.cond(True, lambda: x, lambda: x),
        lambda: tf.cond(x[0] > 0, lambda: x, lambda: 1),
        lambda: tf.while_loop(lambda h: True, lambda h: tf.concat([h, h], 0), [x]),
        lambda: session.run(inside[0]),
        lambda: session.run(twice),
        lambda: session.run(beyond),
    ]
    return [outcome(action) for action in actions]


def loop(name, build, *inputs):
    return Values(name, build, *inputs, orders=1, tolerance=1e-5)  # errors grow with each trip


CASES = [
    Values("cond_true", branch, X, W, True),
    Values("cond_false", branch, X, W, False),
    Values("cond_nested", nested_branches, X, W),
    Values(
        "cond_of_lists",
        lambda tf, x, p: tf.cond(p, lambda: [x, x[0]], lambda: [-x, x[1]]),
        X,
        False,
    ),
    Values(
        "cond_sparse_gradient",
        lambda tf, w, p: tf.cond(p, lambda: tf.gather(w, [0]), lambda: tf.gather(w, [2])),
        W,
        True,
    ),
    loop("while_counted", counted, X, W, N),
    loop("while_no_trips", counted, X, W, np.int32(0)),
    loop("while_until", until_large, X),
    loop("while_capped", capped, X),
    Values("while_growing", growing, X, gradient=False),  # TensorFlow cannot build it
    loop("cond_in_while", branch_in_loop, X, W),
    loop("while_in_cond", loop_in_branch, X, W, True),
    loop("while_in_idle_cond", loop_in_branch, X, W, False),
    loop("while_nested", nested_loops, X, W),
    loop("array_in_while", array_in_loop, STEPS, X),
    Values("array_ops", array_ops, X, W, declare=["rank"], orders=1),
    loop("map_fn", lambda tf, s, w: tf.map_fn(lambda x: tf.matmul(x, w), s), STEPS, W),
    loop(
        "map_fn_nested",
        lambda tf, s: tf.map_fn(lambda x: tf.map_fn(lambda y: y * x[0], x), s),
        STEPS,
    ),
    loop(
        "map_fn_of_pairs", lambda tf, s: tf.map_fn(lambda x: (x[0] * x[1], x[0]), (s, s + 1)), STEPS
    ),
    loop("map_fn_lookups", lookups, W, np.array([[0, 2], [2, 2]], "int32")),
    loop("scan", lambda tf, s: tf.scan(lambda a, x: tf.sin(a) * x, s), STEPS),
    loop(
        "scan_reversed",
        lambda tf, s, x: tf.scan(lambda a, r: a * r + 1, s, x, reverse=True),
        STEPS,
        X,
    ),
    loop("foldl", lambda tf, s: tf.foldl(lambda a, x: a * 0.5 + x * a, s), STEPS),
    loop("foldr", lambda tf, s, x: tf.foldr(lambda a, r: tf.cos(a) + r, s, x), STEPS, X),
    Scenario(variables_in_branches),
    *map(variables_in_loops, (False, True)),
    *map(training_through_a_loop, (False, True)),
    Scenario(random_in_a_loop),
    Scenario(an_idle_branch_does_not_fail),
    Scenario(an_unused_result_needs_no_feed),
    Scenario(effects_of_branches_in_a_loop),
    Scenario(array_writes_in_loops),
    Scenario(unstacked_arrays_read_in_loops),
    Scenario(cases),
    Scenario(mistakes),
]

import numpy as np
from oracle.table import Scenario, outcome


def facts(tf, *tensors):
    described = [[x.name, x.op.type, x.dtype.name, str(x.shape)] for x in tensors]
    return described, tf.get_default_graph().version


def outcomes(session, *fetches):
    return [outcome(lambda fetch=fetch: session.run(fetch)) for fetch in fetches]


def nodes_of_queues(tf):
    with tf.name_scope("outer"):
        queue = tf.FIFOQueue(3, [tf.float32, tf.string], [[2], []])
    loose = tf.RandomShuffleQueue(3, 1, tf.int32)
    ops = [queue.enqueue([[1, 2], "a"]), queue.enqueue_many([[[1, 2]], ["a"]]), queue.close()]
    tensors = queue.dequeue() + queue.dequeue_many(2) + queue.dequeue_up_to(2, name="some")
    tensors += [queue.size(), queue.is_closed(), queue.queue_ref]
    return [
        [[op.name, op.type] for op in ops],
        [queue.name, [str(shape) for shape in queue.shapes + loose.shapes]],
        facts(tf, loose.dequeue(), loose.dequeue_many(2), *tensors),
    ]


def first_in_first_out(tf):
    queue = tf.FIFOQueue(9, [tf.int32, tf.string, tf.string], [[2], [], [1]])
    one = queue.enqueue([[1, 2], "a\0", ["x"]])
    many = queue.enqueue_many([np.arange(8).reshape(4, 2), list("bcde"), [["y"]] * 4])
    close, some = queue.close(), queue.dequeue_up_to(3)
    return outcomes(
        tf.Session(),
        *[one, many, one, queue.size(), queue.dequeue(), queue.dequeue_many(0), some],
        *[queue.is_closed(), close, queue.is_closed(), close, queue.close(True), one, many],
        *[queue.dequeue_many(3), queue.size(), some, some, queue.dequeue()],
    )


def elements_of_any_shape(tf):
    queue = tf.FIFOQueue(-1, "float")
    puts = [queue.enqueue(1.0), queue.enqueue([[2, 3]]), queue.enqueue([4, 5])]
    take = queue.dequeue()
    return outcomes(tf.Session(), *puts, queue.dequeue_many(1), take, take, take)


def named_components(tf):
    queue = tf.FIFOQueue(3, [tf.int32, tf.bool], names=["b", "a"])
    return outcomes(tf.Session(), queue.enqueue({"a": True, "b": 2}), queue.dequeue())


def shared_names(tf):
    first, second = (tf.FIFOQueue(3, tf.int32, shared_name="q") for _ in range(2))
    other = tf.FIFOQueue(3, tf.float32, shared_name="q")
    session = tf.Session()
    seen = outcomes(session, first.enqueue(7), second.size(), other.size())
    return seen + outcomes(tf.Session(), second.size())


def shuffled_order(tf):
    tf.set_random_seed(5)
    seen = []
    for options in [{}, {"seed": 3}, {"shared_name": "q"}]:
        queue = tf.RandomShuffleQueue(20, 4, tf.int32, [[]], **options)
        fill, some = queue.enqueue_many([list(range(12))]), queue.dequeue_up_to(5)
        steps = [fill, queue.dequeue(), some, queue.close(), queue.dequeue_many(7), some, some]
        seen.append(outcomes(tf.Session(), *steps))
    return seen


def refused_while_building(tf):
    queue = tf.FIFOQueue(3, [tf.int32, tf.int32], [[2], []])
    named = tf.FIFOQueue(3, tf.int32, names="a")
    actions = [
        lambda: tf.FIFOQueue(3, tf.int32, [[None]]),
        lambda: tf.FIFOQueue(3, tf.int32, [[], []]),
        lambda: tf.FIFOQueue(3, tf.int32, 2),
        lambda: tf.FIFOQueue(3, tf.int32, names=["a", "b"]),
        lambda: queue.enqueue([[1], 1]),
        lambda: queue.enqueue([[1, 2], 0.5]),
        lambda: queue.enqueue({"a": 1}),
        lambda: queue.enqueue_many([[[1, 2]], [1, 2]]),
        lambda: queue.enqueue_many([[[1, 2]], 1]),
        lambda: queue.dequeue_many(-1),
        lambda: named.enqueue(1),
        lambda: named.enqueue({"b": 1}),
    ]
    return [outcome(action) for action in actions]


def refused_while_running(tf):
    queue = tf.FIFOQueue(3, [tf.int32, tf.int32], [[2], []])
    x, y = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
    runs = [
        (queue.enqueue([x, y]), [1], 1),
        (queue.enqueue([x]), [1, 2], 1),
        (queue.enqueue_many([x, y]), [[1, 2]], [1, 2]),
        (queue.enqueue_many([x, y]), [[1]], [1]),
        (queue.dequeue_many(x), -1, 0),
        (tf.RandomShuffleQueue(3, 3, tf.int32).size(), 0, 0),
    ]
    session = tf.Session()
    return [outcome(lambda r=run: session.run(r[0], {x: r[1], y: r[2]})) for run in runs]


CASES = [
    Scenario(nodes_of_queues),
    Scenario(first_in_first_out),
    Scenario(elements_of_any_shape),
    Scenario(named_components),
    Scenario(shared_names),
    Scenario(shuffled_order),
    Scenario(refused_while_building),
    Scenario(refused_while_running),
]

"""Programs that each make one mistake, and what the user must then be told.

A `{name}` in an expected text stands for the file and line that ends in the comment `# name`.
"""

from typing import NamedTuple

START = """\
import numpy as np
import tensorflow as tf
x = tf.placeholder(tf.float32, [None, 3], "x")  # x
y = tf.placeholder(tf.float32, [None, 2], "y")  # y
w = tf.Variable(tf.ones([3, 2]), name="w")  # w
logits = tf.matmul(x, w)  # logits
init = tf.global_variables_initializer()  # init
sess, X, Y = tf.Session(), np.ones((4, 3)), np.eye(2)[[0, 1, 1, 0]]
sess.run(init)
"""


class Mistake(NamedTuple):
    source: str
    kind: str
    expected: list[str]


ERRORS = {
    "not_fed": Mistake(
        "loss = tf.reduce_sum(logits - y)  # loss\nsess.run([logits, loss], {x: X})",
        "InvalidArgumentError",
        ["You must feed a value", "{y}", "needed by the fetch 'Sum' (Sum), made at {loss}"],
    ),
    "not_fed_after_building_twice": Mistake(
        "for _ in range(2):\n"
        "    z = tf.placeholder(tf.float32, [], 'z')\n"
        "    tf.summary.scalar('z', z)\n"
        "sess.run(tf.summary.merge_all(), {z: 1})",
        "InvalidArgumentError",
        ["placeholder tensor 'z'", "later made 'z_2', which is fed", "reset_default_graph()"],
    ),
    "ragged_feed": Mistake(
        "sess.run(logits, {x: [[1, 2, 3], [4]]})", "ValueError", ["from 1 to 3", "{x}", "Pad"]
    ),
    "closed_session": Mistake("sess.close()\nsess.run(w)", "RuntimeError", ["closed Session"]),
    "reset_inside_a_session": Mistake(
        "with sess:\n    tf.reset_default_graph()", "AssertionError", ["Leave the block first"]
    ),
    "two_graphs": Mistake(
        "tf.reset_default_graph()\nb = tf.zeros([2])  # b\nlogits + b",
        "ValueError",
        ["same graph", "{logits}", "{b}", "make them both again"],
    ),
    "array_of_another_dtype": Mistake(
        "tf.add(X, x)  # here",
        "TypeError",
        ["operand 1 is float64 [4,3], from 'Add/x' (Const), made at {here}", "2 is float32", "{x}"],
    ),
    "shapes_in_a_list": Mistake("tf.reduce_sum([x, y])", "ValueError", ["{x}", "{y}"]),
    "class_numbers_fed": Mistake(
        "sess.run(y, {y: [0, 1, 1, 0]})", "ValueError", ["(4,)", "(?, 2)", "{y}", "np.eye(2)"]
    ),
    "one_hot_fed": Mistake(
        "n = tf.placeholder(tf.int32, [None])\nsess.run(n, {n: Y})", "ValueError", ["argmax"]
    ),
    "unflattened_feed": Mistake(
        "sess.run(logits, {x: np.ones((4, 3, 1))})", "ValueError", ["np.reshape(value, (-1, 3))"]
    ),
    "one_example_fed": Mistake("sess.run(logits, {x: X[0]})", "ValueError", ["batch of one"]),
    "shapes_while_building": Mistake(
        "tf.matmul(logits, w)  # here",
        "ValueError",
        ["float32 [?,2]", "{logits}", "float32 [3,2]", "{w}", "a row for each column"],
    ),
    "dtypes": Mistake(
        "n = tf.constant([1, 2])  # n\nlogits * n",
        "TypeError",
        ["float32 [?,2]", "{logits}", "int32 [2]", "{n}", "tf.cast"],
    ),
    "shapes_while_running": Mistake(
        "error = logits - y  # error\nsess.run(error, {x: X, y: Y[:3]})",
        "InvalidArgumentError",
        ["{error}", "float32 [4,2], from 'MatMul'", "{logits}", "float32 [3,2], from 'y'", "{y}"],
    ),
    "shapes_in_cross_entropy": Mistake(
        "loss = tf.nn.softmax_cross_entropy_with_logits_v2(labels=y, logits=logits)  # loss\n"
        "sess.run(loss, {x: X, y: Y[:3]})",
        "InvalidArgumentError",
        ["{loss}", "{logits}", "{y}", "a row for each row"],
    ),
    "shapes_in_a_loss": Mistake(
        "tf.losses.mean_squared_error(x, logits)", "ValueError", ["{x}", "{logits}", "tf.one_hot"]
    ),
    "shapes_in_a_gradient": Mistake(
        "h = tf.tanh(logits)  # h\nsess.run(tf.gradients(h, w, grad_ys=y), {x: X, y: Y[:3]})",
        "InvalidArgumentError",
        ["the gradient of 'Tanh' (Tanh), made at {h}", "[3,2]", "[4,2]"],
    ),
    "shapes_in_a_loop": Mistake(
        "def step(total, row):\n    return total + row * y[:, 0]  # step\n"
        "sess.run(tf.foldl(step, x), {x: X, y: Y})",
        "InvalidArgumentError",
        ["{step}", "float32 [3]", "float32 [4]"],
    ),
    "index_out_of_range": Mistake(
        "i = tf.placeholder(tf.int32)\nrow = tf.gather(w, i)  # row\nsess.run(row, {i: 7})",
        "InvalidArgumentError",
        ["7 is not in [0, 3)", "{row}", "{w}"],
    ),
    "uninitialized": Mistake(
        "tf.Session().run(logits, {x: X})",
        "FailedPreconditionError",
        ["uninitialized value w", "{w}", "tf.global_variables_initializer()"],
    ),
    "optimizer_after_initializer": Mistake(
        "train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(logits))  # train\n"
        "sess.run(train, {x: X})",
        "FailedPreconditionError",
        ["variable was made at {train}", "after the initializer was made, at {init}"],
    ),
    "local_variables": Mistake(
        "_, mean = tf.metrics.mean(x)  # mean\nsess.run(mean, {x: X})",
        "FailedPreconditionError",
        ["{mean}", "tf.local_variables_initializer()"],
    ),
    "runners_not_started": Mistake(
        "batch = tf.train.batch([w], 2)  # batch\nsess.run(batch)",
        "FailedPreconditionError",
        ["{batch}", "tf.train.start_queue_runners()"],
    ),
    "reader_dies": Mistake(
        "with open('rows.csv', 'w') as file: file.write('1,2\\n3,oops\\n')\n"
        "_, line = tf.TextLineReader().read(tf.train.string_input_producer(['rows.csv']))\n"
        "row = tf.decode_csv(line, [[0.0], [0.0]])  # decode\n"
        "batch = tf.train.batch(row, 5)\n"
        "tf.train.start_queue_runners(sess)\n"
        "sess.run(batch)",
        "OutOfRangeError",
        ["OutOfRangeError: The input pipeline stopped on", "rows.csv:2", "'oops'", "{decode}"],
    ),
    "argmax_cuts_the_gradient": Mistake(
        "guess = tf.argmax(logits, 1)  # guess\n"
        "right = tf.cast(tf.equal(guess, tf.argmax(y, 1)), tf.float32)\n"
        "tf.train.AdamOptimizer().minimize(-tf.reduce_mean(right))",
        "ValueError",
        ["No gradients provided", "w:0", "stops at 'ArgMax' (ArgMax), made at {guess}"],
    ),
    "rounding_cuts_the_gradient": Mistake(
        "guess = tf.round(tf.sigmoid(logits))  # guess\n"
        "grads = tf.gradients(tf.reduce_sum(tf.square(guess - y)), [w])\n"
        "tf.train.AdamOptimizer().apply_gradients(zip(grads, [w]))",
        "ValueError",
        ["stops at 'Round' (Round), made at {guess}"],
    ),
    "loss_without_variables": Mistake(
        "loss = tf.reduce_sum(y - sess.run(logits, {x: X}))  # loss\n"
        "tf.train.AdamOptimizer().minimize(loss)",
        "ValueError",
        ["None of them is used by the loss", "{loss}"],
    ),
    "name_overwritten": Mistake(
        "for _ in range(2):\n    logits = sess.run(logits, {x: X})",
        "TypeError",
        ["invalid type", "overwrites the name with its own result"],
    ),
    "variable_exists": Mistake(
        "tf.get_variable('v', [2])  # first\ntf.get_variable('v', [2])  # second",
        "ValueError",
        ["Variable v already exists", "{first}", "{second}", "tf.reset_default_graph()"],
    ),
    "py_func_fails": Mistake(
        "value = tf.py_func(lambda: 1 / 0, [], tf.float32)  # value\nsess.run(value)",
        "UnknownError",
        ["ZeroDivisionError", "{value}"],
    ),
    "deep_in_the_program": Mistake(
        "def f(n):\n    return g(n - 1) if n else sess.run(logits)\n"
        "def g(n):\n    return [f(n)]\n"
        "tf.app.run(lambda _: f(20))",
        "InvalidArgumentError",
        ["You must feed a value", "{x}"],
    ),
}

# These are raised in the tests' own process, since their tracebacks hold nothing new.
MESSAGES = {
    "transposed_feed": Mistake("sess.run(x, {x: X.T})", "ValueError", ["np.transpose(value)"]),
    "ragged_column": Mistake(
        "import pandas\nsess.run(x, {x: pandas.Series([[1, 2, 3], [4, 5]])})",
        "ValueError",
        ["from 2 to 3"],
    ),
    "words_fed": Mistake("sess.run(y, {y: [[1, 'setosa']]})", "ValueError", ["'setosa'", "{y}"]),
    "iterator_fed": Mistake("sess.run(x, {x: map(abs, X)})", "TypeError", ["list(value)", "{x}"]),
    "tensor_fed": Mistake("sess.run(y, {y: logits})", "TypeError", ["tf.Tensor object", "{y}"]),
    "variable_fed": Mistake("sess.run(y, {y: w})", "ValueError", ["tf.Tensor object", "{y}"]),
    "dense_fed_for_sparse": Mistake(
        "s = tf.sparse_placeholder(tf.float32)  # s\nsess.run(s, {s: Y})",
        "ValueError",
        ["{s}", "tf.SparseTensorValue"],
    ),
    "key_overwritten": Mistake(
        "for x in X[0]: sess.run(logits, {x: x})", "TypeError", ["name overwritten"]
    ),
    "summary_overwritten": Mistake(
        "summary = tf.summary.scalar('a', 1.0)\nfor _ in range(2): summary = sess.run(summary)",
        "ValueError",
        ["overwrites the name with its own result"],
    ),
    "function_fetched": Mistake(
        "sess.run(tf.global_variables_initializer)", "TypeError", ["global_variables_initializer("]
    ),
    "fetch_of_another_graph": Mistake(
        "tf.Session(graph=tf.Graph()).run(logits)", "ValueError", ["{logits}", "under one graph"]
    ),
    "finalized": Mistake("x.graph.finalize()\nx + 1", "RuntimeError", ["Build every op before"]),
    "tensor_as_condition": Mistake("if x > 0: pass", "TypeError", ["tf.cond"]),
    "tensor_in_numpy": Mistake("np.mean(x)", "NotImplementedError", ["in place of NumPy's"]),
    "unknown_size": Mistake("tf.reshape(x, [x.shape[0], 3])", "TypeError", ["tf.shape(x)[i]"]),
    "none_as_size": Mistake("tf.reshape(x, [None, 3])", "TypeError", ["-1 in tf.reshape"]),
    "divided_size": Mistake(
        "tf.reshape(w, [6 / 2, 2])  # here", "TypeError", ["2 is float32 [2]", "{here}", "with //"]
    ),
    "tensor_in_a_static_shape": Mistake(
        "tf.get_variable('v', [tf.shape(x)[0]])", "TypeError", ["must be an integer or None"]
    ),
    "set_shape": Mistake(
        "logits.set_shape([4, 3])", "ValueError", ["(?, 2) and (4, 3)", "{logits}", "tf.reshape"]
    ),
    "number_as_name": Mistake("tf.placeholder(tf.float32, None, 3)", "TypeError", ["a string"]),
    "one_dependency": Mistake("tf.control_dependencies(init)", "TypeError", ["takes a list"]),
    "too_few_gradients": Mistake(
        "times = tf.custom_gradient(lambda a, b: (a * b, lambda grad: grad))\n"
        "tf.gradients(times(y, logits), w)  # here",
        "ValueError",
        ["for each input", "{here}"],
    ),
}

NANS = {
    "log_of_zero": Mistake(
        "logs = tf.log(y)  # log\nterms = y * logs  # product\n"
        "sess.run(tf.reduce_sum(terms * logits), {x: X, y: Y})",
        "InvalidArgumentError",
        ["first NaN came from 'mul' (Mul), made at {product}", "infinity", "{log}"],
    ),
    "in_a_gradient": Mistake(
        "length = tf.sqrt(tf.reduce_sum(tf.square(logits - 3)))  # length\n"
        "sess.run(tf.train.GradientDescentOptimizer(0.1).minimize(length), {x: X})",
        "InvalidArgumentError",
        ["first NaN came from the gradient of", "the gradient of 'Sqrt'", "{length}"],
    ),
    "in_a_loop": Mistake(
        "def step(total, row):\n    return tf.sqrt(total - row)  # step\n"
        "sess.run(tf.foldl(step, x), {x: X})",
        "InvalidArgumentError",
        ["(Sqrt), made at {step}"],
    ),
    "before_a_loop": Mistake(
        "roots = tf.sqrt(-x)  # roots\nsess.run(tf.foldl(tf.add, roots * 2), {x: X})",
        "InvalidArgumentError",
        ["(Sqrt), made at {roots}"],
    ),
    "fed": Mistake(
        "sess.run(logits, {x: X * np.nan})", "InvalidArgumentError", ["Found NaN in 'x'", "{x}"]
    ),
}

NORMALIZED = """\
training = tf.placeholder(tf.bool, [])
h = tf.layers.batch_normalization(logits, training=training)  # norm
train = tf.train.AdamOptimizer().minimize(tf.reduce_sum(h * h))
sess.run(tf.global_variables_initializer())
"""

WARNINGS = {
    "broadcast": Mistake(
        "t = tf.placeholder(tf.float32, [None])\n"
        "error = tf.layers.dense(x, 1) - t  # here\n"
        "train = tf.train.AdamOptimizer().minimize(tf.reduce_mean(error**2))\n"
        "sess.run(tf.global_variables_initializer())\n"
        "for n in 4, 3, 2: sess.run(train, {x: X[:n], t: Y[:n, 0]})",
        "MistakeWarning",
        ["{here}", "[4] and [4, 1] to [4, 4]"],
    ),
    "broadcast_on_one_line": Mistake(
        "loss = tf.square(tf.layers.dense(X, 1) - Y[:, 0])  # here\n"
        "sess.run(tf.global_variables_initializer())\n"
        "sess.run(tf.train.GradientDescentOptimizer(0.1).minimize(loss))",
        "MistakeWarning",
        ["{here}", "[4] and [4, 1] to [4, 4]"],
    ),
    "softmax_twice": Mistake(
        "p = tf.nn.softmax(logits)  # first\n"
        "loss = tf.losses.softmax_cross_entropy(y, p)  # second\n"
        "sess.run(loss, {x: X, y: Y}), sess.run(tf.gradients(loss, w), {x: X, y: Y})",
        "MistakeWarning",
        ["{second}", "twice", "{first}"],
    ),
    "fractions": Mistake(
        "n = tf.placeholder(tf.int32)  # n\n"
        "for _ in range(3): assert sess.run(n, {n: [1.0, 2.5]}).tolist() == [1, 2]  # run",
        "MistakeWarning",
        ["{run}", "2.5", "{n}"],
    ),
    "growth": Mistake(
        "for i in range(120):\n    sess.run(w.assign_add(tf.fill([3, 2], 1.0)))  # here",
        "MistakeWarning",
        ["{here}", "grows on every step"],
    ),
    "batch_norm": Mistake(
        NORMALIZED
        + "sess.run(train, {x: X, training: True})\nsess.run(h, {x: X, training: False})",
        "MistakeWarning",
        ["{norm}", "UPDATE_OPS"],
    ),
    "batch_norm_of_keras": Mistake(
        NORMALIZED.replace("layers.batch_normalization", "keras.layers.BatchNormalization()")
        + "sess.run(train, {x: X, training: True})\nsess.run(h, {x: X, training: False})",
        "MistakeWarning",
        ["{norm}", "layer.updates"],
    ),
    "batch_norm_evaluated_first": Mistake(
        NORMALIZED
        + "sess.run(h, {x: X, training: False})\nsess.run(train, {x: X, training: True})",
        "MistakeWarning",
        ["{norm}", "UPDATE_OPS"],
    ),
}

# Each is close to a mistake.
CORRECT = (
    NORMALIZED
    + """\
sess.run(h, {x: X, training: False})
sess.run(train, {x: X, training: True})
sess.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS), {x: X, training: True})
sess.run(h + 1, {x: X, training: False})
scores = logits[:, 0]
sess.run(tf.gradients(tf.abs(scores[:, None] - scores), w), {x: X})
sess.run(tf.gradients(tf.matmul(x, tf.ones([3, 1])) * tf.ones([4]), x), {x: X})
lengths = tf.reduce_sum(logits, 1)
pairs = tf.reduce_sum(logits, 1, keepdims=True) + lengths
pairs *= tf.square(tf.reshape(scores, [-1, 1])) - scores
sess.run([pairs, tf.gradients(pairs, w)], {x: X})
for built_before in [w * i for i in range(60)]:
    sess.run(built_before)
n = tf.placeholder(tf.int32)
sess.run(n, {n: Y})
for variable in [tf.Variable(0.0) for _ in range(120)]:
    sess.run(variable.assign(1))
roots = tf.sqrt(-x)
sess.run(tf.where(tf.is_nan(roots), x, roots), {x: X})
confident = -tf.reduce_sum(y * tf.log(tf.nn.softmax(logits * [1000, -1000])))
loss, (slope,) = sess.run([confident, tf.gradients(confident, w)], {x: X, y: Y})
assert np.isfinite(loss) and np.isfinite(slope).all()
"""
)

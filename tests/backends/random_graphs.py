"""Random graphs of public ops, with control flow, gradients and an optimizer.

Every step takes two matrices of one shape, and gives a third. Steps are smooth and well
conditioned, so that rounding cannot grow into a disagreement: whatever is discontinuous, such as a
predicate or the winner of a pool, depends only on what is fed.
"""

import numpy as np

from tensorlet import tf

FORMULAS = [
    lambda x, y: x + y,
    lambda x, y: x * tf.sigmoid(y),
    lambda x, y: tf.tanh(x) - y[:1],
    lambda x, y: x / (1 + tf.square(y)),
    lambda x, y: tf.nn.softplus(x),
    lambda x, y: tf.nn.elu(x) + tf.reduce_sum(y, 0),
    lambda x, y: tf.nn.softmax(x) * y,
    lambda x, y: tf.nn.log_softmax(x, axis=0),
    lambda x, y: tf.matmul(tf.matmul(tf.sin(x), tf.cos(y), transpose_b=True), tf.tanh(x)) / 50,
    lambda x, y: x - tf.reduce_mean(y, 1, keepdims=True),
    lambda x, y: tf.reshape(tf.transpose(x), tf.shape(y)),
    lambda x, y: tf.concat([x[:, 1:], y[::-1, :1]], 1),
    lambda x, y: tf.gather(x, tf.range(tf.shape(y)[0]) // 2),
    lambda x, y: tf.where(tf.is_finite(x), x, y),
    lambda x, y: tf.nn.sigmoid_cross_entropy_with_logits(labels=tf.sigmoid(y), logits=x),
    lambda x, y: y + tf.nn.softmax_cross_entropy_with_logits_v2(tf.sigmoid(y), x)[:, None] / 9,
    lambda x, y: tf.pad(x, [[1, 0], [0, 2]])[:-1, 2:] + tf.pad(y, [[0, 0], [1, 1]])[:, 1:-1],
    lambda x, y: tf.reduce_sum(tf.tanh(x[:, :, None] * y[:, None, :]), 1) / 9,
    lambda x, y: tf.matmul(tf.sin(x)[:, :, None], tf.cos(y)[:, None, :])[:, -1],
    lambda x, y: tf.einsum("ij,ik,lk->lj", tf.sin(x), tf.cos(y), tf.tanh(x)) / 99,
    lambda x, y: tf.nn.l2_normalize(2 + tf.sin(x), 1) * y,
    lambda x, y: tf.nn.batch_normalization(x, *tf.nn.moments(tf.sin(y), [0]), None, None, 1),
    lambda x, y: x - tf.reduce_logsumexp(y, 1, keepdims=True),
    lambda x, y: x * tf.reduce_prod(1 + tf.sin(y) / 9, 1, keepdims=True),
    lambda x, y: tf.pow(2 + tf.sin(x), tf.tanh(y)) - tf.log1p(tf.square(y)),
    lambda x, y: tf.erf(x) * tf.rsqrt(1 + tf.square(y)) + tf.atan(y),
    lambda x, y: tf.reduce_mean(tf.stack([x, y, tf.cos(x)], 1)[:, ::2], 1),
    lambda x, y: tf.add_n(tf.split(tf.concat([x, tf.tanh(y)], 0), 2)),
    lambda x, y: tf.reduce_mean(tf.reshape(tf.tile(x, [3, 1]), [3, -1, x.shape[1]]), 0) * y[-1:],
    lambda x, y: tf.reverse(x, [1]) + tf.matrix_band_part(y, 1, 2),
    lambda x, y: tf.cast(tf.cast(x, tf.float64) * 3, x.dtype) - tf.stop_gradient(y) + y / 2,
]
# A large epsilon keeps a gradient that is all rounding error from becoming a whole step.
OPTIMIZERS = [
    lambda: tf.train.GradientDescentOptimizer(0.01),
    lambda: tf.train.MomentumOptimizer(0.01, 0.9),
    lambda: tf.train.MomentumOptimizer(0.01, 0.9, use_nesterov=True),
    lambda: tf.train.AdamOptimizer(0.01, epsilon=0.1),
    lambda: tf.train.AdagradOptimizer(0.01),
    lambda: tf.train.AdadeltaOptimizer(0.1, epsilon=0.1),
    lambda: tf.train.RMSPropOptimizer(0.01, momentum=0.5),
    lambda: tf.train.FtrlOptimizer(0.01),
]
TABLE_ROWS = 11


class RandomGraph:
    def __init__(self, seed, is_short=False):
        """A short graph has one step or one piece of control flow, and is fed two sizes."""
        self.random = np.random.default_rng(seed)
        self.dtype = self.choose(["float32", "float64"])
        self.columns = self.choose([1, 2, 3, 6, 17, 40])
        self.levels_left = 1 if is_short else 2  # of control flow
        self.x = tf.placeholder(self.dtype, [None, self.columns])
        self.ids = tf.placeholder(tf.int32, [None])
        self.count = tf.placeholder(tf.int32, [])
        self.table = self.variable(TABLE_ROWS, self.columns)
        pool = [self.x, self.x * self.variable(self.columns)]
        for _ in range(1 if is_short else self.random.integers(1, 5)):
            pool.append(self.step(pool[-1], self.choose(pool)))
        loss = tf.reduce_mean(tf.nn.softplus(pool[-1] + pool[1]))
        variables = tf.trainable_variables()
        slope, *slopes = tf.gradients(loss, [self.x, *variables])
        self.fetches = [pool[-1], tf.convert_to_tensor(slope)]
        self.train = self.choose(OPTIMIZERS)().apply_gradients(zip(slopes, variables, strict=True))
        sizes = [self.choose([2, 5, 9]), self.choose([4, 19, 33]), self.choose([0, 1, 3, 16])]
        if is_short:
            sizes = [self.choose(sizes), self.choose(sizes)]
        self.feeds = [self.feed(rows) for rows in (*sizes, sizes[1], sizes[1])]
        self.feeds[-1][self.x].flat[:3] = np.nan, np.inf, -np.inf

    def choose(self, options):
        return options[self.random.integers(len(options))]

    def feed(self, rows):
        return {
            self.x: self.random.normal(size=(rows, self.columns)).astype(self.dtype),
            self.ids: self.random.integers(TABLE_ROWS, size=rows, dtype=np.int32),
            self.count: self.random.integers(4, size=(), dtype=np.int32),
        }

    def variable(self, *shape):
        values = self.random.normal(size=shape) / np.sqrt(np.prod(shape[:-1]))
        with tf.init_scope():
            return tf.Variable(values.astype(self.dtype), use_resource=self.choose([False, True]))

    def step(self, x, y):
        steps = self.choose([None, LAYERS, CONTROL][: 3 if self.levels_left > 0 else 2])
        result = self.choose(steps)(self, x, y) if steps else self.choose(FORMULAS)(x, y)
        result.set_shape(x.shape)
        return result

    def inner(self, x, y):
        """A step inside control flow."""
        self.levels_left -= 1
        result = tf.tanh(self.step(x, y))
        self.levels_left += 1
        return result

    def dense(self, x, y):
        width = self.choose([1, 5, 24])
        hidden = tf.tanh(tf.matmul(x, self.variable(self.columns, width)) + self.variable(width))
        return tf.matmul(hidden, self.variable(self.columns, width), transpose_b=True) + y

    def second_order(self, x, y):
        x = tf.identity(x)
        return tf.convert_to_tensor(tf.gradients(tf.tanh(self.choose(FORMULAS)(x, y)), x)[0])

    def lookup(self, x, y):
        ids = tf.gather(self.ids, tf.range(tf.shape(x)[0]))
        return x * tf.nn.embedding_lookup(self.table, ids)

    def segments(self, x, y):
        ids = self.ids[: tf.shape(x)[0]]
        return y + tf.gather(tf.unsorted_segment_sum(tf.tanh(x), ids, TABLE_ROWS), ids) / 4

    def dropout(self, x, y):
        return tf.nn.dropout(x, rate=0.3, seed=int(self.random.integers(99))) + y

    def labels(self, x, y):
        ids = self.ids[: tf.shape(x)[0]] % self.columns
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=ids, logits=x)
        return y * tf.one_hot(ids, self.columns, dtype=x.dtype) + losses[:, None] / 9

    def scatter(self, x, y):
        ids = self.ids[: tf.shape(x)[0], None]
        table = tf.scatter_nd(ids, tf.tanh(x), [TABLE_ROWS, self.columns])
        return y + tf.gather_nd(table, ids) / 4

    def corners(self, x, y):
        fed = self.x[: tf.shape(x)[0]]
        formula = self.choose([tf.nn.relu, tf.abs, tf.floor, lambda a: tf.clip_by_value(a, -1, 1)])
        return tf.where(fed > 0.3, x, y) * formula(fed)

    def images(self, x):
        """Each row becomes an image of 5 by 4 pixels, with 3 channels."""
        return tf.reshape(tf.tile(x, [1, 60])[:, :60] * self.variable(60), [-1, 5, 4, 3])

    def rows(self, images):
        size = images.shape[1:].num_elements()
        return tf.matmul(tf.reshape(images, [-1, size]), self.variable(size, self.columns))

    def window(self):
        stride = self.choose([1, 2])
        return [1, stride, self.choose([1, stride]), 1], self.choose(["SAME", "VALID"])

    def convolution(self, x, y):
        filters = self.variable(self.choose([1, 2, 3]), self.choose([1, 3]), 3, self.choose([2, 9]))
        return self.rows(tf.tanh(tf.nn.conv2d(self.images(x), filters, *self.window())))

    def depthwise(self, x, y):
        filters = self.variable(self.choose([2, 3]), self.choose([1, 3]), 3, self.choose([1, 2]))
        padding = self.choose(["SAME", "VALID"])
        return self.rows(tf.nn.depthwise_conv2d(self.images(x), filters, [1] * 4, padding))

    def transposed(self, x, y):
        filters = self.variable(self.choose([2, 3]), self.choose([1, 3]), 2, 3)
        shape = [tf.shape(x)[0], 10, 8, 2]
        images = tf.nn.conv2d_transpose(self.images(x), filters, shape, [1, 2, 2, 1])
        return self.rows(tf.reshape(images, shape))

    def average_pool(self, x, y):
        return self.rows(tf.nn.avg_pool(self.images(x), [1, 3, 2, 1], *self.window()))

    def max_pool(self, x, y):
        fed = tf.reshape(tf.tile(self.x[: tf.shape(x)[0]], [1, 60])[:, :60], [-1, 5, 4, 3])
        size = [1, self.choose([2, 3]), 2, 1]
        return x * self.rows(tf.nn.max_pool(fed, size, *self.window()))

    def cond(self, x, y, predicate=None):
        if predicate is None:
            predicate = self.choose([self.count > 1, tf.reduce_max(self.x[:1]) > 0.5])
        return tf.cond(
            predicate,
            lambda: self.inner(x, y),
            lambda: self.inner(y, x) if self.choose([False, True]) else x,
        )

    def while_loop(self, x, y):
        limit, has_cond = self.choose([3, self.count]), self.choose([False, True])

        def body(i, x, y):
            if has_cond:
                return i + 1, self.cond(x, y, tf.equal(i % 2, 0)), y
            return i + 1, self.inner(x, y), x

        most = self.choose([None, 2])
        return tf.while_loop(lambda i, *_: i < limit, body, [0, x, y], maximum_iterations=most)[1]

    def scan(self, x, y):
        start, reverse = tf.reduce_sum(tf.tanh(y[:2]), 0), self.choose([False, True])
        return tf.scan(lambda a, b: self.inner(a[None], b[None])[0], x, start, reverse=reverse)

    def map_fn(self, x, y):
        return tf.map_fn(lambda ab: self.inner(ab[0][None], ab[1][None])[0], (x, y), x.dtype)

    def tensor_array(self, x, y):
        source = tf.TensorArray(x.dtype, 3).unstack(tf.stack([x, y, x * y]))
        target = tf.TensorArray(x.dtype, 3)

        def body(i, x, target):
            x = self.inner(x, source.read(2 - i))
            return i + 1, x, target.write(i, x)

        target = tf.while_loop(lambda i, *_: i < 3, body, [0, x, target])[2]
        return tf.reduce_mean(target.stack(), 0)


LAYER_NAMES = ["dense", "second_order", "lookup", "segments", "dropout", "labels", "scatter"]
LAYER_NAMES += ["corners", "convolution", "depthwise", "transposed", "average_pool", "max_pool"]
CONTROL_NAMES = ["cond", "while_loop", "while_loop", "scan", "map_fn", "tensor_array"]
LAYERS, CONTROL = (
    [getattr(RandomGraph, name) for name in names] for names in (LAYER_NAMES, CONTROL_NAMES)
)

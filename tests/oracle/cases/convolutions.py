import numpy as np
from oracle.table import Op, Values, numbers

IMAGE, WIDE = numbers(2, 5, 6, 3), numbers(2, 4, 4, 8)
FILTER, LINE, VOLUME = numbers(3, 2, 3, 4), numbers(2, 7, 3), numbers(1, 4, 3, 4, 2)
ONES, TWOS = [1, 1, 1, 1], [1, 2, 2, 1]
RANKED = ("shape", "rank")
TIES = np.ones((1, 4, 4, 1), "float32")


def conv(name, strides, padding, x=IMAGE, filter=FILTER):
    return Op(name, lambda tf, x, w: tf.nn.conv2d(x, w, strides, padding), x, filter)


def transposed(name, shape, strides, padding):
    def build(tf, x, w):
        return tf.nn.conv2d_transpose(x, w, [2, *shape, 3], strides, padding)

    return Op(name, build, numbers(2, 3, 3, 4), FILTER)


def pool(name, kind, window, strides, padding, x=IMAGE, **options):
    return Op(name, lambda tf, x: getattr(tf.nn, kind)(x, window, strides, padding), x, **options)


def fused(is_training):
    def build(tf, x, scale, offset):
        moments = [None, None] if is_training else [numbers(3), numbers(3, low=1)]
        return tf.nn.fused_batch_norm(x, scale, offset, *moments, is_training=is_training)[
            : 3 if is_training else 1
        ]

    # It has no double precision, and subtracts sums.
    return Op(
        f"fused_batch_norm_{is_training}",
        build,
        IMAGE,
        numbers(3),
        numbers(3, low=0),
        smooth=False,
        tolerance=1e-5,
    )


CASES = [
    conv("conv2d_full_width", ONES, "VALID", filter=numbers(2, 6, 3, 4)),
    conv("conv2d_full_size_strided", TWOS, "VALID", filter=numbers(5, 5, 3, 2)),
    conv("conv2d_same", ONES, "SAME"),
    conv("conv2d_valid", ONES, "VALID"),
    conv("conv2d_strided_same", TWOS, "SAME"),
    conv("conv2d_strided_valid", [1, 2, 3, 1], "VALID"),
    conv("conv2d_pointwise", TWOS, "SAME", filter=numbers(1, 1, 3, 2)),
    conv("conv2d_as_wide_as_the_image", ONES, "VALID", filter=numbers(2, 6, 3, 2)),
    Op(
        "conv2d_wrong_channels",
        lambda tf, x, w: tf.nn.conv2d(x, w, ONES, "SAME"),
        WIDE,
        FILTER,
        fails=True,
        declare=["shape"],
    ),
    Op(
        "conv2d_too_small",
        lambda tf, x, w: tf.nn.conv2d(x[:, :1], w, ONES, "VALID"),
        IMAGE,
        FILTER,
        fails=True,
        declare=["shape"],
    ),
    transposed("conv2d_transpose_same", [6, 5], TWOS, "SAME"),
    transposed("conv2d_transpose_valid", [7, 6], TWOS, "VALID"),
    Op(
        "conv1d",
        lambda tf, x, w: tf.nn.conv1d(x, w, 2, "SAME"),
        LINE,
        numbers(3, 3, 2),
        declare=RANKED,
    ),
    Op(
        "conv3d",
        lambda tf, x, w: tf.nn.conv3d(x, w, [1, 2, 1, 1, 1], "SAME"),
        VOLUME,
        numbers(2, 2, 3, 2, 3),
    ),
    Values(
        "conv3d_transpose",
        lambda tf, x, w: tf.nn.conv3d_transpose(x, w, [1, 8, 3, 4, 3], [1, 2, 1, 1, 1]),
        VOLUME,
        numbers(2, 2, 2, 3, 2),
    ),
    Values(
        "conv1d_transpose",
        lambda tf, x, w: tf.nn.conv1d_transpose(x, w, [2, 14, 2], 2),
        LINE,
        numbers(3, 2, 3),
        declare=["rank"],
    ),
    Values("convolution", lambda tf, x, w: tf.nn.convolution(x, w, "SAME", [2, 1]), IMAGE, FILTER),
    Values(
        "atrous_conv2d",
        lambda tf, x, w: tf.nn.atrous_conv2d(x, w, 2, "SAME"),
        IMAGE,
        FILTER,
        declare=["shape"],
    ),
    Op(
        "depthwise",
        lambda tf, x, w: tf.nn.depthwise_conv2d(x, w, TWOS, "SAME"),
        IMAGE,
        FILTER,
        declare=RANKED,
    ),
    Values(
        "separable",
        lambda tf, x, d, p: tf.nn.separable_conv2d(x, d, p, ONES, "VALID"),
        IMAGE,
        numbers(2, 2, 3, 2),
        numbers(1, 1, 6, 2),
        declare=["shape"],
    ),
    pool("max_pool", "max_pool", TWOS, TWOS, "SAME"),
    pool("max_pool_overlapping", "max_pool", [1, 3, 3, 1], TWOS, "VALID"),
    pool("max_pool_ties", "max_pool", TWOS, ONES, "SAME", TIES, smooth=False),
    pool("avg_pool", "avg_pool", [1, 3, 2, 1], TWOS, "SAME"),
    pool("avg_pool_valid", "avg_pool", TWOS, ONES, "VALID"),
    pool(
        "max_pool3d", "max_pool3d", [1, 2, 2, 2, 1], [1, 2, 1, 2, 1], "SAME", VOLUME, smooth=False
    ),
    pool("avg_pool3d", "avg_pool3d", [1, 2, 2, 2, 1], [1, 1, 1, 2, 1], "SAME", VOLUME),
    Values("max_pool1d", lambda tf, x: tf.nn.max_pool1d(x, 2, 2, "SAME"), LINE),
    Values("pool", lambda tf, x: tf.nn.pool(x, [2, 2], "AVG", "SAME", strides=[2, 2]), IMAGE),
    Op(
        "max_pool_with_argmax",
        lambda tf, x: tf.nn.max_pool_with_argmax(x, TWOS, TWOS, "SAME"),
        IMAGE[:1],
    ),
    Op("lrn", lambda tf, x: tf.nn.lrn(x, 2, 1.0, 0.1, 0.75), WIDE, smooth=False),
    fused(True),
    fused(False),
    Op("depth_to_space", lambda tf, x: tf.depth_to_space(x, 2), WIDE),
    Op("space_to_depth", lambda tf, x: tf.space_to_depth(x, 2), WIDE),
    Op(
        "space_to_batch_nd",
        lambda tf, x: tf.space_to_batch_nd(x, [2, 3], [[1, 0], [0, 0]]),
        IMAGE,
        declare=RANKED,
    ),
    Op(
        "batch_to_space_nd",
        lambda tf, x: tf.batch_to_space_nd(x, [2], [[1, 2]]),
        IMAGE,
        declare=RANKED,
    ),
    Op(
        "patches",
        lambda tf, x: tf.extract_image_patches(x, [1, 3, 2, 1], TWOS, ONES, "SAME"),
        IMAGE,
        declare=["shape"],
    ),
]

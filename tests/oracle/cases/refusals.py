"""Mistakes that must raise, where a plausible result or one of Python's own errors is near."""

import numpy as np
from oracle.table import Scenario, numbers, outcome

IMAGE = numbers(1, 2, 2, 2)


def hidden(tf, value):
    """A tensor of which only the rank is known until it runs."""
    return tf.placeholder_with_default(value, [None] * np.ndim(value))


def refused(name, build):
    def run(tf):
        result = outcome(lambda: tf.Session().run(build(tf)))
        assert isinstance(result, str), "it did not fail"
        return result

    return Scenario(run, name)


def one_entry(tf, width):
    return tf.SparseTensor([[0, 1]], [1.0], hidden(tf, np.array([3, width])))


def jpeg(tf, channels, **options):
    return tf.image.encode_jpeg(tf.zeros([4, 4, channels], tf.uint8), **options)


def sampler(tf, num_sampled, range_max):
    return tf.nn.uniform_candidate_sampler([[0]], 1, num_sampled, False, range_max, seed=1)


BUILDS = {
    "pool_format": lambda tf: tf.nn.max_pool(IMAGE, 2, 2, "VALID", "channels_first"),
    "conv1d_format": lambda tf: tf.nn.conv1d(IMAGE[0], IMAGE[0], 1, "SAME", data_format="ncw"),
    "blocks_format": lambda tf: tf.space_to_depth(IMAGE, 2, data_format="channels_first"),
    "pool_window_too_long": lambda tf: tf.nn.max_pool(hidden(tf, IMAGE), 4, 1, "VALID"),
    "filter_too_long": lambda tf: tf.nn.conv2d(hidden(tf, IMAGE), numbers(4, 4, 2, 1), 1, "VALID"),
    "negative_paddings": lambda tf: tf.space_to_batch(
        numbers(1, 4, 4, 1), hidden(tf, [[-1, -1], [0, 0]]), 2
    ),
    "both_alignments": lambda tf: tf.image.resize_bilinear(IMAGE, [3, 3], True, None, True),
    "partitions_too_few": lambda tf: tf.dynamic_partition(hidden(tf, [1, 2, 3]), [0, 1], 2),
    "stitch_negative": lambda tf: tf.dynamic_stitch([hidden(tf, [0, -1])], [[1, 2]]),
    "stitch_transposed": lambda tf: tf.dynamic_stitch(
        [hidden(tf, [[0, 1, 2], [3, 4, 5]])], [numbers(3, 2)]
    ),
    "gather_other_batch": lambda tf: tf.batch_gather(hidden(tf, numbers(3, 3)), [[0], [1]]),
    "map_fn_unequal": lambda tf: tf.map_fn(
        sum, (hidden(tf, [1, 2]), hidden(tf, [1, 2, 3])), tf.int32
    ),
    "case_empty": lambda tf: tf.case([]),
    "bincount_negative": lambda tf: tf.bincount(hidden(tf, [1, -1])),
    "histogram_falling": lambda tf: tf.histogram_fixed_width([1.0], [3.0, 1.0], 4),
    "histogram_no_bins": lambda tf: tf.histogram_fixed_width([1.0], [1.0, 3.0], 0),
    "sort_axis": lambda tf: tf.sort(IMAGE, 4),
    "tensordot_negative": lambda tf: tf.tensordot(IMAGE, IMAGE, -1),
    "norm_one_axis_twice": lambda tf: tf.norm(IMAGE, axis=(1, 1)),
    "multinomial_negative": lambda tf: tf.multinomial([[0.0]], hidden(tf, -1), seed=1),
    "no_candidates": lambda tf: sampler(tf, 0, 5),
    "no_classes": lambda tf: sampler(tf, 2, 0),
    "sparse_add_shapes": lambda tf: tf.sparse_add(one_entry(tf, 3), one_entry(tf, 5)),
    "sparse_add_broadcast": lambda tf: tf.sparse_add(one_entry(tf, 3), hidden(tf, numbers(1, 3))),
    "sparse_times_misfit": lambda tf: one_entry(tf, 3) * hidden(tf, numbers(2)),
    "sparse_concat_axis": lambda tf: tf.sparse_concat(2, [one_entry(tf, 3)] * 2),
    "pattern": lambda tf: tf.regex_replace("a", "(", ""),
    "full_pattern": lambda tf: tf.strings.regex_full_match("a", "("),
    "fill": lambda tf: tf.as_string(1.5, width=9, fill="x"),
    "jpeg_alpha": lambda tf: jpeg(tf, 4),
    "jpeg_format": lambda tf: jpeg(tf, 3, format="grayscale"),
    "jpeg_quality": lambda tf: jpeg(tf, 3, quality=101),
    "jpeg_ratio": lambda tf: tf.image.decode_jpeg(jpeg(tf, 3), ratio=3),
    "png_compression": lambda tf: tf.image.encode_png(tf.zeros([1, 1, 3], tf.uint8), 10),
}

CASES = [refused(name, build) for name, build in BUILDS.items()]

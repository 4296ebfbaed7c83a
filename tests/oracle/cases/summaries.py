import io

import numpy as np
from oracle.table import Scenario, numbers, outcome
from PIL import Image


def values_of(tf, summary):
    return tf.Summary.FromString(tf.Session().run(summary)).value


def names_and_tags(tf):
    x = tf.placeholder_with_default(1.0, [])
    pixels = tf.reshape(x, [1, 1, 1, 1])
    made = [tf.summary.merge_all()]
    made += [tf.summary.scalar(name, x) for name in ["/a b:0", "x.y-z", "loss", "loss"]]
    with tf.name_scope("layer"):
        made += [
            tf.summary.scalar("rate", 0.5, family="rates"),
            tf.summary.histogram("weights", [1, 2], collections=["rare"]),
            tf.summary.image("one", pixels, max_outputs=1),
            tf.summary.image("many", pixels, family="pictures"),
            tf.summary.text("note", tf.constant("a")),
            tf.summary.merge(made[1:3], name="two"),
        ]
    made += [tf.summary.merge_all(), tf.summary.merge_all("rare")]
    made += [tf.summary.merge_all(scope="layer")]
    seen = [
        None if y is None else [y.name, y.op.type, str(y.shape), [v.tag for v in values_of(tf, y)]]
        for y in made
    ]
    return [seen, tf.get_default_graph().version]


def old_spellings(tf):
    old = tf if hasattr(tf, "scalar_summary") else tf.contrib.deprecated
    made = [
        old.scalar_summary(["a b", "c"], [1.0, 2.0]),
        old.histogram_summary("d:0", [1.0], name="named"),
        old.image_summary("e", tf.zeros([3, 1, 1, 1]), max_images=2),
    ]
    made += [old.merge_summary(made[:2]), old.merge_all_summaries()]
    return [[y.name, [value.tag for value in values_of(tf, y)]] for y in made]


def scalars(tf):
    values = [0.0, -1.5, np.nan, np.float64(1e300), 3, np.int64(2**40 + 1), np.float16(0.1)]
    return tf.Session().run([tf.summary.scalar("s", tf.constant(x)) for x in values])


def histogram_of(tf, values):
    h = values_of(tf, tf.summary.histogram("h", tf.constant(values)))[0].histo
    sums = [np.float64(h.sum), np.float64(h.sum_squares)]
    return [h.min, h.max, h.num, sums, list(h.bucket_limit), list(h.bucket)]


def histograms(tf):
    limits = np.array([1e-12, 1e-12 * 1.1, 1.0089710279437536, 9.920775621859783e19])
    edges = np.concatenate([limits, np.nextafter(limits, 0), np.nextafter(limits, np.inf)])
    samples = [[], 0.0, [-0.0], [1.0, 1.0, -3.0], [-1e30, 1e30], [1, 2], edges, -edges]
    samples += [numbers(5, 8), numbers(9, dtype="float16"), np.uint8([0, 255])]
    return [histogram_of(tf, values) for values in samples]


def images(tf):
    def pixels(values, channels=1, dtype="float32"):
        return np.array(values, dtype).reshape(1, 1, -1, channels)

    batches = [pixels(x) for x in [[0, 0.5, 0.999, 2], [-1, 0, 0.3, 2], [-4, 0, 1], [0, 0]]]
    batches += [pixels(x) for x in [[1e-7, 0], [-1e-7, 0], [np.nan, 1, 2], [np.nan]]]
    batches += [pixels([np.inf, 9, -9, 1, 2, 3], 3), pixels([np.nan, 9, 9, 9, 1, 2, 3, 4], 4)]
    batches += [pixels([1, 4], dtype=dtype) for dtype in ["uint8", "float16", "float64"]]
    batches += [numbers(4, 2, 3, 3), numbers(0, 1, 1, 1)]
    return [
        [
            [x.height, x.width, x.colorspace, np.array(Image.open(io.BytesIO(png)))]
            for value in values_of(tf, tf.summary.image("i", tf.constant(batch)))
            for x, png in [(value.image, value.image.encoded_image_string)]
        ]
        for batch in batches
    ]


def texts(tf):
    return tf.Session().run([tf.summary.text("t", tf.constant(x)) for x in ["é", [["a", "b"]]]])


def refusals(tf):
    one = tf.summary.scalar("one", 1.0)
    builders = [
        lambda: tf.summary.scalar("s", [1.0]),
        lambda: tf.summary.scalar("s", True),
        lambda: tf.summary.histogram("h", [1.0, np.nan]),
        lambda: tf.summary.histogram("h", [-np.inf]),
        lambda: tf.summary.image("i", tf.zeros([2, 2])),
        lambda: tf.summary.image("i", tf.zeros([1, 1, 1, 2])),
        lambda: tf.summary.image("i", tf.zeros([1, 0, 1, 1])),
        lambda: tf.summary.image("i", tf.zeros([1, 1, 1, 1], tf.int32)),
        lambda: tf.summary.image("i", tf.zeros([1, 1, 1, 1]), max_outputs=0),
        lambda: tf.summary.text("t", tf.constant(1)),
        lambda: tf.summary.merge([]),
        lambda: tf.summary.merge([one, one]),
        lambda: tf.summary.merge([one, b"\xff"]),
    ]
    return [outcome(lambda build=build: tf.Session().run(build())) for build in builders]


def fullness_of_queues(tf):
    names = tf.train.string_input_producer(["a", "b"], capacity=4, shuffle=False)
    index = tf.train.range_input_producer(3).dequeue()
    tf.train.batch([index], 2)
    tf.train.shuffle_batch([index], 2, capacity=10, min_after_dequeue=3)
    session = tf.Session()
    session.run(names.enqueue("c"))
    return [session.run(tf.summary.merge_all()), tf.get_default_graph().version]


CASES = [
    Scenario(names_and_tags),
    Scenario(old_spellings),
    Scenario(scalars),
    Scenario(histograms),
    Scenario(images),
    Scenario(texts),
    Scenario(refusals),
    Scenario(fullness_of_queues),
]

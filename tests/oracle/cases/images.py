import numpy as np
from oracle.table import Op, Scenario, Values, numbers

BATCH = numbers(2, 4, 5, 3, low=0, high=1)
IMAGE, BYTES = BATCH[0], (BATCH[1] * 255).astype("uint8")


def image(name, *arguments, x=IMAGE, label="", **options):
    build = lambda tf, x: getattr(tf.image, name)(x, *arguments)  # noqa: E731
    return Values(name + label, build, x, **{"smooth": False, "declare": ["shape"], **options})


def resized(method, size, **options):
    def build(tf, x):
        return getattr(tf.image, f"resize_{method}")(x, size, **options)

    # The weights are in single precision.
    return Op(
        "_".join([method, *map(str, size), *options]),
        build,
        BATCH,
        gradient=method != "area",
        smooth=False,
        tolerance=1e-5,
    )


def files(tf):
    png, jpeg = tf.image.encode_png(BYTES), tf.image.encode_jpeg(np.full((8, 8, 3), 90, "uint8"))
    decoded = [tf.image.decode_png(png), tf.image.decode_image(png), tf.image.decode_jpeg(jpeg, 1)]
    return tf.Session().run(decoded), [str(x.shape) for x in decoded]


def at_random(tf):
    x = tf.constant(IMAGE)
    drawn = [
        tf.image.random_flip_left_right(x, 1),
        tf.image.random_flip_up_down(BATCH, 2),
        tf.image.random_brightness(x, 0.2, 3),
    ]
    drawn += [
        tf.image.random_contrast(x, 0.5, 2, 4),
        tf.image.random_hue(x, 0.2, 5),
        tf.image.random_saturation(x, 0.5, 2, 6),
    ]
    session = tf.Session()
    return [session.run(drawn) for _ in range(3)]


def edges_and_likeness(tf):
    x, y = tf.constant(BATCH), tf.constant(BATCH[::-1] * BATCH)
    likeness = tf.image.ssim(x, y, 1.0, filter_size=3)
    found = [*tf.image.image_gradients(x), tf.image.sobel_edges(x), likeness]
    found += [tf.image.ssim(x[0], y[0], 2.0, filter_size=4), *tf.gradients(likeness, x)]
    return tf.Session().run(found), [str(z.shape) for z in found[:5]]


def suppressed_boxes(tf):
    boxes, scores, keep = numbers(12, 4), numbers(12), tf.image.non_max_suppression
    found = [keep(boxes, scores, 9, 0.1), keep(boxes, scores, 3), keep(boxes, scores, 9, 0.2, 0.0)]
    return tf.Session().run([*found, keep(boxes[:0], scores[:0], 2)])


def regions(method, size):
    def build(tf, x, boxes):
        return tf.image.crop_and_resize(x, boxes, [1, 0, 1], size, method, 7)

    boxes = np.float32([[0.1, 0.2, 0.9, 0.7], [0.8, -0.3, 0.15, 1.2], [0.05, 0.1, 0.6, 0.95]])
    name = f"crop_and_resize_{method}_{size[0]}"
    return Values(name, build, BATCH, boxes, smooth=False, declare=["shape"], gradient=size[0] > 1)


CASES = [
    regions("bilinear", [3, 4]),
    regions("bilinear", [1, 2]),
    regions("nearest", [1, 5]),
    Scenario(edges_and_likeness, tolerance=1e-5),
    Scenario(suppressed_boxes),
    *(
        resized(method, size)
        for method in ["bilinear", "nearest_neighbor", "bicubic", "area"]
        for size in ([7, 8], [3, 2])
    ),
    *(
        resized(method, [7, 3], **{option: True})
        for method in ["bilinear", "nearest_neighbor", "bicubic"]
        for option in ["align_corners", "half_pixel_centers"]
    ),
    image("resize_images", [3, 7], x=BYTES),
    image("resize_images", [4, 5], x=BYTES, label="_to_the_same_size"),
    image("resize_images", [8, 8], 1, False, True, label="_in_proportion"),
    *map(
        image,
        [
            "flip_left_right",
            "flip_up_down",
            "transpose_image",
            "rgb_to_grayscale",
            "total_variation",
        ],
    ),
    Values(
        "rot90",
        lambda tf, x: tf.reshape(tf.image.rot90(x, 3), [120]),
        BATCH,
        gradient=False,
        declare=["shape"],
    ),
    image("crop_to_bounding_box", 1, 2, 2, 3),
    image("pad_to_bounding_box", 1, 0, 6, 7, x=BATCH),
    image("resize_image_with_crop_or_pad", 7, 2),
    image("central_crop", 0.5),
    image("grayscale_to_rgb", x=IMAGE[..., :1]),
    image("per_image_standardization"),
    image("rgb_to_hsv", gradient=False),
    image("hsv_to_rgb", gradient=False),
    image("adjust_brightness", 0.3, x=BYTES),
    image("adjust_contrast", 1.5, gradient=False),
    image("adjust_hue", -0.3, gradient=False),
    image("adjust_saturation", 1.7, gradient=False),
    image("adjust_gamma", 2, 3),
    image("psnr", BATCH[1], 1.0),
    *(
        image("convert_image_dtype", kind, x=x, label=f"_{x.dtype}_{kind}")
        for x, kind in [(BYTES, "float32"), (IMAGE, "uint8"), (BYTES, "uint16")]
    ),
    Scenario(files),
    Scenario(at_random),
    Scenario(
        lambda tf: tf.Session().run(
            tf.image.decode_jpeg(tf.image.encode_jpeg(tf.zeros([3, 21, 1], tf.uint8)), ratio=4)
        ),
        "jpeg_smaller_than_ratio",
    ),
]

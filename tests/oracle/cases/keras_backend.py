"""The functions of `tf.keras.backend` whose arguments or rules are not those of `tf`."""

from oracle.table import Values, numbers

ROWS = numbers(4, 3)


def row(name, build, *inputs, **options):
    return Values(name, lambda tf, *xs: build(tf.keras.backend, *xs), *inputs, **options)


def batch_dot(name, x_shape, y_shape, axes=None):
    x, y = numbers(*x_shape), numbers(*y_shape, low=-1.0)
    return row("batch_dot_" + name, lambda K, x, y: K.batch_dot(x, y, axes), x, y)


CASES = [
    batch_dot("rows", (2, 3), (2, 3), 1),
    batch_dot("matrices", (2, 3, 4), (2, 4, 5)),
    batch_dot("matrix_and_row", (2, 3, 4), (2, 4), [2, 1]),
    batch_dot("row_and_matrix", (2, 3), (2, 3, 4), 1),
    batch_dot("heads", (2, 3, 4, 5), (2, 3, 5, 4)),
    batch_dot("heads_transposed", (2, 3, 4, 5), (2, 3, 2, 5), [3, 3]),
    batch_dot("capsules", (2, 3, 4), (2, 3, 5, 4), [2, 3]),
    row("softmax_of_columns", lambda K, x: K.softmax(x, axis=0), ROWS),
    # The gradient is a difference of larger numbers.
    row("softmax_of_a_vector", lambda K, x: K.softmax(x), ROWS[0], tolerance=2e-5),
    row("tile_by_a_number", lambda K, x: K.tile(x, n=2), ROWS[0]),
    row(
        "keywords",
        lambda K, x: [
            K.pow(x, a=2),
            K.gather(reference=x, indices=[1]),
            K.squeeze(x=K.reshape(x=x, shape=[1, 12]), axis=0),
            K.one_hot([1], num_classes=3),
        ],
        ROWS,
    ),
    row(
        "bias_for_each_position",
        lambda K, x: K.bias_add(x, K.constant(numbers(4, 2, 3), x.dtype), "channels_first"),
        numbers(2, 3, 4, 2),
    ),
]

import numpy as np
from oracle.table import Op, numbers


def product(name, a, b, *flips, **options):
    return Op(name, lambda tf, a, b: tf.matmul(a, b, *flips), a, b, **options)


CASES = [
    product("plain", numbers(2, 3), numbers(3, 4)),
    product("first_transposed", numbers(3, 2), numbers(3, 4), True),
    product("second_transposed", numbers(2, 3), numbers(4, 3), False, True),
    product("both_transposed", numbers(3, 2), numbers(4, 3), True, True),
    product("adjoint", numbers(3, 2), numbers(3, 4), False, False, True),
    product("outer", numbers(2, 1), numbers(1, 3)),
    product("nothing_to_sum", numbers(2, 0), numbers(0, 3)),
    product("integers", np.int32([[1, -2], [3, 4]]), np.int32([[5], [6]])),
    product("doubles", numbers(2, 3, dtype="float64"), numbers(3, 1, dtype="float64")),
    product("batched", numbers(2, 2, 3), numbers(2, 1, 3), False, True),
    product("batch_by_matrix", numbers(2, 3, 2), numbers(3, 1), True),
    product("batches_broadcast", numbers(2, 1, 1, 2), numbers(3, 2, 2)),
    product("inner_mismatch", numbers(2, 3), numbers(2, 3), fails=True),
    product("vector", numbers(3), numbers(3, 2), fails=True),
    product("batch_mismatch", numbers(2, 1, 1), numbers(3, 1, 1), fails=True),
    Op("operator", lambda tf, a: a @ [[1], [2], [3]], numbers(2, 3)),
]

"""`tf.debugging`: assertions. One that constants already refute raises while the graph is built."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlet import tf
from tensorlet.graph.constants import constant_value
from tensorlet.graph.operation import Operation
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import imported
from tensorlet.ops.assertions import assert_that as Assert
from tensorlet.ops.elementwise import is_finite, is_inf, is_nan

from ._namespace import missing_names as _missing_names


def _require(
    holds: Tensor, claim: str, shown: list[Tensor], data: Any, summarize: Any, message: Any
) -> Operation:
    holds = tf.reduce_all(holds)
    text = f"Condition {claim} did not hold element-wise:"
    known = constant_value(holds)
    if known is not None and not known:
        values = ", ".join(str(constant_value(x)) for x in shown)
        raise tf.errors.InvalidArgumentError(None, None, f"{message or ''} {text} {values}".strip())
    return Assert(holds, [message or "", text, *shown] if data is None else data, summarize)


def _comparing(compare: Callable[..., Tensor], symbol: str) -> Any:
    def check(
        x: Any,
        y: Any,
        data: Any = None,
        summarize: Any = None,
        message: Any = None,
        name: str | None = None,
    ) -> Operation:
        with tf.name_scope(name, f"assert_{compare.__name__}", [x, y]):
            holds = compare(x, y)
            return _require(holds, f"x {symbol} y", list(holds.op.inputs), data, summarize, message)

    return check


assert_equal = _comparing(tf.equal, "==")
assert_none_equal = _comparing(tf.not_equal, "!=")
assert_less = _comparing(tf.less, "<")
assert_less_equal = _comparing(tf.less_equal, "<=")
assert_greater = _comparing(tf.greater, ">")
assert_greater_equal = _comparing(tf.greater_equal, ">=")


def _with_zero(check: Any) -> Any:
    def against_zero(
        x: Any,
        data: Any = None,
        summarize: Any = None,
        message: Any = None,
        name: str | None = None,
    ) -> Operation:
        return check(x, 0, data, summarize, message, name)

    return against_zero


assert_positive = _with_zero(assert_greater)
assert_non_negative = _with_zero(assert_greater_equal)
assert_negative = _with_zero(assert_less)
assert_non_positive = _with_zero(assert_less_equal)


def assert_near(
    x: Any,
    y: Any,
    rtol: Any = None,
    atol: Any = None,
    data: Any = None,
    summarize: Any = None,
    message: Any = None,
    name: str | None = None,
) -> Operation:
    with tf.name_scope(name, "assert_near", [x, y]):
        x = tf.convert_to_tensor(x)
        y = tf.convert_to_tensor(y, x.dtype)
        default = 10 * np.finfo(x.dtype.numpy).eps
        bound = (default if atol is None else atol) + abs(y) * (default if rtol is None else rtol)
        return _require(abs(x - y) < bound, "x ~= y", [x, y], data, summarize, message)


def _of_rank(holds: Callable[[Any, Any], Tensor], claim: str) -> Any:
    def check(
        x: Any,
        rank: Any,
        data: Any = None,
        summarize: Any = None,
        message: Any = None,
        name: str | None = None,
    ) -> Operation:
        with tf.name_scope(name, "assert_rank", [x]):
            x = tf.convert_to_tensor(x)
            try:
                fits = holds(tf.rank(x), rank)
                return _require(fits, f"rank {claim}", [tf.shape(x)], data, summarize, message)
            except tf.errors.InvalidArgumentError:
                raise ValueError(
                    f"{x.name} must have a rank {claim} {rank}, but has shape {x.shape}."
                ) from None

    return check


assert_rank = _of_rank(tf.equal, "of")
assert_rank_at_least = _of_rank(tf.greater_equal, "of at least")
assert_rank_in = _of_rank(lambda rank, ranks: tf.reduce_any(tf.equal(rank, list(ranks))), "among")


def assert_type(
    tensor: Any, tf_type: Any, message: Any = None, name: str | None = None
) -> Operation:
    if tf.convert_to_tensor(tensor).dtype != tf_type:
        raise TypeError(f"{message or ''} {tensor} must be of type {tf_type}".strip())
    return tf.no_op(name or "statically_determined_correct_type")


def assert_integer(x: Any, message: Any = None, name: str | None = None) -> Operation:
    dtype = tf.convert_to_tensor(x).dtype
    return assert_type(x, dtype if dtype.is_integer else tf.int32, message, name)


def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    return imported.CheckNumerics.apply(tensor, name=name, message=message)


def assert_all_finite(
    t: Any = None, msg: Any = None, name: str | None = None, x: Any = None, message: Any = None
) -> Tensor:
    return check_numerics(x if t is None else t, msg or message, name or "VerifyFinite")


def add_check_numerics_ops() -> Operation:
    graph = tf.get_default_graph()
    checks: list[Tensor] = []
    if graph.has_control_flow and any(op.block for op in graph.get_operations()):
        raise ValueError("add_check_numerics_ops cannot look inside tf.cond or tf.while_loop.")
    for op in graph.get_operations():
        for x in op.outputs if not op.conditions else ():
            if x.dtype.is_floating and not x.dtype.is_ref and not x.conditions:
                with tf.control_dependencies(checks):
                    checks = [check_numerics(x, x.name)]
    return tf.group(*checks)


def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    with tf.name_scope(name, "EnsureShape", [x]) as scope:
        x = tf.convert_to_tensor(x)
        wanted = tf.TensorShape(shape)
        checks = []
        if wanted.rank is not None:
            checks.append(assert_rank(x, wanted.rank))
            sizes = enumerate(wanted.as_list())
            checks += [
                assert_equal(tf.shape(x)[axis], size) for axis, size in sizes if size is not None
            ]
        with tf.control_dependencies(checks):
            result = tf.identity(x, scope)
        result.set_shape(wanted)
        return result


__getattr__ = _missing_names(__name__)

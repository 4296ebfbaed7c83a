"""Gradients that a program supplies itself, and Hessians."""

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any

from tensorlet import tf
from tensorlet.graph import backprop, nest
from tensorlet.graph.operation import Operation, VariableOp
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import imported
from tensorlet.runtime.pruning import ancestors

_numbers = itertools.count()


class RegisterGradient:
    """Names a function of an op and its outputs' gradients, for `Graph.gradient_override_map`."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError("op_type must be a string")
        self._name = op_type

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if backprop.REGISTERED.setdefault(self._name, function) is not function:
            raise KeyError(f"Registering two gradients with name '{self._name}'.")
        return function


def NotDifferentiable(op_type: str) -> None:
    RegisterGradient(op_type)(lambda op, *grads: None)


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """`f` returns its result, and a function from that result's gradients to its arguments'."""

    @functools.wraps(f)
    def decorated(*arguments: Any) -> Any:
        xs = [tf.convert_to_tensor(x) for x in arguments]
        result, differentiate = f(*xs)
        ys = [tf.convert_to_tensor(y) for y in nest.flatten(result)]
        used = {op for op in ancestors(ys, set(xs)) if isinstance(op, VariableOp)}
        variables = [v for v in tf.trainable_variables() if v.op in used]
        if variables and "variables" not in inspect.signature(differentiate).parameters:
            raise TypeError("The function uses variables, so its gradient must take `variables`.")

        def gradient(op: Operation, *grads: Any) -> list[Any]:
            if variables:
                for_xs, for_variables = differentiate(*grads[: len(ys)], variables=variables)
            else:
                for_xs, for_variables = differentiate(*grads[: len(ys)]), []
            return [*[None] * len(ys), *nest.flatten(for_xs), *for_variables]

        name = f"CustomGradient-{next(_numbers)}"
        tf.get_default_graph().gradient_functions[name] = gradient
        with tf.get_default_graph().gradient_override_map({"IdentityN": name}):
            return nest.pack_sequence_as(result, identity_n([*ys, *xs, *variables])[: len(ys)])

    return decorated


def identity_n(input: Any, name: str | None = None) -> list[Tensor]:
    return list(imported.IdentityN.build(input, name=name).outputs)


def hessians(
    ys: Any,
    xs: Any,
    name: str = "hessians",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
) -> list[Tensor]:
    def hessian(x: Any, grad: Any) -> Tensor:
        flat = tf.reshape(grad, [-1])

        def row(index: Tensor) -> Tensor:
            return tf.gradients(flat[index], x, unconnected_gradients="zero")[0]

        rows = tf.map_fn(row, tf.range(tf.size(x)), flat.dtype)
        return tf.reshape(rows, tf.concat([tf.shape(x)] * 2, 0))

    xs = nest.flatten(xs)
    with tf.name_scope(name, values=xs):
        return list(map(hessian, xs, tf.gradients(ys, xs)))

"""The errors for the usual mistakes in a run, each with what caused it and the usual fix."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import errors, places
from tensorlet.graph.graph import GraphKeys
from tensorlet.graph.operation import ControlOp, Operation
from tensorlet.graph.tensor import Tensor

from .nodes import Node, Version
from .pruning import Element, ancestors


def mismatch(node: Node, cause: Exception, values: Sequence[ir.Value | None]) -> errors.OpError:
    """`values` are those of the node's inputs."""
    tensors = [x.variable.outputs[0] if isinstance(x, Version) else x for x in node.inputs]
    sizes = [None if x is None else tuple(ir.examples(x.shape)) for x in values]
    error = errors.InvalidArgumentError(None, node.op, str(cause))
    return error.detailed(*places.operand_lines(tensors, sizes), f"  {node.op.advice}")


def failed_check(failure: ir.CheckFailed) -> errors.OpError:
    op: Any = failure.origin
    error = op.check_error(None, op, str(failure))
    return error if "\n" in error.message else error.detailed(*places.operand_lines(op.inputs))


def uninitialized(variable: Operation, user: Operation | None) -> errors.OpError:
    graph = variable.graph
    initializers = [op for op in graph.get_operations() if _initializes_variables(op)]
    if any(x.op is variable for x in graph.get_collection(GraphKeys.LOCAL_VARIABLES)):
        advice = (
            "Metrics and num_epochs have local variables: run tf.local_variables_initializer()."
        )
    elif initializers and initializers[-1].number < variable.number:
        advice = (
            f"That is after the initializer was made, at {initializers[-1].defined_at}. Run "
            "tf.global_variables_initializer() once all variables exist, an optimizer's included."
        )
    else:
        advice = "Run tf.global_variables_initializer(), or restore a checkpoint, in this session."
    message = f"Attempting to use uninitialized value {variable.name}"
    return errors.FailedPreconditionError(None, user or variable, message).detailed(
        f"  The variable was made at {variable.defined_at.quoted()}", f"  {advice}"
    )


def _initializes_variables(op: Operation) -> bool:
    is_group = isinstance(op, ControlOp) and op.name.rpartition("/")[2].startswith("init")
    return is_group and any(x.changes_variables for x in op.control_inputs)


def explain_unfed(
    error: errors.OpError, fetches: Sequence[Element], fed: Collection[Tensor]
) -> None:
    for fetch in fetches:
        if error.op in ancestors([fetch], fed):
            op = fetch.op if isinstance(fetch, Tensor) else fetch
            error.detailed(
                f"  It is needed by the fetch {places.described(op)}",
                "  Add it to this run's feed_dict. Values fed to earlier runs are not kept.",
            )
            return


def bad_fetch(fetch: Any) -> TypeError:
    shown = " ".join(repr(fetch).split())[:80]
    lines = [
        f"Fetch argument {shown} has invalid type {type(fetch)}, "
        "must be a string, Tensor or Operation."
    ]
    if fetch is None or isinstance(fetch, np.ndarray | np.generic | float):
        lines.append(
            "  It looks like the result of an earlier run. A line such as `loss = sess.run(loss)` "
            "overwrites the name with its own result: give the result another name."
        )
    if fetch is None:
        lines.append("  tf.summary.merge_all() and tf.gradients() can also give None.")
    return TypeError("\n".join(lines))


def bad_feed_shape(tensor: Tensor, array: np.ndarray) -> ValueError:
    lines = [
        f"Cannot feed value of shape {array.shape} for Tensor {tensor.name!r}, "
        f"which has shape '{tensor.shape}'",
        f"  It is {places.described(tensor.op)}",
        f"  {_feed_advice(array, tensor.static_shape or ())}",
    ]
    return ValueError("\n".join(lines))


def _feed_advice(array: np.ndarray, wanted: tuple[Any, ...]) -> str:
    row, given = wanted[1:], array.shape
    if wanted and None not in row and array.size and array.dtype.kind != "O":
        is_column = len(row) == 1 and given[1:] in ((), (1,)) and row[0] > 1
        if given == row and wanted[0] in (None, 1):
            return "That is one example. Feed it as a batch of one: [value]."
        if is_column and np.isin(array, np.arange(row[0])).all():
            return f"If these are class numbers, make them one-hot: np.eye({row[0]})[labels]."
        if len(given) == 2 and not row and given[1] > 1 and (array.sum(1) == 1).all():
            return "These look one-hot. For class numbers, feed labels.argmax(1)."
        if math.prod(given[1:]) == math.prod(row) and wanted[0] in (None, *given[:1]):
            return f"The values fit once reshaped: np.reshape(value, {(-1, *row)})."
    if len(given) == len(wanted) > 0 and given[1:] == row:
        return "For batches of any size, make the placeholder's first dimension None."
    return "Correct the data or the placeholder's shape. None in a shape stands for any size."

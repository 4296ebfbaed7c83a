"""The errors for the usual mistakes in a run, each with what caused it and the usual fix."""

import inspect
import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph import errors, places, shapes
from tensorlet.graph.convert import holds_tensor
from tensorlet.graph.graph import GraphKeys
from tensorlet.graph.operation import ControlOp, Operation
from tensorlet.graph.sparse_tensor import SparseTensor
from tensorlet.graph.tensor import Tensor

from .nodes import Node, Version
from .pruning import Element, ancestors

_OVERWRITTEN = (
    "It looks like the result of an earlier run. A line such as `loss = sess.run(loss)` "
    "overwrites the name with its own result: give the result another name."
)


def mismatch(node: Node, cause: Exception, values: Sequence[ir.Value | None]) -> errors.OpError:
    """`values` are those of the node's inputs."""
    tensors = [x.variable.outputs[0] if isinstance(x, Version) else x for x in node.inputs]
    sizes = [None if x is None else tuple(ir.examples(x.shape)) for x in values]
    error = errors.InvalidArgumentError(None, node.op, str(cause))
    return error.detailed(*places.operand_lines(tensors, sizes), f"  {node.op.advice}")


def failed_check(failure: ir.CheckFailed) -> errors.OpError:
    op: Any = failure.origin
    error = op.check_error(None, op, str(failure))
    # A message of several lines, such as that about a NaN, names the ops that matter by itself.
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
    fetch = next((x for x in fetches if error.op in ancestors([x], fed)), None)
    if fetch is None:
        return
    op = fetch.op if isinstance(fetch, Tensor) else fetch
    error.detailed(
        f"  It is needed by the fetch {places.described(op)}",
        "  Add it to this run's feed_dict. Values fed to earlier runs are not kept.",
    )
    for other in (x.op for x in fed):
        if other.number > error.op.number and _is_made_again(other, error.op):
            error.detailed(
                f"  The same line later made '{other.name}', which is fed. If it ran a second "
                "time, as a notebook's cell can, call tf.reset_default_graph() before it."
            )
            return


def _is_made_again(op: Operation, earlier: Operation) -> bool:
    """The names tell this from one call that makes many placeholders, as an import does."""
    stems = {re.sub(r"_\d+", "", x.name) for x in (op, earlier)}
    return len(stems) == 1 and op.defined_at == earlier.defined_at


def bad_fetch(fetch: Any) -> TypeError:
    lines = [
        f"Fetch argument {_brief(fetch)} has invalid type {type(fetch)}, "
        "must be a string, Tensor or Operation."
    ]
    if fetch is None or isinstance(fetch, np.ndarray | np.generic | float):
        lines.append(f"  {_OVERWRITTEN}")
    if fetch is None:
        lines.append("  tf.summary.merge_all() and tf.gradients() can also give None.")
    if inspect.isroutine(fetch):
        lines.append(f"  Call it, and fetch what it returns: {fetch.__name__}(...).")
    return TypeError("\n".join(lines))


def unknown_fetch(fetch: Any, cause: Exception) -> ValueError:
    """For a name, or for a tensor or op of another graph."""
    message = f"Fetch argument {_brief(fetch)} cannot be interpreted as a Tensor."
    # A string tensor, such as a summary, gives bytes.
    if isinstance(fetch, bytes):
        return ValueError(f"{message}\n  {_OVERWRITTEN}")
    return ValueError(f"{message} {cause.args[0]}")


def _brief(value: Any) -> str:
    return places.shortened(" ".join(repr(value).split()))


def bad_feed_key(key: Any, cause: Exception) -> TypeError:
    message = f"Cannot interpret feed_dict key as Tensor: {cause.args[0]}"
    if isinstance(key, np.generic | float | int):
        message += (
            f"\n  The key is {_brief(key)}. Was the placeholder's name overwritten, "
            "as by `for x in data`? Give the data another name."
        )
    return TypeError(message)


def bad_sparse_feed(tensor: SparseTensor, value: Any) -> ValueError:
    return ValueError(
        f"Cannot feed {_brief(value)} for a SparseTensor.\n"
        f"  It is {places.described(tensor.op)}\n"
        "  Feed a tf.SparseTensorValue(indices, values, dense_shape)."
    )


def bad_feed_value(tensor: Tensor, value: Any, cause: Exception) -> TypeError | ValueError:
    """For a value that NumPy cannot make into an array of the tensor's dtype."""
    kind = ValueError if isinstance(cause, ValueError) else TypeError
    problem = str(cause)
    advice = "Convert the data to numbers or strings that this type can hold."
    if holds_tensor(value):
        kind = TypeError if isinstance(value, Tensor) else ValueError
        problem = "the value of a feed cannot be a tf.Tensor object."
        advice = "Feed numbers, strings, lists or NumPy arrays: run the tensor, or use NumPy."
    elif isinstance(value, Iterator):
        advice = "That is an iterator, as map and zip give in Python 3. Feed list(value)."
    elif hasattr(value, "toarray"):
        advice = "That is a sparse matrix. Feed value.toarray()."
    elif len(lengths := _row_lengths(value)) > 1:
        problem = f"its rows differ in length, from {min(lengths)} to {max(lengths)}."
        advice = "Pad them to one length."
    return kind(
        f"Cannot feed {tensor.name!r} of type {tensor.dtype.name}: {problem}\n"
        f"  It is {places.described(tensor.op)}\n  {advice}"
    )


def _row_lengths(value: Any) -> set[int]:
    """At the first depth where there are several."""
    rows = [value]
    while rows and all(map(_has_rows, rows)):
        if len(lengths := set(map(len, rows))) > 1:
            return lengths
        rows = [inner for row in rows for inner in row]
    return set()


def _has_rows(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def bad_feed_shape(tensor: Tensor, array: np.ndarray) -> ValueError:
    lines = [
        f"Cannot feed value of shape {array.shape} for Tensor {tensor.name!r}, "
        f"which has shape '{tensor.shape}'",
        f"  It is {places.described(tensor.op)}",
        f"  {_feed_advice(array, tensor.static_shape or ())}",
    ]
    return ValueError("\n".join(lines))


def _feed_advice(array: np.ndarray, wanted: tuple[Any, ...]) -> str:
    given = array.shape
    row = wanted[1:]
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
    if len(given) == 2 and shapes.compatible(given[::-1], wanted):
        return "Rows and columns look swapped. If they are, feed np.transpose(value)."
    return "Correct the data or the placeholder's shape. None in a shape stands for any size."

"""Ops that call the program's own Python, or print."""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from tensorlet.graph import dtypes, errors, nest
from tensorlet.graph.convert import as_bytes, convert_to_tensor, string_array
from tensorlet.graph.operation import HostOp, Operation, Resources
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Operand, Tensor

from . import files
from .assertions import shown_item, summarized
from .families import as_list

_ERRORS: dict[Any, type[errors.OpError]] = {
    (ValueError, TypeError): errors.InvalidArgumentError,
    StopIteration: errors.OutOfRangeError,
    MemoryError: errors.ResourceExhaustedError,
    NotImplementedError: errors.UnimplementedError,
    Exception: errors.UnknownError,
}


class _Function:
    """A graph names its functions by tokens, which mean nothing in another process."""

    by_token: WeakValueDictionary[str, "_Function"] = WeakValueDictionary()
    _numbers = itertools.count()

    def __init__(self, call: Callable[..., Any], is_ours: bool = False) -> None:
        self.call = call
        self.is_ours = is_ours
        self.token = f"pyfunc_{next(self._numbers)}"
        self.by_token[self.token] = self


class PyFunc(HostOp):
    signature = "input: [*Tin] -> [*Tout]"
    attributes = {"token": str}

    def infer(self) -> list[StaticShape]:
        self._function = _Function.by_token.get(self.attrs["token"])
        return [None] * len(self.attrs["Tout"])

    def compute(self, resources: Resources, *inputs: np.ndarray) -> list[Any]:
        if self._function is None:
            raise ValueError("Its Python function was in the program that exported this graph.")
        if self._function.is_ours:
            return self._function.call(resources, *inputs)
        with as_op_errors():
            returned = self._function.call(*(x.copy() if x.ndim else x[()] for x in inputs))
        types = self.attrs["Tout"]
        values = as_list(returned)
        if types and len(values) != len(types):
            raise ValueError(
                f"The function returns {len(values)} values, but Tout has {len(types)}."
            )
        return [_returned(i, *pair) for i, pair in enumerate(zip(values, types, strict=False))]

    def gradient(self, *grads: Any) -> None:
        """A program's own function counts as a constant. One of ours stands for another op."""
        if self._function and self._function.is_ours:
            super().gradient(*grads)


@contextmanager
def as_op_errors() -> Iterator[None]:
    """What the program's own code raises becomes the OpError that TensorFlow makes of it."""
    try:
        yield
    except errors.OpError:
        raise
    except Exception as error:
        kind = next(ours for theirs, ours in _ERRORS.items() if isinstance(error, theirs))
        raise kind(None, None, f"{type(error).__name__}: {error}") from error


def _returned(position: int, value: Any, dtype: dtypes.DType) -> np.ndarray:
    array = np.array(value)
    if array.dtype.kind in "OSU" and dtype is dtypes.string:
        return string_array(value)
    if array.dtype != dtype.numpy:
        raise ValueError(
            f"Value {position} of the function is {array.dtype}, but Tout says {dtype.name}."
        )
    return array


class PyFuncStateless(PyFunc):
    pass


def py_func(
    func: Callable[..., Any],
    inp: Sequence[Any],
    Tout: Any,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    function = _Function(func)
    types = [dtypes.as_dtype(x) for x in as_list(Tout)]
    kind = PyFunc if stateful else PyFuncStateless
    op = kind.build(inp, name=name, token=function.token, Tout=types)
    if isinstance(Tout, list | tuple):
        return list(op.outputs) or op
    return op.outputs[0]


def session_call(
    compute: Callable[..., Any], inputs: Sequence[Any], types: list[dtypes.DType], name: str
) -> Operation:
    """An op that runs `compute` as `HostOp.compute`, and is exported like any Python function."""
    function = _Function(compute, is_ours=True)
    return PyFunc.build(inputs, name=name, token=function.token, Tout=types)


def numpy_function(
    func: Callable[..., Any], inp: Sequence[Any], Tout: Any, name: str | None = None
) -> Any:
    return py_func(func, inp, Tout, name=name)


class Print(HostOp):
    signature = "input: T, data: [*U] -> T"
    attributes = {"message": b"", "first_n": -1, "summarize": 3}
    takes_sparse_gradient = True

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def compute(self, resources: Resources, x: np.ndarray, *data: np.ndarray) -> list[np.ndarray]:
        calls = next(resources.lookup(self, itertools.count))
        most = self.attrs["first_n"]
        if most < 0 or calls < most:
            shown = "".join(summarized(array, self.attrs["summarize"]) for array in data)
            print(self.attrs["message"].decode(errors="replace") + shown, file=sys.stderr)
        return [x]

    def gradient(self, grad: Any) -> list[Any]:
        return [grad, *[None] * (len(self.inputs) - 1)]


def print_through(
    input_: Any,
    data: Sequence[Any],
    message: Any = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    attrs: dict[str, Any] = {"first_n": first_n, "summarize": summarize}
    given = {key: value for key, value in attrs.items() if value is not None}
    return Print.apply(input_, data, name=name, message=as_bytes(message or ""), **given)


def print_op(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Operation:
    """`tf.print`. `summarize` is the number of elements to show at each end of an axis."""
    if isinstance(output_stream, str) and not output_stream.startswith("file://"):
        raise ValueError(f"To print to a file, write file://{output_stream} as the output_stream.")
    leaves = nest.flatten(inputs)
    places = [i for i, leaf in enumerate(leaves) if isinstance(leaf, Operand)]
    options = (
        {"threshold": sys.maxsize} if summarize < 0 else {"threshold": 0, "edgeitems": summarize}
    )

    def show(*values: Any) -> None:
        texts = dict(zip(places, (_Shown(x, options) for x in values), strict=True))
        items = nest.pack_sequence_as(inputs, [texts.get(i, leaf) for i, leaf in enumerate(leaves)])
        if callable(output_stream):
            output_stream(sep.join(map(str, items)))
        elif isinstance(output_stream, str):
            with files.reporting(output_stream), open(files.local_path(output_stream), "a") as file:
                print(*items, sep=sep, end=end, file=file)
        else:
            print(*items, sep=sep, end=end, file=output_stream or sys.stderr)

    return py_func(show, [convert_to_tensor(leaves[i]) for i in places], [], name=name or "PrintV2")


class _Shown:
    def __init__(self, value: Any, options: Any) -> None:
        self._text = np.array2string(
            np.asarray(value, object), sys.maxsize, formatter={"all": shown_item}, **options
        )

    def __repr__(self) -> str:
        return self._text

"""Says where in the user's program an op comes from, for errors and warnings."""

import contextlib
import linecache
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import shapes

_NOT_USERS = (os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.__file__)
_PASSING = ("Identity", "ReadVariableOp", "Switch", "Reshape", "Cast")
_LONGEST_TEXT = 80
_MOST_OPERANDS = 3


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def quoted(self) -> str:
        """With the line's text, if that can be found."""
        text = linecache.getline(*self).strip()
        text = text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."
        return f"{self}: {text}" if text else str(self)


def user_line() -> Place:
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_NOT_USERS):
        frame = frame.f_back
    return Place(frame.f_code.co_filename, frame.f_lineno)


def described(op: Any) -> str:
    """An op of a gradient is known by the op that the user wrote."""
    forward = op
    while forward.gradient_of is not None:
        forward = forward.gradient_of
    role = "" if forward is op else "the gradient of "
    return f"{role}'{forward.name}' ({forward.type}), made at {forward.defined_at.quoted()}"


def operand_lines(tensors: Sequence[Any], sizes: Sequence[Any] = ()) -> list[str]:
    """`sizes` are the shapes that a run has found, in place of the static ones."""
    found = sizes or [x.static_shape for x in tensors]
    # Of many operands, those that differ are the ones to see.
    firsts: dict[object, tuple[int, str]] = {}
    for position, (x, shape) in enumerate(zip(tensors, found, strict=True)):
        kind = f"{x.dtype.base_dtype.name} {shapes.describe(shape)}"
        firsts.setdefault(kind if len(tensors) > _MOST_OPERANDS else position, (position, kind))
    return [
        f"  operand {position + 1} is {kind}, from {described(source(tensors[position].op))}"
        for position, kind in list(firsts.values())[:_MOST_OPERANDS]
    ]


def source(op: Any) -> Any:
    """Looks past the ops that a builder adds, on the same line, to pass a value on."""
    line = op.defined_at
    while op.defined_at == line and op.type in _PASSING and "/" in op.name:
        op = op.inputs[0].op
    return op


class MistakeWarning(UserWarning):
    """The program does what TensorFlow would, but probably not what its author meant."""


_warned: set[tuple[str, Place]] = set()


def warn(kind: str, place: Place, message: str) -> None:
    """Once for each kind of mistake and line."""
    if (kind, place) not in _warned:
        _warned.add((kind, place))
        warnings.warn_explicit(message, MistakeWarning, *place)


def check_same_shape(predictions: Any, labels: Any) -> None:
    if not shapes.compatible(predictions.static_shape, labels.static_shape):
        lines = [
            f"Shapes {predictions.shape} and {labels.shape} are incompatible",
            *operand_lines([predictions, labels]),
            "  Predictions and labels must have one shape. Is a tf.one_hot or tf.squeeze missing?",
        ]
        raise ValueError("\n".join(lines))

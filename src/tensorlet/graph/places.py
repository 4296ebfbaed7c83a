"""Says where in the user's program an op comes from, for errors and warnings."""

import contextlib
import functools
import linecache
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import shapes

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
# Our functions also call each other through these modules' decorators.
_NOT_USERS = (_PACKAGE, contextlib.__file__, functools.__file__)
_PASSING = ("Identity", "ReadVariableOp", "Switch", "Reshape", "Cast", "StopGradient")
_LONGEST_TEXT = 80
_MOST_OPERANDS = 3


class Place(NamedTuple):
    file: str
    line: int
    instruction: int  # tells the calls on one line apart

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def quoted(self) -> str:
        """With the line's text, if that can be found."""
        text = shortened(linecache.getline(self.file, self.line).strip())
        return f"{self}: {text}" if text else str(self)


def user_line() -> Place:
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_NOT_USERS):
        frame = frame.f_back
    return Place(frame.f_code.co_filename, frame.f_lineno, frame.f_lasti)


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


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 3] + "..."


def source(op: Any) -> Any:
    """Looks past the ops that a builder adds to pass a value on."""
    call = op.defined_at
    while op.defined_at == call and op.type in _PASSING and "/" in op.name:
        op = op.inputs[0].op
    return op


class MistakeWarning(UserWarning):
    """The program does what TensorFlow would, but probably not what its author meant."""


_warned: set[tuple[str, str, int]] = set()


def warn(kind: str, place: Place, message: str) -> None:
    """Once for each kind of mistake and line."""
    key = (kind, place.file, place.line)
    if key not in _warned:
        _warned.add(key)
        warnings.warn_explicit(message, MistakeWarning, place.file, place.line)


def check_same_shape(predictions: Any, labels: Any) -> None:
    if not shapes.compatible(predictions.static_shape, labels.static_shape):
        lines = [
            f"Shapes {predictions.shape} and {labels.shape} are incompatible",
            *operand_lines([predictions, labels]),
            "  Predictions and labels must have one shape. Is a tf.one_hot or tf.squeeze missing?",
        ]
        raise ValueError("\n".join(lines))

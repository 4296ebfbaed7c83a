"""The exceptions of `tf.errors`."""

from typing import Any, Self

from . import places


class OpError(Exception):
    """An op failed while a session ran it."""

    error_code = 2

    def __init__(self, node_def: Any, op: Any, message: str) -> None:
        super().__init__(message)
        self.node_def = node_def
        self.op = op
        self.message = message
        self.details: list[str] = []  # lines that follow the op's

    def __str__(self) -> str:
        if self.op is None:
            return self.message
        return "\n".join([self.message, f"  in {places.described(self.op)}", *self.details])

    def detailed(self, *lines: str) -> Self:
        self.details += lines
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # An op would drag its whole graph into the pickle.
        return type(self), (None, None, str(self))


class CancelledError(OpError):
    error_code = 1


class UnknownError(OpError):
    error_code = 2


class InvalidArgumentError(OpError):
    error_code = 3


class DeadlineExceededError(OpError):
    error_code = 4


class NotFoundError(OpError):
    error_code = 5


class AlreadyExistsError(OpError):
    error_code = 6


class PermissionDeniedError(OpError):
    error_code = 7


class ResourceExhaustedError(OpError):
    error_code = 8


class FailedPreconditionError(OpError):
    error_code = 9


class AbortedError(OpError):
    error_code = 10


class OutOfRangeError(OpError):
    error_code = 11


class UnimplementedError(OpError):
    error_code = 12


class InternalError(OpError):
    error_code = 13


class UnavailableError(OpError):
    error_code = 14


class DataLossError(OpError):
    error_code = 15


class UnauthenticatedError(OpError):
    error_code = 16


def reject(function: str, **arguments: Any) -> None:
    """Raises if any of these arguments, which Tensorlet does not implement, was given."""
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise NotImplementedError(f"Tensorlet does not implement `{name}` in {function}.")

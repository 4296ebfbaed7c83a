"""Python 2's `/` and `/=`: integers floor, and classes answer through `__div__`."""

from typing import Any

import numpy as np


def divide(left: Any, right: Any) -> Any:
    if _are_integers(left, right):
        return left // right
    for owner, name, other in ((left, "__div__", right), (right, "__rdiv__", left)):
        result = _try_method(owner, name, other)
        if result is not NotImplemented:
            return result
    return left / right


def divide_in_place(left: Any, right: Any) -> Any:
    result = _try_method(left, "__idiv__", right)
    if result is not NotImplemented:
        return result
    if _are_integers(left, right):
        left //= right
    elif hasattr(left, "__div__") or hasattr(right, "__rdiv__"):
        return divide(left, right)
    else:
        left /= right
    return left


def _try_method(owner: Any, name: str, other: Any) -> Any:
    method = getattr(owner, name, None)
    return NotImplemented if method is None else method(other)


def _are_integers(left: Any, right: Any) -> bool:
    return _is_integer(left) and _is_integer(right)


def _is_integer(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biu"
    if isinstance(value, list | tuple):
        # NumPy divides these as arrays.
        return all(map(_is_integer, value))
    return isinstance(value, int)


class Dividends:
    """Stands for `owner` in `owner.name /= x` and `owner[key] /= x`.

    Python then does the look-up and the store itself, and evaluates `owner` and `key` just once.
    """

    def __init__(self, owner: Any) -> None:
        object.__setattr__(self, "owner", owner)

    def __getattribute__(self, name: str) -> "_Dividend":
        return _Dividend(getattr(_owner(self), name))

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(_owner(self), name, value)

    def __getitem__(self, key: Any) -> "_Dividend":
        return _Dividend(_owner(self)[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        _owner(self)[key] = value


def _owner(dividends: Dividends) -> Any:
    return object.__getattribute__(dividends, "owner")


class _Dividend:
    def __init__(self, value: Any) -> None:
        self._value = value

    def __itruediv__(self, divisor: Any) -> Any:
        return divide_in_place(self._value, divisor)

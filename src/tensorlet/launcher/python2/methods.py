"""Methods that Python 3 dropped, changed or renamed."""

import functools
import io
import operator
from collections.abc import Callable, ItemsView, Iterable, KeysView, ValuesView
from types import BuiltinMethodType
from typing import Any

from tensorlet.launcher.python2 import printing


def _sort(items: list, cmp: Any = None, key: Any = None, reverse: bool = False) -> None:
    if cmp is None:
        items.sort(key=key, reverse=reverse)
    elif key is None:
        items.sort(key=functools.cmp_to_key(cmp), reverse=reverse)
    else:
        by_cmp = functools.cmp_to_key(cmp)
        items.sort(key=lambda item: by_cmp(key(item)), reverse=reverse)


def _decode(text: str, encoding: str = "ascii", errors: str = "strict") -> str:
    """What Python 2 read as bytes, Python 3 has decoded already."""
    return text


def _listed(method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    result = method(*args, **kwargs)
    return list(result) if isinstance(result, ItemsView | KeysView | ValuesView) else result


def _write_lines(stream: Any, lines: Iterable) -> None:
    for line in lines:
        printing.write(stream, line)


_WRITERS = {"write": printing.write, "writelines": _write_lines}
_NOW_VIEWS = {"items", "keys", "values"}

# Each applies to objects that lack the old method and have the one named here.
_DROPPED: dict[str, tuple[str, Callable[..., Any]]] = {
    "decode": ("encode", _decode),
    "has_key": ("keys", operator.contains),
    "iteritems": ("items", lambda mapping: iter(mapping.items())),
    "iterkeys": ("keys", lambda mapping: iter(mapping.keys())),
    "itervalues": ("values", lambda mapping: iter(mapping.values())),
    "next": ("__next__", next),
    "viewitems": ("items", operator.methodcaller("items")),
    "viewkeys": ("keys", operator.methodcaller("keys")),
    "viewvalues": ("values", operator.methodcaller("values")),
    "xreadlines": ("readlines", iter),
}

CHANGED_METHODS = {*_NOW_VIEWS, *_DROPPED, "sort", *_WRITERS}


def find_method(owner: Any, name: str) -> Any:
    """Returns `owner.name` as Python 2 had it. Only at run time is it known what `owner` is."""
    if name in _DROPPED and not hasattr(owner, name):
        successor, replacement = _DROPPED[name]
        if hasattr(owner, successor):
            return functools.partial(replacement, owner)
    method = getattr(owner, name)
    if name in _NOW_VIEWS:
        return functools.partial(_listed, method)
    # A subclass's own method is the user's, and `super()` leads from there to the plain one.
    if name == "sort" and getattr(type(owner), name, None) is list.sort:
        return functools.partial(_sort, owner)
    if name in _WRITERS and isinstance(owner, io.IOBase) and isinstance(method, BuiltinMethodType):
        return functools.partial(_WRITERS[name], owner)
    return method


_RENAMED = {"next": "__next__", "__nonzero__": "__bool__"}
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")


def adapt_class(cls: Any) -> Any:
    """Gives a class the special methods that Python 3 looks for in place of those it defines."""
    own = dict(getattr(cls, "__dict__", {}))
    for old, new in _RENAMED.items():
        if callable(own.get(old)) and new not in own:
            setattr(cls, new, own[old])
    if "__cmp__" in own:
        for name in _COMPARISONS:
            if name not in own:
                setattr(cls, name, _through_cmp(getattr(operator, name)))
    if "__eq__" in own and own.get("__hash__", False) is None:
        # Defining equality did not yet make instances unhashable.
        del cls.__hash__
    return cls


def _through_cmp(compare: Callable[[int, int], bool]) -> Callable[[Any, Any], bool]:
    def method(self: Any, other: Any) -> bool:
        order = self.__cmp__(other)
        return order if order is NotImplemented else compare(order, 0)

    return method

"""Gives the user's calls the old behaviour of the functions in `table.CALLS`.

Replacing `np.array` would reach every library, so it is the user's code that changes:
`np.array(x)` becomes `__as_before__(np.array)(x)`.
"""

import ast
import pkgutil
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from . import table

_HELPER = "__as_before__"
_METHOD_HELPER = "__old_method__"
_CALL = re.compile(rf"\b(?:{'|'.join([*table.CALLS, *table.ARRAY_METHODS])}) *\(".encode())


def as_before(function: Any) -> Any:
    library, wrapper = table.CALLS.get(getattr(function, "__name__", ""), (None, ""))
    if (getattr(function, "__module__", None) or "").partition(".")[0] != library:
        return function
    return partial(_resolved(wrapper), function)


def old_method(owner: Any, name: str) -> Any:
    is_array = isinstance(owner, np.ndarray | np.generic)
    return getattr(owner, table.ARRAY_METHODS[name] if is_array else name)


@cache
def _resolved(wrapper: str) -> Callable[..., Any]:
    return pkgutil.resolve_name(wrapper)


# Globals rather than builtins, so that a function pickled by value takes them along.
GLOBALS = {_HELPER: as_before, _METHOD_HELPER: old_method}


def may_be_in(source: bytes) -> bool:
    return _CALL.search(source) is not None


def redirect(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)) if name in table.CALLS:
                helper = ast.copy_location(ast.Name(_HELPER, ast.Load()), node.func)
                node.func = ast.copy_location(ast.Call(helper, [node.func], []), node.func)
            case ast.Call(ast.Attribute(owner, name)) if name in table.ARRAY_METHODS:
                helper = ast.copy_location(ast.Name(_METHOD_HELPER, ast.Load()), node.func)
                arguments = [owner, ast.copy_location(ast.Constant(name), node.func)]
                node.func = ast.copy_location(ast.Call(helper, arguments, []), node.func)
    return tree

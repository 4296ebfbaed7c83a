"""`arg_scope`: default arguments for a block of code."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Scope = dict[Any, dict[str, Any]]
_scopes: list[Scope] = [{}]


def current_arg_scope() -> Scope:
    return _scopes[-1]


def add_arg_scope(func: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(func)
    def with_defaults(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **current_arg_scope().get(with_defaults, {}) | kwargs)

    vars(with_defaults)["_takes_arg_scope"] = True
    return with_defaults


def has_arg_scope(func: Callable[..., Any]) -> bool:
    return hasattr(func, "_takes_arg_scope")


@contextmanager
def arg_scope(list_ops_or_scope: Any, **kwargs: Any) -> Iterator[Scope]:
    if isinstance(list_ops_or_scope, dict):
        if kwargs:
            raise ValueError("A scope that is used again takes no more arguments.")
        scope = dict(list_ops_or_scope)
    else:
        scope = dict(current_arg_scope())
        for function in list_ops_or_scope:
            if not has_arg_scope(function):
                raise ValueError(f"{function!r} is not decorated with @add_arg_scope.")
            scope[function] = scope.get(function, {}) | kwargs
    _scopes.append(scope)
    try:
        yield scope
    finally:
        _scopes.pop()

"""Functions that share their variables between calls."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tensorlet import tf


class _Template:
    def __init__(self, name: str, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.name = name
        self.func = function
        self._options = options
        self.variable_scope: Any = None
        self._has_run = False

    def open_scope(self, unique_name: str | None) -> None:
        with tf.variable_scope(unique_name, self.name, **self._options) as scope:
            self.variable_scope = scope

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        with tf.variable_scope(
            self.variable_scope, self.name, reuse=self._has_run, **self._options
        ) as scope:
            self.variable_scope = self.variable_scope or scope
            self._has_run = True
            self._options = {}
            return self.func(*arguments, **keywords)

    @property
    def trainable_variables(self) -> list[Any]:
        return self.variable_scope.trainable_variables() if self._has_run else []

    @property
    def variables(self) -> list[Any]:
        return self.variable_scope.global_variables() if self._has_run else []


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    **keywords: Any,
) -> _Template:
    """A function whose first call makes its variables, and whose later calls share them."""
    template = _Template(name_, partial(func_, **keywords), {"custom_getter": custom_getter_})
    if create_scope_now_ or unique_name_:
        template.open_scope(unique_name_)
    return template

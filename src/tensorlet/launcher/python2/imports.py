"""Python 2's import statement: a package's own modules come first, and old names still work."""

import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from tensorlet.launcher.python2 import library


def import_module(
    old_builtins: ModuleType,
    name: str,
    globals: dict[str, Any] | None = None,
    locals: Any = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    """Takes the arguments of `__import__` after the first."""
    # C code such as pickle's also comes through here, always with a list, and means absolute names.
    if level > 0 or isinstance(fromlist, list):
        return __import__(name, globals, locals, fromlist, level)
    if globals is not None and _is_sibling(name.partition(".")[0], globals):
        return __import__(name, globals, locals, fromlist, 1)
    if name == "__builtin__":
        return old_builtins

    try:
        module = __import__(name, globals, locals, fromlist, 0)
    except ModuleNotFoundError as error:
        if error.name != name or name not in library.MODULES:
            raise
        return library.stand_in(name)
    # `import os.path` gives `os`.
    given = name if fromlist else name.partition(".")[0]
    # The user may have a module of the same name, and then it was translated too.
    if given in library.MODULES and vars(module).get("__builtins__") is not old_builtins:
        return library.stand_in(given)
    return module


def _is_sibling(name: str, importer: dict[str, Any]) -> bool:
    package = sys.modules.get(importer.get("__package__") or "")
    if package is None or "__absolute_import__" in importer:
        return False
    spec = PathFinder.find_spec(name, package.__path__)
    # A folder without `__init__.py` has no origin, and was no package.
    return spec is not None and spec.origin is not None

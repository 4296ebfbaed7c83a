"""Offers the user's code the modules and names of `table`. Libraries find them missing."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from tensorlet.launcher import after_import

from . import table

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_LAUNCHER = os.path.dirname(os.path.dirname(__file__)) + os.sep


def _user_is_asking() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        path = frame.f_code.co_filename
        is_importing = frame.f_globals.get("__name__", "").startswith("importlib")
        if not is_importing and not path.startswith(_LAUNCHER):
            return not path.startswith(_STANDARD_LIBRARY) and f"-packages{os.sep}" not in path
        frame = frame.f_back
    return False


class _GoneModules:
    """The last finder that Python asks, so a module that exists is never replaced."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in table.MODULES or not _user_is_asking():
            return None
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True)

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for a blank module."""

    def exec_module(self, module: ModuleType) -> None:
        for successor in map(importlib.import_module, reversed(table.MODULES[module.__name__])):
            public = getattr(successor, "__all__", [x for x in dir(successor) if x[0] != "_"])
            held = vars(successor)
            vars(module).update({name: held[name] for name in public if name in held})


class _GoneAttribute:
    def __init__(self, name: str, target: str) -> None:
        self._name = name
        self._target = target

    def __get__(self, instance: Any, owner: type) -> Any:
        if not _user_is_asking():
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self._name!r}")
        return pkgutil.resolve_name(self._target).__get__(instance, owner)


def _add_to_module(module: ModuleType, names: dict[str, str]) -> None:
    own_lookup = vars(module).get("__getattr__")

    def lookup(name: str) -> Any:
        if name in names and _user_is_asking():
            return pkgutil.resolve_name(names[name])
        if own_lookup is not None:
            return own_lookup(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = lookup


def _add_names(module: ModuleType) -> None:
    for holder, names in table.NAMES.items():
        module_name, _, class_name = holder.partition(":")
        if holder == module.__name__:
            _add_to_module(module, names)
        elif module_name == module.__name__ and (kind := getattr(module, class_name, None)):
            for name in names.keys() - dir(kind):
                setattr(kind, name, _GoneAttribute(name, names[name]))


def _make_package(module: ModuleType) -> None:
    """Python looks for no submodule of a plain module."""
    vars(module).setdefault("__path__", [])


def _take_lines(matplotlib: Any) -> None:
    def joining(validate: Callable[[Any], Any], value: Any) -> Any:
        return validate("\n".join(value) if isinstance(value, list | tuple) else value)

    validators = matplotlib.RcParams.validate
    for key in table.LINE_SETTINGS:
        validators[key] = partial(joining, validators[key])


_FINDER = _GoneModules()


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.append(_FINDER)
    for holder in table.NAMES:
        after_import.call(holder.partition(":")[0], _add_names)
    after_import.call("scipy.sparse.linalg.eigen", _make_package)
    after_import.call("matplotlib", _take_lines)

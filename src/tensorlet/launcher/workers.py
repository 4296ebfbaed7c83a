"""Carries the launcher into the workers that `multiprocessing` starts as new Pythons."""

import importlib.util
import os
import sys
from types import ModuleType
from typing import Any

from tensorlet import launcher
from tensorlet.launcher import after_import, importing


class _Preparation(dict):
    """What a worker unpickles first. The main module is withheld, since we load that ourselves."""

    def __init__(self, data: dict[str, Any], finder: importing.UserFinder) -> None:
        self._main = data.pop("init_main_from_name", None), data.pop("init_main_from_path", None)
        self._finder = finder
        super().__init__(data)

    def __reduce__(self) -> tuple[Any, ...]:
        return _start, (dict(self), self._finder, *self._main)


def cover(finder: importing.UserFinder) -> None:
    def wrap(spawn: Any) -> None:
        plain = spawn.get_preparation_data
        spawn.get_preparation_data = lambda name: _Preparation(plain(name), finder)

    after_import.call("multiprocessing.spawn", wrap)


def _start(
    data: dict[str, Any], finder: importing.UserFinder, name: str | None, path: str | None
) -> dict[str, Any]:
    """Runs in the worker, and returns what is left to prepare: nothing."""
    from multiprocessing import spawn

    launcher.install()
    finder.install()
    cover(finder)
    spawn.prepare(data)
    # As in Python, a package's `__main__` is not run again.
    if name and name.rpartition(".")[2] != "__main__":
        spec = importlib.util.find_spec(name)
        assert spec is not None
        _run_main(importlib.util.module_from_spec(spec), str(spec.origin), finder)
    elif path and os.path.isfile(path) and not path.endswith(".ipynb"):
        _run_main(ModuleType("__mp_main__"), path, finder)
    return {}


def _run_main(module: ModuleType, path: str, finder: importing.UserFinder) -> None:
    vars(module).update(__name__="__mp_main__", __file__=path)
    sys.modules["__main__"] = sys.modules["__mp_main__"] = module
    importing.UserLoader("__mp_main__", path, finder).exec_module(module)

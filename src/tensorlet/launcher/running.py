"""Runs a program as `python` would. It takes the process over, and puts nothing back."""

import builtins
import importlib.util
import os
import random
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

import numpy as np

from tensorlet import launcher
from tensorlet.launcher import dialect, tracebacks, workers
from tensorlet.launcher.importing import UserFinder, UserLoader


class ProgramNotFoundError(Exception):
    """There is nothing to run under the name that the user gave."""


def run_path(argv: list[str], *, seed: int | None = None, python2: bool = False) -> None:
    """Runs the script or notebook `argv[0]`, or the `__main__.py` of a folder or zip file."""
    path = os.path.abspath(argv[0])
    spec = PathFinder.find_spec("__main__", [path])
    finder = _prepare(argv, path if spec else os.path.dirname(os.path.realpath(path)), seed)
    if spec is not None:
        finder.python2 = python2 or dialect.file_needs_python2(finder, str(spec.origin))
        _run_as_main(lambda: _from_spec(finder.adopt(spec)))
        return

    try:
        with open(path, "rb"):
            pass
    except OSError as error:
        raise ProgramNotFoundError(f"cannot open {argv[0]!r}: {error.strerror}") from None
    if path.endswith(".ipynb"):
        _run_notebook(path, finder, python2)
        return
    finder.python2 = python2 or dialect.file_needs_python2(finder, path)
    script = ModuleType("__main__")
    vars(script).update(
        __file__=path, __cached__=None, __loader__=UserLoader("__main__", path, finder)
    )
    _run_as_main(lambda: script)


def run_module(argv: list[str], *, seed: int | None = None, python2: bool = False) -> None:
    """Runs the module `argv[0]`, or the `__main__` module of a package of that name."""
    name = argv[0]
    finder = _prepare(["-m", *argv[1:]], os.getcwd(), seed)
    finder.python2 = python2 or dialect.module_needs_python2(finder, f"{name}.__main__")

    def find_main() -> ModuleType:
        spec = _find_module(name)
        if spec.submodule_search_locations is not None:
            spec = _find_module(f"{name}.__main__")
        sys.argv[0] = str(spec.origin)
        return _from_spec(spec)

    _run_as_main(find_main)


def _run_notebook(path: str, finder: UserFinder, python2: bool) -> None:
    # Imported here because few programs are notebooks.
    from tensorlet.launcher import notebooks

    try:
        notebook = notebooks.read(path)
    except ValueError as error:
        raise ProgramNotFoundError(str(error)) from None
    finder.python2 = python2 or notebooks.needs_python2(notebook)
    main = sys.modules["__main__"] = ModuleType("__main__")
    try:
        notebooks.run(notebook, path, main, finder.python2)
    except BaseException as error:
        tracebacks.hide_launcher(error)
        raise


def _prepare(argv: list[str], folder: str, seed: int | None) -> UserFinder:
    launcher.install()
    if seed is not None:
        _seed_everything(seed)
    sys.argv[:] = argv
    if not sys.flags.safe_path:
        del sys.path[0]
    finder = UserFinder(folder)
    sys.path.insert(0, folder)
    finder.install()
    workers.cover(finder)
    tracebacks.cover_threads()
    return finder


def _seed_everything(seed: int) -> None:
    # Imported here because a program need not use the engine at all.
    from tensorlet.graph import seeds

    seeds.seed_unseeded_ops(seed)
    random.seed(seed)
    np.random.seed(seed)


def _find_module(name: str) -> ModuleSpec:
    """Imports the packages above the module, but not the module."""
    parent = name.rpartition(".")[0]
    has_parent = not parent or _find_module(parent).submodule_search_locations is not None
    spec = importlib.util.find_spec(name) if has_parent and not name.startswith(".") else None
    if spec is None:
        raise ProgramNotFoundError(f"no module named {name!r}")
    return spec


def _from_spec(spec: ModuleSpec) -> ModuleType:
    module = importlib.util.module_from_spec(spec)
    module.__name__ = "__main__"
    return module


def _run_as_main(find_main: Callable[[], ModuleType]) -> None:
    try:
        # Finding a module runs its packages, which can fail like any other code of the user's.
        main = find_main()
        vars(main)["__builtins__"] = builtins
        # The module stays there for good: threads, exit handlers and pickle look for it later.
        sys.modules["__main__"] = main
        loader = vars(main)["__loader__"]
        if isinstance(loader, UserLoader):
            loader.exec_module(main)
        else:
            exec(loader.get_code(vars(main)["__spec__"].name), vars(main))
    except BaseException as error:
        tracebacks.hide_launcher(error)
        raise

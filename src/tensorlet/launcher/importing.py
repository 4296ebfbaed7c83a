"""Tells the user's own modules from installed ones, and loads them as Python 2 or Python 3."""

import ast
import functools
import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from tensorlet.launcher.libraries import calls

_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}


def _resolved(folders: Iterable[str]) -> set[Path]:
    return {Path(folder).resolve() for folder in folders}


class UserFinder:
    """Finds modules as Python does, and gives the user's own to a `UserLoader`."""

    def __init__(self, program_folder: str) -> None:
        self.python2 = False
        # Whatever Python put on the path by itself is the standard library or was installed.
        chosen = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        self._installed = _resolved(sys.path) - _resolved([program_folder, *chosen])

    def install(self) -> None:
        """Takes the place of any other."""
        sys.meta_path[:] = [x for x in sys.meta_path if not isinstance(x, UserFinder)]
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        return spec and self.adopt(spec)

    def adopt(self, spec: ModuleSpec) -> ModuleSpec:
        if self.is_users(spec, sys.path):
            spec.loader = UserLoader(spec.name, str(spec.origin), self)
        return spec

    def is_users(self, spec: ModuleSpec, search_path: Sequence[str]) -> bool:
        """Goes by the path entry that holds the module: a venv may lie in the program's folder."""
        if not isinstance(spec.loader, SourceFileLoader):
            return False
        # Tensorlet may be on PYTHONPATH, and its translator cannot translate itself.
        if spec.name.partition(".")[0] == "tensorlet":
            return False
        if not _PACKAGE_FOLDERS.isdisjoint(spec.loader.path.split(os.sep)):
            return False
        depth = spec.name.count(".") + (spec.submodule_search_locations is not None)
        entry = Path(spec.loader.path).parents[depth].resolve()
        return entry not in self._installed and entry in _resolved(search_path)


class UserLoader(SourceFileLoader):
    """Translated code goes past the bytecode cache, where plain Python would pick it up."""

    def __init__(self, name: str, path: str, finder: UserFinder) -> None:
        super().__init__(name, path)
        self._finder = finder

    def exec_module(self, module: ModuleType) -> None:
        exec(self._compile(module), vars(module))

    @functools.cached_property
    def _source(self) -> bytes:
        # Read once, since a script may be a pipe.
        return self.get_data(self.path)

    def _compile(self, module: ModuleType) -> CodeType:
        """Tries the program's dialect first, so that a file runs if it is valid in either."""
        attempts = [self._as_python3, self._as_python2]
        errors = {}
        for attempt in reversed(attempts) if self._finder.python2 else attempts:
            try:
                return attempt(module)
            except SyntaxError as error:
                errors[attempt] = error
        raise self._explained(errors[self._as_python3], errors[self._as_python2])

    def _as_python3(self, module: ModuleType) -> CodeType:
        if calls.may_be_in(self._source):
            tree = calls.redirect(ast.parse(self._source, self.path))
            vars(module).update(calls.GLOBALS)
            return compile(tree, self.path, "exec", dont_inherit=True)
        if module.__spec__ is None:
            # Python keeps no bytecode for a script.
            return self.source_to_code(self._source, self.path)
        code = self.get_code(self.name)
        assert code is not None
        return code

    def _as_python2(self, module: ModuleType) -> CodeType:
        # Imported here so that Python 3 programs never load fissix.
        from tensorlet.launcher.python2 import namespace, translation

        code = translation.compile_source(self._source, self.path)
        vars(module)["__builtins__"] = namespace.BUILTINS
        # This is news when the module's name was only known at run time.
        self._finder.python2 = True
        return code

    def _explained(self, error: SyntaxError, as_python2: SyntaxError) -> SyntaxError:
        """Python 3 stops at the first print statement, which may be far from the real mistake."""
        looks_old = isinstance(error, TabError) or error.msg.startswith("Missing parentheses")
        got_further = (as_python2.lineno or 0) > (error.lineno or 0)
        if got_further and (looks_old or self._finder.python2):
            # Early releases of Python 3.11 do not print the notes of a SyntaxError.
            error.msg += f"\nIt is not valid Python 2 either: {as_python2}"
        return error

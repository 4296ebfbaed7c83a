"""Translates the cells of a notebook. They share their globals, and so their dialect."""

import ast
import builtins
import warnings
from typing import Any, TypeGuard

from tensorlet.launcher.libraries import calls


class Cells:
    def __init__(self, python2: bool = False) -> None:
        self.python2 = python2
        self._features: set[str] = set()  # imported from `__future__` by any cell so far
        self._is_translated = False

    def edit(self, text: str, name: str) -> str:
        """Text that Python 3 can parse. A cell that is only valid Python 2 turns `python2` on."""
        self._is_translated = False
        if not self.python2 and is_python3(text):
            self._features.update(_future_imports(text))
            return text
        # Imported here so that Python 3 notebooks never load fissix.
        from tensorlet.launcher.python2 import syntax

        try:
            edited, features = syntax.modernize(text, name, self._features)
        except SyntaxError:
            return text
        if not is_python3(edited):
            return text
        self._features = features
        self.python2 = self._is_translated = True
        return edited

    def visit(self, tree: ast.Module) -> ast.Module:
        """Takes the tree of the text that `edit` last gave."""
        if self._is_translated:
            from tensorlet.launcher.python2 import translation

            self._is_translated = False
            return translation.redirect(tree, self._features)
        return calls.redirect(tree)

    def prepare(self, names: dict[str, Any]) -> None:
        """Adds what the cell that was last edited needs to its globals."""
        names.update(calls.GLOBALS, __builtins__=builtins)
        if self.python2:
            from tensorlet.launcher.python2 import namespace

            names["__builtins__"] = namespace.BUILTINS


def is_python3(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError:
        return False
    return True


def is_future_import(statement: ast.stmt) -> TypeGuard[ast.ImportFrom]:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _future_imports(text: str) -> list[str]:
    statements = ast.parse(text).body if "__future__" in text else []
    imports = filter(is_future_import, statements)
    return [alias.name for statement in imports for alias in statement.names]

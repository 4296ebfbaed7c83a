"""Compiles Python 2 source to a code object that keeps the file's own name and line numbers."""

import ast
import warnings
from importlib.util import decode_source
from types import CodeType

from tensorlet.launcher.libraries import calls
from tensorlet.launcher.python2 import semantics, syntax


def compile_source(source: bytes, path: str) -> CodeType:
    """Raises SyntaxError unless the source is valid Python 2."""
    try:
        original = decode_source(source)
    except UnicodeDecodeError as error:
        raise SyntaxError(str(error)) from None
    text, features = syntax.modernize(original, path)
    # Python 2 had no complaint about "\d" or `is 0`.
    with warnings.catch_warnings(action="ignore"):
        return compile(redirect(ast.parse(text, path), features), path, "exec", dont_inherit=True)


def redirect(tree: ast.Module, features: set[str]) -> ast.Module:
    """Takes the tree of the text that `syntax` has edited."""
    tree = calls.redirect(semantics.redirect(tree, features))
    _forget_columns(tree)
    return tree


def _forget_columns(tree: ast.AST) -> None:
    """Tracebacks show the user's lines, and would underline them by the edited text's columns."""
    for node in ast.walk(tree):
        if hasattr(node, "col_offset"):
            vars(node).update(col_offset=-1, end_col_offset=-1)

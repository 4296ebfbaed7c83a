"""Follows imports and plain assignments through a syntax tree, to the names that it uses."""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from tensorlet.launcher import aliases
from tensorlet.launcher.checking import libraries, lookup

_CATCH_ALLS = {"AttributeError", "BaseException", "Exception", "ImportError", "ModuleNotFoundError"}
_PROBES = {"hasattr", "__version__", "VERSION"}

_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Lack(NamedTuple):
    line: int
    name: str
    advice: str
    is_library: bool
    is_guarded: bool = False


class Reader(ast.NodeVisitor):
    """Reads one module, or the cells of one notebook in turn."""

    def __init__(self, own_modules: set[str]) -> None:
        self._own_modules = own_modules
        self._meanings: dict[str, str] = {}  # a variable's dotted name under TensorFlow or Keras
        self._patched: set[str] = set()
        self._functions: list[_Function] = []
        self._lacks: list[Lack] = []
        self._is_guarded = False

    def read(self, tree: ast.Module) -> list[Lack]:
        self._lacks = []
        self._read_scope(tree.body)
        return sorted(set(self._lacks))

    def _read_scope(self, body: Sequence[ast.AST]) -> None:
        """Functions come last, since they may use what is imported below them."""
        outer, self._functions = self._functions, []
        self._read(body)
        meanings = self._meanings
        for function in self._functions:
            parameters = {x.arg for x in ast.walk(function.args) if isinstance(x, ast.arg)}
            self._meanings = {key: meanings[key] for key in meanings.keys() - parameters}
            self._read_scope(function.body if isinstance(function.body, list) else [function.body])
        self._meanings, self._functions = meanings, outer

    def _read(self, nodes: Sequence[ast.AST], is_guarded: bool = False) -> None:
        before = self._is_guarded
        self._is_guarded |= is_guarded
        for node in nodes:
            self.visit(node)
        self._is_guarded = before

    def _dotted(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.Attribute):
            owner = self._dotted(node.value)
            return owner and f"{owner}.{node.attr}"
        return self._meanings.get(node.id) if isinstance(node, ast.Name) else None

    def _use(self, name: str, line: int) -> bool:
        """Returns whether the name is ours and exists."""
        if not aliases.covers(name):
            library = libraries.needing_tensorflow(name)
            if library and library.partition(".")[0] not in self._own_modules:
                self._lacks.append(Lack(line, library, "", True, self._is_guarded))
            return False
        if any(f"{name}.".startswith(f"{patched}.") for patched in self._patched):
            return False
        if absent := lookup.first_absent(name):
            self._lacks.append(Lack(line, *absent, False, self._is_guarded))
        return not absent

    def _bind(self, variable: str, name: str | None) -> None:
        """What we lack is reported where it is named, and not again under each alias."""
        self._meanings.pop(variable, None)
        if name and aliases.covers(name) and not lookup.first_absent(name):
            self._meanings[variable] = name

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self._use(alias.name, node.lineno)
            top = alias.name.partition(".")[0]
            self._bind(alias.asname or top, alias.name if alias.asname else top)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            if alias.name != "*":
                self._use(f"{module}.{alias.name}", node.lineno)
                self._bind(alias.asname or alias.name, f"{module}.{alias.name}")
            elif self._use(module, node.lineno):
                self._meanings |= {x: f"{module}.{x}" for x in lookup.names_in(module)}
            else:
                # `from ops import *` is how many programs come by `tf`.
                self._meanings.setdefault("tf", "tensorflow")

    def visit_Attribute(self, node: ast.Attribute) -> None:
        name = self._dotted(node)
        if name and isinstance(node.ctx, ast.Load):
            self._use(name, node.lineno)
            return
        self.visit(node.value)
        if name:
            self._patched.add(name)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._bind(node.id, None)

    def visit_Assign(self, node: ast.Assign) -> None:
        name = self._dotted(node.value)
        self._read([node.value, *node.targets])
        for target in node.targets:
            if isinstance(target, ast.Name):
                self._bind(target.id, name)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        meanings = dict(self._meanings)
        self.generic_visit(node)
        self._meanings = meanings
        self._bind(node.name, None)

    def _comprehension(self, node: ast.expr) -> None:
        meanings = dict(self._meanings)
        # The loops bind the variables that the element uses.
        parts = list(ast.iter_child_nodes(node))
        self._read(sorted(parts, key=lambda part: not isinstance(part, ast.comprehension)))
        self._meanings = meanings

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    def _function(self, node: _Function) -> None:
        self._read([node.args, *getattr(node, "decorator_list", [])])
        self._bind(getattr(node, "name", ""), None)
        self._functions.append(node)

    visit_FunctionDef = visit_AsyncFunctionDef = visit_Lambda = _function

    def visit_Try(self, node: ast.Try) -> None:
        is_caught = any(x.type is None or _mentions(x.type, _CATCH_ALLS) for x in node.handlers)
        count = len(self._lacks)
        self._read(node.body, is_caught)
        fails = len(self._lacks) > count
        meanings = dict(self._meanings)
        # A fallback matters only if it is needed.
        self._read(node.handlers, is_caught and not fails)
        if not fails:
            self._meanings |= meanings
        self._read(node.orelse, is_caught and fails)
        self._read(node.finalbody)

    def _choice(self, node: ast.If | ast.IfExp) -> None:
        self._read(list(ast.iter_child_nodes(node)), _mentions(node.test, _PROBES))

    visit_If = visit_IfExp = _choice


def _mentions(tree: ast.AST, words: set[str]) -> bool:
    return any(getattr(x, "id", getattr(x, "attr", None)) in words for x in ast.walk(tree))

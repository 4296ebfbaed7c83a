"""Decides whether a program is Python 2 before any of it runs, by following its own imports."""

import ast
import os
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from pkgutil import get_importer

from tensorlet.launcher.importing import UserFinder


def file_needs_python2(finder: UserFinder, path: str) -> bool:
    return _Search(finder).in_file(path, package="")


def module_needs_python2(finder: UserFinder, name: str) -> bool:
    return _Search(finder).in_module(name)


class _Search:
    """Looks for one file that is valid Python 2 and not valid Python 3."""

    def __init__(self, finder: UserFinder) -> None:
        self._finder = finder
        self._search_path = list(sys.path)
        self._seen: set[str] = set()

    def in_module(self, name: str) -> bool:
        return any(
            self._finder.is_users(spec, self._search_path)
            and self.in_file(str(spec.origin), spec.parent or "")
            for spec in self._specs_down_to(name)
        )

    def in_file(self, path: str, package: str) -> bool:
        # A pipe can be read only once, and that is left to the loader.
        if path in self._seen or not os.path.isfile(path):
            return False
        self._seen.add(path)
        source = Path(path).read_bytes()
        try:
            # The file's warnings are shown when it is loaded, if it ever is.
            with warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(source, path)))
        except SyntaxError:
            return _is_python2(source, path)
        self._search_path.extend(_added_folders(nodes, path))
        return any(self.in_module(name) for name in _imported_names(nodes, package))

    def _specs_down_to(self, name: str) -> Iterator[ModuleSpec]:
        """Yields each package on the way to a module, and the module, without importing any."""
        folders = self._search_path
        parts = name.split(".")
        for count in range(1, len(parts) + 1):
            spec = _find(".".join(parts[:count]), folders)
            if spec is None:
                return
            yield spec
            folders = spec.submodule_search_locations or []


def _find(name: str, folders: list[str]) -> ModuleSpec | None:
    """Asks folder by folder: `PathFinder` needs the parent of a namespace package imported."""
    bare_folder = None
    for importer in filter(None, map(get_importer, folders)):
        spec = importer.find_spec(name)
        if spec is not None and spec.loader is not None:
            return spec
        bare_folder = bare_folder or spec
    return bare_folder


def _is_python2(source: bytes, path: str) -> bool:
    # Imported here so that Python 3 programs never load fissix.
    from tensorlet.launcher.python2 import translation

    try:
        translation.compile_source(source, path)
    except SyntaxError:
        return False
    return True


def _imported_names(nodes: list[ast.AST], package: str) -> Iterator[str]:
    """Yields every name that an import could mean, Python 2's implicit relative ones included."""
    parents = package.split(".") if package else []
    for node in nodes:
        if isinstance(node, ast.Import):
            level, names = 0, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            level = node.level
            names = [prefix + alias.name for alias in node.names]
        else:
            continue
        base = parents[: len(parents) - level + 1]
        for name in names:
            if level == 0:
                yield name
            if base:
                yield ".".join([*base, name])


def _added_folders(nodes: list[ast.AST], path: str) -> Iterator[str]:
    """Guesses what calls like `sys.path.append("../lib")` add, from the strings in them."""
    for node in nodes:
        match node:
            case ast.Call(
                ast.Attribute(ast.Attribute(ast.Name("sys"), "path"), "append" | "insert"),
                [*_, folder],
            ):
                relative = os.path.join("", *_strings_in(folder))
                yield os.path.abspath(relative)
                yield os.path.join(os.path.dirname(path), relative.lstrip("/"))


def _strings_in(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from _strings_in(child)

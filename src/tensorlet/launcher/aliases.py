"""Makes `tensorflow`, `keras` and their submodules other names for those of `tensorlet.tf`."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_ALIASES = {"tensorflow": "tensorlet.tf", "keras": "tensorlet.tf.keras"}


def covers(name: str) -> bool:
    return name.partition(".")[0] in _ALIASES


def our_name(name: str) -> str:
    top, dot, rest = name.partition(".")
    path = _ALIASES[top] + dot + rest
    return path.replace("tf.compat.v1.", "tf.", 1)


def load(name: str) -> ModuleType:
    """What `import name` gives, whether or not the aliases are installed."""
    return _load(our_name(name))


def _load(name: str) -> ModuleType:
    """A module of ours, or a view of some under one of TensorFlow's internal paths."""
    if name == _ALIASES["tensorflow"] or name in sys.modules:
        return importlib.import_module(name)
    parent = _load(name.rpartition(".")[0])
    if getattr(parent, "__path__", None) and PathFinder.find_spec(name, parent.__path__):
        return importlib.import_module(name)
    return importlib.import_module("tensorlet.tf._views").load(name)


class _AliasImporter:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not covers(name):
            return None
        # Raises for a module that we lack.
        load(name)
        loader: Any = self
        return ModuleSpec(name, loader)

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for a blank module: the import system would overwrite the `__spec__` of ours."""

    def exec_module(self, blank: ModuleType) -> None:
        module = load(blank.__name__)
        # Without a path, Python refuses a submodule itself, and we could not say that we lack it.
        vars(module).setdefault("__path__", [])
        sys.modules[blank.__name__] = module


class _ViewFinder:
    """The last finder. `from tensorflow import x` looks for `x` under our name for the package."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("tensorlet.tf."):
            return None
        return importlib.import_module("tensorlet.tf._views").spec_for(name)


_IMPORTER = _AliasImporter()


def install() -> None:
    imported = sys.modules.get("tensorflow")
    if imported is not None and imported is not sys.modules.get("tensorlet.tf"):
        raise RuntimeError(
            "A real TensorFlow is already imported, so Tensorlet cannot take its place. "
            "Restart Python and call tensorlet.install() before anything imports tensorflow."
        )
    if _IMPORTER not in sys.meta_path:
        sys.meta_path.insert(0, _IMPORTER)
        sys.meta_path.append(_ViewFinder())

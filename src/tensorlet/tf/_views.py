"""Modules that have no file, and show the names of others. `_internal_paths` lists them."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ._internal_paths import SOURCES
from ._namespace import ROOT, advice_on, missing, public_names

_NOTHING = object()


def resolve(source: str) -> Any:
    found: Any = sys.modules["tensorlet"]
    for name in source.split("."):
        part = getattr(found, name, _NOTHING)
        found = importlib.import_module(f"{found.__name__}.{name}") if part is _NOTHING else part
    return found


def _children(path: str) -> set[str]:
    inside = [key.removeprefix(f"{path}.") for key in SOURCES if key.startswith(f"{path}.")]
    return {rest.partition(".")[0] for rest in inside}


class _View:
    """The loader of one such module, and then its `__getattr__` and `__dir__`."""

    def __init__(self, module: str, original: ModuleType | None) -> None:
        path = module.removeprefix(f"{ROOT}.")
        sources = SOURCES.get(path, [])
        self._module = module
        self._original = original
        self._children = _children(path)
        self._aliases = dict(source.split("=") for source in sources if "=" in source)
        self._sources = [source for source in sources if "=" not in source]

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for a blank module."""

    def exec_module(self, blank: ModuleType) -> None:
        vars(blank).update(__getattr__=self._lookup, __dir__=self._names)

    def _holders(self) -> Iterator[ModuleType]:
        if self._original:
            yield self._original
        yield from map(resolve, self._sources)

    def _names(self) -> list[str]:
        held = [name for holder in self._holders() for name in public_names(holder)]
        return sorted({*self._children, *self._aliases, *held})

    def _lookup(self, name: str) -> Any:
        if name == "__all__":
            return self._names()
        if name in self._children:
            return load(f"{self._module}.{name}")
        if name in self._aliases:
            return resolve(self._aliases[name])
        if not name.startswith("__"):
            for holder in self._holders():
                if (found := getattr(holder, name, _NOTHING)) is not _NOTHING:
                    return found
        raise missing(self._module, name)


def spec_for(module: str) -> ModuleSpec:
    """Serves a listed path, or a module that its parent holds under another name than its own."""
    parent, _, name = module.rpartition(".")
    path = module.removeprefix(f"{ROOT}.")
    original = None
    if path not in SOURCES:
        original = _held_module(parent, name)
        if original is None and not _children(path):
            theirs = f"tensorflow.{path}"
            message = f"No module named {theirs!r}: Tensorlet lacks it. {advice_on(parent, name)}"
            # Under our own name for it, `from tensorflow import absent` would lose the message.
            raise ModuleNotFoundError(message, name=theirs)
    loader: Any = _View(module, original)
    return ModuleSpec(module, loader, is_package=True)


def load(module: str) -> ModuleType:
    """Without the launcher, no import statement finds these modules, but attributes do."""
    if module not in sys.modules:
        spec = spec_for(module)
        view = importlib.util.module_from_spec(spec)
        assert spec.loader is not None
        spec.loader.exec_module(view)
        sys.modules.setdefault(module, view)
    return sys.modules[module]


def _held_module(parent: str, name: str) -> ModuleType | None:
    holder = sys.modules[parent]
    lookup = vars(holder).get("__getattr__")
    view = getattr(lookup, "__self__", None)
    # Asking the parent for a module that it would import by this very name would never end.
    if isinstance(view, _View):
        candidates = [getattr(source, name, None) for source in view._holders()]
    elif name in (*getattr(lookup, "submodules", ()), *getattr(lookup, "views", ())):
        candidates = []
    else:
        candidates = [getattr(holder, name, None)]
    return next((x for x in candidates if isinstance(x, ModuleType)), None)

"""Acts on a module once somebody imports it, so that we need not import it ourselves."""

import importlib.util
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[Any], None]


class _Watcher:
    def __init__(self) -> None:
        self.actions: dict[str, Action] = {}
        self._searching: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.actions or name in self._searching:
            return None
        self._searching.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching.remove(name)
        if spec is not None and spec.loader is not None:
            loader: Any = _Loader(spec.loader, self.actions[name])
            spec.loader = loader
        return spec


class _Loader:
    def __init__(self, loader: Any, action: Action) -> None:
        self._loader = loader
        self._action = action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._action(module)


_WATCHER = _Watcher()


def call(name: str, action: Action) -> None:
    """A module has one action: later ones are dropped, so that installing twice does no harm."""
    if name in _WATCHER.actions:
        return
    _WATCHER.actions[name] = action
    if _WATCHER not in sys.meta_path:
        sys.meta_path.insert(0, _WATCHER)
    if sys.modules.get(name) is not None:
        action(sys.modules[name])

"""Makes `tensorflow` and its submodules other names for the modules under `tensorlet.tf`."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def _our_name(name: str) -> str:
    return "tensorlet.tf" + name.removeprefix("tensorflow")


class _AliasImporter:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] != "tensorflow":
            return None
        if importlib.util.find_spec(_our_name(name)) is None:
            raise ModuleNotFoundError(f"No module named {name!r}: Tensorlet lacks it", name=name)
        loader: Any = self
        return ModuleSpec(name, loader)

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for a blank module: the import system would overwrite the `__spec__` of ours."""

    def exec_module(self, blank: ModuleType) -> None:
        module = importlib.import_module(_our_name(blank.__name__))
        # Without a path, Python refuses a submodule itself, and we could not say that we lack it.
        vars(module).setdefault("__path__", [])
        sys.modules[blank.__name__] = module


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

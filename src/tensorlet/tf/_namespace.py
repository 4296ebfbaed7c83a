"""What a public module does when asked for a name that it does not hold."""

import importlib
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from tensorlet.formats import messages

ROOT = "tensorlet.tf"


def public_name(module: str) -> str:
    return "tf" + module.removeprefix(ROOT)


def public_names(module: ModuleType) -> list[str]:
    """Loads none of them."""
    return [name for name in vars(module).get("__all__", dir(module)) if name[0] != "_"]


def advice_on(module: str, name: str) -> str:
    absent = importlib.import_module(f"{ROOT}._absent")
    return absent.advice(f"{public_name(module)}.{name}", public_names(sys.modules[module]))


@dataclass
class _Explanation:
    """Worked out when it is shown: `hasattr` and the import system ask for absent names often."""

    module: str
    name: str

    def __repr__(self) -> str:
        full_name = f"{public_name(self.module)}.{self.name}"
        return f"Tensorlet does not have {full_name}. {advice_on(self.module, self.name)}"


def missing(module: str, name: str) -> AttributeError:
    # Given a name and no object, Python adds no suggestion of its own.
    return AttributeError(_Explanation(module, name), name=name)


class missing_names:
    """A module's `__getattr__`.

    To keep start-up short, it loads these at first use: `submodules`, the message classes `protos`,
    and `members`, which are listed under the submodule that holds them, or under the full name of
    any module of ours. A member is a name, or `alias=name`. `views` are the
    submodules that `_internal_paths` describes.
    """

    def __init__(
        self,
        module: str,
        submodules: Collection[str] = (),
        protos: Collection[str] = (),
        members: Mapping[str, str] | None = None,
        views: Collection[str] = (),
    ) -> None:
        self.module = module
        self.submodules = submodules
        self.protos = protos
        self.views = views
        self.holders = {
            member.partition("=")[0]: (holder, member.rpartition("=")[2])
            for holder, listed in (members or {}).items()
            for member in listed.split()
        }
        self.names = [*submodules, *protos, *self.holders, *views]
        held = vars(sys.modules[module])
        held["__dir__"] = lambda: sorted({*held, *self.names})

    def __call__(self, name: str) -> Any:
        if name in self.submodules:
            return importlib.import_module(f"{self.module}.{name}")
        if name in self.protos:
            return getattr(messages, name)
        if name in self.holders:
            holder, own_name = self.holders[name]
            path = holder if holder.startswith("tensorlet.") else f"{self.module}.{holder}"
            found = getattr(importlib.import_module(path), own_name)
            setattr(sys.modules[self.module], name, found)
            return found
        if name in self.views:
            return importlib.import_module(f"{ROOT}._views").load(f"{self.module}.{name}")
        if name == "__all__":
            return public_names(sys.modules[self.module])
        raise missing(self.module, name)

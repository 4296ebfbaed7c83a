"""What a public module does when asked for a name that it does not hold."""

import importlib
from collections.abc import Callable, Collection, Mapping
from typing import Any

from tensorlet.formats import messages


def public_name(module: str) -> str:
    return "tf" + module.removeprefix("tensorlet.tf")


def missing_names(
    module: str,
    submodules: Collection[str] = (),
    protos: Collection[str] = (),
    members: Mapping[str, Collection[str]] | None = None,
) -> Callable[[str], Any]:
    """A module's `__getattr__`.

    To keep start-up short, it loads these at first use: `submodules`, the message classes `protos`,
    and `members`, which are listed under the submodule that holds them, or under the full name of
    any module of ours.
    """

    def lookup(name: str) -> Any:
        if name in submodules:
            return importlib.import_module(f"{module}.{name}")
        if name in protos:
            return getattr(messages, name)
        for holder, names in (members or {}).items():
            if name in names:
                path = holder if holder.startswith("tensorlet.") else f"{module}.{holder}"
                return getattr(importlib.import_module(path), name)
        raise AttributeError(f"Tensorlet does not have {public_name(module)}.{name}.")

    return lookup

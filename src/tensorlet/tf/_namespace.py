"""What a public module does when asked for a name that it does not hold."""

import importlib
from collections.abc import Callable, Collection
from typing import Any

from tensorlet.formats import messages


def public_name(module: str) -> str:
    return "tf" + module.removeprefix("tensorlet.tf")


def missing_names(
    module: str, submodules: Collection[str] = (), protos: Collection[str] = ()
) -> Callable[[str], Any]:
    """A module's `__getattr__`.

    It loads `submodules`, and the message classes `protos`, at first use, to keep start-up short.
    """

    def lookup(name: str) -> Any:
        if name in submodules:
            return importlib.import_module(f"{module}.{name}")
        if name in protos:
            return getattr(messages, name)
        raise AttributeError(f"Tensorlet does not have {public_name(module)}.{name}.")

    return lookup

"""Asks Tensorlet's own modules whether they have a name, so that no list can go out of date."""

from functools import cache
from types import ModuleType
from typing import Any

from tensorlet.launcher import aliases
from tensorlet.tf import _absent, _namespace

_NOTHING = object()


@cache
def first_absent(name: str) -> tuple[str, str] | None:
    """Takes a dotted name. Returns it up to the first part that we lack, and advice."""
    found, count = _follow(name)
    parts = name.split(".")
    if count == len(parts):
        return None
    absent = ".".join(parts[: count + 1])
    short = aliases.our_name(absent).removeprefix("tensorlet.")
    siblings = _namespace.public_names(found) if isinstance(found, ModuleType) else dir(found)
    shown = "tf" + absent.removeprefix("tensorflow") if parts[0] == "tensorflow" else absent
    return shown, _absent.advice(short, siblings)


def names_in(module: str) -> list[str]:
    found, _ = _follow(module)
    return _namespace.public_names(found) if isinstance(found, ModuleType) else []


def _follow(name: str) -> tuple[Any, int]:
    """Returns the last object that was reached, and how many parts of the name are good."""
    parts = name.split(".")
    found: Any = aliases.load(parts[0])
    for count, part in enumerate(parts[1:], 1):
        # What an instance holds is settled at run time, and reading a flag parses the command line.
        if not isinstance(found, ModuleType | type):
            break
        inner = getattr(found, part, _NOTHING)
        if inner is _NOTHING and isinstance(found, ModuleType):
            inner = _module(".".join(parts[: count + 1]))
        if inner is _NOTHING:
            return found, count
        found = inner
    return found, len(parts)


def _module(name: str) -> Any:
    try:
        return aliases.load(name)
    except ModuleNotFoundError:
        return _NOTHING

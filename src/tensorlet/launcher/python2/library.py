"""Python 2's standard library, as stand-ins that only translated modules get to see."""

import csv
import functools
import importlib
import io
import itertools
import pickle
import string
import sys
from collections.abc import Callable, Iterable
from json import dump as json_dump
from pickle import dump as pickle_dump
from pickle import load as pickle_load
from types import ModuleType, SimpleNamespace
from typing import Any

from tensorlet.launcher.old_names import File
from tensorlet.launcher.python2 import printing


class StandIn(ModuleType):
    """Has some names of its own, and takes the rest from today's modules."""

    def __init__(self, name: str, successors: list[ModuleType], names: dict[str, Any]) -> None:
        super().__init__(name)
        vars(self).update(names, _successors=successors)

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            inherited = [each for module in self._successors for each in _exported(module)]
            return [*_public(vars(self)), *inherited]
        for module in self._successors:
            if hasattr(module, name):
                return getattr(module, name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        # Assigning `sys.stdout` has to reach the real module.
        vars(self).pop(name, None)
        setattr(self._successors[0], name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._successors[0], name)

    def __dir__(self) -> set[str]:
        return set(vars(self)).union(*map(dir, self._successors))


def _exported(module: ModuleType) -> list[str]:
    return getattr(module, "__all__", _public(vars(module)))


def _public(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith("_")]


@functools.cache
def stand_in(name: str) -> StandIn:
    successors, names = MODULES[name]
    return StandIn(name, [importlib.import_module(each) for each in successors.split()], names)


# These call the original functions: a program may replace a module's with a wrapper around ours.
def _pickle_load(file: Any, **options: Any) -> Any:
    # Of all encodings, only Latin-1 lets NumPy recover the arrays in a Python 2 pickle.
    return pickle_load(printing.bytes_of(file), **{"encoding": "latin1", **options})


def _pickle_dump(obj: Any, file: Any, protocol: int | None = None) -> None:
    pickle_dump(obj, printing.bytes_of(file), protocol)


def _reading_text(reader: Callable[..., Any]) -> Callable[..., Any]:
    """The csv module used to ask for files in binary mode."""

    def make(lines: Iterable, *args: Any, **kwargs: Any) -> Any:
        decoded = (line.decode() if isinstance(line, bytes) else line for line in lines)
        return reader(decoded, *args, **kwargs)

    return make


def _writing_text(writer: Callable[..., Any]) -> Callable[..., Any]:
    def make(file: Any, *args: Any, **kwargs: Any) -> Any:
        return writer(_taking_text(file), *args, **kwargs)

    return make


def _json_dump(obj: Any, fp: Any, **options: Any) -> None:
    json_dump(obj, _taking_text(fp), **options)


def _taking_text(file: Any) -> Any:
    return SimpleNamespace(write=functools.partial(printing.write, file))


def _string_io(initial: str | bytes = "") -> io.StringIO | io.BytesIO:
    return io.BytesIO(initial) if isinstance(initial, bytes) else io.StringIO(initial)


def _set_default_encoding(encoding: str) -> None:
    """Text is no longer converted implicitly, so there is nothing left for this to choose."""


_PICKLE = {
    "dump": _pickle_dump,
    "load": _pickle_load,
    "loads": functools.partial(pickle.loads, encoding="latin1"),
}
_CSV = {
    "DictReader": _reading_text(csv.DictReader),
    "DictWriter": _writing_text(csv.DictWriter),
    "reader": _reading_text(csv.reader),
    "writer": _writing_text(csv.writer),
}
_ITERTOOLS = {
    "ifilter": filter,
    "ifilterfalse": itertools.filterfalse,
    "imap": map,
    "izip": zip,
    "izip_longest": itertools.zip_longest,
}
_STRING = {
    "join": lambda words, sep=" ": sep.join(words),
    "letters": string.ascii_letters,
    "lower": str.lower,
    "lowercase": string.ascii_lowercase,
    "maketrans": str.maketrans,
    "replace": str.replace,
    "split": str.split,
    "strip": str.strip,
    "upper": str.upper,
    "uppercase": string.ascii_uppercase,
}

# For each old module: the modules that hold its names today, and the names that they lack.
MODULES: dict[str, tuple[str, dict[str, Any]]] = {
    "ConfigParser": ("configparser", {}),
    "Queue": ("queue", {}),
    "StringIO": ("io", {"StringIO": _string_io}),
    "Tkinter": ("tkinter", {}),
    "cPickle": ("pickle", _PICKLE),
    "cStringIO": ("io", {"StringIO": _string_io}),
    "collections": ("collections collections.abc", {}),
    "commands": ("subprocess", {}),
    "copy_reg": ("copyreg", {}),
    "csv": ("csv", _CSV),
    "httplib": ("http.client", {}),
    "itertools": ("itertools", _ITERTOOLS),
    "json": ("json", {"dump": _json_dump}),
    "os": ("os", {"fdopen": File}),
    "pickle": ("pickle", _PICKLE),
    "string": ("string", _STRING),
    "sys": ("sys", {"maxint": sys.maxsize, "setdefaultencoding": _set_default_encoding}),
    "thread": ("_thread", {}),
    "urllib": ("urllib urllib.parse urllib.request", {}),
    "urllib2": ("urllib.request urllib.error urllib.parse", {}),
    "urlparse": ("urllib.parse", {}),
}

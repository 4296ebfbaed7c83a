"""The builtins of a translated module: Python 3's, Python 2's over them, and our helpers."""

import builtins
import functools
import importlib
import itertools
import math
import sys
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

from tensorlet.launcher.libraries import calls
from tensorlet.launcher.old_names import File
from tensorlet.launcher.python2 import division, imports, library, methods, printing, translation


def _range(*bounds: int) -> list[int]:
    return list(range(*bounds))


def _zip(*iterables: Iterable) -> list[tuple]:
    return list(zip(*iterables, strict=False))


def _map(function: Any, *iterables: Iterable) -> list:
    rows = itertools.zip_longest(*iterables)
    if function is None:
        return list(iterables[0] if len(iterables) == 1 else rows)
    return list(itertools.starmap(function, rows))


def _filter(function: Any, items: Iterable) -> Any:
    kept = filter(function, items)
    if isinstance(items, str):
        return "".join(kept)
    return tuple(kept) if isinstance(items, tuple) else list(kept)


def _sorted(iterable: Iterable, cmp: Any = None, key: Any = None, reverse: bool = False) -> list:
    items = list(iterable)
    methods.find_method(items, "sort")(cmp, key, reverse)
    return items


def _cmp(left: Any, right: Any) -> int:
    if left == right:
        return 0
    return -1 if left < right else 1


def _round(number: Any, ndigits: int = 0) -> float:
    """Always gives a float, and takes halves away from zero."""
    number = float(number)
    if not math.isfinite(number):
        return number
    scale = Fraction(10) ** int(ndigits)
    steps = math.floor(abs(Fraction(number)) * scale + Fraction(1, 2))
    return math.copysign(steps / scale, number)


def _apply(function: Any, args: Iterable = (), kwargs: dict | None = None) -> Any:
    return function(*args, **kwargs or {})


def _raw_input(prompt: Any = "") -> str:
    if printing.swap_soft_space(sys.stdout, False):
        sys.stdout.write(" ")
    return input(prompt)


def _input(prompt: Any = "") -> Any:
    caller = sys._getframe(1)
    return eval(_raw_input(prompt), caller.f_globals, caller.f_locals)


def _execfile(path: str, global_names: dict | None = None, local_names: Any = None) -> None:
    if global_names is None:
        caller = sys._getframe(1)
        global_names, local_names = caller.f_globals, caller.f_locals
    global_names.setdefault("__builtins__", BUILTINS)
    exec(translation.compile_source(Path(path).read_bytes(), path), global_names, local_names)


def _reload(module: ModuleType) -> ModuleType:
    # `reload(sys)` was the way to `sys.setdefaultencoding`, which the stand-in has anyway.
    return module if isinstance(module, library.StandIn) else importlib.reload(module)


class _UnicodeType(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, str)

    def __call__(cls, value: Any = "", encoding: str = "ascii", errors: str = "strict") -> str:
        return value.decode(encoding, errors) if isinstance(value, bytes) else str(value)


class _Unicode(metaclass=_UnicodeType):
    """Like `str`, but it takes an encoding for text that is decoded already."""


def _exception(kind: Any, value: Any, traceback: TracebackType | None = None) -> BaseException:
    """Builds what `raise kind, value, traceback` raises."""
    if isinstance(kind, BaseException):
        error = kind
    elif isinstance(value, kind):
        error = value
    elif isinstance(value, tuple):
        error = kind(*value)
    else:
        error = kind() if value is None else kind(value)
    return error.with_traceback(traceback)


BUILTINS = ModuleType("builtins")
vars(BUILTINS).update(
    vars(builtins) | calls.GLOBALS,
    StandardError=Exception,
    apply=_apply,
    basestring=(str, bytes),
    cmp=_cmp,
    execfile=_execfile,
    file=File,
    filter=_filter,
    input=_input,
    intern=sys.intern,
    long=int,
    map=_map,
    open=File,
    range=_range,
    raw_input=_raw_input,
    reduce=functools.reduce,
    reload=_reload,
    round=_round,
    sorted=_sorted,
    unichr=chr,
    unicode=_Unicode,
    xrange=range,
    zip=_zip,
    __import__=functools.partial(imports.import_module, BUILTINS),
    # Only translated code names these. The underscores keep classes from mangling them.
    __adapt_class__=methods.adapt_class,
    __divide__=division.divide,
    __divide_in_place__=division.divide_in_place,
    __dividends__=division.Dividends,
    __exception__=_exception,
    __method__=methods.find_method,
    __print__=printing.PrintStatement,
)

"""Compiles a program to machine code, with LLVM.

tasks, fusion      which values are stored, and which share a loop nest
indexing, loops    each nest as expressions over loop counters
regions, products  which nests run together, a tile at a time, and along which loop
tiling             the size of those tiles, and each nest for one of them
schedule           vector loops and register tiles
layout, slots      the layout of memory
kernels, steps     LLVM's text for each nest, and for the calls, checks and loops around them
parts, threads     LLVM's text for one part of a region, and for the threads that share them
entry              the function that Python calls
linker             machine code
"""

import ctypes
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import llvmlite.binding as llvm
import numpy as np

from tensorlet.ir import CheckFailed, Program

from .. import locks, memory, settings
from . import layout, linker, machine, python_api, threads
from .entry import Context, write_module

_ALWAYS = np.array(True)
_MOST_CACHED = 256
_cache: OrderedDict[tuple[machine.Machine, str], Any] = OrderedDict()


def check_machine() -> None:
    """Raises OSError if native code cannot run here."""
    host = machine.host()
    if not (host.is_x86 or host.is_arm):
        raise OSError(f"no code generator for {host.triple}")
    llvm.check_jit_execution()


def bind(
    program: Program,
    states: Sequence[np.ndarray],
    lock: Any,
    most_threads: int = 0,
    look: Callable[[], None] = lambda: None,
    require: Callable[[int], None] = memory.require,
    is_current: np.ndarray = _ALWAYS,
) -> Callable[..., Any]:
    """The program as a function of its arguments, as `entry` describes it.

    If the program writes, it holds `lock` meanwhile, and gives up unless `is_current` is then true.
    Its loops call `look` now and then, and it calls `require` before it takes many bytes. Either
    may raise.
    """
    checks = program.checks

    def fail(address: int) -> NoReturn:
        report = ctypes.cast(address, ctypes.POINTER(ctypes.c_int64))
        check = checks[report[0]]
        raise CheckFailed(check, report[1 : len(check.operands)])

    with locks.preparing:
        library = _compiled(program)
    constants = [np.ascontiguousarray(x.attrs["array"]) for x in layout.constants(program)]
    # A lock's own way of entering may know of reasons to give up.
    wait = getattr(lock, "__enter__", None)
    context = Context(
        library,
        fail,
        look,
        require,
        lock and lock.acquire,
        (False,) if wait else (),
        wait,
        lock and lock.release,
        is_current,
        np.array(threads.count(most_threads), np.int64),
    )
    return python_api.builtin(library.entry, context.with_arrays([*states, *constants]))


def _compiled(program: Program) -> Any:
    host = machine.host()
    key = host, str(program)
    library = _cache.pop(key, None)
    if library is None:
        settings.debug(
            settings.PLANS, lambda: f"compiling {len(program.instructions)} instructions"
        )
        library = linker.link(write_module(program, host), host)
    _cache[key] = library
    if len(_cache) > _MOST_CACHED:
        _cache.popitem(last=False)
    return library

"""Turns LLVM's text into machine code in this process.

LLVM's objects are not for two threads at once, so they are made and freed under `locks.preparing`.
"""

import itertools
import sys
import weakref
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import llvmlite.binding as llvm

from .. import locks, settings
from ..interrupts import ctrl_c_deferred
from . import python_api, threads
from .assembler import Module
from .machine import Machine, host

# A linker keeps 10 KB for each library that it has ever loaded, until it is itself dropped.
_LIBRARIES_PER_LINKER = 64
# Each library's tracker and linker, out of reach of the collector, which runs in any thread.
_loaded: dict[weakref.ref[Any], tuple[Any, Any]] = {}
_library_numbers = itertools.count()


@cache
def _target_machine(machine: Machine) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(machine.triple).create_target_machine(
        machine.cpu, machine.features, opt=2, reloc="pic", codemodel="small", jit=True
    )


def object_code(text: str, machine: Machine) -> bytes:
    """Runs only LLVM's code generator. Our code comes vectorised, and its optimiser adds little."""
    with locks.preparing:
        target = _target_machine(machine)

        def parsed() -> Any:
            # A context of its own, since one keeps every constant that it has seen.
            module = llvm.parse_assembly(text, llvm.create_context())
            module.triple = machine.triple
            module.data_layout = str(target.target_data)
            module.verify()
            return module

        settings.debug(settings.LLVM_IR, lambda: f"LLVM IR\n{text}")
        settings.debug(settings.ASSEMBLY, lambda: f"assembly\n{target.emit_assembly(parsed())}")
        return target.emit_object(parsed())


@dataclass(eq=False)
class Library:
    """Loaded code. Once this is dropped, the next `link` unloads it."""

    entry: int


def link(text: str, machine: Machine) -> Library:
    # In one of llvmlite's destructors, Ctrl-C would be lost, and leave an object half freed.
    with locks.preparing, ctrl_c_deferred():
        for dropped in [reference for reference in _loaded if reference() is None]:
            _loaded[dropped][0].close()
            del _loaded[dropped]
        number = next(_library_numbers)
        jit = _linker(number // _LIBRARIES_PER_LINKER)
        tracker = _load(jit, text, machine, f"library{number}", ["entry"], _support()[0])
        library = Library(tracker["entry"])
        _loaded[weakref.ref(library)] = tracker, jit
        return library


def _load(
    jit: Any, text: str, machine: Machine, name: str, exports: list[str], imports: dict[str, int]
) -> Any:
    library = llvm.JITLibraryBuilder().add_object_img(object_code(text, machine))
    library.add_current_process()
    for symbol in exports:
        library.export_symbol(symbol)
    for symbol, address in imports.items():
        library.import_symbol(symbol, address)
    return library.link(jit, name)


@lru_cache(maxsize=1)
def _linker(generation: int) -> Any:
    _target_machine(host())
    # JITLink keeps code beside its constants. The older linker, which Windows still needs, can put
    # them out of each other's reach in a large process, and then aborts.
    return llvm.create_lljit_compiler(suppress_errors=True, use_jit_link=sys.platform != "win32")


@cache
def _support() -> tuple[dict[str, int], Any]:
    """The addresses of what all programs call, and what keeps that code loaded."""
    module, imports = Module(), python_api.addresses()
    python_api.define_as_array(module)
    threads.define_pool(module, host())
    jit, exports = _linker(0), ["as_array", "run_parts", "pool"]
    tracker = _load(jit, module.text(), host(), "support", exports, imports)
    threads.reset_after_fork(tracker["pool"])
    return imports | {name: tracker[name] for name in exports}, (tracker, jit)

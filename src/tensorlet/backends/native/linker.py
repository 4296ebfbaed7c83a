"""Turns LLVM's text into machine code in this process."""

import itertools
import os
import sys
import threading
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from .. import settings
from . import python_api, threads
from .assembler import Module
from .machine import Machine, host

# LLVM's objects are not for two threads at once, and a child forked meanwhile would hang.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )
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
    with _lock:
        target = _target_machine(machine)

        def parsed() -> Any:
            # A context of its own, since one keeps every constant that it has seen.
            module = llvm.parse_assembly(text, llvm.create_context())
            module.triple, module.data_layout = machine.triple, str(target.target_data)
            module.verify()
            return module

        settings.debug(settings.LLVM_IR, lambda: f"LLVM IR\n{text}")
        settings.debug(settings.ASSEMBLY, lambda: f"assembly\n{target.emit_assembly(parsed())}")
        return target.emit_object(parsed())


def link(text: str, machine: Machine) -> Any:
    """The loaded code, in which `["entry"]` is an address. It is unloaded when it is dropped."""
    with _lock:
        jit, support = _support()
        return _load(jit, text, machine, ["entry"], support.name)


def _load(jit: Any, text: str, machine: Machine, exports: list[str], support: str | None) -> Any:
    library = llvm.JITLibraryBuilder().add_object_img(object_code(text, machine))
    library.add_current_process()
    for name in exports:
        library.export_symbol(name)
    if support:
        library.add_jit_library(support)
    else:
        for name, address in python_api.addresses().items():
            library.import_symbol(name, address)
    return library.link(jit, f"library{next(_library_numbers)}")


@cache
def _support() -> tuple[Any, Any]:
    """The linker, and the library of what all programs call."""
    _target_machine(host())
    # JITLink keeps code beside its constants. The older linker, which Windows still needs, can put
    # them out of each other's reach in a large process, and then aborts.
    jit = llvm.create_lljit_compiler(suppress_errors=True, use_jit_link=sys.platform != "win32")
    module = Module()
    python_api.define_as_array(module)
    threads.define_pool(module, host())
    support = _load(jit, module.text(), host(), ["as_array", "run_parts", "pool"], None)
    threads.reset_after_fork(support["pool"])
    return jit, support

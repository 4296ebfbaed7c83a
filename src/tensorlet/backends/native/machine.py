"""The processor that code is made for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as llvm

from .assembler import INT32, INT64, Function

# What a kernel may keep in use, for it to stay in one core's second-level cache.
CACHED_BYTES = 400_000


@dataclass(frozen=True)
class Machine:
    triple: str
    cpu: str
    features: str

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def vector_bytes(self) -> int:
        features = self.features.split(",")
        return 64 if "+avx512f" in features else 32 if "+avx" in features else 16

    @property
    def vector_registers(self) -> int:
        return 32 if self.is_arm or self.vector_bytes == 64 else 16

    def pause(self, code: Function) -> None:
        """Idles for some tens of cycles."""
        if self.is_arm:
            code.call("llvm.aarch64.isb", None, code.constant(15, INT32))
        else:
            code.call("llvm.x86.sse2.pause", None)

    @contextmanager
    def flushing_denormals(self, code: Function) -> Iterator[None]:
        """Sets the mode for the code written inside, and then restores the caller's."""
        if self.is_arm:
            mode = code.call("llvm.aarch64.get.fpcr", INT64)
            code.call("llvm.aarch64.set.fpcr", None, mode | 1 << 24)
            yield
            code.call("llvm.aarch64.set.fpcr", None, mode)
        else:
            saved, changed = code.local(INT32), code.local(INT32)
            code.call("llvm.x86.sse.stmxcsr", None, saved)
            changed.store(saved.load(INT32) | 0x8040)  # for results, and for operands
            code.call("llvm.x86.sse.ldmxcsr", None, changed)
            yield
            code.call("llvm.x86.sse.ldmxcsr", None, saved)


@cache
def host() -> Machine:
    features = llvm.get_host_cpu_features().flatten()
    return Machine(llvm.get_process_triple(), llvm.get_host_cpu_name(), features)

"""The conditions under which a seed's code is compiled: vectors, tiles, threads and guard zones."""

from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from random import Random

import pytest
from backends import guard_zones

from tensorlet.backends import native
from tensorlet.backends.native import (
    assembler,
    entry,
    fusion,
    kernels,
    loops,
    machine,
    products,
    regions,
    tasks,
    threads,
    tiling,
)
from tensorlet.ir import contraction

HOST = machine.host()
# The prefixes of the features that a processor with vectors of so many bytes lacks.
X86_VECTORS = {32: ("avx512", "avx10", "amx"), 16: ("avx", "amx", "fma", "f16c", "va", "vp")}


@cache
def narrowed(vector_bytes):
    """This processor, as if it had narrower vectors."""
    if not HOST.is_x86 or vector_bytes >= HOST.vector_bytes:
        return HOST
    dropped = (*X86_VECTORS[vector_bytes], "sm", "sha512")
    kept = [f for f in HOST.features.split(",") if f[0] == "+" and not f[1:].startswith(dropped)]
    narrow = replace(HOST, cpu="x86-64", features=",".join(kept))
    assert narrow.vector_bytes == vector_bytes
    return narrow


def shrink_blocks(monkeypatch):
    """Makes short sums count as long."""
    monkeypatch.setattr(kernels, "_BLOCK", 4)
    monkeypatch.setattr(kernels, "_PLAIN_BLOCK", 3)
    monkeypatch.setattr(contraction, "_MOST_COPIED", 500)


def shrink_tiles(monkeypatch, random):
    """Makes small programs count as large."""

    def choose(modules, name, options):
        value = random.choice(options)
        for module in modules:
            monkeypatch.setattr(module, name, value)

    choose([regions, tiling], "LEAST_EFFORT", [20, 50, 50, 400, 3000])
    choose([regions, tiling], "LANES", [1, 2, 2, 4])
    choose([fusion, loops, products, tasks, tiling], "CACHED_BYTES", [60, 200, 600, 2000])
    choose([products], "_DEEP", [3, 30, 500])
    for name in ("_ROWS", "_DEPTH", "_COLUMNS", "_ROWS_WORTH_A_PANEL"):
        choose([products], name, [2, 3, 4])
    choose([tiling], "_MOST_PARTS", [3, 64])
    choose([tiling], "_MOST_PARTS_WITH_TOTALS", [3, 8])
    choose([kernels], "_WORTH_PREFETCHING", [2])
    choose([entry], "_SHARED_WORK", [0])
    thread_count = random.choice([1, 2, 3])
    monkeypatch.setattr(threads, "count", lambda most: thread_count)


@contextmanager
def conditions(seed):
    random = Random(seed)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(native, "_cache", type(native._cache)())
        processor = narrowed(random.choice([64, 64, 64, 32, 32, 16]))
        monkeypatch.setattr(machine, "host", lambda: processor)
        guard_zones.install(monkeypatch)
        if random.random() < 0.7:
            shrink_blocks(monkeypatch)
        if random.random() < 0.6:
            shrink_tiles(monkeypatch, random)
        if random.random() < 0.8:
            # The calls between kernels are compiled as in a long program, which is also quicker.
            monkeypatch.setattr(assembler, "_MOST_OPTIMIZED_CALLS", 0)
        yield monkeypatch

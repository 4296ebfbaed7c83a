"""Writes the function that does one part of a region, and the call that shares the parts out."""

from typing import NamedTuple

from tensorlet.ir import Dim, Size, Symbol, dims

from .arithmetic import OPERATIONS
from .assembler import BYTE, INT64, POINTER, Function, Module, Reg
from .kernels import Values, call_kernel
from .layout import Tiled
from .loops import Buffer
from .tiling import COUNT, PART, START


class Team(NamedTuple):
    """The threads that a call may use. Each has `stretch` bytes of `memory` to itself."""

    threads: Reg
    memory: Reg
    stretch: Reg


def call_region(module: Module, code: Function, region: Tiled, value: Values, team: Team) -> None:
    part = _PartWriter(module, region)
    words = [team.memory, team.stretch, *map(value, part.given)]
    frame = code.local(INT64, len(words))
    for position, word in enumerate(words):
        frame.offset(position, INT64).store(word)
    threads = OPERATIONS["min"](team.threads, _tile_count(region, value))
    parts = code.constant(region.tiling.parts)
    code.call("run_parts", None, code.address(part.name), frame, parts, threads)


def _tile_count(region: Tiled, value: Values) -> Reg:
    size = region.tiling.size
    return (value(region.tiling.length) + (size - 1)) / size


class _PartWriter:
    """`part(frame, number, thread)`. The frame has the team's memory and stretch, then `given`."""

    def __init__(self, module: Module, region: Tiled) -> None:
        self.given: dict[Buffer | Dim, int] = {}
        self._code = code = module.function()
        self._frame = code.parameter(POINTER)
        part, thread = code.parameter(INT64), code.parameter(INT64)
        self._symbols = {PART: part}
        stretch = self._frame.offset(1, INT64).load(INT64)
        self._memory = self._frame.load(POINTER).offset(thread * stretch, BYTE)
        self._offsets, _ = region.slots.offsets(self._read)
        tiling = region.tiling
        tiles = _tile_count(region, self._value)

        def do_tile(tile: Reg) -> None:
            start = self._symbols[START] = tile * tiling.size
            rest = self._value(tiling.length) - start
            self._symbols[COUNT] = OPERATIONS["min"](rest, code.constant(tiling.size))
            for step in region.steps:
                call_kernel(module, code, *step, self._value)

        for step in region.starts:
            call_kernel(module, code, *step, self._value)
        code.each(part * tiles / tiling.parts, (part + 1) * tiles / tiling.parts, do_tile)
        code.line("ret void")
        self.name = module.define(code)

    def _value(self, key: Buffer | Size) -> Reg:
        if not isinstance(key, Buffer):
            return self._code.constant(dims.evaluate(key, self._read))
        if key in self._offsets:
            return self._memory.offset(self._offsets[key], BYTE)
        return self._word(key).load(POINTER)

    def _read(self, symbol: Symbol) -> Reg:
        if symbol in self._symbols:
            return self._symbols[symbol]
        return self._word(Dim.of(symbol)).load(INT64)

    def _word(self, key: Buffer | Dim) -> Reg:
        return self._frame.offset(2 + self.given.setdefault(key, len(self.given)), INT64)

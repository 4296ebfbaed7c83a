"""The function that Python calls: it takes arguments, finds memory, and runs the kernels.

It returns a list of the results followed by None, or NotImplemented if the program is not valid for
the arguments or is no longer current. The code holds no address: all that it needs comes in a
tuple, its context.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from tensorlet.ir import Program, Size, Symbol, dims

from ..memory import LARGE
from .arithmetic import OPERATIONS
from .assembler import BYTE, INT32, INT64, POINTER, Module, Reg
from .layout import Layout
from .loops import Buffer
from .machine import Machine
from .parts import Team
from .python_api import array_field, tuple_item
from .scratch import SPARE, Scratch
from .slots import ALIGNMENT
from .steps import StepWriter
from .threads import MOST_THREADS

# A call with this many multiply-adds lets Python's other threads run, and one with that many in
# regions uses the pool. Below them, handing over the GIL or the data costs more than it gains.
_LONG_WORK, _SHARED_WORK = 2_500_000, 6_000_000
_DTYPES = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
_DTYPES += [np.dtype(bool), np.dtype(np.float32), np.dtype(np.float64)]


class Context(NamedTuple):
    """The start of the context. The dtypes and then the program's arrays follow."""

    owner: object  # of the machine code
    fail: Any  # raises for the check whose number and details are at an address
    look: Any  # raises if a loop should end
    require: Any  # raises unless there are this many bytes
    acquire: Any
    acquire_arguments: tuple[Any, ...]
    wait: Any  # takes the lock if `acquire` has returned False
    release: Any
    is_current: np.ndarray  # cleared, under the lock, when the program's arrays are replaced
    threads: np.ndarray
    array_type: type = np.ndarray
    spare: np.ndarray = SPARE
    none: None = None
    false: bool = False
    not_implemented: Any = NotImplemented

    def with_arrays(self, arrays: Sequence[np.ndarray]) -> tuple[Any, ...]:
        return (*self, *_DTYPES, *arrays)


def write_module(program: Program, machine: Machine) -> str:
    module = Module()
    _EntryWriter(module, program, Layout(program, machine), machine)
    return module.text()


class _EntryWriter:
    def __init__(self, module: Module, program: Program, layout: Layout, machine: Machine) -> None:
        self._program = program
        self._layout = layout
        self._code = code = module.function()
        self._context, arguments = code.parameter(POINTER), code.parameter(POINTER)
        count = code.parameter(INT64)
        self._null = code.constant(None, POINTER)
        self._miss, self._fail, self._leave = code.label(), code.label(), code.label()
        self._symbols: dict[Symbol, Reg] = {}
        self._work = layout.work
        self._limit = self._symbol_limit()
        self._answer = code.local(POINTER)
        self._answer.store(self._null)
        self._scratch = Scratch(code, self._object("spare"))

        with code.when(count != len(program.arguments)):
            code.line(f"ret {self._new_reference(self._object('not_implemented'))}")
            code.start(code.label())
        self._arrays = self._take_arrays(arguments)
        self._test_guards()
        self._pointers: dict[Buffer, Reg] = {}
        team = self._allocate_scratch()
        results = self._allocate_results()
        self._find_arrays()
        self._lock()
        with self._unblocking(), machine.flushing_denormals(code):
            steps = StepWriter(module, code, program.checks, self._pointers, self._argument, team)
            report, is_interrupted = steps.write(layout, lambda: self._call_python("look"))
        with code.when(is_interrupted):
            self._unlock_while_raising()
        code.jump_if(is_interrupted, self._fail)
        self._unlock()
        with code.when(report != self._null):
            self._call_python("fail", report)
            code.jump(self._fail)
            code.start(code.label())
        self._unwrap_scalars(results)
        self._write_exits()
        module.define(code, "ptr", "entry")

    def _object(self, name: str) -> Reg:
        return tuple_item(self._context, Context._fields.index(name))

    def _dtype(self, dtype: np.dtype) -> Reg:
        return tuple_item(self._context, len(Context._fields) + _DTYPES.index(dtype))

    def _new_reference(self, value: Reg) -> Reg:
        self._code.call("Py_IncRef", None, value)
        return value

    def _call_python(self, name: str, number: Reg | None = None) -> Reg:
        """Returns whether the call raised. `number` is an address or a size."""
        code, function = self._code, self._object(name)
        if number is None:
            result = code.call("PyObject_CallNoArgs", POINTER, function)
        else:
            maker = "PyLong_FromVoidPtr" if number.dtype == POINTER else "PyLong_FromLongLong"
            argument = code.call(maker, POINTER, number)
            code.jump_if(argument == self._null, self._fail)
            result = code.call("PyObject_CallOneArg", POINTER, function, argument)
            code.call("Py_DecRef", None, argument)
        code.call("Py_DecRef", None, result)
        return result == self._null

    def _take_arrays(self, arguments: Reg) -> list[Reg]:
        code, arrays = self._code, []
        for position, value in enumerate(self._program.arguments):
            given = arguments.offset(position, POINTER).load(POINTER)
            kind = (
                self._object("array_type"),
                self._dtype(value.dtype),
                code.constant(value.rank, INT32),
            )
            arrays.append(code.call("as_array", POINTER, given, *kind))
        for array in arrays:
            code.jump_if(array == self._null, self._miss)
        return arrays

    def _symbol_limit(self) -> int:
        """A bound on run-time sizes under which none of the arithmetic on them overflows."""
        layout = self._layout
        sizes: list[Size] = [self._work, *(guard.dim for guard in self._program.guards)]
        sizes += [size for inner in layout.with_inner() for size in inner.slots.sizes]
        sizes += [MOST_THREADS * size for region in layout.regions() for size in region.slots.sizes]
        sizes.append(self._result_bytes())
        for limit in (2**bits for bits in range(60, -1, -4)):
            if sum(dims.bound(size, limit) for size in sizes) < 2**62:
                return limit
        raise MemoryError("The tensors of this run are too large for any machine.")

    def _result_bytes(self) -> Size:
        return sum(x.bytes for x in self._layout.results)

    def _length(self, argument: int, axis: int) -> Reg:
        return array_field(self._arrays[argument], "shape").offset(axis, INT64).load(INT64)

    def _read(self, symbol: Symbol) -> Reg:
        if symbol not in self._symbols:
            if symbol.is_element:
                dtype = self._program.arguments[symbol.argument].dtype
                dtype = np.dtype(f"{'u' if dtype.kind in 'ub' else 'i'}{dtype.itemsize}")
                data = array_field(self._arrays[symbol.argument], "data")
                value = data.offset(symbol.position, dtype).load(dtype).to(INT64)
            else:
                value = self._length(symbol.argument, symbol.position)
            self._code.jump_if((value > self._limit) | (value < -self._limit), self._miss)
            self._symbols[symbol] = value
        return self._symbols[symbol]

    def _size(self, size: Size) -> Reg:
        return self._code.constant(dims.evaluate(size, self._read))

    def _test_guards(self) -> None:
        code = self._code
        for argument, value in enumerate(self._program.arguments):
            for axis, size in enumerate(value.shape):
                code.jump_if(self._length(argument, axis) != self._size(size), self._miss)
        for dim, relation in self._program.guards:
            code.jump_if(dims.RELATIONS[relation](self._size(dim), 0) ^ True, self._miss)
        # Reading a symbol can miss, and must not once the lock is taken.
        for symbol in self._program.symbols:
            self._read(symbol)

    def _allocate_results(self) -> list[Reg]:
        code, buffers = self._code, self._layout.results
        answer = code.call("PyList_New", POINTER, code.constant(len(buffers) + 1))
        code.jump_if(answer == self._null, self._fail)
        self._answer.store(answer)
        shape = code.local(INT64, max([1, *(len(buffer.shape) for buffer in buffers)]))
        arrays: list[Reg] = []
        for buffer in buffers:
            for axis, size in enumerate(buffer.shape):
                shape.offset(axis, INT64).store(self._size(size))
            rank = code.constant(len(buffer.shape), INT32)
            dtype = self._dtype(buffer.dtype)
            row_major = code.constant(0, INT32)
            array = code.call(
                "PyArray_Empty", POINTER, rank, shape, self._new_reference(dtype), row_major
            )
            code.jump_if(array == self._null, self._fail)
            self._set_result(len(arrays), array)
            arrays.append(array)
            self._pointers[buffer] = array_field(array, "data")
        self._set_result(len(arrays), self._new_reference(self._object("none")))
        return arrays

    def _set_result(self, position: int, value: Reg) -> None:
        answer = self._answer.load(POINTER)
        self._code.call("PyList_SetItem", INT32, answer, self._code.constant(position), value)

    def _allocate_scratch(self) -> Team:
        """What all threads share comes first, and then a stretch for each thread's tiles."""
        code, shared, stretch = self._code, 0, self._code.constant(0)
        offsets: dict[Buffer, Any] = {}
        for layout in self._layout.with_inner():
            found, shared = layout.slots.offsets(self._read, shared)
            offsets |= found
        for region in self._layout.regions():
            stretch = OPERATIONS["max"](stretch, code.constant(region.slots.offsets(self._read)[1]))
        most = array_field(self._object("threads"), "data").load(INT64)
        threads = (self._size(self._layout.tiled_work) > _SHARED_WORK).select(most, 1)
        size = threads * stretch + shared + ALIGNMENT
        needed = size + self._size(self._result_bytes())
        with code.when(needed > LARGE):
            code.jump_if(self._call_python("require", needed - self._scratch.kept()), self._fail)
        memory = self._scratch.take(size)
        with code.when(memory == self._null):
            code.call("PyErr_NoMemory", POINTER)
        code.jump_if(memory == self._null, self._fail)
        gap = -code.pure(f"ptrtoint {memory} to i64", INT64) & (ALIGNMENT - 1)
        start = memory.offset(gap, BYTE)
        self._pointers |= {x: start.offset(offset, BYTE) for x, offset in offsets.items()}
        return Team(threads, start.offset(shared, BYTE), stretch)

    def _find_arrays(self) -> None:
        first = len(Context._fields) + len(_DTYPES)
        for buffer, array in zip(self._layout.arguments, self._arrays, strict=True):
            self._pointers[buffer] = array_field(array, "data")
        self._bound = {buffer: i for i, buffer in enumerate(self._layout.bound, first)}

    def _argument(self, key: Buffer | Size) -> Reg:
        if not isinstance(key, Buffer):
            return self._size(key)
        if key in self._bound:
            return array_field(tuple_item(self._context, self._bound[key]), "data")
        return self._pointers[key]

    def _lock(self) -> None:
        if not self._program.writes:
            return
        code = self._code
        arguments = self._object("acquire_arguments")
        outcome = code.call(
            "PyObject_Call", POINTER, self._object("acquire"), arguments, self._null
        )
        code.jump_if(outcome == self._null, self._fail)
        code.call("Py_DecRef", None, outcome)
        with code.when(outcome == self._object("false")):
            code.jump_if(self._call_python("wait"), self._fail)
        is_stale = array_field(self._object("is_current"), "data").load(BYTE) == 0
        with code.when(is_stale):
            self._unlock()
            code.call("Py_DecRef", None, self._answer.load(POINTER))
        code.jump_if(is_stale, self._miss)

    def _unlock(self) -> None:
        if self._program.writes:
            self._call_python("release")

    def _unlock_while_raising(self) -> None:
        """A call that is made while an exception is set turns it into a SystemError."""
        code = self._code
        parts = [code.local(POINTER) for _ in range(3)]
        code.call("PyErr_Fetch", None, *parts)
        self._unlock()
        code.call("PyErr_Restore", None, *(part.load(POINTER) for part in parts))

    @contextmanager
    def _unblocking(self) -> Iterator[None]:
        code = self._code
        is_long = self._size(self._work) > _LONG_WORK
        thread = code.local(POINTER)
        with code.when(is_long):
            thread.store(code.call("PyEval_SaveThread", POINTER))
        yield
        with code.when(is_long):
            code.call("PyEval_RestoreThread", None, thread.load(POINTER))

    def _unwrap_scalars(self, arrays: list[Reg]) -> None:
        code = self._code
        for position, (buffer, array) in enumerate(zip(self._layout.results, arrays, strict=True)):
            if not buffer.shape:
                scalar = code.call("PyArray_Return", POINTER, self._new_reference(array))
                code.jump_if(scalar == self._null, self._fail)
                self._set_result(position, scalar)
        code.jump(self._leave)

    def _write_exits(self) -> None:
        code = self._code
        code.start(self._miss)
        self._answer.store(self._new_reference(self._object("not_implemented")))
        code.jump(self._leave)
        code.start(self._fail)
        code.call("Py_DecRef", None, self._answer.load(POINTER))
        self._answer.store(self._null)
        code.jump(self._leave)
        code.start(self._leave)
        self._scratch.give_back()
        for array in self._arrays:
            code.call("Py_DecRef", None, array)
        code.line(f"ret {self._answer.load(POINTER)}")

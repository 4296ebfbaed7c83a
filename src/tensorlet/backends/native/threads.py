"""The pool of threads, in generated code: `run_parts(function, frame, parts, threads)`.

The caller works too, and never waits for a thread that has not begun. Each thread has its own run
of parts, so that it finds their data in its cache the next time, and then helps with the others'.
Workers never touch Python. While one caller has the pool, any other does its parts alone.
"""

import ctypes
import os

from ..settings import cores
from .assembler import BYTE, INT32, INT64, POINTER, Function, Module, Reg
from .machine import Machine

MOST_THREADS = 64
# The pool is rows of words, far enough apart not to share a cache line.
_ROW = 128
_OWNER = ("is_taken", "started")
_JOB = ("state", "function", "frame", "parts", "threads")
_THREAD = ("event", "lock", "next_part")
_POOL_BYTES = _ROW * (2 + MOST_THREADS)
# The job's state is this flag, plus the number of workers that are in it.
_OPEN = 1 << 32
_CLEAR, _ASLEEP, _SET = range(3)
# A waiting thread looks this often before it sleeps: for about a tenth of a millisecond.
_ROUNDS, _LOOKS_PER_ROUND = 32, 128


def count(most: int) -> int:
    """One for each core that this process may use, or `most` if that is positive and fewer."""
    return min(cores(), most if most > 0 else MOST_THREADS, MOST_THREADS)


def reset_after_fork(pool: int) -> None:
    """A child has none of the workers, and starts its own."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: ctypes.memset(pool, 0, _POOL_BYTES))


def define_pool(module: Module, machine: Machine) -> None:
    module.define_zeros("pool", _POOL_BYTES)
    for write in (_send_signal, _wait_for_signal, _take_parts, _work, _start_worker, _run_parts):
        code = module.function()
        write(code, machine)
        code.line("ret void")
        module.define(code, name=write.__name__.lstrip("_"))


def _shared(code: Function, name: str) -> Reg:
    row, names = (0, _OWNER) if name in _OWNER else (1, _JOB)
    return code.address("pool").offset(row * _ROW, BYTE).offset(names.index(name), INT64)


def _own(code: Function, thread: Reg | int, name: str) -> Reg:
    return code.address("pool").offset((thread + 2) * _ROW, BYTE).offset(_THREAD.index(name), INT64)


def _label_here(code: Function) -> str:
    label = code.label()
    code.jump(label)
    code.start(label)
    return label


def _send_signal(code: Function, machine: Machine) -> None:
    thread = code.parameter(INT64)
    with code.when(_own(code, thread, "event").atomic("xchg", _SET) == _ASLEEP):
        code.call("PyThread_release_lock", None, _own(code, thread, "lock").load(POINTER))


def _wait_for_signal(code: Function, machine: Machine) -> None:
    """Returns once the thread has been signalled, and clears the signal."""
    thread = code.parameter(INT64)
    event, done = _own(code, thread, "event"), code.label()

    def look(_: Reg) -> None:
        code.jump_if(event.atomic_load() == _SET, done)
        machine.pause(code)

    def spin(_: Reg) -> None:
        code.each(0, _LOOKS_PER_ROUND, look)
        # If cores are short, a worker had better lose its own now than in the middle of a part.
        with code.when(thread != 0):
            code.call("give_way", None)

    code.each(0, _ROUNDS, spin)
    code.jump_if(event.atomic("max", _ASLEEP) == _SET, done)
    _acquire(code, _own(code, thread, "lock").load(POINTER))
    code.jump(done)
    code.start(done)
    event.atomic("xchg", _CLEAR)


def _acquire(code: Function, lock: Reg) -> None:
    code.call("PyThread_acquire_lock", INT32, lock, code.constant(1, INT32))


def _take_parts(code: Function, machine: Machine) -> None:
    thread = code.parameter(INT64)
    function, frame = (_shared(code, name).load(POINTER) for name in ("function", "frame"))
    parts, threads = (_shared(code, name).load(INT64) for name in ("parts", "threads"))

    def take_from(i: Reg) -> None:
        owner = (thread + i) % threads
        again = _label_here(code)
        part = _own(code, owner, "next_part").atomic("add", 1)
        is_valid = part < (owner + 1) * parts / threads
        with code.when(is_valid):
            code.line(f"call void {function.name}({frame}, {part}, {thread})")
        code.jump_if(is_valid, again)

    code.each(0, threads, take_from)


def _work(code: Function, machine: Machine) -> None:
    thread = code.pure(f"ptrtoint {code.parameter(POINTER)} to i64", INT64)
    state = _shared(code, "state")
    with machine.flushing_denormals(code):
        again = _label_here(code)
        code.call("wait_for_signal", None, thread)
        # A worker that is late may find the job closed, or a later one that has no room for it.
        with code.when(state.atomic("add", 1) >= _OPEN):
            is_wanted = thread < _shared(code, "threads").load(INT64)
            with code.when(is_wanted):
                code.call("take_parts", None, thread)
        with code.when(state.atomic("sub", 1) == 1):
            code.call("send_signal", None, code.constant(0))
        code.jump(again)
        code.start(code.label())


def _start_worker(code: Function, machine: Machine) -> None:
    """Thread 0 is the caller. If a worker cannot start, the others do its parts."""
    thread = code.parameter(INT64)
    lock = code.call("PyThread_allocate_lock", POINTER)
    _acquire(code, lock)
    _own(code, thread, "lock").store(lock)
    _shared(code, "started").store(thread + 1)
    with code.when(thread != 0):
        argument = code.pure(f"inttoptr {thread} to ptr", POINTER)
        code.call("PyThread_start_new_thread", INT64, code.address("work"), argument)


def _run_parts(code: Function, machine: Machine) -> None:
    job = [code.parameter(dtype) for dtype in (POINTER, POINTER, INT64, INT64)]
    function, frame, parts, threads = job
    alone, zero = code.label(), code.constant(0)
    state, is_taken = _shared(code, "state"), _shared(code, "is_taken")
    code.jump_if(threads < 2, alone)
    code.jump_if(is_taken.atomic("xchg", 1) == 1, alone)
    started = _shared(code, "started").load(INT64)
    code.each(started, threads, lambda thread: code.call("start_worker", None, thread))
    for name, value in zip(_JOB[1:], job, strict=True):
        _shared(code, name).store(value)
    code.each(0, threads, lambda i: _own(code, i, "next_part").store(i * parts / threads))
    state.atomic("add", _OPEN)
    code.each(1, threads, lambda thread: code.call("send_signal", None, thread))
    code.call("take_parts", None, zero)
    state.atomic("sub", _OPEN)
    again = _label_here(code)
    is_busy = state.atomic_load() != 0
    with code.when(is_busy):
        code.call("wait_for_signal", None, zero)
    code.jump_if(is_busy, again)
    is_taken.atomic("xchg", 0)
    code.line("ret void")
    code.start(alone)
    code.each(0, parts, lambda i: code.line(f"call void {function.name}({frame}, {i}, {zero})"))

"""Doing runs in worker processes on this machine.

The standard pools cannot choose which worker gets a run, and their workers outlive a killed parent.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any

from tensorlet.backends.settings import THREADS, cores
from tensorlet.nets.settings import Settings
from tensorlet.nets.sweep.trial import PATIENCE_SECONDS, Outcomes, Tables, attempt

_THREAD_COUNTS = [THREADS, "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"]


def outcomes(tables: Tables, runs: Sequence[Settings], jobs: int | None = None) -> Outcomes:
    """Each worker takes a stretch of similar runs, so that it compiles few networks."""
    jobs = min(jobs or cores(), len(runs))
    runs = sorted(runs, key=_structure)
    stretches = [
        deque(runs[job * len(runs) // jobs : (job + 1) * len(runs) // jobs]) for job in range(jobs)
    ]
    try:
        with _workers(jobs, threads=max(1, cores() // jobs)) as pipes:
            busy = dict(zip(pipes, stretches, strict=True))
            for pipe, stretch in busy.items():
                pipe.send(tables)
                pipe.send(stretch.popleft())
            while busy:
                ready: list[Any] = wait(busy, PATIENCE_SECONDS)
                for pipe in ready:
                    outcome = pipe.recv()
                    if isinstance(outcome, Exception):
                        raise outcome
                    yield outcome
                    if busy[pipe]:
                        pipe.send(busy[pipe].popleft())
                    elif longest := max(stretches, key=len):
                        pipe.send(longest.pop())
                    else:
                        del busy[pipe]
                yield None
    except (EOFError, ConnectionError):
        raise ChildProcessError(
            "A worker was killed, perhaps for want of memory. Fewer --jobs would need less."
        ) from None


def _structure(run: Settings) -> tuple[Any, ...]:
    """Equal for runs that can share a compiled network."""
    others = run.activation, run.loss, run.optimizer, run.batch_size, run.dropout, run.l2 == 0
    return str(others), run.hidden


@contextmanager
def _workers(count: int, threads: int) -> Iterator[list[Any]]:
    # Forking is not safe once the table's reader has started threads.
    context = multiprocessing.get_context("spawn")
    processes, pipes = [], []
    try:
        with _inherited(threads):
            for _ in range(count):
                ours, theirs = context.Pipe()
                process = context.Process(target=_serve, args=(theirs,), daemon=True)
                process.start()
                theirs.close()
                processes.append(process)
                pipes.append(ours)
        yield pipes
    finally:
        for process in processes:
            process.kill()
        for process, pipe in zip(processes, pipes, strict=True):
            process.join()
            pipe.close()


@contextmanager
def _inherited(threads: int) -> Iterator[None]:
    """What a worker needs before it runs any code of ours: its share of the cores, and to
    leave Ctrl-C to its parent."""
    unset = [name for name in _THREAD_COUNTS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, str(threads)))
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        for name in unset:
            del os.environ[name]


def _serve(pipe: Any) -> None:
    # Windows does not pass this on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        tables = pipe.recv()
        while settings := pipe.recv():
            try:
                pipe.send(attempt(tables, settings))
            except (ValueError, MemoryError) as error:
                pipe.send(error)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)

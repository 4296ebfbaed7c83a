"""Doing runs on a Dask cluster."""

import logging
import pickle
import queue
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from typing import Any

from tensorlet.nets.dataset import InputError
from tensorlet.nets.settings import Settings
from tensorlet.nets.sweep.trial import PATIENCE_SECONDS, Outcomes, Tables, attempt

_QUIET = {"distributed.admin.large-graph-warning-threshold": "1TB"}


def outcomes(tables: Tables, runs: Sequence[Settings], address: str) -> Outcomes:
    """Dask gives the runs of a worker that dies to another."""
    try:
        import dask
        import distributed
    except ImportError:
        raise InputError("--cluster needs Dask: pip install 'tensorlet[cluster]'") from None

    with (
        dask.config.set(_QUIET),
        # Dask logs a traceback for each failure that it also raises.
        distributed.utils.silence_logging_cmgr(logging.CRITICAL),
        distributed.Client(address, set_as_default=False) as client,
    ):
        if not client.nthreads():
            warnings.warn(f"{address} has no workers yet. Waiting for one.", stacklevel=1)
        # The result of a task can be made again; scattered data would die with its workers.
        shared = client.submit(pickle.loads, pickle.dumps(tables), pure=False)
        futures = client.map(_attempt, runs, tables=shared, pure=False)
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        for _ in futures:
            while (future := _next(finished)) is None:
                yield None
            try:
                yield future.result()
            except (distributed.KilledWorker, CancelledError, ImportError) as error:
                raise ConnectionError(
                    f"The cluster at {address} could not finish a run: {error}"
                ) from None
            future.release()


def _attempt(settings: Settings, tables: Tables) -> Any:
    return attempt(tables, settings)


def _next(finished: queue.SimpleQueue[Any]) -> Any:
    try:
        return finished.get(timeout=PATIENCE_SECONDS)
    except queue.Empty:
        return None

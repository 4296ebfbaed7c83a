"""JAX's devices, and the way to and from them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import jax
import numpy as np

from .. import accelerator

_PREALLOCATE = "XLA_PYTHON_CLIENT_PREALLOCATE"
_MEMORY_SETTINGS = (_PREALLOCATE, "XLA_PYTHON_CLIENT_MEM_FRACTION", "XLA_CLIENT_MEM_FRACTION")


@cache
def _start() -> None:
    """Left to itself, JAX takes three quarters of a GPU's memory as it starts."""
    accelerator.note_start()
    is_unset = not any(name in os.environ for name in _MEMORY_SETTINGS)
    if is_unset:
        os.environ[_PREALLOCATE] = "false"
    try:
        jax.devices()
    finally:
        if is_unset:
            os.environ.pop(_PREALLOCATE, None)


def gpus() -> list[Any]:
    """Raises RuntimeError if JAX has none."""
    _start()
    return jax.local_devices(backend="gpu")


def cpu() -> Any:
    _start()
    return jax.local_devices(backend="cpu")[0]


@contextmanager
def in_use() -> Iterator[None]:
    """Our settings, for this thread and this block only: the user's own JAX code keeps its own."""
    try:
        with (
            jax.enable_x64(True),
            jax.disable_jit(False),
            jax.transfer_guard("allow"),
            jax.debug_nans(False),
            jax.debug_infs(False),
        ):
            yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if "RESOURCE_EXHAUSTED" in str(error) or "Out of memory" in str(error):
            raise MemoryError(str(error)) from None
        raise


def send(array: np.ndarray, device: Any) -> jax.Array:
    with in_use():
        # JAX may keep the memory that it is given, or read it later.
        return jax.device_put(array.copy(), device)


def fetch(value: jax.Array) -> np.ndarray:
    """Not to be written, or kept: it may be the device's own memory."""
    with in_use():
        return np.asarray(value)

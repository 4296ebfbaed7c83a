"""Finds the GPU. JAX takes a second to import, so it is asked only where there is likely one."""

import os
import sys
from functools import cache
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NamedTuple


class _Platform(NamedTuple):
    name: str
    device_files: tuple[str, ...]
    plugins: tuple[str, ...]


_PLATFORMS = (
    # WSL shows every GPU as /dev/dxg.
    _Platform("cuda", ("/dev/nvidiactl", "/dev/dxg"), ("jax_cuda13_plugin", "jax_cuda12_plugin")),
    _Platform("rocm", ("/dev/kfd", "/dev/dxg"), ("jax_rocm7_plugin",)),
)
_started_in: int | None = None  # the number of a process


@cache
def installed_platform() -> str | None:
    """The kind of GPU that has both a driver and a plugin for JAX here."""
    for name, device_files, plugins in _PLATFORMS:
        if any(map(os.path.exists, device_files)) and any(map(find_spec, plugins)):
            return name
    return None


def is_inherited() -> bool:
    """Whether JAX started before this process was forked. A call of it would then hang or fail."""
    return _started_in not in (None, os.getpid())


def note_start() -> None:
    global _started_in
    _started_in = os.getpid()


def is_likely() -> bool:
    """Programs set these variables after their imports, so they are read every time."""
    platform = installed_platform()
    if platform is None or is_inherited():
        return False
    first_visible = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0].strip()
    allowed = set(os.environ.get("JAX_PLATFORMS", "").split(",")) - {""}
    is_hidden = not first_visible or first_visible.startswith("-")
    return not is_hidden and (not allowed or not allowed.isdisjoint({platform, "gpu"}))


def gpus() -> list[Any]:
    """JAX's devices for the GPUs that work."""
    return _working_gpus() if is_likely() else []


@cache
def _working_gpus() -> list[Any]:
    try:
        return xla_backend().gpus()
    except (ImportError, RuntimeError) as error:
        print(f"tensorlet: the GPU is not available ({error}); using the CPU.", file=sys.stderr)
        return []


def xla_backend() -> ModuleType:
    try:
        from . import xla
    except ModuleNotFoundError as error:
        raise ImportError(f"The xla back end needs the extra tensorlet[xla]: {error}") from None
    return xla

"""The devices that a session has: the CPU, and at most one GPU."""

from dataclasses import dataclass
from typing import Any

from tensorlet.backends import accelerator, settings

from .config import ConfigProto
from .residence import Residence

CPU_NAME = "/device:CPU:0"
GPU_NAME = "/device:GPU:0"


@dataclass
class Device:
    name: str
    device_type: str
    physical_device_desc: str = ""


def make_residence(config: ConfigProto | None, lock: Any) -> Residence | None:
    """None for a session that stays on the host. Only TENSORLET_BACKEND=xla imports JAX here."""
    gpu = _likely_gpu(config)
    is_forced = settings.forced_backend() == "xla"
    if is_forced:
        accelerator.xla_backend()
    return Residence(lock, gpu, is_forced) if is_forced or gpu is not None else None


def find_gpu(config: ConfigProto | None = None) -> Any:
    """JAX's device for the GPU that a session would use, or None."""
    return Residence(None, _likely_gpu(config), is_forced=False).device


def list_local_devices(session_config: ConfigProto | None = None) -> list[Device]:
    devices = [Device(CPU_NAME, "CPU")]
    if (gpu := find_gpu(session_config)) is not None:
        devices.append(Device(GPU_NAME, "GPU", f"device: {gpu.id}, name: {gpu.device_kind}"))
    return devices


def _likely_gpu(config: ConfigProto | None) -> int | None:
    if not accelerator.is_likely() or settings.forced_backend() not in (None, "xla"):
        return None
    if config is None:
        return 0
    if config.device_count.get("GPU") == 0:
        return None
    first = config.gpu_options.visible_device_list.split(",")[0].strip() or "0"
    if not first.isdecimal():
        raise ValueError(f"visible_device_list must list numbers of GPUs, not {first!r}.")
    return int(first)

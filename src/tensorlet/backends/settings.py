"""What the environment decides: the back end, its threads, and how much of its work is shown."""

import os
import sys
from collections.abc import Callable

BACKENDS = ("xla", "interpreter", "native")
CHECK_NUMERICS = "TENSORLET_CHECK_NUMERICS"
THREADS = "TF_NUM_INTRAOP_THREADS"
_DEBUG = "TENSORLET_DEBUG"
PLANS, IR, LLVM_IR, ASSEMBLY = 1, 2, 3, 4


def forced_backend() -> str | None:
    name = os.environ.get("TENSORLET_BACKEND", "").strip().lower()
    if name and name not in BACKENDS:
        raise ValueError(f"TENSORLET_BACKEND must be {' or '.join(BACKENDS)}, not {name!r}.")
    return name or None


def debug(level: int, text: Callable[[], object]) -> None:
    """Prints `text()` if TENSORLET_DEBUG is at least `level`."""
    setting = _setting(_DEBUG)
    if not setting.isdecimal():
        raise ValueError(f"{_DEBUG} must be a number from 0 to 4, not {setting!r}.")
    if int(setting) >= level:
        print(f"tensorlet: {text()}", file=sys.stderr)


def cores() -> int:
    """Those that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def most_threads() -> int:
    """For a session whose config names no number. Zero means one for each core."""
    setting = _setting(THREADS)
    return int(setting) if setting.isdecimal() else 0  # TensorFlow also ignores a word


def checks_numerics() -> bool:
    return _setting(CHECK_NUMERICS) != "0"


def is_debugging() -> bool:
    return _setting(_DEBUG) != "0"


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip() or "0"

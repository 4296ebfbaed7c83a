"""The environment variables that choose a back end and show its work."""

import os
import sys
from collections.abc import Callable

BACKENDS = ("xla", "interpreter", "native")
CHECK_NUMERICS = "TENSORLET_CHECK_NUMERICS"
PLANS, IR, LLVM_IR, ASSEMBLY = 1, 2, 3, 4


def forced_backend() -> str | None:
    name = os.environ.get("TENSORLET_BACKEND", "").strip().lower()
    if name and name not in BACKENDS:
        raise ValueError(f"TENSORLET_BACKEND must be {' or '.join(BACKENDS)}, not {name!r}.")
    return name or None


def debug(level: int, text: Callable[[], object]) -> None:
    """Prints `text()` if TENSORLET_DEBUG is at least `level`."""
    setting = os.environ.get("TENSORLET_DEBUG", "").strip() or "0"
    if not setting.isdigit():
        raise ValueError(f"TENSORLET_DEBUG must be a number from 0 to 4, not {setting!r}.")
    if int(setting) >= level:
        print(f"tensorlet: {text()}", file=sys.stderr)


def checks_numerics() -> bool:
    return os.environ.get(CHECK_NUMERICS, "").strip() not in ("", "0")

"""Refuses memory that the system would promise, and then kill the process for using.

Linux grants any one allocation that is smaller than all its memory, whatever is in use, and
whatever the limit of the process's container. Other systems refuse, or page.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Asking takes a fraction of a millisecond, which is little beside filling this many bytes.
LARGE = 2**27

_PROC, _GROUPS = Path("/proc"), Path("/sys/fs/cgroup")
# For each version of control groups: the files with the limit and the use, and how `memory.stat`
# begins the names of its totals.
_VERSION_1 = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"
_VERSION_2 = "memory.max", "memory.current", ""


def require(size: int) -> None:
    """Raises MemoryError unless this many more bytes can be filled."""
    if size > LARGE and size > (free := available()):
        raise MemoryError(
            f"Out of memory: this needs {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free."
        )


def available() -> float:
    """In bytes, with swap and with caches that can be dropped. Infinite if it is not known."""
    try:
        system = _table(_PROC / "meminfo")
        free = 1024 * system["MemAvailable:"]
        swap = 1024 * system["SwapFree:"]
    except (OSError, KeyError, ValueError):
        return math.inf
    with suppress(OSError):
        free = min([free, *_room_in_groups(free)])
    return max(free, 0) + swap


def _room_in_groups(enough: int) -> Iterator[int]:
    for line in (_PROC / "self/cgroup").read_text().splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        *files, prefix = _VERSION_1 if controllers else _VERSION_2
        group = Path(name.lstrip("/"))
        # A container sees its own group as the root. A group without a limit says "max".
        for level in (group, *group.parents):
            folder = _GROUPS / controllers / level
            with suppress(OSError, KeyError, ValueError):
                limit, used = (int((folder / file).read_text()) for file in files)
                if limit - used < enough:
                    totals = _table(folder / "memory.stat")
                    cached = totals[f"{prefix}active_file"] + totals[f"{prefix}inactive_file"]
                    yield limit - used + cached


def _table(path: Path) -> dict[str, int]:
    rows = map(str.split, path.read_text().splitlines())
    return {name: int(number) for name, number, *_ in rows}

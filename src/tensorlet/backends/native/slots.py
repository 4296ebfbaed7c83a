"""Plans scratch memory: a buffer takes the place of a dead one."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from tensorlet.ir import Dim, Size, Symbol, dims

from .loops import Buffer

ALIGNMENT = 64


class Slots:
    def __init__(self, used: Sequence[Sequence[Buffer]], outside: Collection[Buffer]) -> None:
        """`used` has the buffers of each step. Those in `outside` have memory already."""
        self.sizes: list[Size] = []  # in bytes
        self._slots: dict[Buffer, int] = {}
        # Constant sizes in order, under None. A run-time size is known to fit only itself.
        self._vacant: dict[Dim | None, list[tuple[int, int]]] = defaultdict(list)
        last_use = {buffer: i for i, buffers in enumerate(used) for buffer in buffers}
        for i, buffers in enumerate(used):
            scratch = [buffer for buffer in buffers if buffer not in outside]
            for buffer in scratch:
                if buffer not in self._slots:
                    self._slots[buffer] = self._take(buffer.bytes)
            for slot in (self._slots[buffer] for buffer in scratch if last_use[buffer] == i):
                vacant, size = self._shelf(self.sizes[slot])
                insort(vacant, (size, slot))

    def offsets(
        self, read: Callable[[Symbol], Any], start: Any = 0
    ) -> tuple[dict[Buffer, Any], Any]:
        """Where each buffer starts, and where the last ends."""
        starts = [start]
        for size in self.sizes:
            starts.append(((dims.evaluate(size, read) + (ALIGNMENT - 1)) & -ALIGNMENT) + starts[-1])
        return {buffer: starts[slot] for buffer, slot in self._slots.items()}, starts[-1]

    def _shelf(self, size: Size) -> tuple[list[tuple[int, int]], int]:
        return (self._vacant[size], 0) if isinstance(size, Dim) else (self._vacant[None], size)

    def _take(self, size: Size) -> int:
        vacant, least = self._shelf(size)
        position = bisect_left(vacant, (least, 0))
        # A much larger slot is left for a buffer that needs it.
        if position < len(vacant) and vacant[position][0] <= 4 * least:
            return vacant.pop(position)[1]
        self.sizes.append(size)
        return len(self.sizes) - 1

"""The progress bar, in the format that TensorFlow 1.15 prints."""

import sys
import time
from collections.abc import Iterable
from typing import Any

import numpy as np


def _number(value: float) -> str:
    return f"{value:.4f}" if abs(value) > 1e-3 else f"{value:.4e}"


def _clock(seconds: int) -> str:
    if seconds > 3600:
        return f"{seconds // 3600}:{seconds % 3600 // 60:02}:{seconds % 60:02}"
    return f"{seconds // 60}:{seconds % 60:02}" if seconds > 60 else f"{seconds}s"


def _pace(seconds: float) -> str:
    if seconds >= 1 or seconds == 0:
        return f"{seconds:.0f}s"
    return f"{seconds * 1e3:.0f}ms" if seconds >= 1e-3 else f"{seconds * 1e6:.0f}us"


class Progbar:
    """Shows the mean of each value so far, or the latest of those in `stateful_metrics`."""

    def __init__(
        self,
        target: int | None,
        width: int = 30,
        verbose: int = 1,
        interval: float = 0.05,
        stateful_metrics: Iterable[str] | None = None,
        unit_name: str = "step",
    ) -> None:
        self.target = target
        self.width = width
        self.verbose = verbose
        self.interval = interval
        self.stateful_metrics = set(stateful_metrics or ())
        self.unit_name = unit_name
        self._sums: dict[str, tuple[Any, float]] = {}
        self._done = self._drawn_width = 0
        self._start = time.monotonic()
        self._drawn_at = -np.inf

    def add(self, n: int, values: Iterable[tuple[str, Any]] | None = None) -> None:
        self.update(self._done + n, values)

    def update(self, current: int, values: Iterable[tuple[str, Any]] | None = None) -> None:
        added, self._done = current - self._done, current
        for name, value in values or ():
            if name in self.stateful_metrics:
                self._sums[name] = value, 1
            else:
                total, count = self._sums.get(name, (0, 0))
                self._sums[name] = total + value * added, count + added
        now = time.monotonic()
        is_finished = self.target is not None and current >= self.target
        if self.verbose == 1 and (is_finished or now - self._drawn_at >= self.interval):
            self._draw(f"{self._bar()} - {self._timing(now)}{self._values()}", is_finished)
            self._drawn_at = now
        elif self.verbose == 2 and is_finished:
            print(f"{self._count()} - {now - self._start:.0f}s{self._values()}", flush=True)

    def _draw(self, line: str, is_finished: bool) -> None:
        erasure = "\b" * self._drawn_width + "\r"
        sys.stdout.write(erasure + line.ljust(self._drawn_width) + "\n" * is_finished)
        sys.stdout.flush()
        self._drawn_width = len(line)

    def _count(self) -> str:
        return f"{int(self._done):{len(str(int(self.target or 0)))}}/{int(self.target or 0)}"

    def _bar(self) -> str:
        if self.target is None:
            return f"{self._done:7}/Unknown"
        filled = int(self.width * self._done / (self.target or 1))
        head = ">" if self._done < self.target else "="
        bar = "=" * (filled - 1) + head if filled else ""
        return f"{self._count()} [{bar.ljust(self.width, '.')}]"

    def _timing(self, now: float) -> str:
        each = (now - self._start) / self._done if self._done else 0
        if self.target is not None and self._done < self.target:
            return f"ETA: {_clock(int(each * (self.target - self._done)))}"
        return f"{now - self._start:.0f}s {_pace(each)}/{self.unit_name}"

    def _values(self) -> str:
        means = ((name, total / max(count, 1)) for name, (total, count) in self._sums.items())
        return "".join(
            f" - {name}: {_number(np.mean(x) if np.ndim(x) else x)}" for name, x in means
        )

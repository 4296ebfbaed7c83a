"""Where a batch has its channels, and the lists of sizes that go with that."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlet import ir
from tensorlet.graph.operation import Operation

_SPACE = {1: "W", 2: "HW", 3: "DHW"}
_NAMES = "NWC", "NCW", "NHWC", "NCHW", "NDHWC", "NCDHW"


class Format:
    """One of TensorFlow's data formats, such as NHWC."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rank = len(name)
        self.channel_axis = 1 if name.startswith("NC") else self.rank - 1
        self.spatial_axes = [axis for axis in range(1, self.rank) if axis != self.channel_axis]

    @classmethod
    def like(cls, name: str | None, spatial_rank: int) -> "Format":
        """The format of this many spatial axes that has its channels where `name` has them."""
        if spatial_rank not in _SPACE:
            raise ValueError(f"The input must have rank 3, 4 or 5, not {spatial_rank + 2}.")
        if name and name not in _NAMES:
            raise ValueError(f"data_format must be one of {', '.join(_NAMES)}, not {name!r}.")
        space = _SPACE[spatial_rank]
        return cls(f"NC{space}" if name and name.startswith("NC") else f"N{space}C")

    def ends(self, sizes: Sequence[Any]) -> tuple[Any, Any]:
        """Those of the batch and the channels."""
        return sizes[0], sizes[self.channel_axis]

    def space(self, sizes: Sequence[Any]) -> list[Any]:
        return [sizes[axis] for axis in self.spatial_axes]

    def shape(self, batch: Any, space: Sequence[Any], channels: Any) -> tuple[Any, ...]:
        return (batch, channels, *space) if self.channel_axis == 1 else (batch, *space, channels)

    def channels_last(self, x: ir.Value) -> ir.Value:
        if x.rank != self.rank:
            raise ValueError(f"Shape {ir.examples(x.shape)} is not of the form {self.name}")
        return ir.transpose(x, [0, *self.spatial_axes, self.channel_axis])

    def restore(self, x: ir.Value) -> ir.Value:
        return ir.transpose(x, self.shape(0, range(1, self.rank - 1), self.rank - 1))

    def for_all_axes(self, given: Any, what: str) -> list[int]:
        """Sizes that may be given as one for all spatial axes, or one for each, or for all axes."""
        sizes = [1] if given is None else integers(given, what)
        if len(sizes) == self.rank:
            return sizes
        count = self.rank - 2
        if len(sizes) not in (1, count):
            raise ValueError(f"{what} should be of length 1, {count} or {self.rank}, not {sizes}.")
        return list(self.shape(1, sizes * (count // len(sizes)), 1))


def integers(given: Any, what: str) -> list[int]:
    try:
        return [int(size) for size in (given if np.iterable(given) else [given])]
    except TypeError:
        raise TypeError(f"Expected integers for argument '{what}', not {given!r}.") from None


def text(value: Any) -> Any:
    """Python 2 programs and `get_attr` give strings as bytes."""
    return value.decode() if isinstance(value, bytes) else value


def check_choice(op: Operation, name: str, choices: Sequence[str]) -> None:
    if op.attrs[name] not in choices:
        raise ValueError(f"{name} must be {' or '.join(choices)}, not {op.attrs[name]!r}")


def check_sizes(op: Operation, rank: int, *names: str) -> None:
    for name in names:
        if len(op.attrs[name]) != rank or min(op.attrs[name]) < 1:
            raise ValueError(f"{name} must be {rank} positive integers, not {op.attrs[name]}")

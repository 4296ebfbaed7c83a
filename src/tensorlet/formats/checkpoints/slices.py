"""The parts in which a partitioned variable is saved."""

import re
from typing import NamedTuple, Self

import numpy as np

from .. import messages
from ..errors import Corrupt

_ALL = (0, -1)
_SPEC = re.compile(r"((?:\d+ +)+)((?:-|\d+,\d+)(?::(?:-|\d+,\d+))*)")


class Slice(NamedTuple):
    """A box in a tensor of `full_shape`: for each axis a start and a length, or -1 for all."""

    full_shape: tuple[int, ...]
    extents: tuple[tuple[int, int], ...]

    @classmethod
    def whole(cls, shape: tuple[int, ...]) -> Self:
        return cls(shape, (_ALL,) * len(shape))

    @classmethod
    def from_spec(cls, spec: str) -> Self:
        """`"4 5 0,2:-"` is the first two rows of a 4 by 5 matrix."""
        if match := _SPEC.fullmatch(spec):
            pairs = (_ALL if axis == "-" else axis.split(",") for axis in match[2].split(":"))
            extents = tuple((int(start), int(length)) for start, length in pairs)
            part = cls(tuple(map(int, match[1].split())), extents)
            if part._fits():
                return part
        raise ValueError(f"{spec!r} is not a shape followed by a slice of it")

    @classmethod
    def from_proto(cls, shape: tuple[int, ...], proto: messages.Message) -> Self:
        extents = [(x.start, x.length if x.HasField("length") else -1) for x in proto.extent]
        part = cls(shape, tuple(extents))
        if not part._fits():
            raise Corrupt("a slice lies outside its tensor")
        return part

    def _fits(self) -> bool:
        return len(self.extents) == len(self.full_shape) and all(
            0 <= axis.start <= axis.stop <= size
            for axis, size in zip(self.ranges, self.full_shape, strict=True)
        )

    @property
    def ranges(self) -> list[range]:
        pairs = zip(self.extents, self.full_shape, strict=True)
        return [range(start, size if n == -1 else start + n) for (start, n), size in pairs]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.stop - axis.start for axis in self.ranges)

    def shared_with(self, other: "Slice") -> tuple[slice, ...]:
        """What `other` also holds, as an index into this slice's own elements."""
        return tuple(
            slice(max(theirs.start - ours.start, 0), max(theirs.stop - ours.start, 0))
            for ours, theirs in zip(self.ranges, other.ranges, strict=True)
        )

    def to_proto(self) -> messages.Message:
        extents = [{} if x == _ALL else {"start": x[0], "length": x[1]} for x in self.extents]
        return messages.TensorSliceProto(extent=extents)

    def key(self, name: str) -> bytes:
        """Where a table keeps this slice. Keys sort by name, and then by extents."""
        rank = len(self.extents)
        return b"".join(
            [
                b"\0",
                name.encode().replace(b"\0", b"\0\xff") + b"\0\1",
                bytes([1, rank] if rank else [0]),
                *(_sortable(number) for extent in self.extents for number in extent),
            ]
        )


class Item(NamedTuple):
    """Something to save: a whole tensor, or one `part` of it."""

    name: str
    array: np.ndarray
    part: Slice | None = None


def _sortable(number: int) -> bytes:
    """A signed number whose leading bits count its bytes, so that bytes sort as numbers do."""
    size = max(number, ~number).bit_length() // 7 + 1
    twos_complement = number % 256**size
    leading_ones = (2**size - 1) << (7 * size)
    return (twos_complement ^ leading_ones).to_bytes(size)

"""Running sums and products, and sequences of unequal lengths."""

from typing import Any, ClassVar

import numpy as np

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import HostOp, LoweredOp, Resources
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import arithmetic, elementwise, filling, gathering, reductions, shaping, sources
from .families import either


class _Running(HostOp):
    signature = "x: T, axis: Tidx -> T"
    allowed = {"T": dtypes.NUMBERS, "Tidx": dtypes.INDICES}
    attributes = {"exclusive": False, "reverse": False}
    combine: ClassVar[np.ufunc]

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def compute(self, resources: Resources, x: np.ndarray, axis: np.ndarray) -> list[np.ndarray]:
        position = shapes.positive_axis(axis.item(), x.ndim)
        step = -1 if self.attrs["reverse"] else 1
        rows = np.moveaxis(x, position, 0)[::step]
        if self.attrs["exclusive"]:
            rows = np.concatenate([np.full_like(rows[:1], self.combine.identity), rows[:-1]])
        with np.errstate(all="ignore"):
            return [np.moveaxis(self.combine.accumulate(rows, 0, x.dtype)[::step], 0, position)]

    def backwards(self, grad: Tensor) -> Tensor:
        return cumsum(grad, self.inputs[1], self.attrs["exclusive"], not self.attrs["reverse"])

    @classmethod
    def of(
        cls,
        x: Any,
        axis: Any = 0,
        exclusive: bool = False,
        reverse: bool = False,
        name: str | None = None,
    ) -> Tensor:
        return cls.apply(x, axis, name=name, exclusive=bool(exclusive), reverse=bool(reverse))


class Cumsum(_Running):
    combine = np.add

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [self.backwards(grad), None]


class Cumprod(_Running):
    combine = np.multiply

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [self.backwards(grad * self.outputs[0]) / self.inputs[0], None]


cumsum, cumprod = Cumsum.of, Cumprod.of


class ReverseSequence(LoweredOp):
    signature = "input: T, seq_lengths: Tlen -> T"
    allowed = {"Tlen": dtypes.INDICES}
    attributes = {"seq_dim": int, "batch_dim": 0, "Tlen": dtypes.int64}

    def infer(self) -> StaticShape:
        shapes.with_rank(self.inputs[1].static_shape, 1)
        return self.inputs[0].static_shape

    def lower(self, x: ir.Value, lengths: ir.Value) -> ir.Value:
        axes = [shapes.positive_axis(self.attrs[name], x.rank) for name in ("batch_dim", "seq_dim")]
        order = [*axes, *(axis for axis in range(x.rank) if axis not in axes)]
        x = ir.transpose(x, order)
        batch, steps, *rest = x.shape
        if lengths.shape != (batch,):
            raise ValueError(
                f"Expected {ir.example(batch)} lengths, not {ir.examples(lengths.shape)}"
            )
        gathering.check_indices(lengths, steps + 1, "seq_lengths")
        ends = ir.reshape(ir.cast(lengths, np.int64), [batch, 1])
        places = ir.iota(steps)
        turned = ir.select(places < ends, ends - 1 - places, places)
        origins = ir.iota(batch, rank=2) * steps + turned
        result = ir.gather(ir.reshape(x, [batch * steps, *rest]), origins)
        return ir.transpose(result, [order.index(axis) for axis in range(x.rank)])

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [self.apply(grad, self.inputs[1], **self.attrs), None]


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    attrs = {"seq_dim": either(seq_axis=seq_axis, seq_dim=seq_dim)}
    attrs["batch_dim"] = either(batch_axis=batch_axis, batch_dim=batch_dim) or 0
    return ReverseSequence.apply(input, seq_lengths, name=name, **attrs)


def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    with name_scope(name, "SequenceMask", [lengths, maxlen]):
        lengths = convert_to_tensor(lengths)
        if maxlen is None:
            maxlen = arithmetic.maximum(reductions.reduce_max(lengths), 0)
        maxlen = convert_to_tensor(maxlen)
        shapes.with_rank(maxlen.static_shape, 0)
        places = filling.range(sources.constant(0, maxlen.dtype), maxlen)
        ends = elementwise.cast(shaping.expand_dims(lengths, -1), maxlen.dtype)
        return elementwise.cast(places < ends, dtype)

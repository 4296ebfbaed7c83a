"""Ops that repeat a tensor's elements, or move them around in a circle."""

from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import LoweredOp
from tensorlet.graph.scopes import name_scope
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from . import gathering, scans, shaping
from .sizes import size_vector


def meshgrid(*args: Any, indexing: str = "xy", name: str = "meshgrid") -> list[Tensor]:
    if indexing not in ("xy", "ij"):
        raise ValueError(f'indexing must be "xy" or "ij", not {indexing!r}.')
    with name_scope(name, values=args):
        axes = list(range(len(args)))
        if indexing == "xy":
            axes[:2] = axes[1::-1]
        lines = [shaping.reshape(x, [-1]) for x in args]
        shape = [shaping.size(lines[axis]) for axis in axes]
        turned = [
            shaping.reshape(x, [-1 if i == axis else 1 for i in range(len(axes))])
            for x, axis in zip(lines, axes, strict=True)
        ]
        return [shaping.broadcast_to(x, shape) for x in turned]


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    with name_scope(name, "Repeat", [input, repeats]):
        x = shaping.reshape(input, [-1]) if axis is None else convert_to_tensor(input)
        counts = shaping.broadcast_to(repeats, [shaping.shape(x)[axis or 0]])
        origins = gathering.true_indices(scans.sequence_mask(counts))[:, 0]
        return gathering.gather(x, origins, axis=axis or 0)


class Roll(LoweredOp):
    signature = "input: T, shift: Tshift, axis: Taxis -> T"
    allowed = {"Tshift": dtypes.INDICES, "Taxis": dtypes.INDICES}

    def infer(self) -> StaticShape:
        return self.inputs[0].static_shape

    def lower(self, x: ir.Value, shifts: ir.Value, axes: ir.Value) -> ir.Value:
        amounts = size_vector(ir.reshape(shifts, [shifts.size]), int(axes.size))
        for amount, axis in zip(amounts, ir.known_array(axes).flat, strict=True):
            position = shapes.positive_axis(axis, x.rank)
            size = x.shape[position]
            places = ir.iota(size) - amount
            x = ir.gather(x, places - places // size * size, position)
        return x

    def gradient(self, grad: Tensor) -> list[Tensor | None]:
        return [roll(grad, -self.inputs[1], self.inputs[2]), None, None]


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    return Roll.apply(input, shift, axis, name=name)

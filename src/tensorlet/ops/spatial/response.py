"""Local response normalisation."""

from typing import Any

from tensorlet import ir
from tensorlet.graph import dtypes, shapes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.shapes import StaticShape
from tensorlet.graph.tensor import Tensor

from ..families import Unary
from .sliding import Slide, patches, widened


class _Response(Unary):
    allowed = {"T": (dtypes.float16, dtypes.float32)}
    attributes = {"T": dtypes.float32, "depth_radius": 5, "bias": 1.0, "alpha": 1.0, "beta": 0.5}

    def infer(self) -> StaticShape:
        return shapes.with_rank(self.inputs[0].static_shape, 4)

    def nearby_sums(self, x: ir.Value) -> ir.Value:
        shapes.with_rank((None,) * x.rank, 4)
        window = Slide(x.shape[3], 2 * self.attrs["depth_radius"] + 1, padding="SAME")
        return ir.reshape(
            ir.reduce("add", patches(x, [*map(Slide, x.shape[:3]), window]), [7]), x.shape
        )

    def norms(self, x: ir.Value) -> tuple[ir.Value, ir.Value]:
        """The norm at each element, and what it is multiplied by."""
        norms = self.attrs["bias"] + self.attrs["alpha"] * self.nearby_sums(x * x)
        return norms, ir.exp(-self.attrs["beta"] * ir.log(norms))


class LRN(_Response):
    signature = "input: T -> T"

    def lower(self, image: ir.Value) -> ir.Value:
        x = widened(image)
        return ir.cast(x * self.norms(x)[1], image.dtype)

    def gradient(self, grad: Tensor) -> Tensor:
        return LRNGrad.apply(grad, self.inputs[0], self.outputs[0], **self.attrs)


class LRNGrad(_Response):
    signature = "input_grads: T, input_image: T, output_image: T -> T"

    def lower(self, *inputs: ir.Value) -> ir.Value:
        grad, x, y = map(widened, inputs)
        norms, factors = self.norms(x)
        shared = self.nearby_sums(grad * y / norms) * (2 * self.attrs["alpha"] * self.attrs["beta"])
        return ir.cast(grad * factors - x * shared, inputs[0].dtype)


def local_response_normalization(
    input: Any,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    numbers = {"bias": float(bias), "alpha": float(alpha), "beta": float(beta)}
    return LRN.apply(convert_to_tensor(input), name=name, depth_radius=int(depth_radius), **numbers)

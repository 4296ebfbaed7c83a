"""The update rules of optimizers, each as one op for a variable and its accumulators."""

from typing import Any, ClassVar

from tensorlet import ir
from tensorlet.graph import shapes, signature
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.dtypes import FLOATS, INDICES
from tensorlet.graph.shapes import StaticShape
from tensorlet.ir import Value

from . import state
from .twins import OnVariables, on_resources


class Update(OnVariables, own=True):
    """Its inputs are variables of one shape, a gradient, and scalars.

    With an input `indices`, which repeats no index, it applies its rule to those rows alone.
    """

    allowed = {"T": FLOATS, "Tindices": INDICES}
    attributes: ClassVar[dict[str, Any]] = {"use_locking": False}
    gradient_input = "grad"

    def rule(self, *inputs: Any, **unused: Any) -> list[Value]:
        """The new values of the variables, from the inputs other than `indices`."""
        raise NotImplementedError

    def infer(self) -> StaticShape:
        return self._checked_shape(self.input_shapes)

    def _checked_shape(self, input_shapes: list[Any]) -> StaticShape:
        slots = signature.parse(self.signature)[0]
        named = {slot.name: shape for slot, shape in zip(slots, input_shapes, strict=True)}
        shape = shapes.merge(*[named.pop(slot.name) for slot in slots if slot.is_ref])
        grad = named.pop(self.gradient_input)
        if "indices" not in named:
            shape = shapes.merge(shape, grad)
        else:
            indices = shapes.with_rank(named.pop("indices"), 1)
            shapes.merge(None if shape is None else indices + shape[1:], grad)
        for name, scalar in named.items():
            if scalar:
                raise ValueError(f"{name} is not a scalar")
        return shape

    def lower(self, *inputs: Any) -> None:
        slots = signature.parse(self.signature)[0]
        refs = [x for slot, x in zip(slots, inputs, strict=True) if slot.is_ref]
        old = [ref.read() for ref in refs]
        others = {slot.name: x for slot, x in zip(slots, inputs, strict=True) if not slot.is_ref}
        self._checked_shape([x.shape for x in (*old, *others.values())])
        indices = others.pop("indices", None)
        if indices is None:
            new = self.rule(*old, **others)
        else:
            state.check_rows(old[0], indices)
            rows = self.rule(*[ir.gather(x, indices) for x in old], **others)
            new = [ir.scatter(x, indices, part) for x, part in zip(old, rows, strict=True)]
        for ref, value in zip(refs, new, strict=True):
            ref.write(value)


def _moved(average: Value, sample: Value, decay: Value) -> Value:
    return average + (sample - average) * (1 - decay)


@on_resources("ResourceApplyGradientDescent")
class ApplyGradientDescent(Update):
    signature = "var: &T, alpha: T, delta: T -> &T"
    gradient_input = "delta"

    def rule(self, var: Value, alpha: Value, delta: Value) -> list[Value]:
        return [var - delta * alpha]


@on_resources("ResourceApplyMomentum")
class ApplyMomentum(Update):
    signature = "var: &T, accum: &T, lr: T, grad: T, momentum: T -> &T"
    attributes = {"use_locking": False, "use_nesterov": False}

    def rule(
        self, var: Value, accum: Value, lr: Value, grad: Value, momentum: Value
    ) -> list[Value]:
        accum = accum * momentum + grad
        if self.attrs["use_nesterov"]:
            return [var - (grad * lr + accum * momentum * lr), accum]
        return [var - accum * lr, accum]


@on_resources("ResourceSparseApplyMomentum")
class SparseApplyMomentum(ApplyMomentum):
    signature = "var: &T, accum: &T, lr: T, grad: T, indices: Tindices, momentum: T -> &T"


@on_resources("ResourceApplyAdagrad")
class ApplyAdagrad(Update):
    signature = "var: &T, accum: &T, lr: T, grad: T -> &T"
    attributes = {"use_locking": False, "update_slots": OneOf(True)}

    def rule(self, var: Value, accum: Value, lr: Value, grad: Value) -> list[Value]:
        accum = accum + grad * grad
        return [var - grad * lr / ir.sqrt(accum), accum]


@on_resources("ResourceSparseApplyAdagrad")
class SparseApplyAdagrad(ApplyAdagrad):
    signature = "var: &T, accum: &T, lr: T, grad: T, indices: Tindices -> &T"


_RMS_INPUTS = "ms: &T, mom: &T, lr: T, rho: T, momentum: T, epsilon: T, grad: T"


def _rms_step(
    mom: Value, variance: Value, grad: Value, lr: Value, momentum: Value, epsilon: Value
) -> Value:
    return mom * momentum + grad * lr / ir.sqrt(variance + epsilon)


@on_resources("ResourceApplyRMSProp")
class ApplyRMSProp(Update):
    signature = f"var: &T, {_RMS_INPUTS} -> &T"

    def rule(
        self, var: Value, ms: Value, mom: Value, rho: Value, grad: Value, **scalars: Value
    ) -> list[Value]:
        ms = _moved(ms, grad * grad, rho)
        mom = _rms_step(mom, ms, grad, **scalars)
        return [var - mom, ms, mom]


@on_resources("ResourceSparseApplyRMSProp")
class SparseApplyRMSProp(ApplyRMSProp):
    signature = f"var: &T, {_RMS_INPUTS}, indices: Tindices -> &T"


@on_resources("ResourceApplyCenteredRMSProp")
class ApplyCenteredRMSProp(Update):
    signature = f"var: &T, mg: &T, {_RMS_INPUTS} -> &T"

    def rule(
        self,
        var: Value,
        mg: Value,
        ms: Value,
        mom: Value,
        rho: Value,
        grad: Value,
        **scalars: Value,
    ) -> list[Value]:
        mg, ms = _moved(mg, grad, rho), _moved(ms, grad * grad, rho)
        mom = _rms_step(mom, ms - mg * mg, grad, **scalars)
        return [var - mom, mg, ms, mom]


@on_resources("ResourceSparseApplyCenteredRMSProp")
class SparseApplyCenteredRMSProp(ApplyCenteredRMSProp):
    signature = f"var: &T, mg: &T, {_RMS_INPUTS}, indices: Tindices -> &T"


@on_resources("ResourceApplyAdam")
class ApplyAdam(Update):
    signature = (
        "var: &T, m: &T, v: &T, beta1_power: T, beta2_power: T, lr: T, beta1: T, beta2: T, "
        "epsilon: T, grad: T -> &T"
    )
    attributes = {"use_locking": False, "use_nesterov": OneOf(False)}

    def rule(
        self,
        var: Value,
        m: Value,
        v: Value,
        beta1_power: Value,
        beta2_power: Value,
        lr: Value,
        beta1: Value,
        beta2: Value,
        epsilon: Value,
        grad: Value,
    ) -> list[Value]:
        step_size = lr * ir.sqrt(1 - beta2_power) / (1 - beta1_power)
        m, v = _moved(m, grad, beta1), _moved(v, grad * grad, beta2)
        return [var - m * step_size / (ir.sqrt(v) + epsilon), m, v]

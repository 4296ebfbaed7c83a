"""The optimizers of `tf.train`. Their arithmetic is in `ops.updates`."""

from collections.abc import Sequence
from typing import Any

from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.operation import Operation
from tensorlet.graph.scopes import control_dependencies
from tensorlet.graph.tensor import IndexedSlices, Tensor
from tensorlet.ops import elementwise, gathering, shaping, state, updates

from ..variables import Variable
from .optimizer import Optimizer

__all__ = [
    "AdagradOptimizer",
    "AdamOptimizer",
    "GradientDescentOptimizer",
    "MomentumOptimizer",
    "Optimizer",
    "RMSPropOptimizer",
]


def as_setting(setting: Any, name: str) -> Tensor:
    return convert_to_tensor(setting() if callable(setting) else setting, name=name)


def cast_for(var: Variable, *scalars: Any) -> list[Tensor]:
    """Python's numbers have passed through float32 by now, as they do in TensorFlow."""
    return [elementwise.cast(scalar, var.dtype.base_dtype) for scalar in scalars]


class GradientDescentOptimizer(Optimizer):
    _needs_unique_rows = False

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate

    def _prepare(self) -> None:
        self._learning_rate_tensor = as_setting(self._learning_rate, "learning_rate")

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return updates.ApplyGradientDescent.build(
            var, *cast_for(var, self._learning_rate_tensor), grad
        )

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        [rate] = cast_for(var, self._learning_rate_tensor)
        return state.ScatterSub.build(var, grad.indices, grad.values * rate)


class MomentumOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._momentum = momentum
        self._use_nesterov = use_nesterov

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = as_setting(self._learning_rate, "learning_rate")
        self._momentum_tensor = as_setting(self._momentum, "momentum")

    def _apply(self, op: type[Operation], var: Variable, *grad: Tensor) -> Operation:
        rate, momentum = cast_for(var, self._learning_rate_tensor, self._momentum_tensor)
        slot = self.get_slot(var, "momentum")
        return op.build(var, slot, rate, *grad, momentum, use_nesterov=self._use_nesterov)

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return self._apply(updates.ApplyMomentum, var, grad)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        return self._apply(updates.SparseApplyMomentum, var, grad.values, grad.indices)


class AdagradOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"initial_accumulator_value must be positive, but is {initial_accumulator_value}."
            )
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._initial_accumulator_value = initial_accumulator_value

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            self._filled_slot(var, self._initial_accumulator_value, "accumulator", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = as_setting(self._learning_rate, "learning_rate")

    def _inputs(self, var: Variable) -> list[Any]:
        return [var, self.get_slot(var, "accumulator"), *cast_for(var, self._learning_rate_tensor)]

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return updates.ApplyAdagrad.build(*self._inputs(var), grad)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        return updates.SparseApplyAdagrad.build(*self._inputs(var), grad.values, grad.indices)


class RMSPropOptimizer(Optimizer):
    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        super().__init__(use_locking, name)
        self._learning_rate = learning_rate
        self._decay = decay
        self._momentum = momentum
        self._epsilon = epsilon
        self._centered = centered

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            self._filled_slot(var, 1, "rms", self._name)
            if self._centered:
                self._zeros_slot(var, "mg", self._name)
            self._zeros_slot(var, "momentum", self._name)

    def _prepare(self) -> None:
        self._learning_rate_tensor = as_setting(self._learning_rate, "learning_rate")
        self._other_tensors = [
            as_setting(self._decay, "decay"),
            as_setting(self._momentum, "momentum"),
            as_setting(self._epsilon, "epsilon"),
        ]

    def _inputs(self, var: Variable) -> list[Any]:
        names = ["mg", "rms", "momentum"] if self._centered else ["rms", "momentum"]
        slots = [self.get_slot(var, name) for name in names]
        return [var, *slots, *cast_for(var, self._learning_rate_tensor, *self._other_tensors)]

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        op = updates.ApplyCenteredRMSProp if self._centered else updates.ApplyRMSProp
        return op.build(*self._inputs(var), grad)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        op = updates.SparseApplyCenteredRMSProp if self._centered else updates.SparseApplyRMSProp
        return op.build(*self._inputs(var), grad.values, grad.indices)


class AdamOptimizer(Optimizer):
    _needs_unique_rows = False

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name)
        self._lr = learning_rate
        self._beta1 = beta1
        self._beta2 = beta2
        self._epsilon = epsilon

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        self._create_non_slot_variable(self._beta1, "beta1_power", var_list[0])
        self._create_non_slot_variable(self._beta2, "beta2_power", var_list[0])
        for var in var_list:
            self._zeros_slot(var, "m", self._name)
            self._zeros_slot(var, "v", self._name)

    def _get_beta_accumulators(self) -> list[Variable]:
        return [self._get_non_slot_variable(name) for name in ("beta1_power", "beta2_power")]

    def _prepare(self) -> None:
        self._lr_t = as_setting(self._lr, "learning_rate")
        self._beta1_t = as_setting(self._beta1, "beta1")
        self._beta2_t = as_setting(self._beta2, "beta2")
        self._epsilon_t = as_setting(self._epsilon, "epsilon")

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        settings = self._lr_t, self._beta1_t, self._beta2_t, self._epsilon_t
        scalars = cast_for(var, *self._get_beta_accumulators(), *settings)
        m, v = self.get_slot(var, "m"), self.get_slot(var, "v")
        return updates.ApplyAdam.build(var, m, v, *scalars, grad)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        """Every row's averages decay, and move it, so this is the dense rule."""
        dense = gathering.unsorted_segment_sum(grad.values, grad.indices, shaping.shape(var)[0])
        return self._apply_dense(dense, var)

    def _finish(self, update_ops: list[Operation], name_scope: str) -> Operation:
        powers = zip(self._get_beta_accumulators(), (self._beta1_t, self._beta2_t), strict=True)
        with control_dependencies(update_ops):
            advances = [power.assign(power * beta).op for power, beta in powers]
        return super()._finish(update_ops + advances, name_scope)

"""The optimizers that fewer programs use."""

from collections.abc import Sequence
from typing import Any, ClassVar

from tensorlet.graph import errors, signature
from tensorlet.graph.operation import OP_TYPES, Operation
from tensorlet.graph.tensor import IndexedSlices, Tensor
from tensorlet.ops import more_updates

from ..variables import Variable
from .optimizer import Optimizer
from .optimizers import as_setting, cast_for


class _Tabled(Optimizer):
    """`slots` has the first value of each, and `settings` the op's scalars by name."""

    dense: ClassVar[type[Operation]]

    def __init__(
        self, use_locking: bool, name: str, slots: dict[str, float], **settings: Any
    ) -> None:
        super().__init__(use_locking, name)
        self._firsts = slots
        self._settings = settings

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        for var in var_list:
            for slot, value in self._firsts.items():
                self._filled_slot(var, value, slot, self._name)

    def _prepare(self) -> None:
        self._tensors = {key: as_setting(value, key) for key, value in self._settings.items()}

    def _apply(self, kind: type[Operation], var: Variable, **given: Tensor) -> Operation:
        given |= zip(self._tensors, cast_for(var, *self._tensors.values()), strict=True)
        inputs = [
            given[slot.name] for slot in signature.parse(kind.signature)[0] if not slot.is_ref
        ]
        return kind.build(var, *(self.get_slot(var, slot) for slot in self._firsts), *inputs)

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return self._apply(self.dense, var, grad=grad)

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        return self._apply(
            OP_TYPES[f"Sparse{self.dense.__name__}"], var, grad=grad.values, indices=grad.indices
        )


class AdadeltaOptimizer(_Tabled):
    dense = more_updates.ApplyAdadelta

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(
            use_locking,
            name,
            {"accum": 0, "accum_update": 0},
            lr=learning_rate,
            rho=rho,
            epsilon=epsilon,
        )


class ProximalGradientDescentOptimizer(_Tabled):
    dense = more_updates.ApplyProximalGradientDescent

    def __init__(
        self,
        learning_rate: Any,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalGradientDescent",
    ) -> None:
        super().__init__(
            use_locking,
            name,
            {},
            lr=learning_rate,
            l1=l1_regularization_strength,
            l2=l2_regularization_strength,
        )


class ProximalAdagradOptimizer(_Tabled):
    dense = more_updates.ApplyProximalAdagrad

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "ProximalAdagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                f"initial_accumulator_value must be positive, but is {initial_accumulator_value}."
            )
        super().__init__(
            use_locking,
            name,
            {"accumulator": initial_accumulator_value},
            lr=learning_rate,
            l1=l1_regularization_strength,
            l2=l2_regularization_strength,
        )


class FtrlOptimizer(_Tabled):
    dense = more_updates.ApplyFtrl

    def __init__(
        self,
        learning_rate: Any,
        learning_rate_power: Any = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: Any = 0.0,
        l2_regularization_strength: Any = 0.0,
        use_locking: bool = False,
        name: str = "Ftrl",
        accum_name: str | None = None,
        linear_name: str | None = None,
        l2_shrinkage_regularization_strength: float = 0.0,
    ) -> None:
        shrinkage = l2_shrinkage_regularization_strength or None
        errors.reject(
            "FtrlOptimizer",
            accum_name=accum_name,
            linear_name=linear_name,
            l2_shrinkage_regularization_strength=shrinkage,
        )
        if initial_accumulator_value < 0:
            raise ValueError(
                f"initial_accumulator_value cannot be negative, but is {initial_accumulator_value}."
            )
        super().__init__(
            use_locking,
            name,
            {"accum": initial_accumulator_value, "linear": 0},
            lr=learning_rate,
            l1=l1_regularization_strength,
            l2=l2_regularization_strength,
            lr_power=learning_rate_power,
        )

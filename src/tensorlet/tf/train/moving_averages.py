"""Exponential moving averages of variables and tensors."""

from collections.abc import Iterable
from typing import Any

from tensorlet.graph import dtypes
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.graph import GraphKeys, get_default_graph
from tensorlet.graph.operation import Operation
from tensorlet.graph.scopes import add_to_collection, control_dependencies, name_scope
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import arithmetic, division, elementwise, sources, state

from ..initializers import Zeros
from ..variable_scopes import get_variable, get_variable_scope, shared_variables, variable_scope
from ..variables import Variable, global_variables, moving_average_variables, trainable_variables
from . import slots


def assign_moving_average(
    variable: Any, value: Any, decay: Any, zero_debias: bool = True, name: str | None = None
) -> Tensor:
    """`zero_debias` makes up for the start at zero, with two more variables."""
    with name_scope(name, "AssignMovingAvg", [variable, value, decay]) as scope:
        rate = convert_to_tensor(1.0 - decay, name="decay")
        rate = elementwise.cast(rate, variable.dtype.base_dtype)
        if zero_debias:
            return _assign_debiased(variable, value, rate)
        return _move(variable, value, rate, scope)


def _move(average: Any, value: Any, rate: Tensor, name: str | None = None) -> Tensor:
    return state.assign_sub(average, (average - value) * rate, name=name)


def _assign_debiased(variable: Any, value: Any, rate: Tensor) -> Tensor:
    with variable_scope(variable.op.name):
        biased = _new_zeros("biased", variable.shape, variable.dtype)
        steps = _new_zeros("local_step", [], variable.dtype)
    moved, count = _move(biased, value, rate), steps.assign_add(1)
    weight = 1 - arithmetic.pow(1.0 - rate, count)
    return state.assign(variable, moved / weight, name=get_default_graph().scopes.prefix)


def _new_zeros(name: str, shape: Any, dtype: Any) -> Variable:
    """Each update of one variable has its own, unless the scope asks to share."""
    scope = get_variable_scope()
    unused, suffix = name, 0
    while not scope.reuse and f"{scope.name}/{unused}" in shared_variables():
        suffix += 1
        unused = f"{name}_{suffix}"
    return get_variable(unused, shape, dtype, Zeros, trainable=False)


def weighted_moving_average(
    value: Any,
    decay: Any,
    weight: Any,
    truediv: bool = True,
    collections: Any = None,
    name: str | None = None,
) -> Tensor:
    def averaged(label: str, x: Tensor) -> Tensor:
        total = get_variable(
            label, x.shape, x.dtype, Zeros, trainable=False, collections=collections
        )
        return assign_moving_average(total, x, decay, zero_debias=False)

    with variable_scope(name, "WeightedMovingAvg", [value, weight, decay]) as scope:
        parts = averaged("value_x_weight", value * weight), averaged("weight", weight)
        return (division.truediv if truediv else division.div)(*parts, name=scope.name)


class ExponentialMovingAverage:
    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self.name = name
        self._decay = decay
        self._num_updates = num_updates
        self._zero_debias = zero_debias
        self._averages: dict[Any, Variable] = {}

    def apply(self, var_list: Iterable[Any] | None = None) -> Operation:
        """The average of a variable starts at its initial value, and that of a tensor at zero."""
        tracked = trainable_variables() if var_list is None else list(var_list)
        for x in tracked:
            if not x.dtype.is_floating:
                raise TypeError(f"Only floating-point values can be averaged, but got {x!r}.")
            if x not in self._averages:
                with control_dependencies(None):
                    self._averages[x] = self._new_average(x)
        with name_scope(self.name) as scope:
            decay = self._current_decay()
            updates = [
                assign_moving_average(
                    self._averages[x], x, decay, self._zero_debias and not isinstance(x, Variable)
                )
                for x in tracked
            ]
            return sources.group(*updates, name=scope)

    def _new_average(self, x: Any) -> Variable:
        if not isinstance(x, Variable):
            return slots.create_zeros_slot(x, self.name)
        add_to_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, x)
        return slots.create_slot(x, x.initialized_value(), self.name)

    def _current_decay(self) -> Tensor:
        decay = convert_to_tensor(self._decay, name="decay")
        if self._num_updates is None:
            return decay
        count = elementwise.cast(self._num_updates, dtypes.float32, name="num_updates")
        return arithmetic.minimum(decay, (1.0 + count) / (10.0 + count))

    def average(self, var: Any) -> Variable | None:
        return self._averages.get(var)

    def average_name(self, var: Any) -> str:
        if var in self._averages:
            return self._averages[var].op.name
        return var.graph.unique_name(f"{var.op.name}/{self.name}", mark_as_used=False)

    def variables_to_restore(
        self, moving_avg_variables: Iterable[Variable] | None = None
    ) -> dict[str, Variable]:
        """For a Saver that loads each of these variables from its saved average."""
        if moving_avg_variables is None:
            moving_avg_variables = trainable_variables() + moving_average_variables()
        averaged = dict.fromkeys(moving_avg_variables)
        others = {v.op.name: v for v in global_variables() if v not in averaged}
        return others | {self.average_name(v): v for v in averaged}

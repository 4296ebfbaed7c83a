"""The base of optimizers. Programs subclass it, so its private methods have TensorFlow's names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.graph import Graph, GraphKeys, get_default_graph
from tensorlet.graph.operation import Operation
from tensorlet.graph.scopes import control_dependencies, get_collection_ref, name_scope
from tensorlet.graph.tensor import IndexedSlices, Tensor
from tensorlet.ops import gathering, gradients, missing_gradients, shaping, sources, state

from ..variables import Variable, trainable_variables
from . import slots


class Optimizer:
    # Every gradient is computed before any update, so gates change nothing.
    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)

    # False if `_apply_sparse` can take an index more than once.
    _needs_unique_rows = True

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("Must specify the optimizer name")
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[Variable, Variable]] = {}
        self._non_slots: dict[tuple[str, Graph], Variable] = {}

    def get_name(self) -> str:
        return self._name

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Operation:
        pairs = self.compute_gradients(
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Variable]]:
        loss = self._call_if_callable(loss)
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise ValueError(f"gate_gradients must be an Optimizer.GATE_*, not {gate_gradients}.")
        if not loss.dtype.is_floating:
            raise ValueError(f"The loss must be of a floating-point type, but is {loss}.")
        variables = trainable_variables() if var_list is None else _flattened(var_list)
        if not variables:
            raise ValueError("No variables to optimize.")
        grads = gradients.gradients(loss, variables, grad_loss)
        return list(zip(grads, variables, strict=True))

    def apply_gradients(
        self, grads_and_vars: Iterable[Any], global_step: Any = None, name: str | None = None
    ) -> Operation:
        given = list(grads_and_vars)
        if not given:
            raise ValueError("No variables provided.")
        pairs = [(_as_gradient(grad), var) for grad, var in given if grad is not None]
        if not pairs:
            raise ValueError(missing_gradients.explanation([var for _, var in given]))
        with control_dependencies(None):
            self._create_slots([var for _, var in pairs])
        with name_scope(name, self._name) as scope:
            self._prepare()
            updates = self._update_all(pairs)
            if global_step is None:
                result = self._finish(updates, scope)
            else:
                with control_dependencies([self._finish(updates, "update")]):
                    result = state.AssignAdd.build(global_step, 1, name=scope)
        train_ops = get_collection_ref(GraphKeys.TRAIN_OP)
        if result not in train_ops:
            train_ops.append(result)
        return result

    def _update_all(self, pairs: list[tuple[Any, Variable]]) -> list[Operation]:
        grads = [
            _with_unique_rows(grad)
            if isinstance(grad, IndexedSlices) and self._needs_unique_rows
            else grad
            for grad, _ in pairs
        ]
        # Finding unique rows splits the plan. With every update after that, one program holds them
        # all, and an interrupt cannot come between two of them. And once exported, no gradient
        # reads a variable that TensorFlow is already updating. A gradient may be fed, so its own op
        # is not waited for.
        ready = [sources.identity(getattr(grad, "values", grad)) for grad in grads]
        with control_dependencies([sources.group(ready, name="gradients_ready")]):
            return [self._update(grad, var) for grad, (_, var) in zip(grads, pairs, strict=True)]

    def _update(self, grad: Any, var: Variable) -> Operation:
        is_sparse = isinstance(grad, IndexedSlices)
        if is_sparse and var.constraint is not None:
            raise RuntimeError(f"{var.name} has a constraint, so its gradient cannot be sparse.")
        with name_scope(f"update_{var.op.name}"):
            if not hasattr(var, "handle"):
                update = (self._apply_sparse if is_sparse else self._apply_dense)(grad, var)
            elif is_sparse:
                update = self._resource_apply_sparse(grad.values, var, grad.indices)
            else:
                update = self._resource_apply_dense(grad, var)
            if var.constraint is None:
                return update
            with control_dependencies([update]):
                return var.assign(var.constraint(var)).op

    def get_slot(self, var: Variable, name: str) -> Any:
        return self._slots.get(name, {}).get(var)

    def get_slot_names(self) -> list[str]:
        return sorted(self._slots)

    def variables(self) -> list[Variable]:
        made = [slot for by_variable in self._slots.values() for slot in by_variable.values()]
        own = [v for v in (*self._non_slots.values(), *made) if v.graph is get_default_graph()]
        return sorted(own, key=lambda variable: variable.name)

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        """Makes the optimizer's own variables."""

    def _prepare(self) -> None:
        """Makes the tensors that all updates share."""

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        raise NotImplementedError(f"{type(self).__name__} has no rule for dense gradients.")

    def _apply_sparse(self, grad: IndexedSlices, var: Variable) -> Operation:
        raise NotImplementedError(f"{type(self).__name__} has no rule for sparse gradients.")

    def _resource_apply_dense(self, grad: Tensor, var: Variable) -> Operation:
        return self._apply_dense(grad, var)

    def _resource_apply_sparse(self, grad: Tensor, var: Variable, indices: Tensor) -> Operation:
        return self._apply_sparse(IndexedSlices(grad, indices), var)

    def _finish(self, update_ops: list[Operation], name_scope: str) -> Operation:
        return sources.group(*update_ops, name=name_scope)

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    def _slot_dict(self, slot_name: str) -> dict[Variable, Variable]:
        return self._slots.setdefault(slot_name, {})

    def _slot(
        self, var: Variable, slot_name: str, create: Callable[..., Variable], *arguments: Any
    ) -> Variable:
        named = self._slot_dict(slot_name)
        if var not in named:
            named[var] = create(var, *arguments)
        return named[var]

    def _zeros_slot(self, var: Variable, slot_name: str, op_name: str) -> Variable:
        return self._filled_slot(var, 0, slot_name, op_name)

    def _filled_slot(self, var: Variable, value: float, slot_name: str, op_name: str) -> Variable:
        return self._slot(var, slot_name, slots.create_filled_slot, value, op_name)

    def _get_or_make_slot(self, var: Variable, val: Any, slot_name: str, op_name: str) -> Variable:
        return self._slot(var, slot_name, slots.create_slot, val, op_name)

    def _get_or_make_slot_with_initializer(
        self, var: Variable, initializer: Any, shape: Any, dtype: Any, slot_name: str, op_name: str
    ) -> Variable:
        create = slots.create_slot_with_initializer
        return self._slot(var, slot_name, create, initializer, shape, dtype, op_name)

    def _create_non_slot_variable(
        self, initial_value: Any, name: str, colocate_with: Variable
    ) -> Variable:
        key = name, colocate_with.graph
        if key not in self._non_slots:
            self._non_slots[key] = Variable(
                initial_value,
                trainable=False,
                name=name,
                use_resource=hasattr(colocate_with, "handle"),
            )
        return self._non_slots[key]

    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Any:
        return self._non_slots.get((name, graph or get_default_graph()))


def _flattened(nest: Any) -> list[Any]:
    if isinstance(nest, Mapping):
        nest = [nest[key] for key in sorted(nest)]
    if isinstance(nest, Variable | Tensor):
        return [nest]
    if isinstance(nest, str):
        raise TypeError(f"var_list must hold variables, not names such as {nest!r}.")
    return [leaf for item in nest for leaf in _flattened(item)]


def _as_gradient(grad: Any) -> Tensor | IndexedSlices:
    return grad if isinstance(grad, IndexedSlices) else convert_to_tensor(grad)


def _with_unique_rows(grad: IndexedSlices) -> IndexedSlices:
    indices, positions = gathering.unique(grad.indices)
    sums = gathering.unsorted_segment_sum(grad.values, positions, shaping.size(indices))
    return IndexedSlices(sums, indices, grad.dense_shape)

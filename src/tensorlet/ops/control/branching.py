"""`tf.cond` and `tf.case`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tensorlet.graph import dtypes, nest
from tensorlet.graph.blocks import Block, Condition
from tensorlet.graph.constants import constant_value
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.loops import History
from tensorlet.graph.operation import Operation, VariableOp, origin
from tensorlet.graph.scopes import control_dependencies, name_scope
from tensorlet.graph.tensor import IndexedSlices, Operand, Tensor

from .. import arithmetic, assertions, elementwise, joining, reductions, shaping, sources
from ..families import either
from . import composites
from .switching import merge, merged, switch

Branch = Callable[[], Any]


class _Branch(Block):
    def __init__(self, condition: Condition, pivot: Operation) -> None:
        """`pivot` runs when the condition holds."""
        super().__init__(pivot.graph)
        self._condition = condition
        self._pivot = pivot

    def bring_in(self, tensor: Tensor) -> Tensor:
        """What has a gradient goes through a Switch, which makes that zero for an idle branch."""
        tensor = super().bring_in(tensor)
        is_variable = tensor.dtype is dtypes.resource and isinstance(origin(tensor).op, VariableOp)
        if not (tensor.dtype.is_floating or is_variable) or isinstance(tensor.op, History):
            self.graph.node_count += 1  # TensorFlow has a Switch for these too
            return tensor
        with self.outside():
            sides = switch(tensor, self._condition.predicate)
        sides[0].op.block = self
        return sides[self._condition.value]

    def adopt(self, op: Operation) -> None:
        if self._condition not in op.conditions:
            op.control_inputs.append(self._pivot)
            op.conditions = op.find_conditions()

    def result(self, value: Any) -> Any:
        """The same, but with a value only if this branch runs."""
        if value is None:
            return None
        return composites.rebuilt(value, map(self._own, composites.parts(value)))

    def _own(self, part: Any) -> Tensor:
        if isinstance(part, Tensor) and not origin(part).dtype.is_ref:
            part = self.capture(part)
            if self._condition in part.conditions:
                return part
        return sources.identity(part)


def cond(
    pred: Any,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Branch | None = None,
    fn2: Branch | None = None,
) -> Any:
    functions = either(true_fn=true_fn, fn1=fn1), either(false_fn=false_fn, fn2=fn2)
    if not all(map(callable, functions)):
        raise TypeError("true_fn and false_fn must be functions that take no arguments.")
    if isinstance(pred, bool):
        raise TypeError("pred must not be a Python bool")
    with name_scope(name, "cond", [pred]):
        predicate = as_predicate(pred, "pred_id")
        pivots = [sources.identity(x, "switch") for x in switch(predicate, predicate)]
        results, values = [], []
        for side, function in zip((True, False), functions, strict=True):
            branch = _Branch(Condition(predicate, side), pivots[side].op)
            with branch.inside():
                result = function()
                if result is None:
                    raise ValueError(f"{'true' if side else 'false'}_fn must have a return value.")
                results.append(result if strict else _unwrapped(result))
                values.append(list(map(branch.result, nest.flatten(results[-1]))))
        try:
            nest.assert_same_structure(results[0], results[1], strict or not _are_lists(results))
        except (TypeError, ValueError) as error:
            raise type(error)(f"true_fn and false_fn must return alike. {error}") from None
        return nest.pack_sequence_as(results[0], map(_either_of, *values))


def as_predicate(pred: Any, name: str) -> Tensor:
    predicate = convert_to_tensor(pred, name="pred")
    if predicate.dtype.base_dtype is not dtypes.bool:
        raise TypeError(f"pred must be a boolean tensor, not {predicate.dtype.name}.")
    if origin(predicate).dtype.is_ref:
        # A branch may change the variable, and the choice must stay as it was.
        return arithmetic.logical_and(predicate, True, name=name)
    return sources.identity(predicate, name)


def _unwrapped(result: Any) -> Any:
    is_single = isinstance(result, list | tuple) and len(result) == 1
    return result[0] if is_single and not hasattr(result, "_fields") else result


def _are_lists(results: Sequence[Any]) -> bool:
    return all(type(result) in (list, tuple) for result in results)


def _either_of(if_true: Any, if_false: Any) -> Any:
    if if_true is None or if_false is None:
        if if_true is not if_false:
            raise ValueError("true_fn and false_fn must return None in the same places.")
        return None
    if if_true.dtype.base_dtype is not if_false.dtype.base_dtype:
        raise ValueError(
            "Outputs of true_fn and false_fn must have the same type: "
            f"{if_true.dtype.name}, {if_false.dtype.name}"
        )
    if isinstance(if_true, Tensor | IndexedSlices):
        return merged([if_false, if_true])
    pairs = zip(composites.parts(if_false), composites.parts(if_true), strict=True)
    return composites.rebuilt(if_true, [merge(pair)[0] for pair in pairs])


def smart_constant_value(pred: Any) -> bool | None:
    if isinstance(pred, Operand):
        value = constant_value(convert_to_tensor(pred))
        return None if value is None else bool(value)
    if pred not in (0, 1):
        raise TypeError(f"pred must be a tensor, a Python bool, 0 or 1, not {pred!r}.")
    return bool(pred)


def smart_cond(pred: Any, true_fn: Branch, false_fn: Branch, name: str | None = None) -> Any:
    """Builds only one branch, if the choice is already known."""
    known = smart_constant_value(pred)
    if known is None:
        return cond(pred, true_fn, false_fn, name=name)
    return true_fn() if known else false_fn()


def case(
    pred_fn_pairs: Any,
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    pairs = _pairs(pred_fn_pairs)
    if not pairs and default is None:
        raise ValueError("tf.case needs at least one condition, or a default.")
    with name_scope(name, "case", [pair[0] for pair in pairs]):
        predicates = [convert_to_tensor(pair[0]) for pair in pairs]
        checks = []
        if exclusive or default is None:
            count = reductions.reduce_sum(elementwise.cast(joining.stack(predicates), dtypes.int32))
        if exclusive:
            checks.append(_required(count <= 1, "more than one condition is true", predicates))
        if default is None:
            checks.append(_required(count >= 1, "no condition is true", predicates))
            default = pairs.pop()[1]
        for predicate, function in reversed(pairs):
            default = partial(cond, predicate, function, default, strict)
        with control_dependencies(checks):
            return default()


def _pairs(given: Any) -> list[tuple[Any, Branch]]:
    if type(given) is dict:
        given = sorted(given.items(), key=lambda pair: pair[0].name)
    pairs = list(given.items() if isinstance(given, Mapping) else given)
    if not all(isinstance(pair, tuple) and len(pair) == 2 and callable(pair[1]) for pair in pairs):
        raise TypeError("pred_fn_pairs must hold pairs of a boolean tensor and a function.")
    return pairs


def _required(condition: Tensor, otherwise: str, values: list[Tensor]) -> Operation:
    """The assertion is in a branch, so that a run that passes it stays in compiled code."""
    failing = partial(assertions.Assert.build, False, [f"Input error: {otherwise}", *values])
    return cond(condition, sources.no_op, failing).op


def switch_case(
    branch_index: Any, branch_fns: Any, default: Branch | None = None, name: str = "switch_case"
) -> Any:
    """An index that is out of range chooses `default`, or else the last branch."""
    if not isinstance(branch_fns, Mapping):
        branch_fns = dict(enumerate(branch_fns) if all(map(callable, branch_fns)) else branch_fns)
    if not branch_fns or sorted(branch_fns) != list(range(len(branch_fns))):
        raise ValueError("The indices of branch_fns must count up from 0 without gaps.")
    with name_scope(name, "switch_case", [branch_index]):
        index = shaping.reshape(branch_index, [])
        pairs = [(arithmetic.equal(index, i), branch_fns[i]) for i in range(len(branch_fns))]
        return case(pairs, default or pairs.pop()[1])

"""An op type's inputs and outputs, and the conversion of arguments to match them.

A signature reads like `"a: T, b: T, axis: int32 -> T, int64"`. Each type is a dtype, or the name of
an attribute that holds one.

    &T       a variable itself, to be changed; as an output, that same variable
    [T]      any number of tensors of one type; for inputs, the attribute `N` says how many
    [T]Ns    the same, but the attribute is `Ns`
    [*Ts]    one tensor for each dtype in the attribute `Ts`
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from . import dtypes
from .convert import convert_to_tensor
from .dtypes import DType
from .tensor import Operand, Tensor


class WrongType(TypeError):
    """An input has a dtype that its op does not take."""

    def __init__(self, problem: str, advice: str) -> None:
        super().__init__(problem)
        self.advice = advice


class Slot(NamedTuple):
    name: str
    type: str
    is_ref: bool
    is_list: bool
    is_mixed: bool
    count_attr: str

    def dtype(self, attrs: Mapping[str, Any]) -> Any:
        fixed = getattr(dtypes, self.type, None)
        return fixed if isinstance(fixed, DType) else attrs.get(self.type)


def _slot(text: str) -> Slot:
    name, _, kind = text.strip().rpartition(": ")
    kind, _, count = kind.partition("]")
    return Slot(name, kind.strip("&[*"), "&" in kind, "[" in kind, "*" in kind, count or "N")


@cache
def parse(signature: str) -> tuple[list[Slot], list[Slot]]:
    """The inputs and the outputs."""
    inputs, outputs = (
        [_slot(s) for s in side.split(",") if s.strip()] for side in signature.split("->")
    )
    return inputs, outputs


def convert_inputs(
    op_type: str,
    slots: Sequence[Slot],
    allowed: Mapping[str, Sequence[DType]],
    arguments: Sequence[Any],
    attrs: dict[str, Any],
    inputs: list[Tensor],
) -> None:
    """Adds the op's inputs to `inputs`, and the type attributes that they imply to `attrs`.

    After a `WrongType`, the input at fault is the last one there.
    """
    for slot, argument in zip(slots, arguments, strict=True):
        if slot.is_list and not isinstance(argument, list | tuple):
            raise TypeError(f"Expected list for '{slot.name}' argument to '{op_type}' Op.")
        first = len(inputs)
        if slot.is_mixed:
            wanted = attrs.get(slot.type) or [None] * len(argument)
            for i, (value, dtype) in enumerate(zip(argument, wanted, strict=True)):
                _convert(op_type, f"{slot.name}_{i}", value, dtype, inputs)
            attrs[slot.type] = [tensor.dtype.base_dtype for tensor in inputs[first:]]
        else:
            _convert_alike(op_type, slot, allowed.get(slot.type), argument, attrs, inputs)
            if slot.is_list:
                attrs[slot.count_attr] = len(inputs) - first
    # The types of outputs are given as attributes.
    for name in allowed.keys() & attrs.keys():
        if isinstance(attrs[name], DType):
            _check_allowed(op_type, name, attrs[name].base_dtype, allowed[name])


def _convert_alike(
    op_type: str,
    slot: Slot,
    allowed: Sequence[DType] | None,
    argument: Any,
    attrs: dict[str, Any],
    inputs: list[Tensor],
) -> None:
    dtype = known = slot.dtype(attrs)
    values = argument if slot.is_list else [argument]
    if dtype is None and slot.is_list:
        given = (x.as_graph_element().dtype.base_dtype for x in values if isinstance(x, Operand))
        dtype = next(given, None)
    if dtype is None and allowed == dtypes.INDICES and isinstance(argument, list | tuple):
        dtype = None if argument else dtypes.int32
    for i, value in enumerate(values):
        if slot.is_ref and dtype is not dtypes.resource:
            value = value.as_graph_element() if isinstance(value, Operand) else None
            if value is None or not value.dtype.is_ref:
                raise TypeError(f"'{op_type}' Op requires that input '{slot.name}' be a variable")
        name = f"{slot.name}_{i}" if slot.is_list else slot.name
        _convert(op_type, name, value, dtype, inputs)
        dtype = inputs[-1].dtype.base_dtype
    if allowed is not None and dtype is not None:
        _check_allowed(op_type, slot.name, dtype, allowed)
    if known is None:
        attrs[slot.type] = dtype


def _check_allowed(op_type: str, name: str, dtype: DType, allowed: Sequence[DType]) -> None:
    if dtype not in allowed:
        raise WrongType(
            f"Value passed to parameter '{name}' of '{op_type}' Op has DataType {dtype.name} "
            f"not in list of allowed values: {', '.join(choice.name for choice in allowed)}",
            _advice(dtype, allowed),
        )


def _advice(given: DType, wanted: Sequence[DType]) -> str:
    if given.is_floating and wanted == dtypes.INDICES:
        return "Sizes and indices are integers. Divide them with //, or convert with tf.cast."
    if given.is_floating and all(x.is_floating for x in wanted):
        return "Convert an operand with tf.cast. NumPy's floats are float64 by default."
    return "Convert an operand with tf.cast."


def _convert(
    op_type: str, name: str, value: Any, dtype: DType | None, inputs: list[Tensor]
) -> None:
    try:
        tensor = convert_to_tensor(value, name=name, preferred_dtype=dtype)
    except (TypeError, ValueError) as error:
        raise type(error)(f"Cannot convert input '{name}' of '{op_type}' Op: {error}") from None
    inputs.append(tensor)
    if dtype is not None and tensor.dtype.base_dtype is not dtype:
        raise WrongType(
            f"Input '{name}' of '{op_type}' Op has type {tensor.dtype.base_dtype.name} "
            f"that does not match type {dtype.name}.",
            _advice(tensor.dtype, [dtype]),
        )


def output_dtypes(slots: Sequence[Slot], attrs: Mapping[str, Any], count: int) -> list[DType]:
    result: list[DType] = []
    for slot in slots:
        dtype = slot.dtype(attrs)
        if slot.is_mixed:
            result += dtype
        elif slot.is_list and slot.count_attr != "N":
            result += [dtype] * attrs[slot.count_attr]
        elif slot.is_list:
            result += [dtype] * (count - len(slots) + 1)
        else:
            result.append(dtype.as_ref if slot.is_ref else dtype)
    return result

"""Spells loops out as TensorFlow's frames, of Enter, Merge, Switch, NextIteration and Exit nodes.

What a loop collects goes through a TensorArray. A history becomes a vector of serialised tensors,
since its rows may differ in shape, or be histories themselves.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tensorlet.formats import tensors

from . import dtypes
from .blocks import Block, Condition
from .dtypes import DType
from .loops import History, Loop, LoopOp, Output, Parameter
from .operation import Operation
from .tensor import Tensor

# Takes a node's name, type, inputs and attributes.
AddNode = Callable[[str, str, Sequence[str], dict[str, Any]], None]


def reference(tensor: Tensor) -> str:
    if tensor.value_index == 0:
        return tensor.op.name
    if isinstance(tensor.op, LoopOp):
        return f"{tensor.op.name}/{tensor.value_index}"
    return tensor.name


class Frames:
    def __init__(self, ops: Sequence[Operation], add: AddNode) -> None:
        self._add = add
        self._ops: dict[Block | None, LoopOp] = {x.body: x for x in ops if isinstance(x, LoopOp)}
        self._entered: dict[tuple[LoopOp, str], str] = {}
        self._gates: dict[LoopOp, list[str]] = {}
        self._count = 0

    def inputs(self, op: Operation) -> list[str]:
        """An op that only takes values from outside would run even when the loop has ended."""
        frame, is_test = self._place(op)
        names = [self._seen_from(frame, is_test, x) for x in op.exported_inputs]
        # Before the test, the pivot stands for the parameters, which get their values after it.
        waits = [x for x in op.control_inputs if not (is_test and isinstance(x, Parameter))]
        names += [f"^{earlier.name}" for earlier in waits]
        if frame and not any(self._place(x.op) == (frame, is_test) for x in op.exported_inputs):
            names.append(_pivot(frame, is_test))
        return names

    def write(self, op: Operation) -> bool:
        """Adds the nodes for an op that is part of a loop's own machinery, if it is one.

        Nothing can use the ops of a loop whose building failed, so those are left out.
        """
        block = op.block
        while block and (block.loop is not block or block in self._ops):
            block = block.parent
        if block:
            return True
        if isinstance(op, LoopOp):
            self._write_loop(op)
        elif isinstance(op, History):
            self._collect(op.source, op.name, op.result)
        return isinstance(op, LoopOp | History | Parameter)

    def _place(self, op: Operation) -> tuple[LoopOp | None, bool]:
        """The frame, and whether the op comes before the loop's test."""
        loop = op.block and op.block.loop
        if loop is None:
            return None, False
        predicate = self._ops[loop].body.predicate
        is_test = predicate is not None and op.number <= predicate.op.number
        return self._ops[loop], is_test and not isinstance(op, Parameter)

    def _seen_from(self, frame: LoopOp | None, is_test: bool, tensor: Tensor) -> str:
        if frame and self._place(tensor.op)[0] is not frame:
            dtype = dtypes.string if _history_in(tensor) else tensor.dtype
            return self._enter(frame, self._outside(frame, tensor), dtype)
        is_merged = is_test and isinstance(tensor.op, Parameter)
        if frame and is_merged and tensor is frame.body.index:
            return f"{frame.name}/counter/Merge"
        return f"{tensor.op.name}/Merge" if is_merged else reference(tensor)

    def _outside(self, frame: LoopOp, tensor: Tensor) -> str:
        return self._seen_from(*self._place(frame), tensor)

    def _node(self, frame: LoopOp, kind: str, *inputs: str, name: str = "", **attrs: Any) -> str:
        self._count += 1
        name = name or f"{frame.name}/{kind}_{self._count}"
        self._add(name, kind, inputs, attrs)
        return name

    def _constant(self, frame: LoopOp, value: Any, *controls: str) -> str:
        array = np.array(value, object if isinstance(value, bytes) else np.int32)
        return self._node(
            frame, "Const", *controls, dtype=dtypes.as_dtype(array.dtype), value=array
        )

    def _gate(self, frame: LoopOp) -> list[str]:
        """The control inputs of all that enters a frame, which must all have values or none."""
        if frame not in self._gates:
            outer, is_test = self._place(frame)
            gates = [f"^{op.name}" for op in frame.control_inputs]
            for predicate, side in frame.conditions:
                name = self._outside(frame, predicate)
                chosen = f"{self._node(frame, 'Switch', name, name, T=dtypes.bool)}:{side:d}"
                gates.append("^" + self._node(frame, "Identity", chosen, T=dtypes.bool))
            self._gates[frame] = gates + ([_pivot(outer, is_test)] if outer else [])
        return self._gates[frame]

    def _enter(self, frame: LoopOp, value: str, dtype: DType, is_constant: bool = True) -> str:
        if not is_constant or (frame, value) not in self._entered:
            kind = "RefEnter" if dtype.is_ref else "Enter"
            attrs: dict[str, Any] = {
                "T": dtype.base_dtype,
                "frame_name": frame.name,
                "is_constant": is_constant,
            }
            name = self._node(
                frame, kind, value, *self._gate(frame), parallel_iterations=1, **attrs
            )
            if not is_constant:
                return name
            self._entered[frame, value] = name
        return self._entered[frame, value]

    def _carry(self, frame: LoopOp, name: str, first: str, following: str, dtype: DType) -> str:
        """The body's value is the node `name`. Returns the value after the loop."""
        merge, switch, step = (f"{name}/{part}" for part in ("Merge", "Switch", "NextIteration"))
        self._add(
            merge, "Merge", [self._enter(frame, first, dtype, False), step], {"T": dtype, "N": 2}
        )
        self._add(switch, "Switch", [merge, f"{frame.name}/LoopCond"], {"T": dtype})
        self._add(name, "Identity", [f"{switch}:1"], {"T": dtype})
        self._add(step, "NextIteration", [following, _pivot(frame, False)], {"T": dtype})
        return self._node(frame, "Exit", switch, T=dtype)

    def _write_loop(self, frame: LoopOp) -> None:
        loop = frame.body
        counter = f"{frame.name}/counter"
        integer = dtypes.int32
        one = self._constant(frame, 1, _pivot(frame, False))
        following = self._node(frame, "Add", counter, one, T=integer)
        trips = self._carry(
            frame, counter, self._constant(frame, 0, *self._gate(frame)), following, integer
        )
        self._add(frame.name, "Identity", [trips], {"T": integer})
        self._add(f"{frame.name}/LoopCond", "LoopCond", [self._test(frame, loop)], {})
        if loop.reverse and loop.limit is not None:
            limit = self._seen_from(frame, False, loop.limit)
            self._add(loop.index.op.name, "Sub", [limit, following], {"T": integer})
        else:
            self._add(loop.index.op.name, "Identity", [counter], {"T": integer})
        lasts = {}
        for x, first in loop.initial.items():
            following = self._seen_from(frame, False, loop.next[x])
            lasts[x] = self._carry(
                frame, x.op.name, self._outside(frame, first), following, x.dtype
            )
        for x in loop.rows:
            self._write_row(frame, x)
        for output, result in zip(frame.outputs[1:], frame.results, strict=True):
            if result.form == "last":
                self._add(
                    reference(output), "Identity", [lasts[result.tensor]], {"T": output.dtype}
                )
            else:
                self._collect(frame, reference(output), result)

    def _test(self, frame: LoopOp, loop: Loop) -> str:
        tests = [] if loop.predicate is None else [self._seen_from(frame, True, loop.predicate)]
        if loop.limit is not None:
            sides = f"{frame.name}/counter/Merge", self._seen_from(frame, True, loop.limit)
            kept = [f"^{x.op.name}/Merge" for x in loop.kept]
            tests.append(self._node(frame, "Less", *sides, *kept, T=dtypes.int32))
        return tests[0] if len(tests) == 1 else self._node(frame, "LogicalAnd", *tests)

    def _write_row(self, frame: LoopOp, row: Tensor) -> None:
        stack = frame.body.rows[row]
        inputs = self._seen_from(frame, False, stack), frame.body.index.op.name
        if _history_in(stack) is None:
            attrs = {"Tparams": row.dtype, "Tindices": dtypes.int32}
            self._add(row.op.name, "Gather", inputs, attrs)
        else:
            text = self._node(
                frame, "Gather", *inputs, Tparams=dtypes.string, Tindices=dtypes.int32
            )
            self._add(row.op.name, "ParseTensor", [text], {"out_type": _stored_dtype(row)})

    def _collect(self, frame: LoopOp, name: str, result: Output) -> None:
        tensor, form = result
        value = self._seen_from(frame, False, tensor)
        dtype, shape = tensor.dtype.base_dtype, tensor.static_shape
        if form == "history":
            value = self._serialized(frame, value, tensor)
            dtype = dtypes.string
            shape = ()
        zero = self._constant(frame, 0, *self._gate(frame))
        array = self._node(frame, "TensorArrayV3", zero, dtype=dtype, dynamic_size=True)
        inputs = self._enter(frame, array, dtypes.resource), frame.body.index.op.name, value
        written = self._node(frame, "TensorArrayWriteV3", *inputs, f"{name}/flow", T=dtype)
        flow = self._carry(frame, f"{name}/flow", f"{array}:1", written, dtypes.float32)
        if form == "joined":
            attrs = {"dtype": dtype, "element_shape_except0": shape and shape[1:]}
            self._add(name, "TensorArrayConcatV3", [array, flow], attrs)
        else:
            one = self._constant(frame, 1, *self._gate(frame))
            indices = self._node(frame, "Range", zero, frame.name, one, Tidx=dtypes.int32)
            attrs = {"dtype": dtype, "element_shape": shape}
            self._add(name, "TensorArrayGatherV3", [array, indices, flow], attrs)

    def _serialized(self, frame: LoopOp, value: str, tensor: Tensor) -> str:
        """Where a branch left the tensor without a value, an empty one takes its place."""
        dtype = _stored_dtype(tensor)
        if dtype is dtypes.resource:
            raise ValueError(f"Cannot export the gradient of a loop that makes {tensor.name}.")
        options = [self._node(frame, "SerializeTensor", value, T=dtype)]
        own: list[Condition] = [x for x in tensor.conditions if x not in frame.conditions]
        for predicate, side in own:
            empty = tensors.to_proto(np.empty(0, dtype.numpy)).SerializeToString()
            inputs = (
                self._constant(frame, empty, _pivot(frame, False)),
                self._seen_from(frame, False, predicate),
            )
            options.append(f"{self._node(frame, 'Switch', *inputs, T=dtypes.string)}:{not side:d}")
        if not own:
            return options[0]
        return self._node(frame, "Merge", *options, T=dtypes.string, N=len(options))


def _pivot(frame: LoopOp, is_test: bool) -> str:
    """A control input that makes a node run once in each trip, or in each test."""
    return f"^{frame.name}/counter/Merge" if is_test else f"^{frame.name}/counter"


def _history_in(tensor: Tensor) -> History | None:
    """The op that made `tensor`, if that is a history, or a row of a history of histories."""
    op, loop = tensor.op, tensor.op.block
    if isinstance(op, Parameter) and isinstance(loop, Loop) and tensor in loop.rows:
        outer = _history_in(loop.rows[tensor])
        return outer and _history_in(outer.result.tensor)
    return op if isinstance(op, History) else None


def _stored_dtype(tensor: Tensor) -> DType:
    return dtypes.string if _history_in(tensor) else tensor.dtype.base_dtype

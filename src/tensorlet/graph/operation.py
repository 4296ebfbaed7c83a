"""Operations: the nodes of a graph.

An op type is a subclass with TensorFlow's name for it. It states its signature, its static shape,
its gradient and how it runs, side by side:

    class Softplus(LoweredOp):
        signature = "features: T -> T"
        allowed = {"T": FLOATS}

        def infer(self): return self.inputs[0].static_shape
        def lower(self, x): return ir.log1p(ir.exp(x))
        def gradient(self, grad): return grad * sigmoid(self.inputs[0])
"""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from tensorlet import ir

from . import attributes, blocks, errors, places, shapes, signature
from .dtypes import DType
from .graph import Graph, exporting, session_for
from .scopes import graph_of
from .shapes import StaticShape
from .tensor import Tensor

Resource = TypeVar("Resource")

# TensorFlow's op types by name, from the modules that are loaded. `ops.catalog` loads them all.
OP_TYPES: dict[str, type[Operation]] = {}


class Operation:
    signature: ClassVar[str] = "->"
    # The dtypes that each type attribute may have. One that is not listed may have any.
    allowed: ClassVar[Mapping[str, Sequence[DType]]] = {}
    # TensorFlow's other attributes for this type. See `graph.attributes`.
    attributes: ClassVar[Mapping[str, Any]] = {}
    default_attrs: ClassVar[dict[str, Any]] = {}
    # Whether TensorFlow has this op type, so that it may be exported.
    is_portable: ClassVar[bool] = False
    # Whether `gradient` takes an IndexedSlices as it is.
    takes_sparse_gradient: ClassVar[bool] = False
    # So many of the first inputs may gain a leading axis, along which the op then works row by row.
    stackable_inputs: ClassVar[int] = 0
    # The usual fix when the shapes of the inputs do not fit.
    advice: ClassVar[str] = "Correct the operand that does not fit, at the line that it comes from."
    # Whether a gradient has passed through this op, which is then on the way to a loss.
    is_differentiated = False

    def __init_subclass__(cls, own: bool = False) -> None:
        """`own` marks a public class that is no type of TensorFlow's, and so is never in a file."""
        cls.default_attrs = attributes.defaults(cls.attributes)
        is_type = cls.__module__.startswith("tensorlet.ops.") and not own and cls.__name__[0] != "_"
        cls.is_portable = vars(cls).get("is_portable", is_type)
        if is_type:
            OP_TYPES[cls.__name__] = cls

    def __init__(
        self, graph: Graph, name: str, inputs: Sequence[Tensor], attrs: dict[str, Any]
    ) -> None:
        self.graph = graph
        self.name = name
        self.inputs = tuple(inputs)
        self.attrs = self.default_attrs | attrs
        if self.type in graph.scopes.gradient_overrides:
            self.attrs["_gradient_op_type"] = graph.scopes.gradient_overrides[self.type].encode()
        self.control_inputs = list(dict.fromkeys(graph.scopes.control_inputs))
        self.device = graph.scopes.device
        self.defined_at = places.user_line()
        # The op of whose gradient this one is a part.
        self.gradient_of: Operation | None = graph.scopes.gradient_of
        self.block: blocks.Block | None = graph.scopes.block
        self.conditions: tuple[blocks.Condition, ...] = ()
        if graph.has_control_flow:
            blocks.connect(self)
        self.outputs = self._make_outputs()
        self.number = graph.add(self)
        for tensor in self.inputs:
            tensor._consumers.append(self)

    @classmethod
    def build(cls, *arguments: Any, name: str | None = None, **attrs: Any) -> Self:
        """Adds an op of this type, with one argument for each input in the signature."""
        slots = signature.parse(cls.signature)[0]
        flat = [x for arg in arguments for x in (arg if isinstance(arg, list | tuple) else [arg])]
        graph = graph_of(flat)
        with graph.as_default(), graph.name_scope(name or cls.__name__) as scope:
            inputs: list[Tensor] = []
            try:
                signature.convert_inputs(cls.__name__, slots, cls.allowed, arguments, attrs, inputs)
            except signature.WrongType as error:
                raise TypeError(_explained(graph, str(error), inputs, error.advice)) from None
            return cls(graph, scope[:-1], inputs, attrs)

    @classmethod
    def apply(cls, *arguments: Any, name: str | None = None, **attrs: Any) -> Tensor:
        """As `build`, and returns the first output."""
        return cls.build(*arguments, name=name, **attrs).outputs[0]

    def infer(self) -> StaticShape | list[StaticShape]:
        """The output's static shape, or a list with one for each output. Raises ValueError."""
        raise NotImplementedError

    def gradient(self, *grads: Any, **unused: Any) -> Any:
        """Takes a gradient for each output, and returns one for each input, or None.

        With one input, no list is needed. An output that is not used gets None.
        """
        raise LookupError(
            f"No gradient defined for operation '{self.name}' (op type: {self.type})\n"
            f"  It is {places.described(self)}"
        )

    def find_conditions(self) -> tuple[blocks.Condition, ...]:
        inputs = [x.conditions for x in self.inputs]
        return blocks.union(inputs + [op.conditions for op in self.control_inputs])

    def output_conditions(self, index: int) -> tuple[blocks.Condition, ...]:
        return self.conditions

    def _make_outputs(self) -> list[Tensor]:
        try:
            inferred = self.infer()
        except (ValueError, ir.InvalidOperands) as error:
            listed = ", ".join(shapes.describe(tensor.static_shape) for tensor in self.inputs)
            problem = f"{error} for '{self.name}' (op: '{self.type}') with input shapes: {listed}."
            raise ValueError(_explained(self.graph, problem, self.inputs, self.advice)) from None
        inferred = inferred if isinstance(inferred, list) else [inferred]
        slots = signature.parse(self.signature)[1]
        types = signature.output_dtypes(slots, self.attrs, len(inferred))
        return [Tensor(self, i, *pair) for i, pair in enumerate(zip(types, inferred, strict=True))]

    @property
    def type(self) -> str:
        return self.__class__.__name__

    @property
    def changes_variables(self) -> bool:
        return any(slot.is_ref for slot in signature.parse(self.signature)[0])

    def as_graph_element(self) -> Self:
        return self

    def values(self) -> tuple[Tensor, ...]:
        return tuple(self.outputs)

    def output(self, index: int) -> Tensor:
        if index >= len(self.outputs):
            raise KeyError(
                f"There is no '{self.name}:{index}': its operation has {len(self.outputs)} outputs."
            )
        return self.outputs[index]

    @property
    def exported_inputs(self) -> Sequence[Tensor]:
        return self.inputs

    @property
    def node_def(self) -> Any:
        return exporting().node_def(self)

    def get_attr(self, name: str) -> Any:
        """As in TensorFlow, strings are bytes, and shapes and tensors are messages."""
        if name not in self.attrs:
            raise ValueError(f"Operation '{self.name}' has no attr named '{name}'.")
        value = attributes.normalized(self.attrs[name], self.attributes.get(name))
        if isinstance(value, DType | int):
            return value
        return exporting().read_attr(exporting().attr_value(value), as_messages=True)

    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        session_for(self.graph, session).run(self, feed_dict)

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


def _explained(graph: Graph, problem: str, operands: Sequence[Tensor], advice: str) -> str:
    """The error for an op that cannot be built."""
    lines = [problem]
    if forward := graph.scopes.gradient_of:
        lines.append(f"  in the gradient of {places.described(forward)}")
    if operands:
        lines += [*places.operand_lines(operands), f"  {advice}"]
    return "\n".join(lines)


class Ref(Protocol):
    """A variable, as the lowering of an op that changes it sees it."""

    @property
    def initialized(self) -> bool: ...

    def read(self) -> ir.Value:
        """Raises FailedPreconditionError unless the variable is initialized."""

    def write(self, value: ir.Value) -> None:
        """The value may have another shape."""


class Rewrite(NamedTuple):
    """Another way to compute an op's outputs: from these tensors, with this lowering."""

    inputs: Sequence[Tensor]
    lower: Callable[..., Any]


class LoweredOp(Operation):
    """An op that is written in the IR's primitives, and so runs on every back end."""

    # The inputs whose elements this op only moves about. Those may be partly known, as shapes are.
    moved_inputs: ClassVar[slice] = slice(0)
    # False if the outputs can differ from run to run although the inputs do not.
    is_foldable: ClassVar[bool] = True
    # Whether the output is the input itself, so that a variable stays one.
    forwards_variable: ClassVar[bool] = False
    # What the user gets when an `ir.check` in the lowering fails.
    check_error: ClassVar[type[errors.OpError]] = errors.InvalidArgumentError

    def lower(self, *inputs: Any, **unused: Any) -> Any:
        """Takes an `ir.Value` for each input, or a `Ref` for a `&` input.

        Returns a value, a list with one for each output, or None if there is no output but a `&`.
        Raises ValueError or `ir.InvalidOperands` for what is the user's InvalidArgumentError.
        """
        raise NotImplementedError

    def rewrite(self, fed: Container[Tensor]) -> Rewrite | None:
        """A sturdier formula that looks through the ops before this one, none of which is fed."""
        return None

    def static_value(self) -> np.ndarray | None:
        """The output as far as it is known without any input's value.

        An integer that is not known is `constants.UNKNOWN`.
        """
        return None

    def initial_state(self) -> np.ndarray | None:
        """The array that each session keeps for this op. If any, `lower` gets its `Ref` first."""
        return None


def origin(tensor: Tensor) -> Tensor:
    """The variable or handle that Identity and its like have passed on as `tensor`."""
    while isinstance(tensor.op, LoweredOp) and tensor.op.forwards_variable:
        tensor = tensor.op.inputs[0]
    return tensor


class VariableOp(Operation):
    """An op whose output is a variable, which each session has its own value for."""

    initializer: Operation | None = None


class ControlOp(Operation):
    """An op that does nothing but wait for its control inputs."""


class Resources(Protocol):
    """The objects that a session keeps for host ops."""

    def lookup(self, key: object, create: Callable[[], Resource]) -> Resource:
        """The object for `key`. If it has a `close` method, the session calls that as it closes."""

    def run(self, fetches: Any, feed_dict: Any = None) -> Any:
        """Another run of the same session."""


class HostOp(Operation):
    """An op that runs as Python. Plans are split around it."""

    def compute(self, resources: Resources, *inputs: Any, **unused: Any) -> Sequence[Any]:
        """Returns one array for each output, and changes no input.

        An OpError that names no op, and a ValueError, are reported as this op's failure.
        """
        raise NotImplementedError


class HandleOp(HostOp):
    """An op whose output holds an object of the session's. A plan asks for it only once."""

    signature = "-> resource"
    attributes: ClassVar[Mapping[str, Any]] = attributes.SHARING

    def create(self, resources: Resources) -> object:
        raise NotImplementedError

    def infer(self) -> StaticShape:
        return ()

    def compute(self, resources: Resources) -> list[np.ndarray]:
        shared_name = self.attrs.get("shared_name")
        first = resources.lookup(("shared", shared_name), lambda: self) if shared_name else self
        if (first.type, first.attrs) != (self.type, self.attrs):
            message = f"'{first.name}' has the same shared_name '{shared_name}', but other settings"
            raise errors.InvalidArgumentError(None, self, message)
        return [as_handle(resources.lookup(first, lambda: first.create(resources)))]


def as_handle(resource: object) -> np.ndarray:
    handle = np.empty((), object)
    handle[()] = resource
    return handle

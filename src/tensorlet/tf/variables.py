"""`tf.Variable`, and the functions on a graph's collections of variables."""

from collections.abc import Callable, Iterable
from typing import Any

from tensorlet.graph import dtypes, errors, shapes
from tensorlet.graph.convert import convert_to_tensor, register_conversion
from tensorlet.graph.dtypes import DType
from tensorlet.graph.graph import GraphKeys, session_for
from tensorlet.graph.operation import Operation, VariableOp
from tensorlet.graph.scopes import device, get_collection, graph_of, name_scope
from tensorlet.graph.tensor import IndexedSlices, Operand, Tensor
from tensorlet.graph.tensor_shape import as_static_shape
from tensorlet.ops import arithmetic, gathering, joining, shaping, sources, state

__all__ = [
    "Variable",
    "all_variables",
    "global_variables",
    "global_variables_initializer",
    "initialize_all_variables",
    "initialize_local_variables",
    "initialize_variables",
    "local_variables",
    "local_variables_initializer",
    "model_variables",
    "moving_average_variables",
    "report_uninitialized_variables",
    "trainable_variables",
    "variables_initializer",
]


class Variable(Operand):
    """A ref variable: whatever uses it reads it at the moment when that user runs."""

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        collections: Any = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: Any = None,
        dtype: Any = None,
        expected_shape: Any = None,
        import_scope: str | None = None,
        constraint: Callable[[Any], Tensor] | None = None,
        use_resource: bool | None = None,
        synchronization: Any = None,
        aggregation: Any = None,
        shape: Any = None,
    ) -> None:
        errors.reject("Variable", variable_def=variable_def, use_resource=use_resource)
        if initial_value is None:
            raise ValueError("initial_value must be specified.")
        if constraint is not None and not callable(constraint):
            raise ValueError("The `constraint` argument must be a callable.")
        self.trainable = trainable is None or bool(trainable)
        self.constraint = constraint
        keys = _collection_keys(collections, self.trainable)
        graph = graph_of([initial_value])
        with (
            graph.as_default(),
            graph.control_dependencies(None),
            name_scope(name, "Variable") as scope,
        ):
            value = self.initial_value = _initial_tensor(initial_value, dtype)
            if shape is None and validate_shape:
                if not shapes.is_known(value.static_shape):
                    raise ValueError(f"initial_value must have a shape specified: {value}")
                shape = value.static_shape
            self.op = state.VariableV2.build(
                name=scope, shape=as_static_shape(shape), dtype=value.dtype.base_dtype
            )
            graph.node_count += _guard_nodes(value)
            self.initializer = self.op.initializer = state.assign(self, value, validate_shape).op
            self._read = self.read_value()
        graph.add_to_collections(keys, self)

    def as_graph_element(self) -> Tensor:
        return self.op.outputs[0]

    @property
    def dtype(self) -> DType:
        return self.as_graph_element().dtype

    def set_shape(self, shape: Any) -> None:
        self.as_graph_element().set_shape(shape)
        self._read.set_shape(shape)

    def value(self) -> Tensor:
        return self._read

    def read_value(self) -> Tensor:
        """Unlike `value`, this is a new op, which obeys the enclosing control dependencies."""
        return sources.identity(self.as_graph_element(), name="read")

    def initialized_value(self) -> Tensor:
        return state.initialized_value(self.as_graph_element(), self.initial_value)

    def eval(self, session: Any = None) -> Any:
        return self.as_graph_element().eval(session=session)

    def load(self, value: Any, session: Any = None) -> None:
        session_for(self.graph, session).run(self.initializer, {self.initial_value: value})

    def assign(
        self, value: Any, use_locking: bool = False, name: Any = None, read_value: bool = True
    ) -> Any:
        result = state.assign(self, value, name=name)
        return result if read_value else result.op

    def assign_add(
        self, delta: Any, use_locking: bool = False, name: Any = None, read_value: bool = True
    ) -> Any:
        result = state.assign_add(self, delta, name=name)
        return result if read_value else result.op

    def assign_sub(
        self, delta: Any, use_locking: bool = False, name: Any = None, read_value: bool = True
    ) -> Any:
        result = state.assign_sub(self, delta, name=name)
        return result if read_value else result.op

    def scatter_update(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        return state.scatter_update(self, *_rows(sparse_delta), name=name)

    def scatter_add(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        return state.scatter_add(self, *_rows(sparse_delta), name=name)

    def scatter_sub(
        self, sparse_delta: IndexedSlices, use_locking: bool = False, name: str | None = None
    ) -> Tensor:
        return state.scatter_sub(self, *_rows(sparse_delta), name=name)

    def count_up_to(self, limit: int) -> Tensor:
        return state.count_up_to(self, limit)

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


@register_conversion(Variable)
def _read(variable: Variable, dtype: DType | None, name: str | None) -> Tensor:
    return variable.value()


def _collection_keys(collections: Any, trainable: bool) -> list[Any]:
    if collections is None:
        collections = [GraphKeys.GLOBAL_VARIABLES]
    if not isinstance(collections, list | tuple | set):
        raise ValueError(f"collections must be a list, tuple or set, not {collections!r}.")
    return [*collections, GraphKeys.TRAINABLE_VARIABLES] if trainable else list(collections)


def _initial_tensor(value: Any, dtype: Any) -> Tensor:
    if not callable(value):
        return convert_to_tensor(value, dtype, "initial_value")
    with name_scope("Initializer"):
        return convert_to_tensor(value(), dtype, "initial_value")


def _guard_nodes(initial_value: Tensor) -> int:
    """How many nodes TensorFlow adds so that an initial value can read other variables.

    It puts a conditional around each of those, and copies the ops that follow.
    """
    ancestors: set[Operation] = set()
    pending = [initial_value.op]
    while pending:
        op = pending.pop()
        if op not in ancestors and not isinstance(op, state.IsVariableInitialized):
            ancestors.add(op)
            pending += [tensor.op for tensor in op.inputs]
    added: dict[Operation, int] = {}
    for op in sorted(ancestors, key=lambda op: op.number):
        if isinstance(op, VariableOp):
            added[op] = state.InitializedValue.NODES
        elif any(tensor.op in added for tensor in op.inputs):
            added[op] = 3 if isinstance(op, state.InitializedValue) else 1
    return sum(added.values())


def _rows(delta: IndexedSlices) -> tuple[Tensor, Tensor]:
    if not isinstance(delta, IndexedSlices):
        raise TypeError(f"sparse_delta is not IndexedSlices: {delta}")
    return delta.indices, delta.values


def global_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Variable]:
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Variable], name: str = "init") -> Operation:
    return sources.group(*[variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Operation:
    return variables_initializer(global_variables())


def local_variables_initializer() -> Operation:
    return variables_initializer(local_variables())


def report_uninitialized_variables(
    var_list: Iterable[Variable] | None = None, name: str = "report_uninitialized_variables"
) -> Tensor:
    variables = global_variables() + local_variables() if var_list is None else list(var_list)
    with name_scope(name), device("/cpu:0"):
        if not variables:
            return sources.constant([], dtypes.string)
        ready = joining.stack([state.is_variable_initialized(v) for v in variables])
        missing = arithmetic.logical_not(ready)
        return gathering.boolean_mask(sources.constant([v.op.name for v in variables]), missing)


# The names before TensorFlow 0.12.
all_variables = global_variables
initialize_variables = variables_initializer
initialize_all_variables = global_variables_initializer
initialize_local_variables = local_variables_initializer

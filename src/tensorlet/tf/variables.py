"""`tf.Variable`, and the functions on a graph's collections of variables."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, cast

from tensorlet import tf
from tensorlet.formats import messages
from tensorlet.graph import dtypes, errors, shapes
from tensorlet.graph.convert import convert_to_tensor, register_conversion
from tensorlet.graph.dtypes import DType
from tensorlet.graph.graph import GraphKeys, get_default_graph, session_for
from tensorlet.graph.missing import MissingOp
from tensorlet.graph.operation import Operation, VariableOp
from tensorlet.graph.scopes import device, get_collection, graph_of, name_scope, with_scope
from tensorlet.graph.tensor import IndexedSlices, Operand, Tensor
from tensorlet.graph.tensor_shape import as_static_shape
from tensorlet.ops import arithmetic, gathering, guards, joining, resources, sources, state

__all__ = [
    "Variable",
    "all_variables",
    "disable_resource_variables",
    "enable_resource_variables",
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
    "resource_variables_enabled",
    "trainable_variables",
    "variables_initializer",
]

_resources_by_default = False


def enable_resource_variables() -> None:
    global _resources_by_default
    _resources_by_default = True


def disable_resource_variables() -> None:
    global _resources_by_default
    _resources_by_default = False


def resource_variables_enabled() -> bool:
    return _resources_by_default


def _uses_resources(use_resource: bool | None) -> bool:
    """Whether a new variable with this argument is a resource variable."""
    if use_resource is None:
        use_resource = getattr(get_default_graph().scopes.variable_scope, "use_resource", None)
    return _resources_by_default if use_resource is None else use_resource


def is_trainable(trainable: bool | None, synchronization: Any) -> bool:
    if trainable is None:
        return getattr(synchronization, "name", None) != "ON_READ"
    return bool(trainable)


class Variable(Operand):
    """Whatever uses a ref variable reads it at the moment when that user runs.

    A resource variable has a `handle`, and each use of it makes an op that takes a snapshot.
    """

    op: VariableOp
    initializer: Operation
    initial_value: Any
    _read: Tensor
    # Which part of a partitioned variable an imported one is. It is only kept for export.
    _slice_info: messages.Message = None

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
        self.constraint = constraint
        if variable_def is not None:
            if initial_value is not None:
                raise ValueError("variable_def and initial_value are mutually exclusive.")
            self._adopt(variable_def, import_scope)
            return
        if initial_value is None:
            raise ValueError("initial_value must be specified.")
        if constraint is not None and not callable(constraint):
            raise ValueError("The `constraint` argument must be a callable.")
        self.trainable = is_trainable(trainable, synchronization)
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
            attrs = {"shape": as_static_shape(shape), "dtype": value.dtype.base_dtype}
            if _uses_resources(use_resource):
                self.op = resources.VarHandleOp.build(name=scope, shared_name=scope[:-1], **attrs)
                self.handle = self.op.outputs[0]
                graph.node_count += 1  # TensorFlow makes a node that asks if it is initialized
                self.initializer = state.Assign.build(self, guards.guarded(value), name="Assign")
                self._read = resources.read(self.handle, "Read/ReadVariableOp")
            else:
                self.op = state.VariableV2.build(name=scope, **attrs)
                self.initializer = state.assign(self, guards.guarded(value), validate_shape).op
                self._read = self.read_value()
            self.op.initializer = self.initializer
        graph.add_to_collections(keys, self)

    def _adopt(self, proto: messages.Message, scope: str | None) -> None:
        """Stands for ops that have been imported."""
        graph = get_default_graph()
        op = graph.get_tensor_by_name(with_scope(proto.variable_name, scope)).op
        initializer = graph.get_operation_by_name(with_scope(proto.initializer_name, scope))
        # One of an element type that we lack fails only the runs that need it.
        if not isinstance(op, VariableOp | MissingOp):
            raise ValueError(f"'{op.name}' is listed as a variable, but is a {op.type}.")
        self.op = cast(VariableOp, op)
        self.trainable = proto.trainable
        self.initializer = self.op.initializer = initializer
        self._read = graph.get_tensor_by_name(with_scope(proto.snapshot_name, scope))
        initial = proto.initial_value_name
        self.initial_value = (
            graph.get_tensor_by_name(with_scope(initial, scope)) if initial else None
        )
        if proto.HasField("save_slice_info_def"):
            self._slice_info = proto.save_slice_info_def
        if op.type == "VarHandleOp":
            self.handle = op.outputs[0]

    @staticmethod
    def from_proto(variable_def: messages.Message, import_scope: str | None = None) -> "Variable":
        return Variable(variable_def=variable_def, import_scope=import_scope)

    def to_proto(self, export_scope: str | None = None) -> messages.Message:
        errors.reject("Variable.to_proto", export_scope=export_scope)
        parts = {
            "variable_name": self,
            "initializer_name": self.initializer,
            "snapshot_name": self._read,
            "initial_value_name": self.initial_value,
        }
        names = {field: x.name for field, x in parts.items() if x is not None}
        return messages.VariableDef(
            **names,
            is_resource=self._is_resource,
            trainable=self.trainable,
            save_slice_info_def=self._slice_info,
        )

    @property
    def _is_resource(self) -> bool:
        return hasattr(self, "handle")

    def as_graph_element(self) -> Tensor:
        return self._read if self._is_resource else self.op.outputs[0]

    @property
    def name(self) -> str:
        return self.op.outputs[0].name

    @property
    def dtype(self) -> DType:
        return self.as_graph_element().dtype

    def set_shape(self, shape: Any) -> None:
        self.as_graph_element().set_shape(shape)
        self._read.set_shape(shape)

    def value(self) -> Tensor:
        return resources.read(self.handle) if self._is_resource else self._read

    def read_value(self) -> Tensor:
        """Unlike `value`, this is a new op, which obeys the enclosing control dependencies."""
        if self._is_resource:
            return sources.identity(resources.read(self.handle, "Read/ReadVariableOp"))
        return sources.identity(self.as_graph_element(), name="read")

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        if self._is_resource:
            return resources.gather(self.handle, indices, name)
        return gathering.gather(self, indices, name=name)

    def initialized_value(self) -> Tensor:
        return guards.initialized_value(self.op)

    def eval(self, session: Any = None) -> Any:
        return self.as_graph_element().eval(session=session)

    def load(self, value: Any, session: Any = None) -> None:
        session_for(self.graph, session).run(self.initializer, {self.initializer.inputs[1]: value})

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

    def scatter_nd_update(self, indices: Any, updates: Any, name: str | None = None) -> Tensor:
        return tf.scatter_nd_update(self, indices, updates, name=name)

    def scatter_nd_add(self, indices: Any, updates: Any, name: str | None = None) -> Tensor:
        return tf.scatter_nd_add(self, indices, updates, name=name)

    def scatter_nd_sub(self, indices: Any, updates: Any, name: str | None = None) -> Tensor:
        return tf.scatter_nd_sub(self, indices, updates, name=name)

    def __getitem__(self, key: Any) -> Tensor:
        """The slice has a method `assign`."""
        piece = self.value()[key]
        vars(piece)["assign"] = partial(_assign_slice, self, key)
        return piece

    def count_up_to(self, limit: int) -> Tensor:
        return state.count_up_to(self, limit)

    def __repr__(self) -> str:
        return f"<tf.Variable '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


@register_conversion(Variable)
def _read(variable: Variable, dtype: DType | None, name: str | None) -> Tensor:
    return variable.value()


def _assign_slice(variable: Variable, key: Any, val: Any, name: str | None = None) -> Tensor:
    """The same slice of the elements' positions says where to write."""
    with name_scope(name, "assign_slice", [variable]):
        axes = [tf.range(length) for length in tf.unstack(tf.shape(variable))]
        places = tf.stack([grid[key] for grid in tf.meshgrid(*axes, indexing="ij")], -1)
        value = convert_to_tensor(val, variable.dtype.base_dtype)
        return variable.scatter_nd_update(places, tf.broadcast_to(value, tf.shape(places)[:-1]))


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

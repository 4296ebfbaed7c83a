"""The graph, its scopes and collections, and each thread's default graph and session."""

from __future__ import annotations

import importlib
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from tensorlet.backends import locks

from . import places

if TYPE_CHECKING:
    from .operation import Operation
    from .tensor import Tensor

VALID_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_.\-/]*")
_VALID_INNER_NAME = re.compile(r"[A-Za-z0-9_.\-/]*")
OTHER_GRAPH_ADVICE = (
    "Build the model and its session under one graph. After tf.reset_default_graph(), "
    "make them both again."
)


class GraphKeys:
    GLOBAL_VARIABLES = VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    MODEL_VARIABLES = "model_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    GLOBAL_STEP = "global_step"
    QUEUE_RUNNERS = "queue_runners"
    SAVERS = "savers"
    SUMMARIES = "summaries"
    TABLE_INITIALIZERS = "table_initializer"
    REGULARIZATION_LOSSES = "regularization_losses"
    LOSSES = "losses"
    UPDATE_OPS = "update_ops"
    TRAIN_OP = "train_op"
    WEIGHTS = "weights"
    BIASES = "biases"
    ACTIVATIONS = "activations"
    ASSET_FILEPATHS = "asset_filepaths"
    INIT_OP = "init_op"
    LOCAL_INIT_OP = "local_init_op"
    READY_OP = "ready_op"
    READY_FOR_LOCAL_INIT_OP = "ready_for_local_init_op"
    SUMMARY_OP = "summary_op"
    SAVEABLE_OBJECTS = "saveable_objects"
    RESOURCES = "resources"
    LOCAL_RESOURCES = "local_resources"
    METRIC_VARIABLES = "metric_variables"


class _Scopes(threading.local):
    """What the enclosing `with` blocks of one thread give to a new op."""

    prefix = ""
    device = ""
    variable_scope: Any = None
    control_inputs: tuple[Operation, ...] = ()
    block: Any = None
    gradient_overrides: dict[str, str] = {}
    gradients = ""  # the name scope of the `tf.gradients` that is at work
    gradient_of: Operation | None = None  # the op whose gradient it is building


class Graph:
    def __init__(self) -> None:
        self.seed: int | None = None
        self.finalized = False
        # Seeds random ops. It also counts nodes that TensorFlow makes and we do not need.
        self.node_count = 0
        self.scopes = _Scopes()
        self.has_control_flow = False
        # The messages of imported graphs' libraries, by name. They are only kept for export.
        self.functions: dict[str, Any] = {}
        self.function_gradients: dict[str, Any] = {}
        self.gradient_functions: dict[str, Any] = {}  # those of `tf.custom_gradient`
        self.last_differentiated: list[Tensor] = []  # to explain a lack of gradients
        self.unfeedable: set[Tensor] = set()
        self._operations: dict[str, Operation] = {}
        self._name_uses: dict[str, int] = {}
        self._collections: dict[Any, list[Any]] = {}
        self._lock = locks.brief()

    def add(self, op: Operation) -> int:
        """Takes in a finished op, and returns its number."""
        with self._lock:
            self._check_not_finalized()
            if self._operations.setdefault(op.name, op) is not op:
                raise ValueError(f"Duplicate node name in graph: '{op.name}'")
            self.node_count += 1
            return self.node_count

    def __contains__(self, name: str) -> bool:
        return name in self._operations

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block fails, the ops and the members of collections that it added are removed."""
        count, name_uses = self.node_count, dict(self._name_uses)
        lengths = {key: len(items) for key, items in self._collections.items()}
        try:
            yield
        except BaseException:
            for op in self.get_operations():
                if op.number > count:
                    del self._operations[op.name]
                    for tensor in op.inputs:
                        if tensor.op.number <= count:
                            tensor._consumers.remove(op)
            for key, items in self._collections.items():
                del items[lengths.get(key, 0) :]
            self.node_count, self._name_uses = count, name_uses
            raise

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        """As in TensorFlow 1.15, `from_version` has no effect."""
        return exporting().graph_def(self, add_shapes)

    @property
    def version(self) -> int:
        return self.node_count

    def finalize(self) -> None:
        self.finalized = True

    def _check_not_finalized(self) -> None:
        if self.finalized:
            raise RuntimeError(
                "Graph is finalized and cannot be modified.\n"
                "  Build every op before finalize(), a MonitoredSession or a Supervisor."
            )

    def get_operations(self) -> list[Operation]:
        return list(self._operations.values())

    def operations_since(self, count: int) -> list[Operation]:
        """Those made since `node_count` had this value, the last first."""
        return list(takewhile(lambda op: op.number > count, reversed(self._operations.values())))

    def get_operation_by_name(self, name: str) -> Operation:
        return self.as_graph_element(name, allow_tensor=False)

    def get_tensor_by_name(self, name: str) -> Tensor:
        return self.as_graph_element(name, allow_operation=False)

    def as_graph_element(
        self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True
    ) -> Any:
        """The tensor or op of this graph that a name, a variable or the thing itself stands for."""
        wanted = " or ".join(["Tensor"] * allow_tensor + ["Operation"] * allow_operation)
        if isinstance(obj, str | bytes):
            name = obj.decode() if isinstance(obj, bytes) else obj
            if not (allow_tensor if ":" in name else allow_operation):
                raise ValueError(
                    f"The name {name!r} is not that of a {wanted}. "
                    'Tensor names have the form "<op_name>:<output_index>".'
                )
            return self._find(name)
        element = obj.as_graph_element() if hasattr(obj, "as_graph_element") else None
        is_tensor = hasattr(element, "value_index")
        if element is None or not (allow_tensor if is_tensor else allow_operation):
            raise TypeError(f"Can not convert a {type(obj).__name__} into a {wanted}.")
        if element.graph is not self:
            raise ValueError(
                f"{element!r} is not an element of this graph.\n"
                f"  It is {places.described(element.op if is_tensor else element)}\n"
                f"  {OTHER_GRAPH_ADVICE}"
            )
        return element

    def _find(self, name: str) -> Any:
        op_name, colon, index = name.partition(":")
        if colon and not index.isdigit():
            raise ValueError(f"The name {name!r} is not of the form <op_name>:<output_index>.")
        op = self._operations.get(op_name)
        if op is None:
            raise KeyError(f"The name {name!r} refers to an operation that is not in the graph.")
        return op.output(int(index)) if colon else op

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        base = name = self.scopes.prefix + name
        with self._lock:
            # Names that differ only in case would clash as files.
            uses = suffix = self._name_uses.get(base.lower(), 0)
            while name.lower() in self._name_uses:
                name = f"{base}_{suffix}"
                suffix += 1
            if mark_as_used:
                self._name_uses[name.lower()] = 1
                self._name_uses[base.lower()] = uses + 1
        return name

    def mark_as_used(self, name: str) -> None:
        self._name_uses.setdefault(name.lower(), 1)

    def get_name_scope(self) -> str:
        return self.scopes.prefix.removesuffix("/")

    @contextmanager
    def name_scope(self, name: str | None) -> Iterator[str]:
        """A name that ends in a slash is taken as it is, and no name means the top level."""
        outer = self.scopes.prefix
        if name and not isinstance(name, str):
            raise TypeError(f"A name must be a string, not {name!r}. Check the order of arguments.")
        if name and not (_VALID_INNER_NAME if outer else VALID_NAME).fullmatch(name):
            raise ValueError(f"'{name}' is not a valid scope name")
        if name and not name.endswith("/"):
            name = self.unique_name(name) + "/"
        self.scopes.prefix = name or ""
        try:
            yield self.scopes.prefix
        finally:
            self.scopes.prefix = outer

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager:
        """None clears the enclosing dependencies, and leaves any branch or loop."""
        if control_inputs is None:
            return self._at_top_level()
        if hasattr(control_inputs, "as_graph_element"):
            raise TypeError(f"control_dependencies takes a list: write [{control_inputs!r}].")
        elements = [self.as_graph_element(getattr(x, "op", x)) for x in control_inputs]
        ops = [getattr(element, "op", element) for element in elements]
        return self.scope("control_inputs", (*self.scopes.control_inputs, *ops))

    def device(self, name: str | None) -> AbstractContextManager:
        """Labels new ops. A label matters only where there is a GPU."""
        if callable(name):
            return nullcontext()
        label = re.sub(r"/?(?:device:)?([cg]pu):", _device_label, name or "", flags=re.IGNORECASE)
        return self.scope("device", label)

    def gradient_override_map(self, op_type_map: dict[str, str]) -> AbstractContextManager:
        """New ops of these types get the gradient that is registered under another name."""
        return self.scope("gradient_overrides", self.scopes.gradient_overrides | op_type_map)

    def prevent_feeding(self, tensor: Tensor) -> None:
        self.unfeedable.add(tensor)

    def is_feedable(self, tensor: Tensor) -> bool:
        return tensor not in self.unfeedable

    def is_fetchable(self, tensor_or_op: Any) -> bool:
        return getattr(tensor_or_op, "op", tensor_or_op).block is None

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> AbstractContextManager:
        return nullcontext()

    @contextmanager
    def _at_top_level(self) -> Iterator[None]:
        with self.scope("control_inputs", ()), self.scope("block", None):
            yield

    @contextmanager
    def scope(self, field: str, value: Any) -> Iterator[None]:
        outer = getattr(self.scopes, field)
        setattr(self.scopes, field, value)
        try:
            yield
        finally:
            setattr(self.scopes, field, outer)

    def as_default(self) -> AbstractContextManager[Graph]:
        return pushed(defaults.graphs, self)

    def add_to_collection(self, name: Any, value: Any) -> None:
        self._check_not_finalized()
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Any, value: Any) -> None:
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def get_collection_ref(self, name: Any) -> list[Any]:
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        items = self._collections.get(name, [])
        if scope is None:
            return list(items)
        return [item for item in items if hasattr(item, "name") and re.match(scope, item.name)]

    def clear_collection(self, name: Any) -> None:
        self._check_not_finalized()
        self._collections.pop(name, None)

    def get_all_collection_keys(self) -> list[str]:
        return [key for key in self._collections if isinstance(key, str)]

    @property
    def collections(self) -> list[Any]:
        return list(self._collections)


def exporting() -> Any:
    """The module that makes messages of graphs. Most programs never need it."""
    return importlib.import_module(".exporting", __package__)


def _device_label(match: re.Match[str]) -> str:
    return f"/device:{match[1].upper()}:"


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.graphs: list[Graph] = []
        self.sessions: list[Any] = []


defaults = _Defaults()
_process_graph = Graph()


@contextmanager
def pushed(stack: list[Any], item: Any) -> Iterator[Any]:
    stack.append(item)
    try:
        yield item
    finally:
        # Not always the top: an InteractiveSession closes whenever its owner likes.
        del stack[len(stack) - 1 - stack[::-1].index(item)]


def get_default_graph() -> Graph:
    graphs = defaults.graphs
    return graphs[-1] if graphs else _process_graph


def reset_default_graph() -> None:
    global _process_graph
    if defaults.graphs:
        raise AssertionError(
            "Do not use tf.reset_default_graph() inside `with graph.as_default()` or "
            "`with tf.Session()`. Leave the block first."
        )
    _process_graph = Graph()


def get_default_session() -> Any:
    sessions = defaults.sessions
    return sessions[-1] if sessions else None


def session_for(graph: Graph, session: Any) -> Any:
    """The session in which `eval` and `run` work."""
    if session is None:
        if not defaults.sessions:
            raise ValueError(
                "No default session is registered. Use `with sess.as_default()`, "
                "or pass `session=sess`."
            )
        session = defaults.sessions[-1]
    if session.graph is not graph:
        raise ValueError("Cannot use this session: it belongs to another graph.")
    return session

"""Variables that are shared by name: `variable_scope` and `get_variable`."""

import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial, wraps
from typing import Any

from tensorlet.graph import dtypes, errors, places
from tensorlet.graph.convert import convert_to_tensor
from tensorlet.graph.dtypes import DType, as_dtype
from tensorlet.graph.graph import GraphKeys, get_default_graph
from tensorlet.graph.scopes import add_to_collection, get_collection, graph_of, name_scope
from tensorlet.graph.tensor_shape import TensorShape

from .initializers import GlorotUniform, Zeros
from .variables import Variable, is_trainable

__all__ = ["AUTO_REUSE", "VariableScope", "get_variable", "get_variable_scope", "variable_scope"]


class _Reuse(Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _Reuse.AUTO_REUSE


@dataclass(eq=False)
class VariableScope:
    """A prefix for the names of variables, and defaults for `get_variable`."""

    reuse: Any
    name: str = ""
    initializer: Any = None
    regularizer: Any = None
    custom_getter: Any = None
    original_name_scope: str = ""
    dtype: Any = dtypes.float32
    constraint: Any = None
    use_resource: bool | None = None
    # A hint that changes nothing. Programs' own RNN loops read it and set it.
    caching_device: Any = None

    @property
    def _reuse(self) -> Any:
        """Programs set this to stop reusing, for which TensorFlow has no public way."""
        return self.reuse

    @_reuse.setter
    def _reuse(self, reuse: Any) -> None:
        self.reuse = reuse

    def reuse_variables(self) -> None:
        self.reuse = True

    def set_initializer(self, initializer: Any) -> None:
        self.initializer = initializer

    def set_regularizer(self, regularizer: Any) -> None:
        self.regularizer = regularizer

    def set_custom_getter(self, custom_getter: Any) -> None:
        self.custom_getter = custom_getter

    def set_caching_device(self, caching_device: Any) -> None:
        self.caching_device = caching_device

    def set_dtype(self, dtype: Any) -> None:
        self.dtype = dtype

    def set_use_resource(self, use_resource: bool | None) -> None:
        self.use_resource = use_resource

    def get_collection(self, name: str) -> list[Any]:
        return get_collection(name, self.name + "/")

    def global_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    def trainable_variables(self) -> list[Variable]:
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)

    def _full_name(self, name: str) -> str:
        return f"{self.name}/{name}" if self.name else name


class _Store(threading.local):
    """All threads share a graph's variables, and each has its own scopes."""

    def __init__(self, variables: dict[str, Variable]) -> None:
        self.variables = variables
        self.opened: Counter[str] = Counter()


def _store() -> _Store:
    # Variables refer to their graph, so only the graph itself can hold them and still be freed.
    kept = get_default_graph().get_collection_ref(_Store)
    if not kept:
        kept.append(_Store({}))
    return kept[0]


def shared_variables() -> dict[str, Variable]:
    """What `get_variable` has made in the default graph, by name."""
    return _store().variables


def get_variable_scope() -> VariableScope:
    scopes = get_default_graph().scopes
    scopes.variable_scope = scopes.variable_scope or VariableScope(reuse=False)
    return scopes.variable_scope


class _Reusable:
    """A program may keep what `variable_scope` returns, and enter it many times."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._entered: list[Any] = []

    def __enter__(self) -> VariableScope:
        manager = self._make()
        scope = manager.__enter__()
        self._entered.append(manager)
        return scope

    def __exit__(self, *exception: Any) -> None:
        self._entered.pop().__exit__(*exception)


def _reusable(make: Callable[..., Any]) -> Callable[..., _Reusable]:
    return wraps(make)(lambda *args, **kwargs: _Reusable(partial(make, *args, **kwargs)))


@_reusable
@contextmanager
def variable_scope(
    name_or_scope: str | VariableScope | None,
    default_name: str | None = None,
    values: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    reuse: Any = None,
    dtype: Any = None,
    use_resource: bool | None = None,
    constraint: Any = None,
    auxiliary_name_scope: bool = True,
) -> Iterator[VariableScope]:
    errors.reject("variable_scope", partitioner=partitioner)
    target = default_name if name_or_scope is None else name_or_scope
    if not isinstance(target, str | VariableScope):
        raise TypeError("variable_scope needs a name, a VariableScope or a default_name.")
    if name_or_scope is None and reuse:
        raise ValueError("reuse=True cannot be used without a name_or_scope")
    label = target if isinstance(target, str) else target.name.rpartition("/")[2]
    graph = graph_of(values or ())
    with (
        graph.as_default(),
        graph.name_scope(label) if label and auxiliary_name_scope else nullcontext(),
    ):
        if isinstance(target, str):
            outer = get_variable_scope()
            name = outer._full_name(target)
            name = _unused(name) if name_or_scope is None else name
            prefix = graph.scopes.prefix if label else ""
            scope = replace(outer, name=name, original_name_scope=prefix)
        else:
            scope = replace(target)
        scope.reuse = reuse or scope.reuse
        scope.initializer = _given(initializer, scope.initializer)
        scope.regularizer = _given(regularizer, scope.regularizer)
        scope.caching_device = _given(caching_device, scope.caching_device)
        scope.dtype = _given(dtype, scope.dtype)
        scope.constraint = _given(constraint, scope.constraint)
        scope.use_resource = _given(use_resource, scope.use_resource)
        scope.custom_getter = _chained(custom_getter, scope.custom_getter)
        with _current(scope, is_reentered=not isinstance(target, str)):
            yield scope


def _given(value: Any, default: Any) -> Any:
    return default if value is None else value


def _unused(name: str) -> str:
    opened = _store().opened
    candidate, suffix = name, 0
    while opened[candidate]:
        suffix += 1
        candidate = f"{name}_{suffix}"
    return candidate


def _chained(inner: Any, outer: Any) -> Any:
    """The inner scope's getter is asked first, and what it calls is the outer scope's."""
    if inner is None or outer is None:
        return _given(inner, outer)
    return lambda getter, *args, **kwargs: inner(partial(outer, getter), *args, **kwargs)


@contextmanager
def _current(scope: VariableScope, is_reentered: bool) -> Iterator[None]:
    """Default names used inside are freed afterwards, so a second visit makes the same ones."""
    store = _store()
    scopes = get_default_graph().scopes
    store.opened[scope.name] += 1
    outer = get_variable_scope()
    before = store.opened.copy() if is_reentered else None
    scopes.variable_scope = scope
    try:
        yield
    finally:
        scopes.variable_scope = outer
        if before is not None:
            store.opened = before
        else:
            for name in [name for name in store.opened if name.startswith(scope.name + "/")]:
                del store.opened[name]


def get_variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    caching_device: Any = None,
    partitioner: Any = None,
    validate_shape: bool = True,
    use_resource: bool | None = None,
    custom_getter: Any = None,
    constraint: Any = None,
    synchronization: Any = None,
    aggregation: Any = None,
) -> Variable:
    scope = get_variable_scope()
    getter = _given(custom_getter, scope.custom_getter)
    get = _find_or_create if getter is None else partial(getter, getter=_find_or_create)
    with name_scope(None):
        if dtype is not None and initializer is not None and not callable(initializer):
            found = convert_to_tensor(initializer).dtype.base_dtype
            if found != dtype:
                raise ValueError(f"The initializer of {name} is {found!r}, but dtype is {dtype!r}.")
        constraint = _given(constraint, scope.constraint)
        return get(
            name=scope._full_name(name),
            shape=shape,
            dtype=as_dtype(_given(dtype, scope.dtype)).base_dtype,
            initializer=_given(initializer, scope.initializer),
            regularizer=_given(regularizer, scope.regularizer),
            reuse=scope.reuse,
            trainable=is_trainable(trainable, synchronization),
            collections=collections,
            caching_device=caching_device,
            partitioner=partitioner,
            validate_shape=validate_shape,
            use_resource=use_resource,
            synchronization=synchronization,
            aggregation=aggregation,
            # Custom getters that list their arguments may be older than this one.
            **({} if constraint is None else {"constraint": constraint}),
        )


def _find_or_create(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    reuse: Any = None,
    trainable: bool | None = None,
    collections: Any = None,
    partitioner: Any = None,
    **options: Any,
) -> Variable:
    errors.reject("get_variable", partitioner=partitioner)
    is_value = initializer is not None and not callable(initializer)
    if is_value and shape is not None:
        raise ValueError("If initializer is a constant, do not specify shape.")
    shape = TensorShape(shape)
    dtype = as_dtype(dtype)
    variables = shared_variables()
    if name in variables:
        _check_sharing(variables[name], name, shape, dtype, reuse)
        return variables[name]
    if reuse is True:
        raise ValueError(
            f"Variable {name} does not exist, or was not created with tf.get_variable(). "
            "To create it where it is missing, give the scope reuse=tf.AUTO_REUSE."
        )
    if not is_value:
        initializer = _bound(initializer, name, shape, dtype)
        options["dtype"] = dtype if shape.is_fully_defined() else None
    variable = variables[name] = Variable(initializer, trainable, collections, name=name, **options)
    if regularizer:
        with variable.graph.control_dependencies(None), name_scope(f"{name}/Regularizer/"):
            loss = regularizer(variable)
        if loss is not None:
            add_to_collection(GraphKeys.REGULARIZATION_LOSSES, loss)
    return variable


def _check_sharing(
    found: Variable, name: str, shape: TensorShape, dtype: DType, reuse: Any
) -> None:
    if reuse is False:
        raise ValueError(
            f"Variable {name} already exists.\n"
            f"  It was made at {found.op.defined_at.quoted()}\n"
            f"  and is asked for again at {places.user_line().quoted()}\n"
            "  If this code is running a second time, as a notebook's cell can, call "
            "tf.reset_default_graph() before it. To share the variable, give its scope "
            "reuse=tf.AUTO_REUSE."
        )
    if not shape.is_compatible_with(found.shape) or not dtype.is_compatible_with(found.dtype):
        raise ValueError(f"Cannot share {found!r} as one of shape {shape} and dtype {dtype.name}.")


def _bound(initializer: Any, name: str, shape: TensorShape, dtype: DType) -> Callable[[], Any]:
    """The initializer as a function without arguments."""
    if initializer is None:
        initializer = GlorotUniform if dtype.is_floating else Zeros
    if isinstance(initializer, type):
        initializer = initializer()
    signature = inspect.signature(initializer)
    if shape.is_fully_defined():
        extra = {"partition_info": None} if "partition_info" in signature.parameters else {}
        return partial(initializer, shape.as_list(), dtype=dtype, **extra)
    try:
        signature.bind()
    except TypeError:
        raise ValueError(
            f"Shape of a new variable ({name}) must be fully defined, but instead was {shape}."
        ) from None
    return initializer

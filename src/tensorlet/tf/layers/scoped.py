"""`tf.layers.Layer`: a layer whose variables come from `get_variable`, under a variable scope."""

from contextlib import AbstractContextManager
from typing import Any

from tensorlet.graph import nest
from tensorlet.graph.graph import GraphKeys, get_default_graph
from tensorlet.graph.scopes import get_collection_ref, graph_of, name_scope
from tensorlet.graph.tensor_shape import TensorShape

from ..keras import state
from ..variable_scopes import VariableScope, get_variable, variable_scope
from ..variables import Variable
from .base import Layer, penalty, snake_case
from .calls import parameters_of


class ScopedLayer(Layer):
    """Its updates and losses also go into the graph's collections.

    A subclass may list a layer of Keras' kind first, and so give that layer these variables.
    """

    def __init__(
        self,
        trainable: bool = True,
        name: Any = None,
        dtype: Any = None,
        *,
        _scope: Any = None,
        _reuse: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, dtype, **kwargs)
        self._reuse = _reuse
        self._scope: Any = None
        if _scope:
            with variable_scope(_scope) as self._scope:
                pass

    def _choose_name(self, name: Any) -> str:
        kind = snake_case(type(self).__name__)
        self._base_name = name.name if isinstance(name, VariableScope) else name or kind
        return name if name and isinstance(name, str) else f"{kind}_{state.get_uid(kind)}"

    @property
    def scope_name(self) -> str:
        if self._scope is None:
            raise ValueError(f"Layer {self.name} has no scope until it is first called.")
        return self._scope.name

    @property
    def graph(self) -> Any:
        return graph_of(self.weights)

    def _set_scope(self, scope: Any = None) -> None:
        if self._scope is None:
            if scope is None and self._reuse:
                scope = self._base_name
            with variable_scope(scope, self._base_name) as self._scope:
                pass

    def _variable_scope(self) -> AbstractContextManager[Any]:
        reuse = self.built or self._reuse
        return variable_scope(self._scope, reuse=reuse, auxiliary_name_scope=False)

    def _name_scope(self) -> AbstractContextManager[Any]:
        return name_scope(self._scope.original_name_scope)

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        with graph_of(nest.flatten(inputs)).as_default():
            self._set_scope(kwargs.pop("scope", None))
            with self._variable_scope() as scope:
                if "scope" in parameters_of(type(self).call):
                    kwargs["scope"] = scope
                outputs = super().__call__(inputs, *args, **kwargs)
            _collect(GraphKeys.UPDATE_OPS, self.updates)
        return outputs

    def _default_dtype(self) -> str:
        return "float32"

    def _make_variable(
        self, name: Any, shape: TensorShape, initializer: Any, regularizer: Any, **options: Any
    ) -> Variable:
        self._set_scope()
        count = get_default_graph().node_count
        with self._variable_scope(), self._name_scope():
            variable = get_variable(name, shape, initializer=initializer, **options)
            # A variable that is shared has its penalty already.
            if regularizer is not None and variable.op.number > count:
                self.add_loss(penalty(regularizer, variable, name))
        return variable

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        known = len(self._losses)
        super().add_loss([x() if callable(x) else x for x in nest.flatten(losses)], inputs)
        _collect(GraphKeys.REGULARIZATION_LOSSES, self._losses[known:])


def _collect(key: str, items: list[Any]) -> None:
    if items:
        collection = get_collection_ref(key)
        collection.extend([item for item in items if item not in collection])

"""The base of Keras' optimizers. Programs subclass it, so private methods keep Keras' names."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Self

from tensorlet import tf
from tensorlet.graph import nest

from ...train.optimizer import _with_unique_rows
from .. import backend
from . import schedules

_CLIPS = "clipnorm", "clipvalue"


class Optimizer:
    """Its hyperparameters are variables, made at first use, so callbacks can change them."""

    # The hyperparameters and plain attributes that `get_config` lists.
    _settings: tuple[str, ...] = ()
    # Whether a sparse gradient leaves other rows and their slots alone. If not, it is made dense.
    _is_lazy = False

    def __init__(self, name: str | None = None, **kwargs: Any) -> None:
        for key, value in kwargs.items():
            if key not in ("lr", "decay", *_CLIPS):
                raise TypeError(f"Unexpected keyword argument passed to optimizer: {key}")
            if isinstance(value, int | float) and value < 0:
                raise ValueError(f"Expected {key} >= 0, received: {value}")
        self._name = name or type(self).__name__
        self._hyper: dict[str, Any] = {}
        self._slots: dict[tuple[Any, str], tf.Variable] = {}
        self._iterations: Any = None
        self.weights: list[tf.Variable] = []
        self._initial_decay = kwargs.get("decay", 0.0)
        for key in _CLIPS:
            if kwargs.get(key) is not None:
                setattr(self, key, kwargs[key])

    def _set_hyper(self, name: str, value: Any) -> None:
        old = self._hyper.get(name)
        if isinstance(old, tf.Variable) and not (backend.is_tensor(value) or callable(value)):
            backend.set_value(old, value)
        else:
            self._hyper[name] = value

    def _get_hyper(self, name: str, dtype: Any = None) -> Any:
        for key, value in sorted(self._hyper.items()):
            if not (backend.is_tensor(value) or callable(value)):
                self._hyper[key] = self._variable(key, value, tf.float32)
        value = self._hyper[name]
        if isinstance(value, schedules.LearningRateSchedule):
            return value if dtype is None else tf.cast(value(self.iterations), dtype)
        value = value() if callable(value) else value
        return value if dtype is None else tf.cast(value, dtype)

    def __getattr__(self, name: str) -> Any:
        key = "learning_rate" if name == "lr" else name
        if key not in vars(self).get("_hyper", ()):
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return self._get_hyper(key)

    def __setattr__(self, name: str, value: Any) -> None:
        key = "learning_rate" if name == "lr" else name
        if key in vars(self).get("_hyper", ()):
            self._set_hyper(key, value)
        else:
            super().__setattr__(name, value)

    def _variable(self, name: str, value: Any, dtype: Any, resource: bool = True) -> tf.Variable:
        variable = tf.Variable(value, False, name=name, dtype=dtype, use_resource=resource)
        backend.track_variable(variable)
        return variable

    @property
    def iterations(self) -> tf.Variable:
        if self._iterations is None:
            self._iterations = self._variable("iter", 0, tf.int64)
            self.weights.insert(0, self._iterations)
        return self._iterations

    @iterations.setter
    def iterations(self, variable: tf.Variable) -> None:
        self._iterations = variable
        self.weights.insert(0, variable)

    def add_slot(self, var: tf.Variable, slot_name: str, initializer: Any = "zeros") -> tf.Variable:
        if (var, slot_name) not in self._slots:
            make = tf.keras.initializers.get(initializer)
            dtype = var.dtype.base_dtype
            value = partial(make, var.shape, dtype=dtype) if callable(make) else make
            # An update op takes variables of one kind.
            resource = var.op.type == "VarHandleOp"
            slot = self._variable(f"{var.op.name}/{slot_name}", value, dtype, resource)
            self._slots[var, slot_name] = slot
            self.weights.append(slot)
        return self._slots[var, slot_name]

    def get_slot(self, var: tf.Variable, slot_name: str) -> tf.Variable:
        return self._slots[var, slot_name]

    def get_slot_names(self) -> list[str]:
        return list(dict.fromkeys(name for _, name in self._slots))

    def variables(self) -> list[tf.Variable]:
        return self.weights

    def get_weights(self) -> list[Any]:
        return backend.batch_get_value(self.weights)

    def set_weights(self, weights: Sequence[Any]) -> None:
        if len(weights) != len(self.weights):
            raise ValueError(f"{self._name} has {len(self.weights)} weights, not {len(weights)}.")
        backend.batch_set_value(list(zip(self.weights, weights, strict=True)))

    def get_gradients(self, loss: Any, params: Any) -> list[Any]:
        params = nest.flatten(params)
        with tf.name_scope(f"{self._name}/gradients"):
            grads = tf.gradients(loss, params)
            for param, grad in zip(params, grads, strict=True):
                if grad is None:
                    raise ValueError(
                        f"Variable {param} has `None` for gradient: no chain of differentiable "
                        "ops leads from it to the loss. argmax and round, for example, have none."
                    )
            if hasattr(self, "clipnorm"):
                grads = [tf.clip_by_norm(grad, self.clipnorm) for grad in grads]
            if hasattr(self, "clipvalue"):
                grads = [tf.clip_by_value(grad, -self.clipvalue, self.clipvalue) for grad in grads]
        return grads

    def get_updates(self, loss: Any, params: Any) -> list[Any]:
        return [self.minimize(loss, params)]

    def minimize(
        self, loss: Any, var_list: Any, grad_loss: Any = None, name: str | None = None
    ) -> tf.Operation:
        loss = loss() if callable(loss) else loss
        params = nest.flatten(var_list() if callable(var_list) else var_list)
        grads = self.get_gradients(loss if grad_loss is None else loss * grad_loss, params)
        return self.apply_gradients(zip(grads, params, strict=True), name)

    def apply_gradients(self, grads_and_vars: Iterable[Any], name: Any = None) -> tf.Operation:
        pairs = [(grad, var) for grad, var in grads_and_vars if grad is not None]
        if not pairs:
            raise ValueError("No gradients provided for any variable.")
        with tf.name_scope(self._name):
            iterations = self.iterations
            for key in self._hyper:
                self._get_hyper(key)
            self._create_slots([var for _, var in pairs])
            grads = [self._prepared(grad, var) for grad, var in pairs]
            # As in tf.train: with all gradients first, one program holds every update.
            ready = [tf.identity(getattr(grad, "values", grad)) for grad in grads]
            with tf.control_dependencies([tf.group(ready, name="gradients_ready")]):
                updates = [self._apply(g, var) for g, (_, var) in zip(grads, pairs, strict=True)]
            with tf.control_dependencies(updates):
                updates += self._finish()
            with tf.control_dependencies(updates):
                return iterations.assign_add(1, name=name, read_value=False)

    def _prepared(self, grad: Any, var: tf.Variable) -> Any:
        if not isinstance(grad, tf.IndexedSlices):
            return tf.convert_to_tensor(grad)
        if self._is_lazy:
            return _with_unique_rows(grad)
        return tf.unsorted_segment_sum(grad.values, grad.indices, tf.shape(var)[0])

    def _apply(self, grad: Any, var: tf.Variable) -> tf.Operation:
        with tf.name_scope(f"update_{var.op.name}"):
            update = tf.group(self._resource_apply_dense(grad, var))
            if var.constraint is None:
                return update
            with tf.control_dependencies([update]):
                return var.assign(var.constraint(var.read_value()), read_value=False)

    def _create_slots(self, var_list: Sequence[tf.Variable]) -> None:
        """Makes the optimizer's own variables."""

    def _resource_apply_dense(self, grad: Any, var: tf.Variable) -> Any:
        """`grad` is IndexedSlices only if the optimizer `_is_lazy`."""
        raise NotImplementedError(f"{type(self).__name__} has no rule for updates.")

    def _finish(self) -> list[tf.Operation]:
        """What to do once every variable is updated."""
        return []

    def _decayed_lr(self, var_dtype: Any) -> tf.Tensor:
        rate = self._get_hyper("learning_rate", var_dtype)
        if not self._initial_decay:
            return rate
        return rate / (
            1 + self._get_hyper("decay", var_dtype) * tf.cast(self.iterations, var_dtype)
        )

    def _serialize_hyperparameter(self, name: str) -> Any:
        value = self._hyper[name]
        if isinstance(value, schedules.LearningRateSchedule):
            return schedules.serialize(value)
        value = value() if callable(value) else value
        return backend.get_value(value) if backend.is_tensor(value) else value

    def get_config(self) -> dict[str, Any]:
        config = {"name": self._name} | {k: getattr(self, k) for k in _CLIPS if hasattr(self, k)}
        for key in self._settings:
            is_hyper = key in self._hyper
            config[key] = self._serialize_hyperparameter(key) if is_hyper else getattr(self, key)
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        if isinstance(rate := config.get("learning_rate"), dict):
            config = config | {"learning_rate": schedules.deserialize(rate, custom_objects)}
        return cls(**config)


class TFOptimizer(Optimizer):
    """Lets `compile` take an optimizer of `tf.train`."""

    def __init__(self, optimizer: Any) -> None:
        super().__init__()
        self.optimizer = optimizer

    def get_updates(self, loss: Any, params: Any) -> list[Any]:
        update = self.optimizer.minimize(loss, self.iterations, params)
        for variable in self.optimizer.variables():
            backend.track_variable(variable)
        return [update]

    def get_config(self) -> dict[str, Any]:
        raise NotImplementedError("An optimizer of tf.train has no configuration to save.")

"""Keras' optimizers. Where the formula is that of `tf.train`, so is the op."""

from collections.abc import Sequence
from typing import Any

from tensorlet import tf
from tensorlet.ops import more_updates, updates

from .. import backend
from .base import Optimizer


class _Builtin(Optimizer):
    def _configure(self, rate: Any, kwargs: Any, hypers: dict[str, Any], **plain: Any) -> None:
        self._hyper |= {"learning_rate": kwargs.get("lr", rate), "decay": self._initial_decay}
        self._hyper |= hypers
        if "epsilon" in plain:
            plain["epsilon"] = plain["epsilon"] or backend.epsilon()
        vars(self).update(plain)
        self._settings = (*self._hyper, *plain)

    def _slot_names(self) -> Sequence[str]:
        raise NotImplementedError

    def _create_slots(self, var_list: Sequence[tf.Variable]) -> None:
        for name in self._slot_names():
            for var in var_list:
                self.add_slot(var, name)

    def _state(self, var: tf.Variable) -> list[tf.Variable]:
        return [var, *(self.get_slot(var, name) for name in self._slot_names())]

    def _scalars(self, var: tf.Variable, *names: str) -> list[tf.Tensor]:
        """The learning rate, and these hyperparameters."""
        dtype = var.dtype.base_dtype
        return [self._decayed_lr(dtype), *(self._get_hyper(name, dtype) for name in names)]

    def _step(self, var: tf.Variable) -> tf.Tensor:
        return tf.cast(self.iterations + 1, var.dtype.base_dtype)

    def _rule(self, var: tf.Variable, grad: tf.Tensor, *state: tf.Tensor) -> list[tf.Tensor]:
        """The next values of the variable and its slots, or of some of their rows."""
        raise NotImplementedError

    def _resource_apply_dense(self, grad: Any, var: tf.Variable) -> Any:
        state = self._state(var)
        if isinstance(grad, tf.IndexedSlices):
            rows = self._rule(var, grad.values, *(x.sparse_read(grad.indices) for x in state))
            pairs = zip(state, rows, strict=True)
            return [tf.scatter_update(x, grad.indices, new).op for x, new in pairs]
        values = self._rule(var, grad, *(x.value() for x in state))
        return [x.assign(new, read_value=False) for x, new in zip(state, values, strict=True)]


def _has_momentum(momentum: Any) -> bool:
    if isinstance(momentum, int | float) and not 0 <= momentum <= 1:
        raise ValueError(f"`momentum` must be between 0 and 1, not {momentum}.")
    return backend.is_tensor(momentum) or bool(momentum)


def _moved(average: tf.Tensor, sample: tf.Tensor, decay: tf.Tensor) -> tf.Tensor:
    return decay * average + (1 - decay) * sample


class SGD(_Builtin):
    nesterov: bool

    def __init__(
        self,
        learning_rate: Any = 0.01,
        momentum: Any = 0.0,
        nesterov: bool = False,
        name: str = "SGD",
        **kwargs: Any,
    ) -> None:
        super().__init__(name, **kwargs)
        self._configure(learning_rate, kwargs, {"momentum": momentum}, nesterov=nesterov)
        self._is_lazy = self._momentum = _has_momentum(momentum)

    def _slot_names(self) -> Sequence[str]:
        return ["momentum"] if self._momentum else []

    def _prepared(self, grad: Any, var: tf.Variable) -> Any:
        return super()._prepared(grad, var) if self._momentum else grad

    def _resource_apply_dense(self, grad: Any, var: tf.Variable) -> Any:
        if self._momentum:
            return super()._resource_apply_dense(grad, var)
        [rate] = self._scalars(var)
        if isinstance(grad, tf.IndexedSlices):
            return tf.scatter_sub(var, grad.indices, grad.values * rate).op
        return updates.ApplyGradientDescent.build(var, rate, grad)

    def _rule(self, var: tf.Variable, grad: tf.Tensor, *state: tf.Tensor) -> list[tf.Tensor]:
        rate, momentum = self._scalars(var, "momentum")
        value, velocity = state
        velocity = velocity * momentum - grad * rate
        step = velocity * momentum - grad * rate if self.nesterov else velocity
        return [value + step, velocity]


class RMSprop(_Builtin):
    """As in TensorFlow, `epsilon` goes under the root only where there is momentum."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: float | None = 1e-7,
        centered: bool = False,
        name: str = "RMSprop",
        **kwargs: Any,
    ) -> None:
        super().__init__(name, **kwargs)
        hypers = {"rho": rho, "momentum": momentum}
        self._configure(learning_rate, kwargs, hypers, epsilon=epsilon, centered=centered)
        self._is_lazy = self._momentum = _has_momentum(momentum)

    def _slot_names(self) -> Sequence[str]:
        is_needed = {"rms": True, "momentum": self._momentum, "mg": self.centered}
        return [name for name in is_needed if is_needed[name]]

    def _resource_apply_dense(self, grad: Any, var: tf.Variable) -> Any:
        if not self._momentum:
            return super()._resource_apply_dense(grad, var)
        _, rms, velocity, *mean = self._state(var)
        inputs = var, *mean, rms, velocity, *self._scalars(var, "rho", "momentum"), self.epsilon
        if isinstance(grad, tf.IndexedSlices):
            sparse = updates.SparseApplyCenteredRMSProp if mean else updates.SparseApplyRMSProp
            return sparse.build(*inputs, grad.values, grad.indices)
        return (updates.ApplyCenteredRMSProp if mean else updates.ApplyRMSProp).build(*inputs, grad)

    def _rule(self, var: tf.Variable, grad: tf.Tensor, *state: tf.Tensor) -> list[tf.Tensor]:
        rate, rho = self._scalars(var, "rho")
        value, rms, *mean = state
        rms = _moved(rms, tf.square(grad), rho)
        mean = [_moved(x, grad, rho) for x in mean]
        variance = rms - tf.square(mean[0]) if mean else rms
        return [value - rate * grad / (tf.sqrt(variance) + self.epsilon), rms, *mean]


class Adagrad(_Builtin):
    _is_lazy = True

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float | None = 1e-7,
        name: str = "Adagrad",
        **kwargs: Any,
    ) -> None:
        if initial_accumulator_value < 0:
            raise ValueError(f"initial_accumulator_value is negative: {initial_accumulator_value}")
        super().__init__(name, **kwargs)
        plain = {"initial_accumulator_value": initial_accumulator_value, "epsilon": epsilon}
        self._configure(learning_rate, kwargs, {}, **plain)

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Any:
        # Old configs, and so the name "adagrad", mean a start from zero.
        return super().from_config({"initial_accumulator_value": 0.0} | config, custom_objects)

    def _slot_names(self) -> Sequence[str]:
        return ["accumulator"]

    def _create_slots(self, var_list: Sequence[tf.Variable]) -> None:
        for var in var_list:
            self.add_slot(
                var, "accumulator", tf.constant_initializer(self.initial_accumulator_value)
            )

    def _rule(self, var: tf.Variable, grad: tf.Tensor, *state: tf.Tensor) -> list[tf.Tensor]:
        [rate] = self._scalars(var)
        total = state[1] + tf.square(grad)
        return [state[0] - rate * grad / (tf.sqrt(total) + self.epsilon), total]


class Adadelta(_Builtin):
    _is_lazy = True

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: float | None = 1e-7,
        name: str = "Adadelta",
        **kwargs: Any,
    ) -> None:
        super().__init__(name, **kwargs)
        self._configure(learning_rate, kwargs, {"rho": rho}, epsilon=epsilon)

    def _slot_names(self) -> Sequence[str]:
        return "accum_grad", "accum_var"

    def _resource_apply_dense(self, grad: Any, var: tf.Variable) -> Any:
        inputs = *self._state(var), *self._scalars(var, "rho"), self.epsilon
        if isinstance(grad, tf.IndexedSlices):
            return more_updates.SparseApplyAdadelta.build(*inputs, grad.values, grad.indices)
        return more_updates.ApplyAdadelta.build(*inputs, grad)


class _Moments(_Builtin):
    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: float | None = 1e-7,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(name, **kwargs)
        self._configure(
            learning_rate, kwargs, {"beta_1": beta_1, "beta_2": beta_2}, epsilon=epsilon
        )

    def _slot_names(self) -> Sequence[str]:
        return "m", "v"


class Adam(_Moments):
    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: Any = 0.9,
        beta_2: Any = 0.999,
        epsilon: float | None = 1e-7,
        amsgrad: bool = False,
        name: str = "Adam",
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, beta_1, beta_2, epsilon, name, **kwargs)
        self.amsgrad = amsgrad
        self._settings += ("amsgrad",)

    def _slot_names(self) -> Sequence[str]:
        return ["m", "v", "vhat"] if self.amsgrad else ["m", "v"]

    def _resource_apply_dense(self, grad: Any, var: tf.Variable) -> Any:
        if self.amsgrad:
            return super()._resource_apply_dense(grad, var)
        rate, *betas = self._scalars(var, "beta_1", "beta_2")
        powers = [beta ** self._step(var) for beta in betas]
        return updates.ApplyAdam.build(*self._state(var), *powers, rate, *betas, self.epsilon, grad)

    def _rule(self, var: tf.Variable, grad: tf.Tensor, *state: tf.Tensor) -> list[tf.Tensor]:
        rate, beta_1, beta_2 = self._scalars(var, "beta_1", "beta_2")
        step = self._step(var)
        m = _moved(state[1], grad, beta_1)
        v = _moved(state[2], tf.square(grad), beta_2)
        peak = tf.maximum(state[3], v)
        rate = rate * tf.sqrt(1 - beta_2**step) / (1 - beta_1**step)
        return [state[0] - m * rate / (tf.sqrt(peak) + self.epsilon), m, v, peak]


class Adamax(_Moments):
    _is_lazy = True

    def _rule(self, var: tf.Variable, grad: tf.Tensor, *state: tf.Tensor) -> list[tf.Tensor]:
        rate, beta_1, beta_2 = self._scalars(var, "beta_1", "beta_2")
        m = _moved(state[1], grad, beta_1)
        v = tf.maximum(beta_2 * state[2], tf.abs(grad))
        return [state[0] - rate / (1 - beta_1 ** self._step(var)) * (m / (v + self.epsilon)), m, v]


class Nadam(_Moments):
    """Its `decay` is that of the momentum's schedule, not of the learning rate."""

    def __init__(self, *args: Any, schedule_decay: float = 0.004, **kwargs: Any) -> None:
        kwargs.setdefault("decay", schedule_decay)
        super().__init__(*args, **kwargs)
        self._product: Any = None

    def _create_slots(self, var_list: Sequence[tf.Variable]) -> None:
        if self._product is None:
            self._product = self._variable("momentum_cache", 1, var_list[0].dtype.base_dtype)
            self.weights.append(self._product)
        super()._create_slots(var_list)

    def _momentum(self, ahead: int = 0) -> tf.Tensor:
        dtype = self._product.dtype
        step = self._step(self._product) + ahead
        return self._get_hyper("beta_1", dtype) * (1 - 0.5 * 0.96 ** (self._initial_decay * step))

    def _prepared(self, grad: Any, var: tf.Variable) -> Any:
        return grad

    def _resource_apply_dense(self, grad: Any, var: tf.Variable) -> Any:
        """With a sparse gradient, all the averages decay, but only its own rows move."""
        dense = super()._prepared(grad, var)
        names = "learning_rate", "beta_1", "beta_2"
        rate, beta_1, beta_2 = (self._get_hyper(name, dense.dtype) for name in names)
        _, m_slot, v_slot = state = self._state(var)
        m = _moved(m_slot.value(), dense, beta_1)
        v = _moved(v_slot.value(), dense * dense, beta_2)
        now, soon = self._momentum(), self._momentum(1)
        product = self._product * now
        direction = (1 - now) * (dense / (1 - product)) + soon * (m / (1 - product * soon))
        step = rate * direction / (tf.sqrt(v / (1 - beta_2 ** self._step(var))) + self.epsilon)
        if isinstance(grad, tf.IndexedSlices):
            hits = tf.IndexedSlices(tf.ones_like(grad.values), grad.indices)
            step *= tf.sign(super()._prepared(hits, var))
        pairs = zip(state, (var - step, m, v), strict=True)
        return [x.assign(new, read_value=False) for x, new in pairs]

    def _finish(self) -> list[tf.Operation]:
        return [self._product.assign(self._product * self._momentum(), read_value=False)]

"""`tf.keras.optimizers.schedules`: the decay functions of `tf.train`, as objects."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from tensorlet import tf

from ..._namespace import missing_names as _missing_names
from ..utils.generic_utils import deserialize_keras_object, serialize_keras_object


class LearningRateSchedule:
    def __call__(self, step: Any) -> Any:
        raise NotImplementedError("A schedule must define `__call__`.")

    def get_config(self) -> dict[str, Any]:
        raise NotImplementedError("To be saved, a schedule must define `get_config`.")

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)


class _OfTrain(LearningRateSchedule):
    _function: ClassVar[str]

    def __call__(self, step: Any) -> Any:
        rate, *others = self.get_config().values()
        return getattr(tf.train, self._function)(rate, step, *others)

    def get_config(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(eq=False)
class _ByRate(_OfTrain):
    initial_learning_rate: Any
    decay_steps: Any
    decay_rate: Any
    staircase: bool = False
    name: str | None = None


class ExponentialDecay(_ByRate):
    _function = "exponential_decay"


class InverseTimeDecay(_ByRate):
    _function = "inverse_time_decay"


@dataclass(eq=False)
class PolynomialDecay(_OfTrain):
    _function = "polynomial_decay"

    initial_learning_rate: Any
    decay_steps: Any
    end_learning_rate: Any = 0.0001
    power: Any = 1.0
    cycle: bool = False
    name: str | None = None


@dataclass(eq=False)
class PiecewiseConstantDecay(_OfTrain):
    boundaries: Any
    values: Any
    name: str | None = None

    def __call__(self, step: Any) -> Any:
        return tf.train.piecewise_constant(step, self.boundaries, self.values, self.name)


serialize = serialize_keras_object
_CLASSES = ExponentialDecay, InverseTimeDecay, PiecewiseConstantDecay, PolynomialDecay


def deserialize(config: Any, custom_objects: Any = None) -> LearningRateSchedule:
    classes = {kind.__name__: kind for kind in _CLASSES}
    return deserialize_keras_object(config, classes, custom_objects, "decay")


__getattr__ = _missing_names(__name__)

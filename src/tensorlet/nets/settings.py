"""Every option of training, declared once. The commands and the estimators derive theirs."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """A set of values. `read` takes one, or its text, and returns its one normal form."""

    expected: str
    read: Callable[[Any], Any]
    accepts: Callable[[Any], bool] = lambda value: True
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Option:
    name: str
    kind: Kind
    default: Any  # None: it follows from the data or the other settings, as `help` says
    help: str

    def parse(self, given: Any) -> Any:
        """The value for `given`, which may be text. Raises ValueError if it is not allowed."""
        if self.default is None and (given is None or _is_word(given, "auto")):
            return None
        try:
            value = self.kind.read(given)
            if self.kind.accepts(value):
                return value
        except (TypeError, ValueError):
            pass
        raise ValueError(f"{self.name} must be {self.kind.expected}, not {given!r}.")

    def text(self, value: Any) -> str:
        """The inverse of `parse`."""
        if value is None:
            return "auto"
        if self.kind is WIDTHS:
            return "x".join(map(str, value)) or "0"
        if self.kind is CLASS_WEIGHTS and not isinstance(value, str):
            return ",".join(f"{name}={weight}" for name, weight in value)
        return str(value).lower()


def _is_word(given: Any, word: str) -> bool:
    return isinstance(given, str) and given == word


def _whole(given: Any) -> int:
    return int(given) if isinstance(given, str) else operator.index(given)


def _widths(given: Any) -> tuple[int, ...]:
    if isinstance(given, str):
        given = given.lower().split("x")
    widths = tuple(map(_whole, given if hasattr(given, "__iter__") else [given]))
    return () if widths == (0,) else widths


def _switch(given: Any) -> bool | None:
    return {"true": True, "false": False}.get(str(given).lower())


def _class_weights(given: Any) -> str | tuple[tuple[str, float], ...]:
    if _is_word(given, "none") or _is_word(given, "balanced"):
        return given
    if isinstance(given, str):
        given = [map(str.strip, pair.rsplit("=", 1)) for pair in given.split(",")]
    pairs = given.items() if isinstance(given, Mapping) else given
    return tuple((str(name), float(weight)) for name, weight in pairs)


def _one_of(*choices: str) -> Kind:
    return Kind(f"one of {', '.join(choices)}", str, choices.__contains__, choices)


COUNT = Kind("a whole number from 1 up", _whole, lambda n: n >= 1)
SEED = Kind("a whole number from 0 up", _whole, lambda n: n >= 0)
NUMBER = Kind("a finite number", float, math.isfinite)
POSITIVE = Kind("a number above 0", float, lambda x: 0 < x < math.inf)
NON_NEGATIVE = Kind("a number from 0 up", float, lambda x: 0 <= x < math.inf)
SHARE = Kind("a number from 0 up to, but below, 1", float, lambda x: 0 <= x < 1)
SWITCH = Kind("true or false", _switch, lambda on: on is not None)
WIDTHS = Kind(
    "a width such as 15, several such as 64x64, or 0 for no hidden layer",
    _widths,
    lambda widths: all(width >= 1 for width in widths),
)
CLASS_WEIGHTS = Kind(
    "none, balanced, or weights from 0 up such as yes=5,no=1",
    _class_weights,
    lambda given: isinstance(given, str) or all(0 <= weight < math.inf for _, weight in given),
)


def _option(default: Any, kind: Kind, help: str) -> Any:
    return field(default=default, metadata={"kind": kind, "help": help})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each value may also be given as its text on the command line, such as `hidden="64x64"`."""

    hidden: tuple[int, ...] = _option(
        (128, 128), WIDTHS, "widths of the hidden layers: 15, 64x64, or 0 for a linear model"
    )
    activation: str = _option(
        "relu",
        _one_of("relu", "tanh", "sigmoid", "elu", "selu", "softplus", "leaky-relu"),
        "what follows each hidden layer",
    )
    init: str | None = _option(
        None,
        _one_of("xavier", "normal", "truncated-normal", "zeros"),
        "how the weights start: xavier, normal, truncated-normal or zeros "
        "(default: xavier, or normal with --stddev)",
    )
    stddev: float | None = _option(
        None, POSITIVE, "spread of normal and truncated-normal start weights (default: 0.1)"
    )
    bias_init: float = _option(0.0, NUMBER, "the value at which biases start")
    loss: str | None = _option(
        None,
        _one_of("softmax", "sigmoid", "weighted", "squared"),
        "softmax, sigmoid or weighted cross-entropy, or squared error "
        "(default: squared for numbers; softmax for classes, or weighted with --pos-weight)",
    )
    pos_weight: float | None = _option(
        None,
        POSITIVE,
        "what the weighted loss charges for a missed positive, against 1 for a false one "
        "(default: negatives per positive)",
    )
    optimizer: str = _option(
        "adam",
        _one_of("adam", "sgd", "momentum", "rmsprop", "adagrad"),
        "the update rule",
    )
    learning_rate: float | None = _option(
        None, POSITIVE, "the largest step size (default: by optimizer and width)"
    )
    schedule: str = _option(
        "cosine", _one_of("cosine", "constant"), "whether the step warms up and then falls to 0"
    )
    batch_size: int | None = _option(None, COUNT, "rows per step (default: by number of rows)")
    epochs: int | None = _option(
        None, COUNT, "passes over the training rows (default: by number of rows)"
    )
    dropout: float = _option(0.0, SHARE, "share of hidden units left out of each step")
    l2: float | None = _option(
        None,
        NON_NEGATIVE,
        "adds l2 / 2 times the squared weights to the mean loss "
        "(default: by number of rows with adam, otherwise 0)",
    )
    class_weight: str | tuple[tuple[str, float], ...] = _option(
        "none", CLASS_WEIGHTS, "how much each class counts: none, balanced, or such as yes=5,no=1"
    )
    scale: bool = _option(True, SWITCH, "centre and scale numbers, by the training rows")
    shuffle: bool = _option(True, SWITCH, "take the rows in a new order each epoch")
    keep: str = _option(
        "best", _one_of("best", "last"), "which epoch to keep, by its validation loss"
    )
    validation: float | None = _option(
        None,
        SHARE,
        "share of the training rows set aside to choose the epoch "
        "(default: about 0.1, or none when the last epoch is kept or there are under 200 rows)",
    )
    holdout: float | None = _option(
        None,
        SHARE,
        "share of the rows held out for testing when there is no test file "
        "(default: 0.2, or none if there are under 20 rows)",
    )
    seed: int = _option(0, SEED, "decides the held-out rows, start weights, order and dropout")

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            object.__setattr__(self, name, option.parse(getattr(self, name)))

    def texts(self) -> dict[str, str]:
        """The settings as they are written on the command line; `Settings(**texts)` is equal."""
        return {name: option.text(getattr(self, name)) for name, option in OPTIONS.items()}


OPTIONS = {
    each.name: Option(each.name, default=each.default, **each.metadata) for each in fields(Settings)
}

"""The trainer as scikit-learn estimators."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, make_dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tensorlet.nets import training
from tensorlet.nets.arrays import from_arrays
from tensorlet.nets.dataset import Dataset
from tensorlet.nets.settings import OPTIONS, Option, Settings

# Where scikit-learn's own MLP has a parameter of the same meaning, its name is used.
_NAMES = {
    "hidden": "hidden_layer_sizes",
    "optimizer": "solver",
    "learning_rate": "learning_rate_init",
    "epochs": "max_iter",
    "validation": "validation_fraction",
}


def _options(*left_out: str) -> dict[str, Option]:
    """By the name of the setting; each option's own name is that of the parameter."""
    return {
        name: replace(option, name=_NAMES.get(name, name))
        for name, option in OPTIONS.items()
        if name not in ("seed", "holdout", *left_out)
    }


def _parameters(options: dict[str, Option]) -> Any:
    """A base class whose `__init__` only stores its arguments, as scikit-learn requires."""
    fields = [(option.name, Any, option.default) for option in options.values()]
    first, *others = [*fields, ("random_state", Any, None)]
    return make_dataclass("Parameters", [first, ("_", KW_ONLY), *others], repr=False, eq=False)


_FOR_CLASSES = _options()
_FOR_NUMBERS = _options("loss", "pos_weight", "class_weight")


class _MLP(BaseEstimator):
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _features(self, X: Any, *, reset: bool) -> Any:
        """A pandas DataFrame stays as it is, since its dtypes say what its columns are."""
        is_frame = hasattr(X, "iloc") and X.ndim == 2 and X.size > 0
        return validate_data(
            self, X, reset=reset, skip_check_array=is_frame, ensure_all_finite="allow-nan"
        )

    def _known_features(self, X: Any) -> Any:
        check_is_fitted(self, "model_")
        return self._features(X, reset=False)

    def _labels(self, X: Any, y: Any, dtype: Any) -> np.ndarray:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None.")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")
        check_consistent_length(X, y)
        return y

    def _train(
        self, data: Dataset, sample_weight: Any, options: dict[str, Option], **given: Any
    ) -> Self:
        given = self.get_params() | given
        values = {name: option.parse(given[option.name]) for name, option in options.items()}
        settings = Settings(**values, seed=self._seed())
        fit = training.fit(data, settings, weights=_row_weights(sample_weight, len(data)))
        self.model_ = fit.model
        self.curves_ = fit.curves
        self.loss_curve_ = fit.curves["train"].loss
        self.validation_loss_curve_ = fit.curves.get("validation", training.Curve()).loss
        self.n_iter_ = len(self.loss_curve_)
        self.kept_epoch_ = fit.kept_epoch
        return self

    def _seed(self) -> int:
        """A number gives the same network as the command's `--seed`."""
        random = check_random_state(self.random_state)
        is_number = isinstance(self.random_state, Integral)
        return int(self.random_state if is_number else random.randint(2**31 - 1))


def _row_weights(given: Any, rows: int) -> np.ndarray:
    if given is None:
        return np.ones(rows)
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,) or (weights < 0).any():
        raise ValueError(f"sample_weight must hold {rows} numbers from 0 up, one for each row.")
    return weights


class MLPClassifier(ClassifierMixin, _parameters(_FOR_CLASSES), _MLP):  # type: ignore[misc]
    """A feed-forward network that predicts classes, from numbers, categories, dates and gaps."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = self._features(X, reset=True)
        y = self._labels(X, y, dtype=None)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        names = {label: str(label) for label in classes.tolist()}
        weights = self.class_weight or "none"
        if isinstance(weights, Mapping):
            weights = {names.get(label, label): weight for label, weight in weights.items()}
        data = from_arrays(X, labels, list(names.values()))
        self._train(data, sample_weight, _FOR_CLASSES, class_weight=weights)
        self.classes_ = classes
        self.validation_scores_ = self.curves_.get("validation", training.Curve()).score
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._known_features(X)
        return self.model_.probabilities(X)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class MLPRegressor(RegressorMixin, _parameters(_FOR_NUMBERS), _MLP):  # type: ignore[misc]
    """A feed-forward network that predicts a number, from numbers, categories, dates and gaps."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = self._features(X, reset=True)
        data = from_arrays(X, self._labels(X, y, dtype=np.float64))
        return self._train(data, sample_weight, _FOR_NUMBERS)

    def predict(self, X: Any) -> np.ndarray:
        X = self._known_features(X)
        return self.model_.predict(X)

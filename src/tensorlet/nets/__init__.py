"""Feed-forward networks from tables."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tensorlet.nets.estimators import MLPClassifier, MLPRegressor

__all__ = ["MLPClassifier", "MLPRegressor"]


def __getattr__(name: str) -> Any:
    """The estimators load at first use, since nothing else needs scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from tensorlet.nets import estimators
    except ModuleNotFoundError as error:
        error.add_note(f"{name} needs scikit-learn: pip install 'tensorlet[sklearn]'")
        raise
    return getattr(estimators, name)

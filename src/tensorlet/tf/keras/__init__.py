"""`tf.keras`."""

from .._namespace import missing_names as _missing_names

__version__ = "2.2.4-tf"

_SUBMODULES = """activations backend callbacks constraints datasets initializers layers losses
    metrics models optimizers preprocessing regularizers utils"""

__getattr__ = _missing_names(
    __name__, _SUBMODULES.split(), members={"models": "Model Sequential", "layers": "Input"}
)

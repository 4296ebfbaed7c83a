"""`tf.keras.models`."""

from ..._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__,
    members={
        "model": "Model",
        "sequential": "Sequential",
        "configs": "clone_model model_from_json model_from_config=deserialize",
        "hdf5": "load_model save_model",
    },
)

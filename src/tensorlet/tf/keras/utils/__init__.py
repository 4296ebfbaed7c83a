"""`tf.keras.utils`."""

from ..._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__,
    ["data_utils", "generic_utils", "np_utils"],
    members={
        "data_utils": "Sequence get_file",
        "generic_utils": """Progbar custom_object_scope CustomObjectScope get_custom_objects
            serialize_keras_object deserialize_keras_object""",
        "np_utils": "to_categorical normalize",
    },
)

"""`tf.keras.utils.generic_utils`."""

from ..objects import (
    custom_object_scope,
    deserialize_keras_object,
    get_custom_objects,
    serialize_keras_object,
)
from .progress import Progbar

CustomObjectScope = custom_object_scope

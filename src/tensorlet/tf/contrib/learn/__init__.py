"""`tf.contrib.learn`, without its estimators."""

from ..._namespace import missing_names as _missing_names

__getattr__ = _missing_names(__name__, ["datasets", "preprocessing"], views=["python"])

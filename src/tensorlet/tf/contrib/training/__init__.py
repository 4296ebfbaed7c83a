"""`tf.contrib.training`."""

from ..._namespace import missing_names as _missing_names

__getattr__ = _missing_names(
    __name__, members={"hparam": "HParams", "steps": "create_train_op"}, views=["python"]
)

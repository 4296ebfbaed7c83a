"""`tf.keras.datasets`. Files are kept where Keras keeps them, in `~/.keras/datasets`."""

from ..._namespace import missing_names as _missing_names

_ORIGIN = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"

__getattr__ = _missing_names(
    __name__, ["boston_housing", "cifar10", "fashion_mnist", "imdb", "mnist"]
)

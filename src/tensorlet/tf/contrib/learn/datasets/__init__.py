"""`tf.contrib.learn.datasets`."""

from typing import Any

from ...._namespace import missing_names as _missing_names
from . import base, mnist


def load_dataset(name: str, size: str = "small", test_with_fake_data: bool = False) -> Any:
    if name != "mnist":
        raise NotImplementedError(f"Tensorlet has no data set {name!r}, only 'mnist'.")
    return mnist.load_mnist()


__getattr__ = _missing_names(__name__, ["mnist_model"])

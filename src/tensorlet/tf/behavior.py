"""The switches that make TensorFlow 2 behave as TensorFlow 1, which is all that Tensorlet does."""

from .variables import disable_resource_variables


def disable_v2_behavior() -> None:
    disable_resource_variables()


def disable_eager_execution() -> None:
    """Ops always build a graph."""


def disable_control_flow_v2() -> None:
    """Conditionals and loops have one form, with TensorFlow 1's results."""


def disable_tensor_equality() -> None:
    """`==` always compares tensors by identity."""


def disable_v2_tensorshape() -> None:
    """A shape's items are always `Dimension`s."""


def executing_eagerly() -> bool:
    return False


def control_flow_v2_enabled() -> bool:
    return False

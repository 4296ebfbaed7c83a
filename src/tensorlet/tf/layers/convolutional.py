"""Convolutions: plain, transposed, depthwise and separable."""

from typing import Any

from tensorlet import tf
from tensorlet.graph.tensor import Tensor

from .calls import InputSpec
from .declared import known_size
from .spatial import Spatial, padding_among


class Conv(Spatial):
    filters: Any
    kernel_size: Any
    strides: Any = 1
    padding: str = "valid"
    data_format: Any = None
    dilation_rate: Any = 1
    activation: Any = None
    use_bias: bool = True
    kernel_initializer: Any = "glorot_uniform"
    bias_initializer: Any = "zeros"
    kernel_regularizer: Any = None
    bias_regularizer: Any = None
    activity_regularizer: Any = None
    kernel_constraint: Any = None
    bias_constraint: Any = None

    def settle(self) -> None:
        super().settle()
        self.filters = None if self.filters is None else int(self.filters)
        self.kernel_size = self.per_axis("kernel_size")
        self.strides = self.per_axis("strides")
        self.dilation_rate = self.per_axis("dilation_rate")
        allowed = ("valid", "same", "causal") if self.rank == 1 else ("valid", "same")
        self.padding = padding_among(self.padding, *allowed)

    def build(self, input_shape: Any) -> None:
        channels = known_size(self, input_shape, self.channel_axis)
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={self.channel_axis: channels})
        self.add_kernels(channels)
        biases = self.output_channels(channels)
        self.bias = self.weight("bias", [biases]) if self.use_bias else None
        self.built = True

    def add_kernels(self, channels: int) -> None:
        self.kernel = self.weight("kernel", [*self.kernel_size, channels, self.filters])

    def output_channels(self, channels: int) -> int:
        return self.filters

    def call(self, inputs: Any) -> Tensor:
        if self.padding == "causal":
            before = self.dilation_rate[0] * (self.kernel_size[0] - 1)
            inputs = tf.pad(inputs, self.arranged([0, 0], [[before, 0]], [0, 0]))
        outputs = self.convolve(inputs, "SAME" if self.padding == "same" else "VALID")
        if self.use_bias:
            outputs = tf.nn.bias_add(outputs, self.bias, self.layout())
        return outputs if self.activation is None else self.activation(outputs)

    def convolve(self, x: Tensor, padding: str) -> Tensor:
        if max(self.dilation_rate) > 1:
            return tf.nn.convolution(
                x, self.kernel, padding, self.strides, self.dilation_rate, data_format=self.layout()
            )
        if not self._inbound_nodes:
            x.graph.node_count += 1  # TensorFlow keeps the dilation rate in a constant
        strides = self.strides[0] if self.rank == 1 else self.arranged(1, self.strides, 1)
        convolve = getattr(tf.nn, f"conv{self.rank}d")
        return convolve(x, self.kernel, strides, padding, data_format=self.layout())


class Conv1D(Conv):
    rank = 1
    data_format = "channels_last"


class Conv2D(Conv):
    rank = 2


class Conv3D(Conv):
    rank = 3


class ConvTranspose(Conv):
    arguments: tuple[str, ...] = (
        *Conv.arguments[:4],
        "output_padding",
        *Conv.arguments[4:],
    )
    output_padding: Any = None

    def settle(self) -> None:
        super().settle()
        if self.output_padding is not None:
            self.output_padding = self.per_axis("output_padding")
            if any(p >= s for p, s in zip(self.output_padding, self.strides, strict=True)):
                raise ValueError(f"output_padding must be less than the strides {self.strides}.")

    def add_kernels(self, channels: int) -> None:
        self.kernel = self.weight("kernel", [*self.kernel_size, self.filters, channels])

    def _grown(self, sizes: list[Any]) -> list[Any]:
        return [None if size is None else self._length(size, i) for i, size in enumerate(sizes)]

    def _length(self, size: Any, axis: int) -> Any:
        stride = self.strides[axis]
        window = (self.kernel_size[axis] - 1) * self.dilation_rate[axis] + 1
        if self.output_padding is not None:
            cut = window // 2 * 2 if self.padding == "same" else 0
            return (size - 1) * stride + window - cut + self.output_padding[axis]
        return size * stride if self.padding == "same" else size * stride + max(window - stride, 0)

    def convolve(self, x: Tensor, padding: str) -> Tensor:
        shape = tf.shape(x)
        batch, *sizes = [shape[axis] for axis in (0, *self.spatial_axes)]
        target = tf.stack(self.arranged(batch, self._grown(sizes), self.filters))
        if self.rank == 2 and max(self.dilation_rate) > 1:
            y = self._dilated(x, target, padding)
        else:
            transpose = getattr(tf.nn, f"conv{self.rank}d_transpose")
            strides = self.arranged(1, self.strides, 1)
            y = transpose(x, self.kernel, target, strides, padding, data_format=self.layout())
        x.graph.node_count += 4  # TensorFlow works out the batch size twice
        known = [x.shape[axis].value for axis in self.spatial_axes]
        y.set_shape(self.arranged(x.shape[0], self._grown(known), self.filters))
        return y

    def _dilated(self, x: Tensor, target: Tensor, padding: str) -> Tensor:
        if max(self.strides) > 1:
            raise ValueError("A transposed convolution cannot have both strides and dilation.")
        rates = self.arranged(1, self.dilation_rate, 1)
        return tf.nn.conv2d_transpose(
            x, self.kernel, target, [1] * 4, padding, self.layout(), dilations=rates
        )


class Conv2DTranspose(ConvTranspose):
    rank = 2


class Conv3DTranspose(ConvTranspose):
    arguments = tuple(name for name in ConvTranspose.arguments if name != "dilation_rate")
    rank = 3


class SeparableConv(Conv):
    filters: Any
    kernel_size: Any
    strides: Any
    padding: str
    data_format: Any
    dilation_rate: Any
    depth_multiplier: int = 1
    activation: Any
    use_bias: bool
    depthwise_initializer: Any = "glorot_uniform"
    pointwise_initializer: Any = "glorot_uniform"
    bias_initializer: Any
    depthwise_regularizer: Any = None
    pointwise_regularizer: Any = None
    bias_regularizer: Any
    activity_regularizer: Any
    depthwise_constraint: Any = None
    pointwise_constraint: Any = None
    bias_constraint: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Keras' configs list these, though there is no such kernel.
        unused = "kernel_initializer", "kernel_regularizer", "kernel_constraint"
        super().__init__(*args, **{key: x for key, x in kwargs.items() if key not in unused})

    def add_kernels(self, channels: int) -> None:
        shape = [*self.kernel_size, channels, self.depth_multiplier]
        self.depthwise_kernel = self.weight("depthwise_kernel", shape, "depthwise")
        if self.filters is not None:
            shape = [*[1] * self.rank, channels * self.depth_multiplier, self.filters]
            self.pointwise_kernel = self.weight("pointwise_kernel", shape, "pointwise")

    def convolve(self, x: Tensor, padding: str) -> Tensor:
        kernels: list[Any] = [self.depthwise_kernel, self.pointwise_kernel]
        strides = self.strides
        rate = self.dilation_rate
        axis = self.spatial_axes[0]
        if self.rank == 1:
            x = tf.expand_dims(x, axis)
            kernels = [tf.expand_dims(k, 0) for k in kernels]
            strides = strides * 2
            rate = (1, *rate)
        y = tf.nn.separable_conv2d(
            x, *kernels, self.arranged(1, strides, 1), padding, rate, data_format=self.layout(2)
        )
        return tf.squeeze(y, [axis]) if self.rank == 1 else y


class SeparableConv1D(SeparableConv):
    rank = 1


class SeparableConv2D(SeparableConv):
    rank = 2


class DepthwiseConv2D(SeparableConv):
    arguments = (
        *("kernel_size", "strides", "padding", "depth_multiplier", "data_format", "activation"),
        *("use_bias", "depthwise_initializer", "bias_initializer", "depthwise_regularizer"),
        *("bias_regularizer", "activity_regularizer", "depthwise_constraint", "bias_constraint"),
        "dilation_rate",
    )
    rank = 2
    filters = None

    def output_channels(self, channels: int) -> int:
        return channels * self.depth_multiplier

    def convolve(self, x: Tensor, padding: str) -> Tensor:
        strides = self.arranged(1, self.strides, 1)
        kernel = self.depthwise_kernel
        return tf.nn.depthwise_conv2d(
            x, kernel, strides, padding, self.dilation_rate, data_format=self.layout()
        )

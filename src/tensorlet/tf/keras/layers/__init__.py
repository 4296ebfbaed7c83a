"""`tf.keras.layers`."""

from ..._namespace import missing_names as _missing_names


def _ranks(pattern: str, ranks: str = "123") -> str:
    return " ".join(pattern.replace("#", f"{rank}D") for rank in ranks) + " "


_MEMBERS = {
    "base": "Layer",
    "calls": "InputSpec",
    "inputs": "Input InputLayer",
    "core": "Dense Embedding Masking ActivityRegularization",
    "convolutional": _ranks("Conv# Convolution#=Conv#")
    + _ranks("Conv#Transpose Convolution#Transpose=Conv#Transpose", "23")
    + _ranks("SeparableConv# SeparableConvolution#=SeparableConv#", "12")
    + "DepthwiseConv2D",
    "pooling": _ranks("MaxPooling# MaxPool#=MaxPooling# AveragePooling# AvgPool#=AveragePooling#")
    + _ranks("GlobalMaxPooling# GlobalMaxPool#=GlobalMaxPooling#")
    + _ranks("GlobalAveragePooling# GlobalAvgPool#=GlobalAveragePooling#"),
    "noise": _ranks("SpatialDropout#") + "Dropout GaussianNoise GaussianDropout AlphaDropout",
    "normalization": "BatchNormalization LayerNormalization",
    "merging": """Add Subtract Multiply Maximum Minimum Average Concatenate Dot
        add subtract multiply maximum minimum average concatenate dot""",
    "nonlinear": "Activation LeakyReLU ELU ThresholdedReLU Softmax ReLU PReLU",
    "reshaping": _ranks("ZeroPadding# Cropping# UpSampling#")
    + "Flatten Reshape Permute RepeatVector",
    "lambdas": "Lambda",
    "step_cells": "SimpleRNNCell GRUCell LSTMCell StackedRNNCells AbstractRNNCell",
    "recurrent": "RNN SimpleRNN GRU LSTM",
    "wrapping": "Wrapper TimeDistributed Bidirectional",
}

__getattr__ = _missing_names(
    __name__,
    members={f"tensorlet.tf.layers.{module}": names for module, names in _MEMBERS.items()}
    | {"tensorlet.tf.keras.models.configs": "serialize deserialize"},
)

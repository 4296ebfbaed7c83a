"""Signatures: the named inputs and outputs by which a SavedModel is served."""

from collections.abc import Mapping
from typing import Any

from tensorlet.formats import messages
from tensorlet.graph.dtypes import float32, string

from . import signature_constants as names
from .utils import build_tensor_info

__all__ = [
    "build_signature_def",
    "classification_signature_def",
    "is_valid_signature",
    "predict_signature_def",
    "regression_signature_def",
]

# The outputs that each method may have, with their types. Both take serialized examples.
_OUTPUTS = {
    names.REGRESS_METHOD_NAME: {names.REGRESS_OUTPUTS: float32},
    names.CLASSIFY_METHOD_NAME: {
        names.CLASSIFY_OUTPUT_CLASSES: string,
        names.CLASSIFY_OUTPUT_SCORES: float32,
    },
}


def build_signature_def(
    inputs: Mapping[str, messages.Message] | None = None,
    outputs: Mapping[str, messages.Message] | None = None,
    method_name: str | None = None,
) -> messages.Message:
    return messages.SignatureDef(inputs=inputs, outputs=outputs, method_name=method_name)


def is_valid_signature(signature_def: messages.Message) -> bool:
    if signature_def is None or not signature_def.inputs or not signature_def.outputs:
        return False
    if signature_def.method_name not in _OUTPUTS:
        return signature_def.method_name == names.PREDICT_METHOD_NAME
    inputs = {key: info.dtype for key, info in signature_def.inputs.items()}
    allowed = _OUTPUTS[signature_def.method_name]
    return inputs == {names.CLASSIFY_INPUTS: string} and all(
        allowed.get(key) == info.dtype for key, info in signature_def.outputs.items()
    )


def _signature(
    inputs: Mapping[str, Any] | None, outputs: Mapping[str, Any] | None, method: str
) -> messages.Message:
    infos = [
        {key: build_tensor_info(x) for key, x in (tensors or {}).items() if x is not None}
        for tensors in (inputs, outputs)
    ]
    signature = build_signature_def(infos[0], infos[1], method)
    if not is_valid_signature(signature):
        types = f": a string tensor, and {_OUTPUTS[method]}" if method in _OUTPUTS else ""
        raise ValueError(f"A signature for {method} needs inputs and outputs{types}.")
    return signature


def predict_signature_def(
    inputs: Mapping[str, Any], outputs: Mapping[str, Any]
) -> messages.Message:
    return _signature(inputs, outputs, names.PREDICT_METHOD_NAME)


def regression_signature_def(examples: Any, predictions: Any) -> messages.Message:
    inputs = {names.REGRESS_INPUTS: examples}
    outputs = {names.REGRESS_OUTPUTS: predictions}
    return _signature(inputs, outputs, names.REGRESS_METHOD_NAME)


def classification_signature_def(examples: Any, classes: Any, scores: Any) -> messages.Message:
    outputs = {names.CLASSIFY_OUTPUT_CLASSES: classes, names.CLASSIFY_OUTPUT_SCORES: scores}
    return _signature({names.CLASSIFY_INPUTS: examples}, outputs, names.CLASSIFY_METHOD_NAME)

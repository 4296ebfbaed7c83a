"""The table that `Model.summary` prints."""

from collections.abc import Iterator
from typing import Any

from tensorlet.graph.tensor import Tensor

from ...layers.calls import history_of
from ..backend import count_params
from .wiring import operands


def _row(fields: list[Any], ends: list[int]) -> str:
    line = ""
    for field, end in zip(fields, ends, strict=False):
        line = ((line[:-1] + " " if line else "") + str(field))[:end].ljust(end)
    return line


def _sources(wiring: Any, layer: Any) -> list[str]:
    nodes = [node for node in layer._inbound_nodes if wiring.parents.get(node)]
    given: list[Tensor] = [x for node in nodes for x in operands(node)]
    return [
        f"{h.layer.name}[{h.node_index}][{h.tensor_index}]" for h in map(history_of, given) if h
    ]


def _is_chain(wiring: Any) -> bool:
    parents = [parent for found in wiring.parents.values() for parent in found]
    is_single = all(len(found) <= 1 for found in wiring.parents.values())
    return is_single and len(set(parents)) == len(parents) == len(wiring.layers) - 1


def lines_of(model: Any, width: int | None, positions: Any) -> Iterator[str]:
    wiring = model._wiring
    is_chain = wiring is None or hasattr(model, "add") or _is_chain(wiring)
    width = width or (65 if is_chain else 98)
    ends = positions or ([0.45, 0.85, 1.0] if is_chain else [0.33, 0.55, 0.67, 1.0])
    ends = [int(width * end) for end in ends] if ends[-1] <= 1 else ends
    yield from (f'Model: "{model.name}"', "_" * width)
    yield _row(["Layer (type)", "Output Shape", "Param #", "Connected to"], ends)
    for index, layer in enumerate(model.layers):
        yield ("_" if index else "=") * width
        shape = getattr(layer, "output_shape", "multiple") if wiring else "multiple"
        shape = [shape] if type(layer).__name__ == "InputLayer" else shape
        first, *others = ([] if is_chain else _sources(wiring, layer)) or [""]
        count = sum(map(count_params, layer.weights))
        yield _row([f"{layer.name} ({type(layer).__name__})", shape, count, first], ends)
        yield from (_row(["", "", "", source], ends) for source in others)
    trainable = sum(map(count_params, model.trainable_weights))
    frozen = sum(map(count_params, model.non_trainable_weights))
    yield from ("=" * width, f"Total params: {trainable + frozen:,}")
    yield from (f"Trainable params: {trainable:,}", f"Non-trainable params: {frozen:,}")
    yield "_" * width

"""Models as the dictionaries and JSON that Keras writes."""

import json
from typing import Any

from tensorlet import tf
from tensorlet.graph import nest

from ...layers.inputs import InputLayer
from .. import __version__, layers, objects
from .network import Network

serialize = objects.serialize_keras_object


def deserialize(config: dict[str, Any], custom_objects: Any = None) -> Any:
    name = config["class_name"]
    home = tf.keras.models if name in ("Model", "Sequential") else layers
    known = {name: getattr(home, name, None)}
    return objects.deserialize_keras_object(config, known, custom_objects, "layer")


def _plain(value: Any) -> Any:
    if isinstance(value, tf.TensorShape):
        return value.as_list()
    if isinstance(value, tf.Dimension):
        return value.value
    if isinstance(value, tf.DType):
        return value.name
    return value.tolist() if hasattr(value, "tolist") else serialize(value)


def as_json(config: Any, **options: Any) -> str:
    return json.dumps(config, default=_plain, **options)


def described(model: Any) -> dict[str, Any]:
    return serialize(model) | {"keras_version": __version__, "backend": "tensorflow"}


def model_from_json(json_string: str, custom_objects: Any = None) -> Any:
    return deserialize(json.loads(json_string), custom_objects)


def clone_model(model: Any) -> Any:
    """The same layers, with new weights."""
    return type(model).from_config(
        model.get_config(), {type(x).__name__: type(x) for x in model.layers}
    )


def _first_call(layer: Any) -> int:
    """Where a config starts to count a layer's calls. A model's call 0 is what defines it."""
    return 1 if isinstance(layer, Network) else 0


def config_of(model: Network) -> dict[str, Any]:
    if (wiring := model._wiring) is None:
        raise NotImplementedError(
            f"{type(model).__name__} is defined by its code, so it has no config to save. "
            "Use `save_weights`."
        )
    calls = {x: [n for n in x._inbound_nodes if n in wiring.parents] for x in wiring.layers}

    def place(x: Any) -> list[Any]:
        layer, node_index, tensor_index = x._keras_history
        number = _first_call(layer) + calls[layer].index(layer._inbound_nodes[node_index])
        return [layer.name, number, tensor_index]

    def entry(layer: Any) -> dict[str, Any]:
        nodes = [] if isinstance(layer, InputLayer) else calls[layer]
        inbound = [[[*place(x), n.arguments] for x in nest.flatten(n.input_tensors)] for n in nodes]
        return {"name": layer.name, **serialize(layer), "inbound_nodes": inbound}

    return {
        "name": model.name,
        "layers": list(map(entry, wiring.layers)),
        "input_layers": list(map(place, model.inputs)),
        "output_layers": list(map(place, model.outputs)),
    }


def _places(listed: Any) -> list[Any]:
    items = nest.children(listed)
    return [items] if isinstance(items[0], str) else [x for item in items for x in _places(item)]


def rewired(config: dict[str, Any], custom_objects: Any) -> tuple[list[Any], list[Any]]:
    """Makes and calls the layers, and returns the model's inputs and outputs."""
    made: dict[tuple[str, int], list[Any]] = {}
    waiting = []
    for entry in config["layers"]:
        layer = deserialize(entry, custom_objects)
        name = entry["name"]
        if isinstance(layer, InputLayer):
            made[name, 0] = [layer.output]
        for number, call in enumerate(entry["inbound_nodes"], _first_call(layer)):
            waiting.append((layer, (name, number), _places(call)))

    def tensors(places: list[Any]) -> list[Any]:
        return [made[name, number][index] for name, number, index, *_ in places]

    while waiting:
        ready = next((x for x in waiting if all((p[0], p[1]) in made for p in x[2])), None)
        if ready is None:
            raise ValueError(f"The config gives layer {waiting[0][0].name} an unknown input.")
        waiting.remove(ready)
        layer, key, places = ready
        inputs = tensors(places)
        options = places[0][3] if len(places[0]) > 3 else {}
        made[key] = nest.flatten(layer(inputs if len(inputs) > 1 else inputs[0], **options))
    return tensors(_places(config["input_layers"])), tensors(_places(config["output_layers"]))

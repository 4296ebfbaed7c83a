"""How Keras names functions and objects in a config, and finds them again."""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_custom_objects: dict[str, Any] = {}


def get_custom_objects() -> dict[str, Any]:
    return _custom_objects


@contextmanager
def custom_object_scope(*tables: Mapping[str, Any] | None) -> Iterator[None]:
    before = dict(_custom_objects)
    for table in tables:
        _custom_objects.update(table or {})
    try:
        yield
    finally:
        _custom_objects.clear()
        _custom_objects.update(before)


def serialize_keras_object(instance: Any) -> Any:
    if instance is None:
        return None
    if hasattr(instance, "get_config") and not isinstance(instance, type):
        return {"class_name": type(instance).__name__, "config": instance.get_config()}
    if hasattr(instance, "__name__"):
        return instance.__name__
    raise ValueError(f"Cannot serialize {instance!r}: it has neither `get_config` nor a name.")


def deserialize_keras_object(
    identifier: Any,
    module_objects: Mapping[str, Any] | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    printable_module_name: str = "object",
) -> Any:
    """The object for a name, or for a dictionary of `class_name` and `config`."""
    if identifier is None:
        return None
    is_name = isinstance(identifier, str)
    if not is_name and not (
        isinstance(identifier, Mapping) and {"class_name", "config"} <= identifier.keys()
    ):
        raise ValueError(f"Could not interpret {identifier!r} as a {printable_module_name}.")
    name = identifier if is_name else identifier["class_name"]
    with custom_object_scope(custom_objects):
        found = _custom_objects.get(name) or (module_objects or {}).get(name)
        if not callable(found):
            raise ValueError(f"Unknown {printable_module_name}: {name}")
        if is_name:
            return found() if isinstance(found, type) else found
        config = dict(identifier["config"])
        if not hasattr(found, "from_config"):
            return found(**config)
        if "custom_objects" in inspect.signature(found.from_config).parameters:
            return found.from_config(config, custom_objects=dict(_custom_objects))
        return found.from_config(config)


def find(identifier: Any, known: Mapping[str, Any], kind: str) -> Any:
    """What the `get` of a module does: whatever can be called is taken as it is."""
    if callable(identifier):
        return identifier
    return deserialize_keras_object(identifier, known, printable_module_name=kind)

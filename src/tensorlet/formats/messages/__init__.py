"""TensorFlow's protobuf messages: `messages.GraphDef`, `messages.Summary.Value` and so on.

    parse(cls, data), parse_text(cls, text)    a message; both raise `errors.Corrupt`
    as_text(message)                           the text format, as bytes

Importing this package is free. Protobuf loads when one of those names is first used, so
annotations say `messages.Message`.
"""

import importlib
from typing import Any

from .declarations import MESSAGES

Message = Any


def __getattr__(name: str) -> Any:
    if name not in MESSAGES and name not in ("parse", "parse_text", "as_text"):
        raise AttributeError(f"There is no message named {name}.")
    classes = importlib.import_module(".classes", __name__)
    globals()[name] = classes.message_class(name) if name in MESSAGES else getattr(classes, name)
    return globals()[name]

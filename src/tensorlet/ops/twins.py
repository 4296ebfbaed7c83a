"""Makes each op for ref variables serve resource variables too, under another type name."""

import re
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from tensorlet.graph import dtypes, signature
from tensorlet.graph.operation import LoweredOp, origin
from tensorlet.graph.shapes import StaticShape

from . import resources

Kind = TypeVar("Kind", bound=type["OnVariables"])


class OnVariables(LoweredOp, own=True):
    """An op for ref variables. Given a resource variable, `build` makes its twin for those."""

    twin: ClassVar[type["OnVariables"] | None] = None
    # The attribute that holds the variables' dtype.
    element_attr: ClassVar[str] = "T"

    @classmethod
    def build(cls, *arguments: Any, name: str | None = None, **attrs: Any) -> Any:
        first = getattr(arguments[0], "handle", arguments[0])
        if cls.twin is None or getattr(first, "dtype", None) is not dtypes.resource:
            return super().build(*arguments, name=name, **attrs)
        slots = signature.parse(cls.twin.signature)[0]
        inputs = [
            getattr(x, "handle", x) if slot.is_ref else x
            for slot, x in zip(slots, arguments, strict=True)
        ]
        if cls.twin.element_attr:
            attrs[cls.twin.element_attr] = origin(first).op.attrs["dtype"]
        return cls.twin.build(*inputs, name=name, **attrs)

    @property
    def input_shapes(self) -> list[StaticShape]:
        """For a handle, this has the shape of its variable."""
        return [resources.value_shape(x, self.attrs.get(self.element_attr)) for x in self.inputs]


def on_resources(name: str, element_attr: str = "T", **changes: Any) -> Callable[[Kind], Kind]:
    """Derives the op type `name`, which does the same to resource variables.

    It has no output where the original gives its variable, and its `T` is named `element_attr`.
    """

    def derive(kind: Kind) -> Kind:
        form, gives_variable = re.subn(r"-> &T", "->", kind.signature)
        form = re.sub(r"\bT\b", element_attr, re.sub(r"&\w+", "&resource", form))

        def infer(self: Any) -> Any:
            shape = kind.infer(self)
            return [] if gives_variable else shape

        members = {
            "__module__": kind.__module__,
            "signature": form,
            "allowed": {element_attr if x == "T" else x: kind.allowed[x] for x in kind.allowed},
            "element_attr": element_attr,
            "infer": infer,
            "twin": None,
        }
        kind.twin = type(name, (kind,), members | changes)
        return kind

    return derive

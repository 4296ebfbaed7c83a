"""`HParams`: named settings that keep their types."""

import json
import numbers
import re
from typing import Any, Self, cast

_ASSIGNMENT = re.compile(
    r"\s*([A-Za-z][\w.]*)(?:\[(\d+)\])?\s*=\s*(?:\[([^\]]*)\]|([^,\[]*))(?:,|$)"
)
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


class HParams:
    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        if hparam_def is not None:
            raise NotImplementedError("Tensorlet does not implement `hparam_def` in HParams.")
        self._types: dict[str, tuple[type, bool]] = {}
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        is_list = isinstance(value, list | tuple)
        if getattr(self, name, None) is not None:
            raise ValueError(f"Hyperparameter name is reserved: {name}")
        if is_list and not value:
            raise ValueError(f"Multi-valued hyperparameters cannot be empty: {name}")
        self._types[name] = type(value[0] if is_list else value), is_list
        setattr(self, name, value)

    def set_hparam(self, name: str, value: Any) -> None:
        is_list = self._types[name][1]
        if is_list != isinstance(value, list):
            raise ValueError(f"{name} must {'' if is_list else 'not '}be a list.")
        fitted = [self._fitted(name, x) for x in value] if is_list else self._fitted(name, value)
        setattr(self, name, fitted)

    def _fitted(self, name: str, value: Any) -> Any:
        kind = self._types[name][0]
        if kind is type(None):
            return value
        wanted: Any = {float: numbers.Real, int: numbers.Integral, str: str | bytes}.get(kind, kind)
        if not isinstance(value, wanted) or isinstance(value, bool) != (kind is bool):
            raise ValueError(f"{name} is of type {kind.__name__}, so it cannot be {value!r}.")
        return cast(Any, kind)(value) if kind in (int, float) else value

    def del_hparam(self, name: str) -> None:
        if self._types.pop(name, None):
            delattr(self, name)

    def parse(self, values: str) -> Self:
        """Reads `name=value,list=[1,2],list[0]=3`."""
        position = 0
        while position < len(values):
            match = _ASSIGNMENT.match(values, position)
            if not match or match[1] not in self._types:
                raise ValueError(f"Unknown or malformed hyperparameter: {values[position:]}")
            name, index, items, text = match.groups()
            position = match.end()
            if items is not None:
                value: Any = [self._parsed(name, item) for item in re.split("[ ,]", items) if item]
            elif index is not None:
                value = list(getattr(self, name))
                value[int(index)] = self._parsed(name, text)
            else:
                value = self._parsed(name, text)
            self.set_hparam(name, value)
        return self

    def _parsed(self, name: str, text: str) -> Any:
        kind = self._types[name][0]
        try:
            return _TRUTHS[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError, TypeError):
            raise ValueError(f"Could not parse {text!r} as a {kind.__name__} for {name}.") from None

    def override_from_dict(self, values_dict: dict[str, Any]) -> Self:
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    set_from_map = override_from_dict

    def parse_json(self, values_json: str) -> Self:
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: Any = None, separators: Any = None, sort_keys: bool = False) -> str:
        plain = {name: value for name, value in self.values().items() if not callable(value)}
        return json.dumps(plain, indent=indent, separators=separators, sort_keys=sort_keys)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._types}

    def get(self, key: str, default: Any = None) -> Any:
        return self.values().get(key, default)

    def __contains__(self, key: str) -> bool:
        return key in self._types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in sorted(self.values().items()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"

"""Keras' settings, which hold for the whole process."""

from typing import Any

import numpy as np

_settings: dict[str, Any] = {"epsilon": 1e-7, "floatx": "float32"}


def epsilon() -> float:
    return _settings["epsilon"]


def set_epsilon(value: float) -> None:
    _settings["epsilon"] = value


def floatx() -> str:
    return _settings["floatx"]


def set_floatx(value: str) -> None:
    if value not in ("float16", "float32", "float64"):
        raise ValueError(f"Unknown floatx type: {value}")
    _settings["floatx"] = str(value)


def cast_to_floatx(x: Any) -> np.ndarray:
    return np.asarray(x, floatx())


def image_data_format() -> str:
    return "channels_last"


def is_channels_first(data_format: str | None) -> bool:
    if data_format not in (None, "channels_first", "channels_last"):
        raise ValueError(f"Unknown data_format: {data_format}")
    return data_format == "channels_first"


def set_image_data_format(data_format: str) -> None:
    if data_format != image_data_format():
        raise NotImplementedError(
            f"Tensorlet cannot make {data_format!r} the default. Give each layer its `data_format`."
        )

"""What the layers over sequences, images and volumes share."""

from typing import Any

from tensorlet import tf

from .calls import InputSpec
from .declared import Declared


class Spatial(Declared):
    """Its inputs have a batch axis, `rank` spatial axes, and channels before or after those."""

    arguments: tuple[str, ...] = ()
    rank: int
    data_format: Any = None

    def settle(self) -> None:
        self.data_format = (self.data_format or tf.keras.backend.image_data_format()).lower()
        if self.data_format not in ("channels_first", "channels_last"):
            raise ValueError(
                f"data_format must be channels_first or channels_last, not {self.data_format!r}."
            )
        self.input_spec = InputSpec(ndim=self.rank + 2)

    @property
    def channel_axis(self) -> int:
        return 1 if self.data_format == "channels_first" else -1

    @property
    def spatial_axes(self) -> list[int]:
        return [axis + (2 if self.channel_axis == 1 else 1) for axis in range(self.rank)]

    def layout(self, rank: int | None = None) -> str:
        """Such as NHWC."""
        return "".join(self.arranged("N", "DHW"[-(rank or self.rank) :], "C"))

    def arranged(self, batch: Any, spatial: Any, channels: Any) -> list[Any]:
        if self.channel_axis == 1:
            return [batch, channels, *spatial]
        return [batch, *spatial, channels]

    def per_axis(self, name: str) -> tuple[int, ...]:
        return repeated(getattr(self, name), self.rank, name)


def repeated(value: Any, count: int, name: str) -> tuple[int, ...]:
    try:
        sizes = tuple(map(int, value)) if hasattr(value, "__len__") else (int(value),) * count
    except (TypeError, ValueError):
        sizes = ()
    if len(sizes) != count:
        raise ValueError(f"`{name}` must be an integer or {count} of them, not {value!r}.")
    return sizes


def padding_among(padding: str, *allowed: str) -> str:
    if padding.lower() not in allowed:
        raise ValueError(f"`padding` must be {' or '.join(allowed)}, not {padding!r}.")
    return padding.lower()

"""The checksum of TensorFlow's files: CRC32C, masked."""

from typing import Any

from google_crc32c import extend, value

__all__ = ["extend", "mask", "masked"]

_MASK_DELTA = 0xA282EAD8


def mask(crc: int) -> int:
    """What is stored for a running value, which starts at 0 and grows by `extend(crc, data)`."""
    return ((crc >> 15 | crc << 17) + _MASK_DELTA) & 0xFFFFFFFF


def masked(data: Any) -> int:
    """What is stored for `data`, which is any C-contiguous buffer and is not copied."""
    return mask(value(data))

"""Image files, by way of Pillow."""

import io
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from PIL import Image, ImageSequence

from tensorlet.graph import dtypes, shapes
from tensorlet.graph.attributes import OneOf
from tensorlet.graph.operation import HostOp, Resources
from tensorlet.graph.shapes import StaticShape

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_FORMATS = "JPEG", "PNG", "GIF", "BMP"
_JPEG_CHANNELS = {"": (1, 3), "grayscale": (1,), "rgb": (3,)}


def _own_mode(image: Any) -> str:
    """The nearest of the modes that TensorFlow has."""
    if image.mode in ("1", "I;16"):
        return "L"
    mode = image.mode if image.mode in _MODES.values() else "RGB"
    return "RGBA" if mode == "RGB" and "transparency" in image.info else mode


class DecodeBmp(HostOp):
    """As in TensorFlow, each decoder reads all the formats."""

    signature = "contents: string -> uint8"
    attributes: ClassVar[Mapping[str, Any]] = {"channels": 0}

    def infer(self) -> StaticShape:
        shapes.with_rank(self.inputs[0].static_shape, 0)
        if self.attrs["channels"] not in range(5):
            raise ValueError("channels must be from 0 to 4")
        return None, None, self.attrs["channels"] or None

    def pixels(self, image: Any) -> np.ndarray:
        ratio = self.attrs.get("ratio", 1)
        if ratio not in (1, 2, 4, 8):
            raise ValueError(f"ratio must be 1, 2, 4 or 8, not {ratio}")
        # Not rounded: Pillow divides by these sizes to find the ratio again.
        image.draft(None, (image.width / ratio, image.height / ratio))
        mode = _MODES.get(self.attrs["channels"]) or _own_mode(image)
        if image.mode == "I;16":
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return np.atleast_3d(np.asarray(image.convert(mode)))

    def compute(self, resources: Resources, contents: np.ndarray) -> list[np.ndarray]:
        try:
            with Image.open(io.BytesIO(contents.item()), formats=_FORMATS) as image:
                return [self.pixels(image)]
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise ValueError(
                f"Cannot decode these {len(contents.item())} bytes as an image: {error}"
            ) from None


class DecodePng(DecodeBmp):
    signature = "contents: string -> dtype"
    allowed = {"dtype": (dtypes.uint8,)}
    attributes = {"channels": 0, "dtype": dtypes.uint8}


class DecodeJpeg(DecodeBmp):
    attributes = {
        "channels": 0,
        "ratio": 1,
        "fancy_upscaling": OneOf(True),
        "try_recover_truncated": OneOf(False),
        "acceptable_fraction": 1.0,
        "dct_method": "",
    }


class DecodeGif(DecodeBmp):
    attributes = {}

    def infer(self) -> StaticShape:
        return None, None, None, 3

    def pixels(self, image: Any) -> np.ndarray:
        return np.stack(
            [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)]
        )


class EncodePng(HostOp):
    signature = "image: T -> string"
    allowed = {"T": (dtypes.uint8,)}
    attributes: ClassVar[Mapping[str, Any]] = {"compression": -1, "T": dtypes.uint8}

    def infer(self) -> StaticShape:
        shapes.with_rank(self.inputs[0].static_shape, 3)
        return ()

    def options(self, channels: int) -> dict[str, Any]:
        level = self.attrs["compression"]
        if not -1 <= level <= 9:
            raise ValueError(f"compression must be from -1 to 9, not {level}")
        return {"format": "PNG", "compress_level": level}

    def compute(self, resources: Resources, pixels: np.ndarray) -> list[bytes]:
        if pixels.ndim != 3 or pixels.shape[2] not in _MODES or not pixels.size:
            raise ValueError(f"Shape {list(pixels.shape)} is not that of an image")
        channels = pixels.shape[2]
        image = Image.fromarray(pixels[..., 0] if channels == 1 else pixels)
        file = io.BytesIO()
        image.save(file, **self.options(channels))
        return [file.getvalue()]


class EncodeJpeg(EncodePng):
    signature = "image: uint8 -> string"
    attributes = {
        "format": "",
        "quality": 95,
        "progressive": False,
        "optimize_size": False,
        "chroma_downsampling": True,
        "density_unit": OneOf("in"),
        "x_density": 300,
        "y_density": 300,
        "xmp_metadata": OneOf(""),
    }

    def options(self, channels: int) -> dict[str, Any]:
        attrs = self.attrs
        if channels not in _JPEG_CHANNELS.get(attrs["format"], ()):
            raise ValueError(f"No JPEG has {channels} channels and the format {attrs['format']!r}")
        if not 0 <= attrs["quality"] <= 100:
            raise ValueError(f"quality must be from 0 to 100, not {attrs['quality']}")
        return {
            "format": "JPEG",
            "quality": attrs["quality"],
            "progressive": attrs["progressive"],
            "optimize": attrs["optimize_size"],
            "subsampling": 2 * attrs["chroma_downsampling"],
            "dpi": (attrs["x_density"], attrs["y_density"]),
        }

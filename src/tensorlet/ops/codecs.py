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
        image.draft(None, (image.width // ratio, image.height // ratio))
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

    def options(self) -> dict[str, Any]:
        return {"format": "PNG", "compress_level": self.attrs["compression"]}

    def compute(self, resources: Resources, pixels: np.ndarray) -> list[bytes]:
        if pixels.ndim != 3 or pixels.shape[2] not in _MODES or not pixels.size:
            raise ValueError(f"Shape {list(pixels.shape)} is not that of an image")
        file = io.BytesIO()
        Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(
            file, **self.options()
        )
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

    def options(self) -> dict[str, Any]:
        attrs = self.attrs
        options = {
            "quality": attrs["quality"],
            "progressive": attrs["progressive"],
            "optimize": attrs["optimize_size"],
        }
        return options | {
            "format": "JPEG",
            "subsampling": 2 * attrs["chroma_downsampling"],
            "dpi": (attrs["x_density"], attrs["y_density"]),
        }

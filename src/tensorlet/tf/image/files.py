"""Decoding and encoding."""

from typing import Any

from tensorlet import tf
from tensorlet.graph import errors
from tensorlet.graph.tensor import Tensor
from tensorlet.ops import codecs


def decode_jpeg(
    contents: Any,
    channels: int = 0,
    ratio: int = 1,
    fancy_upscaling: bool = True,
    try_recover_truncated: bool = False,
    acceptable_fraction: float = 1,
    dct_method: str = "",
    name: str | None = None,
) -> Tensor:
    errors.reject(
        "decode_jpeg",
        try_recover_truncated=try_recover_truncated,
        fancy_upscaling=not fancy_upscaling,
    )
    return codecs.DecodeJpeg.apply(
        contents,
        name=name,
        channels=channels or 0,
        ratio=ratio or 1,
        fancy_upscaling=fancy_upscaling,
        dct_method=dct_method,
    )


def decode_png(
    contents: Any, channels: int = 0, dtype: Any = tf.uint8, name: str | None = None
) -> Tensor:
    return codecs.DecodePng.apply(
        contents, name=name, channels=channels or 0, dtype=tf.as_dtype(dtype)
    )


def decode_bmp(contents: Any, channels: int = 0, name: str | None = None) -> Tensor:
    return codecs.DecodeBmp.apply(contents, name=name, channels=channels or 0)


def decode_gif(contents: Any, name: str | None = None) -> Tensor:
    return codecs.DecodeGif.apply(contents, name=name)


def decode_image(
    contents: Any,
    channels: int | None = None,
    dtype: Any = tf.uint8,
    name: str | None = None,
    expand_animations: bool = True,
) -> Tensor:
    with tf.name_scope(name, "decode_image", [contents]):
        is_animated = tf.equal(tf.substr(contents, 0, 3), b"GIF") & expand_animations
        image = tf.cond(
            is_animated, lambda: decode_gif(contents), lambda: decode_png(contents, channels or 0)
        )
        return tf.image.convert_image_dtype(image, dtype)


def encode_png(image: Any, compression: int = -1, name: str | None = None) -> Tensor:
    return codecs.EncodePng.apply(
        tf.convert_to_tensor(image, preferred_dtype=tf.uint8), name=name, compression=compression
    )


def encode_jpeg(
    image: Any,
    format: str = "",
    quality: int = 95,
    progressive: bool = False,
    optimize_size: bool = False,
    chroma_downsampling: bool = True,
    x_density: int = 300,
    y_density: int = 300,
    name: str | None = None,
) -> Tensor:
    return codecs.EncodeJpeg.apply(
        image,
        name=name,
        format=format,
        quality=quality,
        x_density=x_density,
        y_density=y_density,
        progressive=progressive,
        optimize_size=optimize_size,
        chroma_downsampling=chroma_downsampling,
    )

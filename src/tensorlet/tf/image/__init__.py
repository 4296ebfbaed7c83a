"""`tf.image`."""

from tensorlet.ops.spatial.rearranging import extract_image_patches

from .._namespace import missing_names as _missing_names
from .colors import *
from .geometry import *

__getattr__ = _missing_names(
    __name__,
    members={
        "files": "decode_bmp decode_gif decode_image decode_jpeg decode_png encode_jpeg encode_png",
        "measures": "image_gradients non_max_suppression psnr sobel_edges ssim total_variation",
        "regions": "crop_and_resize",
    },
)

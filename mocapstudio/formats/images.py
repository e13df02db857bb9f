"""Reading an image that is to lie on a surface."""

import io

import numpy as np
from PIL import Image, ImageOps

_LARGEST = 2048  # pixels a side; larger images are scaled down


def read_image(source: str | io.BytesIO, is_photo: bool) -> Image.Image | None:
    """As RGBA, or None if it cannot be read. A photo is turned as its camera was held."""
    try:
        with Image.open(source) as file:
            image = ImageOps.exif_transpose(file) if is_photo else file.copy()
        if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA")
        image.thumbnail((_LARGEST, _LARGEST))
        return image
    except Exception:  # Pillow's decoders raise many kinds
        return None

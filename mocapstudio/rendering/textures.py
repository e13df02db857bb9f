"""The images of props and skins, read once."""

import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mocapstudio.formats.files import located
from mocapstudio.maths.arrays import Bytes
from mocapstudio.problems import warn

MOST_KEPT = 64
_LARGEST = 2048  # pixels a side; larger images are scaled down


@dataclass(frozen=True, eq=False)
class Texture:
    pixels: Bytes  # RGBA, (height, width, 4), from the top


def load_texture(path: str) -> Texture | None:
    """The image, read again only if its file changes. One that cannot be read is None, and warns once."""
    try:
        changed = Path(path).stat().st_mtime_ns if Path(path).is_file() else None
    except (OSError, ValueError):
        changed = None
    return _read(path, changed)


@lru_cache(maxsize=MOST_KEPT)
def _read(path: str, changed: int | None) -> Texture | None:
    if changed is not None and (texture := _decoded(path, is_photo=True)):
        return texture
    cause = "there is no such image" if changed is None else "this image cannot be read"
    warn(located(path, None, f"{cause}, so the prop's colour is drawn"))
    return None


@lru_cache(maxsize=MOST_KEPT)
def decoded_texture(content: bytes) -> Texture | None:
    """Of an image that a character's file holds; None if it cannot be read."""
    return _decoded(io.BytesIO(content), is_photo=False)


def _decoded(source: str | io.BytesIO, is_photo: bool) -> Texture | None:
    try:
        with Image.open(source) as file:
            image = ImageOps.exif_transpose(file) if is_photo else file.copy()
        if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image = image.convert("RGBA")
        image.thumbnail((_LARGEST, _LARGEST))
        return Texture(np.array(image))
    except Exception:  # Pillow's decoders raise many kinds
        return None

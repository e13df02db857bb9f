"""The images of props and skins, read once."""

import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from mocapstudio.formats.files import located
from mocapstudio.formats.images import read_image
from mocapstudio.maths.arrays import Bytes
from mocapstudio.problems import warn

MOST_KEPT = 64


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
    image = read_image(source, is_photo)
    return None if image is None else Texture(np.array(image))

"""The typeface, and drawing a shot's overlay on a picture that has no window to do it."""

import functools
import importlib.util
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from mocapstudio.maths.arrays import Bytes
from mocapstudio.rendering.shot import Patch, Text


@functools.cache
def font_file(bold: bool = False) -> Path:
    """DejaVu Sans, from Matplotlib's data. Importing Matplotlib to ask would be slow."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    return (
        Path(spec.origin).parent
        / "mpl-data/fonts/ttf"
        / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf")
    )


@functools.lru_cache(maxsize=16)
def _font(line_height: float) -> ImageFont.FreeTypeFont:
    # Sizes are line heights, as in the window; this face's line is 1.164 em.
    return ImageFont.truetype(font_file(), max(line_height / 1.164, 1.0))


def shortened(text: str, most_width: float, width_of: Callable[[str], float]) -> str:
    """`text`, cut with an ellipsis if it is wider than `most_width`."""
    if width_of(text) <= most_width:
        return text
    fits, too_long = 0, len(text)
    while too_long - fits > 1:
        middle = (fits + too_long) // 2
        fits, too_long = (middle, too_long) if width_of(text[:middle] + "…") <= most_width else (fits, middle)
    return text[:fits].rstrip() + "…"


def lettered(pixels: Bytes, overlay: Sequence[Text | Patch]) -> Image.Image:
    """An RGB picture of `pixels` with the overlay drawn on."""
    picture = Image.fromarray(pixels).convert("RGB")
    pen = ImageDraw.Draw(picture, "RGBA")
    for item in overlay:
        colour = tuple(round(255 * part) for part in item.colour)
        if isinstance(item, Patch):
            x, y, width, height = item.area
            pen.rounded_rectangle(
                (x, y, x + max(width - 1, 0), y + max(height - 1, 0)), item.rounding, colour
            )
        else:
            font = _font(item.size)
            text = shortened(item.text, item.most_width, font.getlength)
            pen.text((item.x, item.y), text, colour, font, anchor="la" if item.align == "left" else "ra")
    return picture

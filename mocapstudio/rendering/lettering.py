"""Drawing a shot's overlay on a picture that has no window to do it."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from mocapstudio.formats.fonts import font_for
from mocapstudio.maths.arrays import Bytes
from mocapstudio.problems import printable
from mocapstudio.rendering.shot import Patch, Text

LINE_HEIGHT, ASCENT = 1.164, 0.928  # ems. A text's size is its line's height, as in the window.
_ANCHORS = {"left": "la", "centre": "ma", "right": "ra"}


@functools.lru_cache(maxsize=16)
def _font(file: Path, line_height: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, max(line_height / LINE_HEIGHT, 1.0))


def shortened(text: str, most_width: float, width_of: Callable[[str], float]) -> str:
    """`text`, cut with an ellipsis if it is wider than `most_width`."""
    if width_of(text) <= most_width:
        return text
    fits, too_long = 0, len(text)
    while too_long - fits > 1:
        middle = (fits + too_long) // 2
        fits, too_long = (middle, too_long) if width_of(text[:middle] + "…") <= most_width else (fits, middle)
    return text[:fits].rstrip() + "…"


def face_of(overlay: Sequence[Text | Patch]) -> Path:
    return font_for("".join(item.text for item in overlay if isinstance(item, Text)))


def width_of(text: str, size: float) -> float:
    return _font(font_for(text), size).getlength(text)


def fitted(item: Text, face: Path) -> str:
    """What is drawn of a text."""
    return shortened(printable(item.text), item.most_width, _font(face, item.size).getlength)


def lettered(pixels: Bytes, overlay: Sequence[Text | Patch]) -> Image.Image:
    """An RGB picture of `pixels` with the overlay drawn on."""
    picture = Image.fromarray(pixels).convert("RGB")
    pen, face = ImageDraw.Draw(picture, "RGBA"), face_of(overlay)
    for item in overlay:
        colour = tuple(round(255 * part) for part in item.colour)
        if isinstance(item, Patch):
            x, y, width, height = item.area
            pen.rounded_rectangle(
                (x, y, x + max(width - 1, 0), y + max(height - 1, 0)), item.rounding, colour
            )
        else:
            font, text = _font(face, item.size), fitted(item, face)
            pen.text((item.x, item.y), text, colour, font, anchor=_ANCHORS[item.align])
    return picture

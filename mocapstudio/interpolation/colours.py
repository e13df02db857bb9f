"""The colour that stands for each method, in the window, in movies and in plots.

The first hues are Okabe and Ito's, which stay apart for colour-blind eyes. Nothing relies on colour alone.
"""

import colorsys
import zlib

from mocapstudio.interpolation.choices import ORIGINAL, REDUCED

Colour = tuple[float, float, float]

_HEX = {
    ORIGINAL: "b4bac4",
    REDUCED: "f0e442",
    "euler-linear": "e69f00",
    "euler-cardinal": "d55e00",
    "quat-slerp": "56b4e9",
    "quat-rational": "2f78e0",
    "expmap-linear": "009e73",
    "expmap-slerp": "cc79a7",
    "euler-bezier": "9d7bea",
    "euler-bspline": "99c945",
    "euler-catmull-rom": "f2b8a0",
    "quat-nlerp": "a5e3f0",
    "quat-squad": "6f6ff5",
    "quat-spline": "1fc7c1",
    "quat-cubic": "d94fd5",
    "expmap-cubic": "5fdc7f",
    "rot6d-cubic": "f0506e",
    "hold": "a67c52",
    "learned": "b6ff2e",
}


def colour_on_white(label: str) -> Colour:
    """`colour_of`, darkened where it would fade into paper."""
    red, green, blue = colour_of(label)
    shade = min(1.0, 0.58 / (0.3 * red + 0.59 * green + 0.11 * blue))
    return red * shade, green * shade, blue * shade


def colour_of(label: str) -> Colour:
    """Red, green and blue from 0 to 1. A method with options set gets a tint of its own colour."""
    name, _, options = label.partition(":")
    chance = zlib.crc32(label.encode(errors="replace")) / 2**32  # unlike hash(), the same in every run
    if name not in _HEX:
        return colorsys.hls_to_rgb(chance, 0.62, 0.55)
    red, green, blue = (byte / 255 for byte in bytes.fromhex(_HEX[name]))
    white = 0.25 + 0.4 * chance if options else 0.0
    return red + white * (1 - red), green + white * (1 - green), blue + white * (1 - blue)

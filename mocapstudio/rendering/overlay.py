"""The labels and the legend that lie over the picture."""

from collections.abc import Iterator, Sequence

import numpy as np

from mocapstudio.interpolation.colours import Colour
from mocapstudio.maths.arrays import Floats
from mocapstudio.rendering.shot import Patch, Rectangle, Rgba, Text

BRIGHT, DIM = (0.93, 0.94, 0.96, 1.0), (0.66, 0.69, 0.75, 1.0)
_BACKING = (0.05, 0.06, 0.08, 0.8)
_LEAST_LUMA = 0.66
_ON_PAPER = {BRIGHT: (0.0, 0.0, 0.0, 1.0), DIM: (0.33, 0.34, 0.37, 1.0), _BACKING: (1.0, 1.0, 1.0, 0.8)}
# From no error to the top of the scale. It brightens all the way, so it also reads without colour.
_HEAT = np.array(
    [[0.27, 0.33, 0.66], [0.58, 0.33, 0.72], [0.88, 0.40, 0.47], [0.98, 0.64, 0.27], [0.98, 0.95, 0.45]]
)


def heat(shares: Floats) -> Floats:
    """RGBA for errors given as shares of the scale."""
    stops = np.linspace(0, 1, len(_HEAT))
    return np.stack([*(np.interp(shares, stops, part) for part in _HEAT.T), np.ones_like(shares)], axis=-1)


def along_scale(shares: Floats, middle: float) -> Floats:
    """From shares of the largest error to places on a scale that has `middle` half way along.

    On an even scale, one glitch would leave all the usual errors the same colour.
    """
    return shares * (1 - middle) / (shares * (1 - 2 * middle) + middle)


def on_paper(items: Sequence[Text | Patch]) -> list[Text | Patch]:
    """In ink, where it was light on dark."""
    return [item._replace(colour=_ON_PAPER.get(item.colour, item.colour)) for item in items]


def _legible(colour: Colour) -> Rgba:
    """Mixed with as much white as lettering needs on the dark stage."""
    luma = float(np.dot(colour, (0.30, 0.59, 0.11)))
    white = max(_LEAST_LUMA - luma, 0.0) / max(1 - luma, 1e-9)
    red, green, blue = (part + white * (1 - part) for part in colour)
    return red, green, blue, 1.0


def labels(
    pane: Rectangle, figures: Sequence[tuple[Colour, str, str]], scale: float
) -> Iterator[Text | Patch]:
    """A colour chip, a name and a caption for each figure in a pane."""
    is_narrow = pane.width < 150 * scale  # then the name has the colour, and needs no chip
    scale *= 0.76 if is_narrow else 0.85 if pane.width < 190 * scale or len(figures) > 5 else 1.0
    x, y = pane.x + (5 if is_narrow else 12) * scale, pane.y + 9 * scale
    left = x if is_narrow else x + 17 * scale
    room = pane.x + pane.width - left - 3 * scale
    if len(figures) > 1:  # a list this long would be hard to read against trails
        height = sum(22 + 18 * bool(caption) for _, _, caption in figures) + 6
        width = 44 + max(max(8.6 * len(name), 6.9 * len(caption)) for _, name, caption in figures)
        yield Patch(
            Rectangle(x - 7 * scale, y - 4 * scale, width * scale, height * scale), _BACKING, 5 * scale
        )
    for shares, name, caption in figures:
        colour = (*shares, 1.0)
        if not is_narrow:
            yield Patch(Rectangle(x, y + 4 * scale, 10 * scale, 10 * scale), colour, 3 * scale)
        yield Text(name, left, y, 17 * scale, _legible(shares) if is_narrow else BRIGHT, most_width=room)
        y += 19 * scale
        if caption:
            yield Text(caption, left, y, 14 * scale, DIM, most_width=room)
            y += 18 * scale
        y += 3 * scale


def legend(
    size: tuple[int, int],
    top: float,
    unit: str,
    scale: float,
    middle: float = 0.5,
    what: str = "Position error",
) -> Iterator[Text | Patch]:
    """The error colours, at the bottom right. `top` is the error at the scale's end."""
    width, steps = 200 * scale, 40
    x, y = size[0] - width - 22 * scale, size[1] - 46 * scale
    yield Patch(
        Rectangle(x - 10 * scale, y - 26 * scale, width + 20 * scale, 62 * scale),
        _BACKING,
        5 * scale,
    )
    yield Text(f"{what}, in {unit}", x, y - 21 * scale, 14 * scale, BRIGHT)
    for step, (red, green, blue, _) in enumerate(heat(np.linspace(0, 1, steps)).tolist()):
        yield Patch(
            Rectangle(x + width * step / steps, y, width / steps + 1, 10 * scale), (red, green, blue, 1.0)
        )
    yield Text("0", x, y + 14 * scale, 14 * scale, DIM)
    yield Text(f"{middle * top:.3g}", x + width / 2, y + 14 * scale, 14 * scale, DIM, "centre")
    yield Text(f"{top:g}", x + width, y + 14 * scale, 14 * scale, DIM, "right")

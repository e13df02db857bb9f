"""The colour that stands for each method, in the window, in movies and in plots.

Each has one for the dark stage and one of the same hue for paper. The first on the stage are Okabe and Ito's,
and the rest were searched for to lie as far apart as possible in CIEDE2000. Nothing relies on colour alone.
"""

import itertools
from collections.abc import Iterable

from mocapstudio.interpolation.choices import ORIGINAL, REDUCED
from mocapstudio.interpolation.methods import METHODS

Colour = tuple[float, float, float]

_BUILT_IN = {
    ORIGINAL: ("b4bac4", "8f949c"),
    REDUCED: ("f0e442", "4b3c0f"),
    "euler-linear": ("e69f00", "e69f00"),
    "euler-cardinal": ("d55e00", "d55e00"),
    "quat-slerp": ("56b4e9", "3cb4ff"),
    "quat-rational": ("2f78e0", "3c3c69"),
    "expmap-linear": ("009e73", "009e73"),
    "expmap-slerp": ("cc79a7", "966978"),
    "euler-bezier": ("7869a5", "0069ff"),
    "euler-bspline": ("a5a578", "b4b400"),
    "euler-catmull-rom": ("ffd2b4", "d2a587"),
    "quat-nlerp": ("008796", "008796"),
    "quat-squad": ("b487ff", "a52dd2"),
    "quat-spline": ("00c3c3", "2dc3c3"),
    "quat-cubic": ("d200c3", "780f5a"),
    "expmap-cubic": ("00ffc3", "004b2d"),
    "rot6d-cubic": ("e10f4b", "ff87a5"),
    "hold": ("96695a", "781e0f"),
    "learned": ("e1f0c3", "3c7800"),
}
_SPARE = (
    ("ff8778", "f0003c"),
    ("4bd21e", "00c31e"),
    ("ffd2ff", "e187ff"),
    ("b4f0ff", "004b5a"),
    ("877800", "87784b"),
    ("3c8700", "a5b487"),
)


def palette(labels: Iterable[str], on_white: bool = False) -> dict[str, Colour]:
    """Red, green and blue from 0 to 1, for things that are shown together, in whatever order.

    A method keeps its own colour, with options too if nothing else here needs it. Predictions and further
    settings take the spare colours, and then those of absent methods. The first prediction always has the
    first, so that it is the same in a paper's plots and figures, whichever plugins each command loaded.
    """
    plugins = (name for name in list(METHODS) if name not in _BUILT_IN)
    own = _BUILT_IN | dict(zip(plugins, _SPARE[1:], strict=False))
    ordered = sorted(set(labels), key=lambda label: (label.partition(":")[0] in own, label))
    chosen = dict[str, tuple[str, str]]()
    for label in ordered:
        if (pair := own.get(label.partition(":")[0])) and pair not in chosen.values():
            chosen[label] = pair
    unowned = [pair for pair in _SPARE if pair not in own.values()]
    borrowed = [pair for name, pair in own.items() if name not in (ORIGINAL, REDUCED)]
    free = itertools.chain(
        [pair for pair in unowned + borrowed if pair not in chosen.values()], itertools.cycle(borrowed)
    )
    return {label: _colour((chosen.get(label) or next(free))[on_white]) for label in ordered}


def colour_of(label: str) -> Colour:
    """On the stage, by itself."""
    return palette([label])[label]


def _colour(digits: str) -> Colour:
    red, green, blue = (byte / 255 for byte in bytes.fromhex(digits))
    return red, green, blue

"""What the plots share. None uses pyplot, so any thread may draw one."""

from typing import Any

from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from mocapstudio.problems import printable

# An overwrite guard knows our files by these. With no date, the same plot gives the same bytes.
_METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": "mocapstudio"},
    "pdf": {"Creator": "mocapstudio", "CreationDate": None},
}


class Plot(Figure):
    """A figure on white, whose files say that we made them."""

    def __init__(self, inches: tuple[float, float], **options: Any) -> None:
        super().__init__(inches, facecolor="white", **options)

    def savefig(self, fname: Any, *, format: str = "png", **options: Any) -> None:
        super().savefig(fname, format=format, metadata=_METADATA[format], **options)


def log_ticks(axis: Axis, steps: tuple[int, ...] = (1, 2, 5), unit: str = "") -> None:
    axis.set_major_locator(LogLocator(subs=steps, numticks=20))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}{unit}"))


def drawable(name: str) -> str:
    """The end of `name`, with a question mark for each letter that the font lacks."""
    letters = font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
    short = printable(name if len(name) <= 32 else f"…{name[-31:]}")
    return "".join(letter if ord(letter) in letters else "?" for letter in short)

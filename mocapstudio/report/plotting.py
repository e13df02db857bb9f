"""What the plots share. None uses pyplot, so any thread may draw one."""

from typing import Any

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from mocapstudio.formats.fonts import font_for, lacking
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
        self._lend_letters()
        super().savefig(fname, format=format, metadata=_METADATA[format], **options)

    def _lend_letters(self) -> None:
        texts = [text for text in self.findobj(Text) if lacking(text.get_text())]
        letters = "".join(text.get_text() for text in texts)
        for text in texts:
            text.get_fontproperties().set_file(font_for(letters, bold=text.get_fontweight() == "bold"))


def log_ticks(axis: Axis, steps: tuple[int, ...] = (1, 2, 5), unit: str = "") -> None:
    axis.set_major_locator(LogLocator(subs=steps, numticks=20))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}{unit}"))


def drawable(name: str) -> str:
    """The end of a long name. `Plot` finds a font for it."""
    return printable(name if len(name) <= 32 else f"…{name[-31:]}")

"""Drawing a shot on paper, with Matplotlib: as pixels, a PDF or an SVG. All three hold the same shapes."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedBbox
from PIL import Image

from mocapstudio.formats.movies import PRINT_DPI
from mocapstudio.rendering.lettering import ASCENT, LINE_HEIGHT, face_of, fitted
from mocapstudio.rendering.paper.flattening import flattened
from mocapstudio.rendering.paper.marks import Marks
from mocapstudio.rendering.shot import Patch, Rectangle, Shot, Text

_POINTS = 72 / PRINT_DPI  # in a pixel
# Text stays text, in TrueType, which publishers ask for. With no date or chance, one shot gives one file.
_SETTINGS = {"pdf.fonttype": 42, "pdf.use14corefonts": False, "svg.fonttype": "none", "svg.hashsalt": "0"}
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"Creator": "mocapstudio", "CreationDate": None},
    "svg": {"Creator": "mocapstudio", "Date": None},
}


def paper_picture(shot: Shot, is_clear: bool) -> Image.Image:
    """RGB on white, or RGBA with straight alpha."""
    canvas = FigureCanvasAgg(_sheet(shot, is_clear))
    canvas.draw()  # type: ignore[no-untyped-call]
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).crop((0, 0, *shot.size))  # type: ignore[no-untyped-call]
    return picture if is_clear else picture.convert("RGB")


def paper_drawing(shot: Shot, suffix: str) -> bytes:
    """A `.pdf` or an `.svg` file."""
    kind, stream = suffix[1:], io.BytesIO()
    with matplotlib.rc_context():
        matplotlib.rcdefaults()  # a user's own may crop the page, or set text with LaTeX
        matplotlib.rcParams.update(_SETTINGS)  # type: ignore[arg-type]
        _sheet(shot, is_clear=True).savefig(stream, format=kind, metadata=_METADATA[kind])
    return stream.getvalue()


def _sheet(shot: Shot, is_clear: bool) -> Figure:
    width, height = shot.size
    inches = (width + 1e-6) / PRINT_DPI, (height + 1e-6) / PRINT_DPI  # the canvas rounds down
    sheet = Figure(inches, PRINT_DPI, facecolor="white", frameon=not is_clear)
    sheet.set_layout_engine("none")
    onto = Affine2D().scale(1, -1).translate(0, height).scale(1 / PRINT_DPI) + sheet.dpi_scale_trans
    for pane in shot.panes:
        shapes = _collection(list(flattened(shot, pane)), pane.area, onto)
        shapes.set_clip_box(TransformedBbox(Bbox.from_bounds(*pane.area), onto))
        sheet.add_artist(shapes)
    _letter(sheet, shot.overlay, onto)
    return sheet


def _collection(groups: Sequence[Marks], area: Rectangle, onto: Transform) -> PathCollection:
    """Those that reach into `area`, from far to near. Of two equally deep, the earlier is behind."""
    paths, colours, depths, seams = [], [np.empty((0, 4))], [np.empty(0)], []
    for marks in (marks for marks in groups if len(marks.points)):
        # Quarter pixels are whole hundredths of a point, which keeps the files short.
        points, codes = np.round(4 * marks.points) / 4, np.array(marks.codes, dtype=np.uint8)
        shown = ((points.max(axis=1) > area[:2]) & (points.min(axis=1) < np.add(area[:2], area[2:]))).all(1)
        paths += [Path(outline, codes) for outline in points[shown]]
        colours.append(marks.colours[shown])
        depths.append(marks.depths[shown])
        seams += [marks.seam * _POINTS] * int(shown.sum())
    order = np.argsort(-np.concatenate(depths), kind="stable")
    paint = np.clip(np.concatenate(colours)[order], 0, 1)
    return PathCollection(
        [paths[index] for index in order],
        facecolors=paint,
        edgecolors=paint,
        linewidths=np.array(seams)[order],
        joinstyle="round",
        antialiaseds=True,
        transform=onto,
        snap=False,
    )


def _letter(sheet: Figure, overlay: Sequence[Text | Patch], onto: Transform) -> None:
    face = face_of(overlay)
    for item in overlay:
        if isinstance(item, Patch):
            x, y, width, height = item.area
            style = f"round,pad=0,rounding_size={item.rounding}"
            box = FancyBboxPatch(
                (x, y), width, height, style, color=item.colour, lw=0, transform=onto, zorder=2
            )
            sheet.add_artist(box)
            continue
        em = item.size / LINE_HEIGHT
        sheet.text(
            *(item.x, item.y + ASCENT * em, fitted(item, face)),
            fontproperties=FontProperties(
                family=["DejaVu Sans", "Verdana", "sans-serif"], fname=face, size=em * _POINTS
            ),
            color=item.colour,
            ha=item.align.replace("centre", "center"),
            va="baseline",
            transform=onto,
            parse_math=False,
            usetex=False,
        )

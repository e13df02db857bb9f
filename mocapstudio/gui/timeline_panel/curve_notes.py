"""The line over a curve: how far reduced keys now stray, or why the curve is not all that plays."""

from typing import NamedTuple

import numpy as np

from mocapstudio.gui.state import WindowState
from mocapstudio.interpolation.curve_editing import unused_points
from mocapstudio.studio.curves import Plot


class Note(NamedTuple):
    text: str
    is_warning: bool = False


def curve_note(app: WindowState, plot: Plot, channel: str) -> Note | None:
    studio, drawn = app.studio, app.document.drawn
    if plot.owner.kind == "figure" and drawn and (method := drawn.performance.method):
        return Note(f"The figure now plays by {method}; an edit here makes it follow these curves.")
    if cause := unused_points(plot.track, plot.loop, channel):
        return Note(f"It wraps, so {cause}.", is_warning=True)
    if plot.owner.kind != "reduced":
        return None
    if studio.document.reduced is None:
        return Note("These are the file's own keys. An edit goes to a copy, which plays beside the original.")
    frames = np.arange(plot.first_frame, plot.last_frame + 1e-6)
    gap = np.abs(plot.curve(frames) - plot.source_curve(frames)).max()
    text = f"Within {round(gap, 6):.3g}{'°' * plot.is_angle} of the source's grey curve"
    if (result := studio.prepared.reduction) is None:
        return Note(text)
    worst, asked = (
        app.reducer.in_centimetres(result.position_max, result),
        app.reducer.broken_tolerance(result),
    )
    text += f" · {result.worst_joint} is {round(worst, 6):.3g} cm off on frame {result.worst_frame}"
    return Note(f"{text}, over the {asked:.3g} cm asked", is_warning=True) if asked else Note(text)

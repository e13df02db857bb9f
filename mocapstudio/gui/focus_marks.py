"""Rings in the view, on the joint in focus and on the joint that causes its error."""

import numpy as np

from mocapstudio.gui.controls import theme
from mocapstudio.gui.controls.painting import Pen
from mocapstudio.gui.state import WindowState
from mocapstudio.rendering.shot import Shot

_RADIUS = 11
_CIRCLE = np.array([[np.cos(angle), np.sin(angle)] for angle in np.linspace(0, 2 * np.pi, 25)])


def paint_focus(pen: Pen, app: WindowState, shot: Shot) -> None:
    """On the original and the method in focus, once a joint is chosen, while playback is paused."""
    studio, explainer = app.studio, app.explainer
    if studio.focus.joint not in explainer.joints or studio.playback.playing or app.workshop:
        return
    rings = {explainer.joint: theme.TEXT} if app.explains or app.side_tab == "inspect" else {}
    if cause := app.verdict.cause:
        rings[cause.joint] = theme.WARNING
    for number, (pane, actor) in enumerate(zip(shot.panes, studio.prepared.cast.actors, strict=False)):
        if number and actor.layer.label != explainer.label:
            continue
        for node, name in enumerate(explainer.joints[: len(pane.nodes)]):
            if name in rings:
                x, y, _ = (pane.view or shot.view).project(pane.nodes[node], pane.area)
                if pane.area.contains(x, y):
                    ring = (_CIRCLE * pen.px(_RADIUS) + [x, y]).tolist()
                    pen.line(ring, (*theme.BACKGROUND, 200), 4.5)  # or a figure could hide it
                    pen.line(ring, rings[name], 2)

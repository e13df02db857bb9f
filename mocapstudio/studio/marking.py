"""Putting markers on joints with the mouse."""

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.studio import edits
from mocapstudio.studio.picking import BRIGHT, Dot, Mark, MouseRay
from mocapstudio.studio.studio import Studio

_PICK_PIXELS = 11


class Marking:
    """`nodes` is where the joints are in the pane under the mouse. Every drag is left to the camera."""

    def __init__(self, studio: Studio, nodes: Floats) -> None:
        self._studio = studio
        # The picture can be a moment behind the document.
        is_current = len(nodes) == len(studio.document.skeleton) and not studio.document.is_empty
        self._nodes = nodes if is_current else np.empty((0, 3))

    def _pointed(self, mouse: MouseRay) -> int | None:
        found = mouse.nearest(self._nodes, self._nodes, _PICK_PIXELS)
        return None if found is None else found[0]

    def hint(self, mouse: MouseRay) -> str:
        if (node := self._pointed(mouse)) is None:
            return ""
        document = self._studio.document
        verb = "remove the marker from" if node in edits.marked_nodes(document) else "put a marker on"
        return f"Click: {verb} {document.skeleton.names[node]}"

    def press(self, mouse: MouseRay) -> bool:
        return False

    def drag(self, mouse: MouseRay) -> None:
        pass

    def release(self) -> None:
        pass

    def click(self, mouse: MouseRay) -> None:
        if (node := self._pointed(mouse)) is not None:
            document = self._studio.document
            verb = "Remove" if node in edits.marked_nodes(document) else "Add"
            self._studio.edit(f"{verb} a marker", edits.toggle_marker(document, node))

    def marks(self, mouse: MouseRay, hovered: bool) -> list[Mark]:
        if not hovered or (node := self._pointed(mouse)) is None:
            return []
        return [Dot(self._nodes[node], BRIGHT, 5, self._studio.document.skeleton.names[node])]

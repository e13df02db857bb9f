"""The capsules that draw a skeleton, its markers and their trails."""

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.body import Body
from mocapstudio.model.clip import Clip
from mocapstudio.rendering.framing import drawn_nodes
from mocapstudio.rendering.shot import capsules

# Radii, in figure sizes.
_THINNEST, _THICKEST, _HEAD, _MARKER = 0.0035, 0.021, 0.046, 0.0105


class Mannequin:
    """A skeleton's bones, each as thick as suits its length, so that fingers stay apart."""

    def __init__(self, pose: Clip, size: float) -> None:
        skeleton, body = pose.skeleton, drawn_nodes(Body(pose))
        positions = pose.positions()[0]
        self._joints = body
        self._ends = body[np.isin(skeleton.parents[body], body)]
        self._starts = skeleton.parents[self._ends]
        lengths = np.linalg.norm(positions[self._ends] - positions[self._starts], axis=1)
        radii = np.clip(0.24 * lengths, _THINNEST * size, _THICKEST * size)
        self._radii = np.stack([radii, 0.72 * radii])
        self._insets = np.zeros((2, len(radii), 1))
        alone = 1.4 * _MARKER if skeleton.is_marker_set and len(skeleton) > 1 else _HEAD
        node_radii = np.full(len(skeleton), (_THINNEST if len(radii) else alone) * size)
        np.maximum.at(node_radii, self._starts, 1.08 * radii)
        np.maximum.at(node_radii, self._ends, 0.72 * radii)
        for node, name in enumerate(skeleton.names):
            bones = np.flatnonzero(self._starts == node)
            if name.lower().endswith("head") and 0 < len(bones) <= 3 and lengths[bones].max() > 0.03 * size:
                skull = bones[lengths[bones].argmax()]
                radius = min(_HEAD * size, 0.62 * lengths[skull])
                self._radii[:, skull] = 0.82 * radius, radius
                self._insets[:, skull, 0] = np.minimum(0.6 * radius / lengths[skull], 0.4)
        self._joint_radii = node_radii[self._joints]

    def capsules(self, positions: Floats, colours: Floats, girth: float = 1.0, blend: bool = True) -> Floats:
        """`colours` is RGBA for each node, or one for all. Unblended, a bone has the colour of its start."""
        colours = np.broadcast_to(colours, (len(positions), 4)) if colours.ndim == 1 else colours
        starts, ends, joints = positions[self._starts], positions[self._ends], positions[self._joints]
        along = ends - starts
        bones = capsules(
            starts + self._insets[0] * along,
            ends - self._insets[1] * along,
            (girth * self._radii[0], girth * self._radii[1]),
            (colours[self._starts], colours[self._ends if blend else self._starts]),
        )
        balls = capsules(joints, joints, (girth * self._joint_radii,) * 2, (colours[self._joints],) * 2)
        return np.concatenate([bones, balls])

    def wires(self, positions: Floats, colour: Floats, pixel_radius: float) -> Floats:
        """The bones as plain lines."""
        return capsules(positions[self._starts], positions[self._ends], (pixel_radius,) * 2, (colour,) * 2)


def marker_balls(positions: Floats, colour: Floats, figure_size: float) -> Floats:
    return capsules(positions, positions, (_MARKER * figure_size,) * 2, (_paler(colour, 0.75),) * 2)


def _paler(colour: Floats, share: float) -> Floats:
    return colour + share * (1 - colour)


def trails(paths: Floats, colour: Floats, pixel_radius: float, fading: bool) -> Floats:
    """Lines along `paths`, `(samples, markers, 3)`. Fading ones die away toward their first sample."""
    strength = np.linspace(0.1 if fading else 1.0, 1.0, len(paths))[:, None]
    colours = np.tile(_paler(colour, 0.3), (len(paths), 1, 1))
    colours[..., 3] = 0.9 * strength
    radii = pixel_radius * (0.5 + 0.5 * strength if fading else 0.7 * strength)
    return capsules(paths[:-1], paths[1:], (radii[:-1], radii[1:]), (colours[:-1], colours[1:]))

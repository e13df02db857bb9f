"""The picture of a figure being drawn or posed: its links in colour, onion skins, and a work plane."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.coordinates import Transforms
from mocapstudio.rendering.cast import Cast, pose_at
from mocapstudio.rendering.figures import Mannequin
from mocapstudio.rendering.shot import View, capsules
from mocapstudio.rig.figure import Figure
from mocapstudio.rig.links import Link, base_id

_LINK, _ROOT = (0.70, 0.73, 0.78, 1.0), (0.80, 0.66, 0.42, 1.0)
_CHAIN, _SELECTED = (0.56, 0.62, 0.90, 1.0), (0.42, 0.80, 1.0, 1.0)
_EARLIER, _LATER = np.array([0.95, 0.55, 0.25, 0.3]), np.array([0.25, 0.85, 0.65, 0.3])
_GRID_LINES = 40


class Posed:
    """A motion with one pose in place of its own, on one frame or, with None, on all."""

    def __init__(self, motion: Motion, pose: Clip, frame: int | None) -> None:
        self._motion, self._pose, self._frame = motion, pose, frame
        self.skeleton = pose.skeleton
        self.frame_time = motion.frame_time
        self.frame_count = motion.frame_count

    def at(self, frames: Ints) -> Clip:
        held = self._pose.at(np.zeros(len(frames), dtype=np.int64))
        if self._frame is None or (frames == self._frame).all():
            return Clip.from_transforms(self.skeleton, self.frame_time, held.transforms)
        own, here = self._motion.at(frames).transforms, (frames == self._frame)[:, None, None]
        rotations, translations = (
            np.where(here, a, b) for a, b in zip(held.transforms[:2], own[:2], strict=True)
        )
        return Clip.from_transforms(
            self.skeleton, self.frame_time, Transforms(rotations, translations, own.scales)
        )


def posed_cast(cast: Cast, motion: Motion, figure: Figure, frame: int | None) -> Cast:
    if not figure.links:
        return replace(cast.alone(motion), mannequin=None)
    mannequin = Mannequin(figure.clip, cast.framing.size)
    return replace(cast.alone(Posed(motion, figure.clip, frame)), mannequin=mannequin)


def link_colours(figure: Figure, selected: Link | None) -> Floats:
    """RGBA for each node. The selected link stands out, and so, less, does the rest of its chain."""
    by_link = {link.id: _ROOT if link.is_root else _LINK for link in figure.links}
    if selected:
        by_link |= {link.id: _CHAIN for link in (() if selected.is_root else figure.chain(selected.id))}
        by_link[selected.id] = _SELECTED
    by_link |= {base_id(link): by_link[link.id] for link in figure.links}
    joints = figure.skeleton.joints
    return np.array([by_link.get(joint.id) or by_link[joints[joint.parent].id] for joint in joints])


def onion_skins(cast: Cast, motion: Motion, frames: Sequence[float | None]) -> list[Floats]:
    """Ghosts of an earlier pose and a later one."""
    return [
        cast.mannequin.capsules(pose_at(motion, frame).positions()[0] @ cast.framing.upright.T, colour, 0.8)
        for frame, colour in zip(frames, (_EARLIER, _LATER), strict=True)
        if frame is not None and cast.mannequin
    ]


def work_plane(view: View, normal: int, depth: float, grid: float, scale: float) -> Floats:
    """A grid around what the camera looks at, coarsened until its lines are well apart."""
    pixels_a_unit = view.focal / max(float(np.linalg.norm(view.eye - view.target)), 1e-12)
    while grid * pixels_a_unit < 12 * scale:
        grid *= 2
    middle, steps, rows = np.rint(view.target / grid), np.arange(-_GRID_LINES, _GRID_LINES + 1), []
    for across, along in (((normal + 1) % 3, (normal + 2) % 3), ((normal + 2) % 3, (normal + 1) % 3)):
        lines = middle[across] + steps
        ends = np.full((3, len(steps), 3), float(depth))
        ends[..., across] = lines * grid
        ends[..., along] = (middle[along] + _GRID_LINES * np.array([[-1], [0], [1]])) * grid
        colours = np.tile([0.62, 0.68, 0.9, 0.0], (3, len(steps), 1))
        # Full strength in the middle, fading to nothing at the edges.
        strength = np.where(lines == 0, 0.75, np.where(lines % 5 == 0, 0.34, 0.17))
        colours[1, :, 3] = strength * (1 - (steps / _GRID_LINES) ** 2)
        rows.append(capsules(ends[:-1], ends[1:], (0.5 * scale, 0.5 * scale), (colours[:-1], colours[1:])))
    return np.concatenate(rows)

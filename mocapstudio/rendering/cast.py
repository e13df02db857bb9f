"""The figures on the stage, ready to pose."""

from dataclasses import dataclass, replace

import numpy as np

from mocapstudio.document.layers import Layer
from mocapstudio.interpolation.sampling import poses_at
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.rendering.figures import Mannequin
from mocapstudio.rendering.framing import Framing


@dataclass(frozen=True, eq=False)
class Actor:
    """A layer, with its motion worked out."""

    layer: Layer
    motion: Motion
    caption: str = ""  # a line to show under its label


@dataclass(frozen=True, eq=False)
class Cast:
    actors: tuple[Actor, ...]  # the original first
    framing: Framing
    mannequin: Mannequin | None  # None for props alone
    error_scale: float  # the error, in file units, at the top of the colour scale

    def alone(self, motion: Motion) -> "Cast":
        """With only the original on the stage, moving like this."""
        return replace(self, actors=(Actor(self.actors[0].layer, motion),))


def pose_at(motion: Motion, frame: float) -> Clip:
    """One pose, on a frame or between two."""
    if abs(frame - round(frame)) < 1e-3:
        return motion.at(np.array([min(round(frame), motion.frame_count - 1)]))
    return poses_at(motion, np.array([frame]))

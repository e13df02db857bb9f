"""The figures on the stage, ready to pose."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mocapstudio.document.document import dense
from mocapstudio.document.layers import Layer
from mocapstudio.interpolation.sampling import poses_at
from mocapstudio.model.caching import cached_by_motion
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.skins import Skin
from mocapstudio.model.up_axis import Axis
from mocapstudio.rendering.figures import Mannequin
from mocapstudio.rendering.framing import UPRIGHT, Framing, frame_motion

_MAY_OUTGROW = 1.2  # a second clip this much larger than the original still fits its pane


@dataclass(frozen=True, eq=False)
class Actor:
    """A layer, with its motion worked out."""

    layer: Layer
    motion: Motion
    caption: str = ""  # a line to show under its label
    skin: Skin | None = None


@dataclass(frozen=True, eq=False)
class Cast:
    actors: tuple[Actor, ...]  # the original first
    framing: Framing
    mannequin: Mannequin | None  # None for props alone
    error_scale: float  # the error, in file units, at the top of the colour scale
    error_middle: float = 0.5  # the share of that error which is half way along the scale

    def mannequin_of(self, actor: Actor) -> Mannequin | None:
        return self._own_figure(actor)[1] if actor.layer.source.has_own_skeleton else self.mannequin

    def framing_of(self, actor: Actor) -> Framing:
        """For a camera that follows this figure, as it does the original unless this one needs more room."""
        if not actor.layer.source.has_own_skeleton:
            return self.framing
        own = self._own_figure(actor)[0]
        room = own.size * max(own.aspect / self.framing.aspect, 1.0) / _MAY_OUTGROW
        return replace(self.framing, centres=own.centres, size=max(self.framing.size, room))

    @cached_property
    def whole_framing(self) -> Framing:
        """With room for the second clips, wherever they go."""
        whole = self.framing
        for actor in (actor for actor in self.actors if actor.layer.source.has_own_skeleton):
            own = self._own_figure(actor)[0]
            whole = replace(
                whole, lows=np.minimum(whole.lows, own.lows), highs=np.maximum(whole.highs, own.highs)
            )
        return whole

    def _own_figure(self, actor: Actor) -> tuple[Framing, Mannequin]:
        up = next(axis for axis, turn in UPRIGHT.items() if np.array_equal(turn, self.framing.upright))
        return _figure(actor.motion, up, actor.skin)

    def alone(self, motion: Motion) -> "Cast":
        """With only the original on the stage, moving like this."""
        return replace(self, actors=(Actor(self.actors[0].layer, motion),))


@cached_by_motion
def _figure(motion: Motion, up: Axis, skin: Skin | None) -> tuple[Framing, Mannequin]:
    clip, middle = dense(motion), motion.frame_count // 2
    framing = frame_motion(clip, up, skin=skin)
    return framing, Mannequin(clip.at(slice(middle, middle + 1)), framing.size)


def pose_at(motion: Motion, frame: float) -> Clip:
    """One pose, on a frame or between two."""
    if abs(frame - round(frame)) < 1e-3:
        return motion.at(np.array([min(round(frame), motion.frame_count - 1)]))
    return poses_at(motion, np.array([frame]))

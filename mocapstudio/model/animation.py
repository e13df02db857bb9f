"""Sparse motion: tracks of keys, which `interpolation.sampling` turns into a clip."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.model.channels import ROTATIONS, Channel
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, quoted


class Part(StrEnum):
    """A whole part of a node's local transform, as opposed to one channel of it."""

    ROTATION = "rotation"  # a quaternion, the rest rotation included
    TRANSLATION = "translation"
    SCALE = "scale"


@dataclass(frozen=True)
class Curve:
    """How a track gets from key to key: a name from `interpolation.curves`, and that curve's options."""

    name: str
    options: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True, eq=False)
class Track:
    """The keys of one part or one channel of one joint.

    `times` `(keys,)` increase and are in frames, whole or not. `values` are `(keys, width)`, with a width
    of 4 for a rotation, 3 for a translation or scale and 1 for a channel. `tangents`, for the curves that
    use them, are `(keys, 2, width)`: the slopes per frame into and out of each key. A track with
    `wrap` repeats, with its animation's `period`.
    """

    joint: int  # the joint's id
    target: Part | Channel
    times: Floats
    values: Floats
    curve: Curve
    tangents: Floats | None = None
    wrap: bool = False

    def __post_init__(self) -> None:
        for name in ("times", "values", "tangents"):
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, array := frozen(array))
                if not np.isfinite(array).all():
                    raise UsageError(f"the {name} of a {self.target} track contain NaN or infinity")
        keys = len(self.times)
        width = 1 if isinstance(self.target, Channel) else 4 if self.target is Part.ROTATION else 3
        if self.times.ndim != 1 or not keys or (self.times[1:] <= self.times[:-1]).any():
            raise UsageError(f"a {self.target} track needs at least one key, at increasing times")
        if self.values.shape != (keys, width):
            raise UsageError(f"the values of this {self.target} track need the shape {(keys, width)}")
        if self.tangents is not None and self.tangents.shape != (keys, 2, width):
            raise UsageError(f"the tangents of this {self.target} track need the shape {(keys, 2, width)}")


@dataclass(frozen=True, eq=False, repr=False)
class Animation:
    """A skeleton with tracks of keys, `frame_count` frames long. Whatever has no track stays at rest.

    A joint with three rotation channels may also have an `angle` track, which spins it about its own axis.
    """

    skeleton: Skeleton
    frame_time: float
    frame_count: int
    tracks: tuple[Track, ...]
    _baked_from: Floats | None = None  # the key poses' times, where a method gives a key on every frame

    def __post_init__(self) -> None:
        if not 0 < self.frame_time < math.inf or self.frame_count < 1:
            raise UsageError("an animation needs a frame time above zero and at least one frame")
        targets = set()
        for track in self.tracks:
            joint = self.skeleton.joints[self.skeleton.index_of_id(track.joint)]
            spins = track.target is Channel.ANGLE and set(ROTATIONS) <= set(joint.channels)
            if isinstance(track.target, Channel) and track.target not in joint.channels and not spins:
                raise UsageError(f"joint {quoted(joint.name)} has no {track.target} channel")
            if (track.joint, track.target) in targets:
                raise UsageError(f"joint {quoted(joint.name)} has two {track.target} tracks")
            targets.add((track.joint, track.target))

    @property
    def period(self) -> int:
        """Frames from the first to the last. In a loop those two are the same instant."""
        return self.frame_count - 1

    @property
    def _pose_times(self) -> Floats:
        """Of whole-pose keys."""
        if self._baked_from is not None:
            return self._baked_from
        return self.tracks[0].times if self.tracks else np.empty(0)

    def __repr__(self) -> str:
        keys = sum(len(track.times) for track in self.tracks)
        return f"<Animation of {self.frame_count} frames, {keys} keys on {len(self.tracks)} tracks>"

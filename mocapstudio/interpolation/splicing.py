"""Motion that is sampled over part of a clip, and is the clip itself elsewhere."""

import numpy as np

from mocapstudio.interpolation.methods import Poser
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths.arrays import Bools, Ints
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.coordinates import Transforms, tidied


def overlaid(sampled: Clip, source: Clip, frames: Ints, outside: Bools) -> Clip:
    """`sampled`, the poses of `frames`, with the source's in place of those `outside`."""
    if not outside.any():
        return sampled
    original = source.at(frames[outside]).transforms
    transforms = Transforms._make(None if part is None else part.copy() for part in sampled.transforms)
    for part, kept in zip(transforms, original, strict=True):
        if part is not None:
            part[outside] = 1.0 if kept is None else kept  # only scales can be missing
    return Clip.from_transforms(source.skeleton, source.frame_time, transforms)


class Translated:
    """One motion's rotations and scales with another's translations."""

    def __init__(self, motion: Motion, donor: Motion) -> None:
        self._motion, self._donor = motion, donor
        self.skeleton = motion.skeleton
        self.frame_time = motion.frame_time
        self.frame_count = motion.frame_count

    def at(self, frames: Ints) -> Clip:
        transforms = self._motion.at(frames).transforms._replace(
            translations=self._donor.at(frames).translations
        )
        return Clip.from_transforms(self.skeleton, self.frame_time, transforms)


class Spliced:
    """`animation` from frame `first` to `last` of `source`.

    Its own frame 0 falls on frame `origin`, and each of its frames lasts `pace` of the source's.
    """

    def __init__(
        self,
        source: Clip,
        animation: Animation | Poser,
        first: int,
        last: int,
        origin: int = 0,
        pace: float = 1.0,
    ) -> None:
        self.source, self._first, self._last, self._origin = source, first, last, origin
        self.skeleton, self.frame_time = source.skeleton, source.frame_time
        self.frame_count, self._pace = source.frame_count, pace
        self._sampler = Sampler(animation) if isinstance(animation, Animation) else animation

    def at(self, frames: Ints) -> Clip:
        return overlaid(self._sampled(frames), self.source, frames, self._outside(frames))

    def _sampled(self, frames: Ints) -> Clip:
        if self._pace == 1 or not isinstance(self._sampler, Sampler):
            return self._sampler.at(frames - self._origin)
        sampled = self._sampler.at((frames - self._origin) / self._pace)
        return Clip.from_transforms(self.skeleton, self.frame_time, sampled.transforms)

    def _outside(self, frames: Ints) -> Bools:
        return (frames < self._first) | (frames > self._last)

    def whole(self) -> Clip:
        """Every frame, with coordinates that equal the source's outside the splice and follow on inside."""
        frames = np.arange(self.frame_count)
        guide = np.full(self.source.coordinates.shape, np.nan)
        if self._sampler.gives_coordinates:
            guide = tidied(self._sampled(frames).coordinates)
        kept = self._outside(frames) | (frames == self._first)
        guide[kept] = self.source.coordinates[kept]
        return Clip.from_transforms(self.skeleton, self.frame_time, self.at(frames).transforms, guide)

"""What a reduced motion must stay within, and how far from its source a motion really is.

Motions are judged on samples: sample 2f is frame f, and sample 2f + 1 lies halfway to the next frame.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from mocapstudio.interpolation.sampling import between_frames
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen, frozen_ints, in_chunks
from mocapstudio.maths.threads import worked_ahead
from mocapstudio.model import kinematics
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.coordinates import Transforms
from mocapstudio.problems import MocapError, Tick, silent

# Halfway between frames, positions may be this many tolerances from the source's midpoint pose.
MIDPOINT_FACTOR = 2.0
_MOST_NODES_COUNTED = 200  # so that a run is a hundred samples or more, however large the skeleton


class Playback(Protocol):
    """Whatever gives the poses at any frames, whole or not."""

    def at(self, frames: Floats) -> Clip: ...


@dataclass(frozen=True, eq=False)
class Bounds:
    """Lengths are in file units."""

    tolerances: Floats  # for each node
    max_angle: float  # radians, between local rotations; π is no bound
    shells: Floats | None = None  # points this far from each node, in its own frame, share its tolerance
    planted: Bools | None = None  # (frames, nodes): where `planted_tolerance` holds too
    planted_tolerance: float = math.inf

    @property
    def radii(self) -> Floats:
        """`shells`, or zeros."""
        return np.zeros(len(self.tolerances)) if self.shells is None else self.shells

    def tolerances_on(self, samples: Ints) -> Floats:
        """`(samples, nodes)`, or one row that stands for all."""
        if self.planted is None:
            return frozen(self.tolerances[None])
        planted = self.planted[samples // 2] & self.planted[(samples + 1) // 2]
        return frozen(np.where(planted, np.minimum(self.tolerances, self.planted_tolerance), self.tolerances))

    def half_angle_sines(self, room: Floats) -> Floats:
        """The sine of half the angle allowed on each sample; far above 1 where any angle is."""
        angles = self.max_angle * room
        return frozen(np.where((angles < np.pi) & (self.max_angle < np.pi), np.sin(angles / 2), 1e3))


class Deviation(NamedTuple):
    """For each sample measured, the worst over all nodes."""

    distances: Floats
    farthest: Ints  # the node at that distance
    angles: Floats  # radians; zero between frames
    length_ratios: Floats  # to the bound, shells included: above 1 is a breach
    most_strained: Ints  # the node at that ratio
    angle_ratios: Floats

    @property
    def ratios(self) -> Floats:
        return np.maximum(self.length_ratios, self.angle_ratios)


def all_samples(frames: int) -> Ints:
    return np.arange(2 * frames - 1)


def allowance(samples: Ints) -> Floats:
    """How many tolerances each sample may be off."""
    return np.where(samples % 2, MIDPOINT_FACTOR, 1.0)


def next_pins(pinned: Bools) -> Ints:
    """For each frame, the first pinned frame at or after it; past the end if there is none."""
    frames = np.where(pinned, np.arange(len(pinned)), len(pinned))
    return frozen_ints(np.minimum.accumulate(frames[::-1])[::-1])


class Resampled:
    """A motion's whole frames, joined as a dense clip's are: by short arcs and straight lines."""

    def __init__(self, motion: Motion) -> None:
        self._motion = motion

    def at(self, frames: Floats) -> Clip:
        motion, before = self._motion, np.floor(frames)
        used = np.union1d(before, np.ceil(frames))
        among_used = np.searchsorted(used, before) + (frames - before)
        transforms = between_frames(motion.at(used.astype(np.int64)), among_used)
        return Clip.from_transforms(motion.skeleton, motion.frame_time, transforms)


class Judge:
    """Measures motions against one source. `remember` trades memory for speed over many motions.

    `truth` is the source with curves of its own between its frames.
    """

    def __init__(
        self, source: Clip, bounds: Bounds, remember: bool = False, truth: Playback | None = None
    ) -> None:
        self.source, self.bounds, self._true = source, bounds, truth or Resampled(source)
        self._known: dict[int, tuple[Transforms, Floats]] | None = {} if remember else None

    def with_bounds(self, bounds: Bounds) -> "Judge":
        """A judge of other bounds with the same shell, that shares what this one remembers."""
        other = copy.copy(self)
        other.bounds = bounds
        return other

    def measure(self, playback: Playback, tick: Tick = silent, only: Ints | None = None) -> Deviation:
        """The deviation on every sample, or `only` on some."""
        return self.measure_each([playback], tick, only)[0]

    def measure_each(
        self, playbacks: Sequence[Playback], tick: Tick = silent, only: Ints | None = None
    ) -> list[Deviation]:
        samples = all_samples(self.source.frame_count) if only is None else only

        def compared(chunk: Ints) -> list[Deviation]:
            with np.errstate(all="ignore"):
                truth = self._truth(chunk, self._known if only is None else None)
                return [self._compare(chunk, *truth, each.at(chunk / 2).transforms) for each in playbacks]

        runs, done = [], 0
        for run in worked_ahead(compared, self._chunks(samples)):
            runs.append(run)
            tick((done := done + len(run[0].distances)) / len(samples))
        deviations = [
            Deviation(*map(np.concatenate, zip(*parts, strict=True))) for parts in zip(*runs, strict=True)
        ]
        if not all(np.isfinite(deviation.distances).all() for deviation in deviations):
            raise MocapError("the clip's lengths are too large to compute with")
        return deviations

    def true_world(self, tick: Tick) -> Floats:
        """The source on every sample: positions `(samples, nodes, 3, 1)`, or transforms with a shell."""
        samples = all_samples(self.source.frame_count)
        world = np.empty((len(samples), len(self.source.skeleton), 3, 1 if self.bounds.shells is None else 4))
        for chunk in self._chunks(samples):
            tick(chunk[0] / len(samples))
            world[chunk] = self._truth(chunk, self._known)[1]
        return frozen(world)

    def _chunks(self, samples: Ints) -> Iterator[Ints]:
        """Longer runs than usual, because every track with times of its own costs a call for each."""
        return in_chunks(samples, min(len(self.source.skeleton) // 4, _MOST_NODES_COUNTED))

    def _truth(
        self, samples: Ints, known: dict[int, tuple[Transforms, Floats]] | None
    ) -> tuple[Transforms, Floats]:
        if known is not None and samples[0] in known:
            return known[samples[0]]
        local = self._true.at(samples / 2).transforms
        truth = local, self._world(local)
        if known is not None:
            known[samples[0]] = truth
        return truth

    def _world(self, local: Transforms) -> Floats:
        if self.bounds.shells is not None:
            return kinematics.world_matrices(self.source.skeleton, local)
        return kinematics.world_positions(self.source.skeleton, local)[..., None]

    def _compare(self, samples: Ints, truth: Transforms, true_world: Floats, played: Transforms) -> Deviation:
        apart = self._world(played) - true_world
        distances = reaches = np.sqrt(quaternions.dot(apart[..., -1], apart[..., -1]))
        if self.bounds.shells is not None:
            stretch = np.sqrt(np.square(apart[..., :3]).sum(axis=(-2, -1)) * norm_factor(self.source))
            reaches = distances + self.bounds.shells * stretch
        angles, whole = np.zeros(len(samples)), samples % 2 == 0
        angles[whole] = quaternions.angle_between(played.rotations[whole], truth.rotations[whole]).max(axis=1)
        ratios = reaches / self.bounds.tolerances_on(samples)
        return Deviation(
            distances.max(axis=1),
            distances.argmax(axis=1),
            angles,
            ratios.max(axis=1) / allowance(samples),
            ratios.argmax(axis=1),
            angles / self.bounds.max_angle if self.bounds.max_angle < np.pi else np.zeros(len(samples)),
        )


def norm_factor(source: Clip) -> float:
    """Times the sum of squares of the difference of two linear maps, this bounds its squared stretch.

    The difference of two rotations stretches two directions equally, so there a half is exact.
    """
    return 0.5 if source.scales is None else 1.0

"""From an animation to a clip: the one step between the editable form and the evaluated one."""

import contextlib
from collections import defaultdict
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.interpolation import curves
from mocapstudio.maths import quaternions, splines
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import Channel
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.coordinates import Transforms, from_transforms, rest_coordinates, to_transforms
from mocapstudio.model.limits import Cone, Range
from mocapstudio.model.sizes import too_large
from mocapstudio.problems import UsageError


class _Group(NamedTuple):
    """Tracks that share their times and curve, and so are sampled in one call."""

    part: Part | None  # None for channels
    indices: Ints  # nodes, or coordinate columns
    fitted: curves.Fitted


@runtime_checkable
class Continuous(Protocol):
    """A motion that has poses of its own between its frames."""

    def between(self, frames: Floats) -> Clip: ...


def loop_of(animation: Animation, track: Track) -> curves.Loop | None:
    """How a track of this animation repeats, if it does."""
    if not track.wrap or not animation.period:
        return None
    # A joint with limits cannot go the whole way round, so it must come back the way it went.
    is_free = animation.skeleton.joints[animation.skeleton.index_of_id(track.joint)].limits is None
    return curves.Loop(animation.period, isinstance(track.target, Channel) and track.target.turns and is_free)


def _fitted(tracks: list[Track], loop: curves.Loop | None) -> curves.Fitted:
    tangents = [track.tangents for track in tracks if track.tangents is not None]
    values = np.stack([track.values for track in tracks], axis=1)
    keys = curves.Keys(tracks[0].times, values, np.stack(tangents, axis=1) if tangents else None)
    return curves.fit(tracks[0].curve, keys, loop)


class Sampler:
    """Fits an animation's curves once; `at` then gives the poses at any frames, whole or not."""

    def __init__(self, animation: Animation) -> None:
        self.skeleton = animation.skeleton
        self.frame_time = animation.frame_time
        self.frame_count = animation.frame_count
        alike = defaultdict(list)
        self._spins: list[tuple[int, curves.Fitted]] = []
        for track in animation.tracks:
            node = self.skeleton.index_of_id(track.joint)
            if track.target is Channel.ANGLE and (node, Channel.ANGLE) not in self.skeleton.column_of:
                self._spins.append((node, _fitted([track], loop_of(animation, track))))
                continue
            part = track.target if isinstance(track.target, Part) else None
            loop = loop_of(animation, track)
            alike[part, loop, track.curve, track.times.tobytes(), track.tangents is None].append(track)
        groups = [self._fit(key[0], key[1], tracks) for key, tracks in alike.items()]
        self._channel_groups = [group for group in groups if group.part is None]
        self._part_groups = [group for group in groups if group.part is not None]
        self._rest = rest_coordinates(self.skeleton)
        self._limited = [(node, joint) for node, joint in enumerate(self.skeleton.joints) if joint.limits]

    @property
    def gives_coordinates(self) -> bool:
        """Whether the tracks are all channels, so that the poses' coordinates are the curves' own values."""
        return bool(self._channel_groups) and not (self._part_groups or self._limited or self._spins)

    def _fit(self, part: Part | None, loop: curves.Loop | None, tracks: list[Track]) -> _Group:
        indices = []
        for track in tracks:
            node = self.skeleton.index_of_id(track.joint)
            is_channel = isinstance(track.target, Channel)
            indices.append(self.skeleton.column_of[node, Channel(track.target)] if is_channel else node)
        return _Group(part, np.array(indices), _fitted(tracks, loop))

    def between(self, frames: Floats) -> Clip:
        return self.at(frames)

    def at(self, frames: Floats | Ints) -> Clip:
        times = np.asarray(frames, dtype=np.float64)
        coordinates = self._coordinates(times if self._channel_groups else times[:1])
        if self.gives_coordinates:
            return Clip.from_coordinates(self.skeleton, self.frame_time, coordinates)

        rotations, translations, scales = (
            part if part is None or len(part) == len(times) else np.repeat(part, len(times), axis=0)
            for part in to_transforms(self.skeleton, coordinates)
        )
        assert rotations is not None and translations is not None
        for group in self._part_groups:
            if group.part is Part.SCALE:
                scales = np.ones_like(translations) if scales is None else scales
                scales[:, group.indices] = group.fitted(times)
            else:
                part = rotations if group.part is Part.ROTATION else translations
                part[:, group.indices] = group.fitted(times)
        for node, fitted in self._spins:
            vectors = np.radians(fitted(times)[:, 0]) * self.skeleton.joints[node].axis
            spin = quaternions.from_rotation_vectors(vectors)
            rotations[:, node] = quaternions.multiply(rotations[:, node], spin)
        transforms = Transforms(rotations, translations, scales)
        guide = self._guide(coordinates)
        if self._limited:
            guide = self._limit(transforms, guide)
        return Clip.from_transforms(self.skeleton, self.frame_time, transforms, guide)

    def _coordinates(self, times: Floats) -> Floats:
        coordinates = np.tile(self._rest, (len(times), 1))
        for group in self._channel_groups:
            coordinates[:, group.indices] = group.fitted(times)[..., 0]
        return coordinates

    def _guide(self, coordinates: Floats) -> Floats | None:
        """The coordinates that tracks gave outright, which keep their winding; NaN for the rest."""
        if not self._channel_groups:
            return None
        guide = np.full_like(coordinates, np.nan)
        for group in self._channel_groups:
            guide[:, group.indices] = coordinates[:, group.indices]
        return guide

    def _limit(self, transforms: Transforms, guide: Floats | None) -> Floats:
        """Bring `transforms` within the joints' limits, in place. Returns their coordinates."""
        coordinates = from_transforms(self.skeleton, transforms, guide)
        for node, joint in self._limited:
            if isinstance(joint.limits, Range):
                column = self.skeleton.column_of[node, joint.channels[0]]
                coordinates[:, column] = joint.limits.clamp(coordinates[:, column])
        ranged = to_transforms(self.skeleton, coordinates)
        for node, joint in self._limited:
            if isinstance(joint.limits, Cone):
                rest = self.skeleton.rest_rotations[node]
                turned = quaternions.multiply(quaternions.conjugate(rest), transforms.rotations[:, node])
                turned = joint.limits.clamp(turned, np.array(joint.axis))
                transforms.rotations[:, node] = quaternions.multiply(rest, turned)
            else:
                transforms.rotations[:, node] = ranged.rotations[:, node]
                transforms.translations[:, node] = ranged.translations[:, node]
        return coordinates


def sample(animation: Animation | Clip, frames: ArrayLike | None = None) -> Clip:
    """The poses of `animation` at `frames`, which may be fractional; by default, at every frame.

    A track holds its first value before its first key, and its last after its last, unless it wraps.
    A reduction stands for its animation. A clip's poses are joined by slerp and straight lines.

    >>> halves = mocapstudio.sample(animation, numpy.arange(0, 100, 0.5))
    """
    times = np.array([np.nan])
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        times = (
            np.arange(float(animation.frame_count)) if frames is None else np.array(frames, float, ndmin=1)
        )
    if times.ndim != 1 or not (np.abs(times) < 1e15).all():
        raise UsageError("the frames to sample must be a flat list of numbers")
    if cause := too_large(len(times), len(animation.skeleton)):
        raise UsageError(f"{cause}, so sample fewer frames at a time")
    if isinstance(animation, Animation):
        return Sampler(animation).at(times)
    if not animation.frame_count:
        raise UsageError("the clip has no frames to sample")
    return poses_at(animation, times) if len(times) else animation.at(slice(0))


def poses_at(motion: Motion, frames: Floats) -> Clip:
    """Any motion at fractional frames: by its own curves if it has them, or else between its frames."""
    frames = np.clip(frames, 0, motion.frame_count - 1)
    if isinstance(motion, Continuous):
        return motion.between(frames)
    whole = np.union1d(np.floor(frames), np.ceil(frames)).astype(np.int64)
    places = np.interp(frames, whole, np.arange(len(whole)))
    return Clip.from_transforms(motion.skeleton, motion.frame_time, between_frames(motion.at(whole), places))


def between_frames(clip: Clip, frames: Floats) -> Transforms:
    """A dense clip's poses at fractional frames: short-arc rotations and straight translations."""
    times = np.arange(float(clip.frame_count))
    rotations, translations, scales = clip.transforms
    return Transforms(
        splines.slerp(times, rotations, frames),
        splines.linear(times, translations, frames),
        None if scales is None else splines.linear(times, scales, frames),
    )

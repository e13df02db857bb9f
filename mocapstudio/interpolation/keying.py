"""Choosing key frames, and the motion that a method makes from them."""

import math
import operator
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mocapstudio.interpolation.choices import Choice, MethodLike, choose
from mocapstudio.interpolation.methods import DEFAULT_METHOD, KeySamples, Learned, Poser
from mocapstudio.interpolation.pose_curves import PoseCurves
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.interpolation.splicing import Spliced
from mocapstudio.maths.arrays import Ints, frozen, frozen_ints
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.marker_sets import blanked, bridged, unkeyed
from mocapstudio.model.reshaping import keeping_unit
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.problems import MocapError, UsageError, counted, notice, warn

DEFAULT_EVERY = 10  # frames
DEFAULT_KEYS = f"every {DEFAULT_EVERY}th frame is a key (--every or --keys chooses others)"


class Keying(NamedTuple):
    """Increasing key frames, and the range, both ends included, in which they are to be judged."""

    keys: Ints
    start: int
    end: int

    @property
    def scored_frames(self) -> Ints:
        """The frames of the range that lie between keys."""
        if not len(self.keys):
            return self.keys
        frames = np.arange(max(self.start, self.keys[0]), min(self.end, self.keys[-1]) + 1)
        return frames[~np.isin(frames, self.keys)]


def frame_range(motion: Motion, start: int | None = None, end: int | None = None) -> tuple[int, int]:
    """The first and last frame of a range, checked; by default the whole motion."""
    if not motion.frame_count:
        raise MocapError("the clip has too few frames: it is a skeleton with no motion")
    first = 0 if start is None else _frame(motion, start, "the start frame")
    last = motion.frame_count - 1 if end is None else _frame(motion, end, "the end frame")
    if first > last:
        raise UsageError(f"the start frame {first} is after the end frame {last}")
    return first, last


def _whole(number: Any, what: str) -> int:
    try:
        return int(number) if isinstance(number, float) and number.is_integer() else operator.index(number)
    except TypeError:
        raise UsageError(f"{what} must be a whole number, not {number!r}") from None


def _frame(motion: Motion, number: int, what: str) -> int:
    if not 0 <= (frame := _whole(number, what)) < motion.frame_count:
        raise UsageError(
            f"{what} {frame} is outside the clip, whose frames are 0 to {motion.frame_count - 1}"
        )
    return frame


def every_nth(every: int, first: int, last: int) -> list[int]:
    """Every nth frame from `first`, and `last`."""
    if (step := _whole(every, "the key spacing")) < 1:
        raise UsageError(f"the key spacing must be 1 or more, not {step}")
    return [*range(first, last, step), last]


def choose_keys(
    clip: Clip,
    every: int | None = None,
    keys: Iterable[int] | None = None,
    start: int | None = None,
    end: int | None = None,
) -> Keying:
    """Every nth frame of the range and its last, the listed frames, or both.

    An added T-pose is left out of the range unless `start` is given.
    """
    first, last = frame_range(clip, start, end)
    frames = set() if keys is None else {_frame(clip, key, "the key") for key in keys}
    if keys is None and every is None:
        every = DEFAULT_EVERY
    if every is None and not frames:
        raise UsageError("the list of keys is empty")
    if start is None and last > 0 and has_added_t_pose(clip):
        first = 1
        if 0 in frames:
            warn("frame 0 is an added T-pose, so the key on it spoils the frames up to the next key")
        else:
            notice("frame 0 is an added T-pose, so keys and scores start at frame 1 (--start 0 includes it)")
    if every is not None:
        frames.update(every_nth(every, first, last))
    return Keying(frozen_ints(sorted(frames)), first, last)


def require_frames_to_score(clip: Clip, keying: Keying) -> None:
    if len(keying.scored_frames):
        return
    if clip.frame_count < 3 + has_added_t_pose(clip):
        raise MocapError(
            f"the clip has too few frames to compare ({counted(clip.frame_count, 'frame')}); "
            "it takes two keys and a frame between them"
        )
    raise UsageError(
        f"too few frames to compare: none from {keying.start} to {keying.end} lies between two keys"
    )


def pose_keys(source: Clip | Sampler, keys: NDArray[Any]) -> KeySamples:
    # From the other keys alone, so that no hidden frame is given away.
    return KeySamples(frozen(keys), bridged(source.at(keys), keys), source.frame_count)


def animate(source: Clip | Sampler, keys: NDArray[Any], choice: Choice) -> Animation:
    """The poses of `source` on the key frames, joined as `choice` says. Only a sampler's may be fractions."""
    animation = choice.method.animate(pose_keys(source, keys), choice.settings)
    if choice.translation is None:
        return animation
    if choice.translation == "original":
        keys = np.union1d(keys, np.arange(math.ceil(keys[0]), math.floor(keys[-1]) + 1))
    skeleton, curve = source.skeleton, Curve("natural" if choice.translation == "cubic" else "linear")
    poses = bridged(source.at(keys), keys)

    def translated(track: Track) -> Track:
        node = skeleton.index_of_id(track.joint)
        if track.target is Part.TRANSLATION:
            values = poses.translations[:, node]
        elif not isinstance(track.target, Part) and track.target.moves:
            values = poses.coordinates[:, skeleton.column_of[node, track.target], None]
        else:
            return track
        return Track(track.joint, track.target, frozen(keys), values, curve)

    return replace(animation, tracks=tuple(map(translated, animation.tracks)))


def _made(source: Clip, keys: Ints, choice: Choice) -> Animation | Poser:
    if PoseCurves.suits(source, choice):
        return PoseCurves(pose_keys(source, keys), choice)
    is_limited = any(joint.limits for joint in source.skeleton.joints)
    if isinstance(choice.method, Learned) and not (choice.translation or is_limited):
        return choice.method.poser(pose_keys(source, keys), choice.settings)
    return animate(source, keys, choice)


class KeyedMotion(Spliced):
    """A method's motion from the first key to the last, and the original outside them.

    A plugin runs here, once, so a `MethodError` comes from the constructor and never later.
    """

    def __init__(self, source: Clip, keys: Ints, choice: Choice) -> None:
        super().__init__(source, _made(source, keys, choice), keys[0], keys[-1])
        self._keys, self._key_gaps = keys, source.at(keys).gaps if source.skeleton.is_marker_set else None

    def _sampled(self, frames: Ints) -> Clip:
        return blanked(super()._sampled(frames), unkeyed(self._key_gaps, self._keys, frames))


class Uninterpolated:
    """Every captured frame, taken into a method's representation and back, with nothing made up."""

    def __init__(self, source: Clip, choice: Choice) -> None:
        self._source, self._choice = source, choice
        self.skeleton, self.frame_time = source.skeleton, source.frame_time
        self.frame_count = source.frame_count

    def at(self, frames: Ints) -> Clip:
        made = Sampler(animate(self._source, np.unique(frames), self._choice)).at(frames)
        return blanked(made, self._source.at(frames).gaps)


def key(
    clip: Clip,
    method: MethodLike = DEFAULT_METHOD,
    *,
    every: int | None = None,
    keys: Iterable[int] | None = None,
    start: int | None = None,
    end: int | None = None,
) -> Animation:
    """Whole-pose keys from `clip`, joined by `method`, ready for `sample`.

    The keys are every nth frame from `start` to `end` with `end` itself, the frames in `keys`, or both;
    by default every 10th frame. An added T-pose at frame 0 is left out unless `start` is given.

    >>> animation = mocapstudio.key(clip, "euler-cardinal:tension=0.5", every=8)
    """
    return animate(clip, choose_keys(clip, every, keys, start, end).keys, choose(method))


def interpolate(
    clip: Clip,
    method: MethodLike = DEFAULT_METHOD,
    *,
    every: int | None = None,
    keys: Iterable[int] | None = None,
    start: int | None = None,
    end: int | None = None,
) -> Clip:
    """`clip` with the frames between its keys made by `method`. Keys are chosen as in `key`.

    Frames before the first key and after the last keep the original.

    >>> smooth = mocapstudio.interpolate(clip, "quat-rational", every=8)
    """
    made = KeyedMotion(clip, choose_keys(clip, every, keys, start, end).keys, choose(method)).whole()
    return keeping_unit(made, clip)

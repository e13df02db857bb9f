"""Motion as the tracks that glTF can play."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints, in_chunks
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.clip import Clip, Motion

CUBIC, STEP = Curve("hermite"), Curve("hold")
LINEAR = {Part.ROTATION: Curve("slerp"), Part.TRANSLATION: Curve("linear"), Part.SCALE: Curve("linear")}
_WIDEST_ARC = math.radians(15)  # over which slerp and nlerp part by 0.07 mm a metre
_UNIT_TOLERANCE = 5e-3  # validators reject rotation keys much further from unit length


def playable_tracks(animation: Animation, with_steps: bool = False) -> tuple[Track, ...]:
    """The animation's own tracks if glTF plays them all exactly; otherwise one key a frame."""
    is_limited = any(joint.limits for joint in animation.skeleton.joints)
    if is_limited or not all(_is_playable(t, animation.frame_count, with_steps) for t in animation.tracks):
        return baked_tracks(Sampler(animation))
    return animation.tracks


def _is_playable(track: Track, frame_count: int, with_steps: bool) -> bool:
    if not isinstance(track.target, Part):
        return False
    if len(track.times) == 1:
        return True
    if track.wrap or track.times[0] < 0 or track.times[-1] > frame_count - 1:
        return False
    if (
        track.target is Part.ROTATION
        and (abs(np.linalg.norm(track.values, axis=1) - 1) > _UNIT_TOLERANCE).any()
    ):
        return False
    if track.curve == STEP:
        return with_steps
    return track.curve == LINEAR[track.target] or (track.curve == CUBIC and track.tangents is not None)


def keyed_on(clip: Clip, frames: Ints) -> Animation:
    """A clip that slerp gives from these frames, with only those as keys, and more on wide arcs for nlerp."""

    def thinned(track: Track) -> Track:
        kept = frames
        if track.target is Part.ROTATION:
            arcs = quaternions.angle_between(track.values[frames[:-1]], track.values[frames[1:]])
            parts = np.append(0, np.cumsum(np.maximum(np.ceil(arcs / _WIDEST_ARC), 1)))
            kept = np.unique(np.interp(np.arange(parts[-1] + 1), parts, frames).round().astype(np.int64))
        return replace(track, times=track.times[kept], values=track.values[kept])

    tracks = tuple(thinned(track) if len(track.times) > 1 else track for track in baked_tracks(clip))
    return Animation(clip.skeleton, clip.frame_time, clip.frame_count, tracks)


def baked_tracks(motion: Motion) -> tuple[Track, ...]:
    """A linear key on every frame, and a single key for whatever never changes."""
    return tuple(_baked(motion)) if motion.frame_count else ()


def _baked(motion: Motion) -> Iterator[Track]:
    skeleton, frames = motion.skeleton, np.arange(motion.frame_count)
    parts: dict[Part, Floats] = {}
    for chunk in in_chunks(frames, len(skeleton)):
        for part, values in zip(Part, motion.at(chunk).transforms, strict=True):
            if values is not None:
                if part not in parts:
                    parts[part] = np.ones((len(frames), *values.shape[1:]))
                parts[part][chunk] = values
    for node, joint in enumerate(skeleton.joints):
        for part, of_all_nodes in parts.items():
            values = of_all_nodes[:, node]
            if part is Part.ROTATION:
                values = quaternions.sign_aligned(values)
            # Interpolating equal keys can leave rounding error.
            count = 1 if np.ptp(values, axis=0).max() <= 1e-12 * np.abs(values[0]).max() else len(frames)
            yield Track(joint.id, part, frames[:count].astype(float), values[:count], LINEAR[part])

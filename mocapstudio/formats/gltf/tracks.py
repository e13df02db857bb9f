"""Motion as the tracks that glTF can play."""

from collections.abc import Iterator

import numpy as np

from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, in_chunks
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.clip import Motion

CUBIC = Curve("hermite")
_LINEAR = {Part.ROTATION: Curve("slerp"), Part.TRANSLATION: Curve("linear"), Part.SCALE: Curve("linear")}
_UNIT_TOLERANCE = 5e-3  # validators reject rotation keys much further from unit length


def playable_tracks(animation: Animation) -> tuple[Track, ...]:
    """The animation's own tracks if glTF plays them all exactly; otherwise one key a frame."""
    is_limited = any(joint.limits for joint in animation.skeleton.joints)
    if is_limited or not all(_is_playable(track, animation.frame_count) for track in animation.tracks):
        return baked_tracks(Sampler(animation))
    return animation.tracks


def _is_playable(track: Track, frame_count: int) -> bool:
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
    return track.curve == _LINEAR[track.target] or (track.curve == CUBIC and track.tangents is not None)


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
            yield Track(joint.id, part, frames[:count].astype(float), values[:count], _LINEAR[part])

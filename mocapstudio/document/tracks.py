"""Tracks to and from their saved form, in which joints go by name."""

import numpy as np
from msgspec import field

from mocapstudio.document.viewing import Saved
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.channels import Channel
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError, quoted

_TARGETS: dict[str, Part | Channel] = {target.value: target for target in (*Part, *Channel)}


class SavedTrack(Saved, frozen=True, omit_defaults=True):
    joint: str
    target: str
    curve: str
    times: list[float]
    values: list[list[float]]
    tangents: list[list[list[float]]] | None = None
    options: dict[str, float] = field(default_factory=dict)
    wrap: bool = False


def saved_tracks(animation: Animation) -> list[SavedTrack]:
    skeleton = animation.skeleton
    return [
        SavedTrack(
            joint=skeleton.names[skeleton.index_of_id(track.joint)],
            target=track.target.value,
            curve=track.curve.name,
            times=track.times.tolist(),
            values=track.values.tolist(),
            tangents=None if track.tangents is None else track.tangents.tolist(),
            options=dict(track.curve.options),
            wrap=track.wrap,
        )
        for track in animation.tracks
    ]


def restored_animation(
    tracks: list[SavedTrack], skeleton: Skeleton, frame_time: float, frames: int
) -> Animation:
    animation = Animation(skeleton, frame_time, frames, tuple(_restored(track, skeleton) for track in tracks))
    Sampler(animation)  # refuses an unknown curve now, and not when it is first drawn
    return animation


def _restored(saved: SavedTrack, skeleton: Skeleton) -> Track:
    if saved.target not in _TARGETS:
        raise UsageError(f"a track cannot drive {quoted(saved.target)}")
    try:
        values = np.array(saved.values)
        tangents = None if saved.tangents is None else np.array(saved.tangents)
    except ValueError:
        raise UsageError(f"the keys of joint {quoted(saved.joint)} differ in length") from None
    joint = skeleton.joints[skeleton.index(saved.joint)]
    curve = Curve(saved.curve, tuple(saved.options.items()))
    return Track(joint.id, _TARGETS[saved.target], np.array(saved.times), values, curve, tangents, saved.wrap)

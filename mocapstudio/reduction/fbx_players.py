"""What programs really do with an FBX file's straight keys. No two of them play the same motion."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from mocapstudio.interpolation.baking import LINEAR
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.channels import POSITIONS, SCALES, Channel
from mocapstudio.reduction.bounds import Deviation, Judge, Playback
from mocapstudio.reduction.players import PLAYERS, Played, Player
from mocapstudio.reduction.result import Stored

_ADVICE = {
    "blender": "Import it as it is. That sets the scene's Frame Rate to {rate}, and its first frame is 1.",
    "web": "Load it with FBXLoader.",
    "unity": "In the Animation tab of its import settings, turn Resample Curves off, and set "
    "Anim. Compression to Off.",
}


def playbacks(keys: Animation) -> dict[str, Playback]:
    """For keys as `euler_keys` makes them, by the names of `PLAYERS`."""
    return {
        # Both importers key a bone's quaternion wherever any of its nine curves has a key.
        "blender": Played(as_parts(keys, at_every_key=True), PLAYERS["blender"]),
        "web": Played(as_parts(keys), PLAYERS["web"]),
        "unity": Sampler(keys),  # FBX's own rule: straight lines through the angles
    }


def as_parts(keys: Animation, at_every_key: bool = False) -> Animation:
    """The same keys, with rotations as quaternions."""
    by_joint: dict[int, dict[Channel, Track]] = defaultdict(dict)
    for track in keys.tracks:
        by_joint[track.joint][Channel(track.target)] = track
    tracks = []
    for joint in (keys.skeleton.joints[keys.skeleton.index_of_id(number)] for number in by_joint):
        own, turns = by_joint[joint.id], [channel for channel in joint.channels if channel.turns]
        for part, channels in ((Part.TRANSLATION, POSITIONS), (Part.ROTATION, turns), (Part.SCALE, SCALES)):
            if not channels or channels[0] not in own:
                continue
            times = own[channels[0]].times
            if at_every_key and part is Part.ROTATION and len(times) > 1:
                times = np.unique(np.concatenate([track.times for track in own.values()]))
            values = np.stack([np.interp(times, own[c].times, own[c].values[:, 0]) for c in channels], axis=1)
            if part is Part.ROTATION:
                values = quaternions.sign_aligned(turned(turns, values))
            tracks.append(Track(joint.id, part, times, values, LINEAR[part]))
    return replace(keys, tracks=tuple(tracks))


def turned(order: Sequence[Channel], degrees: Floats) -> Floats:
    """The rotations of angles `(keys, 3)`."""
    vectors = np.radians(degrees)[..., None] * np.eye(3)[[channel.axis for channel in order]]
    return reduce(quaternions.multiply, quaternions.from_rotation_vectors(vectors).swapaxes(0, 1))


def worst_of(deviations: list[Deviation]) -> Deviation:
    """On each sample, the most that any player is off."""
    every, samples = (
        Deviation(*map(np.stack, zip(*deviations, strict=True))),
        range(len(deviations[0].angles)),
    )
    farthest, most_strained = every.distances.argmax(axis=0), every.length_ratios.argmax(axis=0)
    return Deviation(
        every.distances.max(axis=0),
        every.farthest[farthest, samples],
        every.angles.max(axis=0),
        every.length_ratios.max(axis=0),
        every.most_strained[most_strained, samples],
        every.angle_ratios.max(axis=0),
    )


@dataclass(frozen=True, eq=False)
class StoredAsFbx(Stored):
    @property
    def players(self) -> dict[str, Player]:
        return {name: PLAYERS[name]._replace(advice=advice) for name, advice in _ADVICE.items()}

    @cached_property
    def deviations(self) -> dict[str, Deviation]:
        assert self.keys is not None
        played = playbacks(self.keys)
        found = Judge(self.task.source, self.task.promised).measure_each(list(played.values()))
        return dict(zip(played, found, strict=True))

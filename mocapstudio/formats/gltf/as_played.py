"""An animation as a glTF player will have it, once every number has been through float32."""

from dataclasses import replace

import numpy as np

from mocapstudio.formats.gltf.tracks import playable_tracks
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Part, Track
from mocapstudio.model.skeleton import Skeleton


def as_played(animation: Animation, metres_per_unit: float) -> Animation:
    """What `write_gltf` has just stored without complaint, still in frames and file units."""

    def rounded(values: Floats, scale: float = 1.0) -> Floats:
        return (values * scale).astype(np.float32).astype(np.float64) / scale

    def played(track: Track) -> Track:
        scale = metres_per_unit if track.target is Part.TRANSLATION else 1.0
        return replace(
            track,
            times=rounded(track.times, animation.frame_time),
            values=rounded(track.values, scale),
            tangents=None
            if track.tangents is None
            else rounded(track.tangents, scale / animation.frame_time),
        )

    skeleton = animation.skeleton
    offsets, rotations = rounded(skeleton.offsets, metres_per_unit), rounded(skeleton.rest_rotations)
    joints = tuple(
        replace(joint, offset=tuple(offset), rest_rotation=tuple(rotation), limits=None)
        for joint, offset, rotation in zip(skeleton.joints, offsets.tolist(), rotations.tolist(), strict=True)
    )
    return replace(
        animation, skeleton=Skeleton(joints), tracks=tuple(map(played, playable_tracks(animation)))
    )

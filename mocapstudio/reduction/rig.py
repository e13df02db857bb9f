"""A clip seen as tracks: which of them move, and which joints can undo their parents' error."""

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Part
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel
from mocapstudio.model.clip import Clip

PARTS = (Part.TRANSLATION, Part.ROTATION, Part.SCALE)  # in the order they are applied down the tree
_CHANNELS = {
    Part.TRANSLATION: {*POSITIONS, Channel.SLIDE},
    Part.ROTATION: {*ROTATIONS, Channel.ANGLE},
    Part.SCALE: set(SCALES),
}


class Rig:
    """Arrays go by node, and then by part in the order of `PARTS`."""

    def __init__(self, source: Clip) -> None:
        self.source, self.skeleton = source, source.skeleton
        skeleton, nodes = source.skeleton, len(source.skeleton)
        rests = (skeleton.offsets, skeleton.rest_rotations, np.ones((nodes, 3)))
        scales = rests[2][None] if source.scales is None else source.scales
        self._values = (source.translations, source.rotations, scales)
        self.moves, self.has_track = np.zeros((nodes, 3), dtype=bool), np.zeros((nodes, 3), dtype=bool)
        for slot, (values, rest) in enumerate(zip(self._values, rests, strict=True)):
            self.moves[:, slot] = (values != values[0]).any(axis=0).any(axis=-1)
            has_channels = [bool(_CHANNELS[PARTS[slot]] & set(joint.channels)) for joint in skeleton.joints]
            self.has_track[:, slot] = self.moves[:, slot] | has_channels | (values[0] != rest).any(axis=-1)
        self.longest_offsets = np.sqrt(quaternions.dot(source.translations, source.translations).max(axis=0))
        self.largest_scales = np.abs(scales).max(axis=0).max(axis=-1)
        self.is_scaled = self.moves[:, 2] | (scales[0] != 1).any(axis=-1)

        # A joint that turns freely can give everything below it its true orientation back.
        self.absorbs, under_scale = np.zeros(nodes, dtype=bool), np.zeros(nodes, dtype=bool)
        for node, joint in enumerate(skeleton.joints):
            above = joint.parent
            under_scale[node] = above >= 0 and (under_scale[above] or self.is_scaled[above])
            turns_freely = set(ROTATIONS) <= set(joint.channels) and joint.limits is None
            self.absorbs[node] = turns_freely and self.moves[node, 1] and not under_scale[node]
        self.leads_to_track = np.array(self.has_track.any(axis=1))
        for node in reversed(range(nodes)):
            if skeleton.parents[node] >= 0:
                self.leads_to_track[skeleton.parents[node]] |= self.leads_to_track[node]

    def frames(self, node: int, slot: int) -> Floats:
        """A track's values on every frame, or on one if it does not move."""
        values = self._values[slot][: None if self.moves[node, slot] else 1, node]
        return quaternions.sign_aligned(values) if PARTS[slot] is Part.ROTATION else values

    def samples(self, node: int, slot: int) -> Floats:
        """The same with the midpoints between frames."""
        frames = self.frames(node, slot)
        samples = np.empty((2 * len(frames) - 1, frames.shape[1]))
        middles = (frames[1:] + frames[:-1]) / 2
        samples[::2] = frames
        samples[1::2] = quaternions.normalised(middles) if PARTS[slot] is Part.ROTATION else middles
        return samples


def matrices(rotations: Floats) -> Floats:
    """Rotation matrices `(n, 3, 3)` for unit quaternions `(n, 4)`."""
    x, y, z, w = rotations.T
    halves = [
        [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
    ]
    return np.ascontiguousarray(2 * np.array(halves).transpose(2, 0, 1))


def followed_by(world: Floats, slot: int, values: Floats) -> Floats:
    """Transforms `(n or 1, 3, 4)` with one part `(n or 1, width)` of a local transform applied inside."""
    out = np.empty((max(len(world), len(values)), 3, 4))
    out[:] = world
    if PARTS[slot] is Part.TRANSLATION:
        out[..., 3] += np.einsum("...ij,...j->...i", world[..., :3], values)
    elif PARTS[slot] is Part.ROTATION:
        out[..., :3] = world[..., :3] @ matrices(values)
    else:
        out[..., :3] *= values[:, None]
    return out

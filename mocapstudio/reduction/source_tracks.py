"""A clip seen as tracks: which of them move, and which joints can undo their parents' error."""

from collections.abc import Iterable

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Part
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel
from mocapstudio.model.clip import Clip
from mocapstudio.reduction.placing import PARTS, ROTATION, SCALE

_LEAST_ACTIVITY = 0.25  # a joint that moves less often than this is cheaper left still than absorbing
_CHANNELS = {
    Part.TRANSLATION: {*POSITIONS, Channel.SLIDE},
    Part.ROTATION: {*ROTATIONS, Channel.ANGLE},
    Part.SCALE: set(SCALES),
}


class SourceTracks:
    """Arrays go by node, and then by part in the order of `PARTS`."""

    def __init__(self, source: Clip, kept: Iterable[tuple[int, Part]] = ()) -> None:
        self.source, self.skeleton = source, source.skeleton
        skeleton, nodes = source.skeleton, len(source.skeleton)
        rests = (skeleton.offsets, skeleton.rest_rotations, np.ones((nodes, 3)))
        scales = rests[2][None] if source.scales is None else source.scales
        self._values = (source.translations, source.rotations, scales)
        changes, self.has_track = np.zeros((nodes, 3)), np.zeros((nodes, 3), dtype=bool)
        for slot, (values, rest) in enumerate(zip(self._values, rests, strict=True)):
            changed = values[1:] != values[:-1]
            changes[:, slot] = changed.sum(axis=0).max(axis=-1)
            has_channels = [bool(_CHANNELS[PARTS[slot]] & set(joint.channels)) for joint in skeleton.joints]
            self.has_track[:, slot] = has_channels | (values[0] != rest).any(axis=-1)
        self.moves = changes > 0
        self.is_kept = np.zeros_like(self.moves)  # these add no error, and undo none
        for node, part in kept:
            self.is_kept[node, PARTS.index(part)] = True
        changes[self.is_kept] = 0
        self.activity = changes / max(changes.max(), 1)  # how often a track changes, beside the busiest
        self.has_track |= self.moves
        self.longest_offsets = np.sqrt(quaternions.dot(source.translations, source.translations).max(axis=0))
        self.largest_scales = np.abs(scales).max(axis=0).max(axis=-1)
        self.world_scales = self.largest_scales.copy()  # the most that a node's frame is stretched by
        self.is_scaled = self.moves[:, SCALE] | (scales[0] != 1).any(axis=-1)

        # A joint that turns freely can give everything below it its true orientation back.
        self.absorbs, under_scale = np.zeros(nodes, dtype=bool), np.zeros(nodes, dtype=bool)
        for node, joint in enumerate(skeleton.joints):
            above = joint.parent
            under_scale[node] = above >= 0 and (under_scale[above] or self.is_scaled[above])
            self.world_scales[node] *= self.world_scales[above] if above >= 0 else 1.0
            turns_freely = set(ROTATIONS) <= set(joint.channels) and joint.limits is None
            is_busy = self.activity[node, ROTATION] >= _LEAST_ACTIVITY
            self.absorbs[node] = turns_freely and is_busy and not under_scale[node]
        self.leads_to_track = np.array(self.has_track.any(axis=1))
        for node in reversed(range(nodes)):
            if skeleton.parents[node] >= 0:
                self.leads_to_track[skeleton.parents[node]] |= self.leads_to_track[node]

    def frames(self, node: int, slot: int) -> Floats:
        """A track's values on every frame, or on one if it does not move."""
        values = self._values[slot][: None if self.moves[node, slot] else 1, node]
        return quaternions.sign_aligned(values) if slot == ROTATION else values

    def samples(self, node: int, slot: int) -> Floats:
        """The same with the midpoints between frames."""
        frames = self.frames(node, slot)
        samples = np.empty((2 * len(frames) - 1, frames.shape[1]))
        middles = (frames[1:] + frames[:-1]) / 2
        samples[::2] = frames
        samples[1::2] = quaternions.normalised(middles) if slot == ROTATION else middles
        return samples

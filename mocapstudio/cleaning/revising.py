"""A clip with some of its values replaced, and all others as they were, bit for bit."""

import numpy as np

from mocapstudio.maths import euler, quaternions
from mocapstudio.maths.arrays import Bools, Floats
from mocapstudio.model.clip import Clip
from mocapstudio.model.coordinates import Transforms, from_transforms, layout_of
from mocapstudio.model.skeleton import Skeleton


def editable(clip: Clip) -> Transforms:
    rotations, translations, scales = clip.transforms
    return Transforms(rotations.copy(), translations.copy(), None if scales is None else scales.copy())


def differs(old: Floats, new: Floats) -> Bools:
    """`(frames, nodes)`. A gap equals a gap."""
    return ((old != new) & ~np.isnan(new)).any(axis=-1)


def revised(clip: Clip, transforms: Transforms, trusts_angles: bool = True) -> Clip:
    """`clip` with `transforms`, an `editable` copy of its own, which this takes over.

    New Euler angles are those nearest to the old, or unless it `trusts_angles`, to the frame before.
    """
    skeleton, (rotations, translations, scales) = clip.skeleton, transforms
    turned, moved = differs(clip.rotations, rotations), differs(clip.translations, translations)
    scaled = np.zeros_like(moved) if scales is None or clip.scales is None else differs(clip.scales, scales)
    if not (turned.any() or moved.any() or scaled.any()):
        return clip
    rotations[turned] = quaternions.normalised(rotations[turned])
    is_new = np.zeros(clip.coordinates.shape, bool)
    for column, (node, channel) in enumerate(skeleton.columns):
        is_new[:, column] = (turned if channel.turns else moved if channel.moves else scaled)[:, node]
    guide = clip.coordinates if trusts_angles else np.where(is_new, np.nan, clip.coordinates)
    if skeleton.is_marker_set and clip.is_from_coordinates:
        made = Clip.from_coordinates(skeleton, clip.frame_time, translations.reshape(guide.shape))
    elif clip.is_from_coordinates:
        for node in np.flatnonzero(turned.any(axis=0)).tolist():
            rotations[:, node] = _within_two_axes(skeleton, node, rotations[:, node])
        coordinates = np.where(is_new, from_transforms(skeleton, transforms, guide), clip.coordinates)
        made = Clip.from_coordinates(skeleton, clip.frame_time, coordinates)
    else:
        made = Clip.from_transforms(skeleton, clip.frame_time, transforms, guide)
    made.origin = clip.origin._replace(keys=None)
    return made


def _within_two_axes(skeleton: Skeleton, node: int, rotations: Floats) -> Floats:
    """The nearest that a joint of two axes can turn. With the third between them, no pose is singular."""
    layout = layout_of(skeleton)
    if (layout.turn_columns[node] >= 0).sum() != 2:
        return rotations
    first, last = layout.turn_axes[node, :2].argmax(axis=1)
    order, rest = np.array([[first, 3 - first - last, last]]), skeleton.rest_rotations[node]
    own = quaternions.multiply(quaternions.conjugate(rest), rotations)[:, None]
    angles = euler.continuous_angles(own, order, np.tile([np.nan, 0.0, np.nan], (len(own), 1, 1)))
    return quaternions.multiply(rest, euler.to_quaternions(np.radians(angles * [1, 0, 1]), order)[:, 0])

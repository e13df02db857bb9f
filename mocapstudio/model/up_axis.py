"""Guessing which way is up. BVH does not say, and joint names follow no rule, so only shape is used."""

from typing import Literal

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import bone_lengths, spread_positions

Axis = Literal["X", "Y", "Z"]
AXES: tuple[Axis, ...] = ("X", "Y", "Z")
_Y, _Z = 1, 2

_FLOOR_GAP = 0.1  # of the figure's size: how far from zero its lowest point may be, on a floor
_THIN = 0.4  # a figure's depth over its height is less than this


def guess_up_axis(clip: Motion) -> Axis:
    """Y, unless the figure stands along another axis. Lying on a floor is not standing."""
    skeleton, positions = clip.skeleton, spread_positions(clip, 101)
    rest = Clip.at_rest(skeleton).positions()
    with np.errstate(all="ignore"):
        halves = _halves(skeleton, bone_lengths(skeleton, positions))
        if halves is None:
            return "Y"
        trunks = np.abs(halves @ positions).argmax(axis=1)
        usual = int(np.bincount(trunks).argmax())
        size = np.median(np.ptp(positions, axis=1).max(axis=1))
        gaps = np.median(np.abs(positions.min(axis=1)), axis=0) / size
        rest_extent = np.ptp(rest[0], axis=0)
        is_built_along_z = (
            np.abs(halves @ rest[0]).argmax() == _Z and rest_extent[_Y] < _THIN * rest_extent[_Z]
        )
    on_floor = gaps < _FLOOR_GAP
    if is_built_along_z and (usual == _Z or (on_floor[_Z] and not on_floor[_Y])):
        return "Z"
    stands_on_y_at_times = on_floor[_Y] and (trunks == _Y).mean() > 0.05
    return AXES[usual] if on_floor[usual] and gaps[usual] < gaps[_Y] and not stands_on_y_at_times else "Y"


def _halves(skeleton: Skeleton, lengths: Floats) -> Floats | None:
    """Weights that turn positions into the line from one half of the body to the other, such as legs to arms.

    None for a skeleton with too few limbs to be a body.
    """
    if len(skeleton.tips) < 3 or not 0 < lengths.sum() < np.inf:
        return None
    carried = lengths.copy()
    for node in reversed(range(len(skeleton))):
        if skeleton.parents[node] >= 0:
            carried[skeleton.parents[node]] += carried[node]
    inside = np.zeros(len(skeleton), dtype=bool)
    cut = int(np.abs(carried - lengths.sum() / 2).argmin())
    for node in range(cut, len(skeleton)):
        inside[node] = node == cut or (skeleton.parents[node] >= 0 and inside[skeleton.parents[node]])
    one, other = lengths * inside, lengths * ~inside
    return one / one.sum() - other / other.sum() if one.any() and other.any() else None

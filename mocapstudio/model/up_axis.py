"""The six directions along the axes, and guessing which of them is up where a file does not say."""

from typing import Literal, get_args

import numpy as np

from mocapstudio.maths.arrays import Floats, frozen
from mocapstudio.model.clip import Motion
from mocapstudio.model.limbs import Limbs
from mocapstudio.model.units import spread_positions
from mocapstudio.problems import UsageError, quoted

Axis = Literal["X", "Y", "Z", "-X", "-Y", "-Z"]
AXES: tuple[Axis, ...] = get_args(Axis)
DIRECTIONS = frozen(np.concatenate([np.eye(3), -np.eye(3)]) + 0.0)  # one for each of `AXES`
_Y = 1

_FLOOR_GAP = 0.1  # of the figure's size: how far from zero its lowest point may be, on a floor
_SUNK = 0.02  # of its size: how far below a floor a figure that lies on it may reach
_AT_TIMES = 0.05  # of the frames


def parse_axis(name: str, role: str = "an up axis") -> Axis:
    text = str(name).strip().upper().replace("−", "-").removeprefix("+")
    if text not in AXES:
        raise UsageError(f"{role} is X, Y or Z, with or without a minus, not {quoted(str(name))}")
    return AXES[AXES.index(text)]


def nearest_axis(direction: Floats) -> int:
    """An index into `AXES`."""
    return int((DIRECTIONS @ direction).argmax())


def turn_between(old: Axis, new: Axis) -> Floats:
    """The matrix that takes `old` to `new`: a quarter turn, or a half turn about X (about Z, for X)."""
    start, end = DIRECTIONS[AXES.index(old)], DIRECTIONS[AXES.index(new)]
    if start @ end < 0:
        return np.diag([-1.0, -1, 1] if start[0] else [1.0, -1, -1])
    sine = np.outer(end, start) - np.outer(start, end)
    return np.eye(3) + sine + sine @ sine


@np.errstate(all="ignore")
def guess_up_axis(clip: Motion) -> Axis:
    """The axis that the file states. Failing that, the rest pose's or Y, unless the figure stands on another.

    One rig can be exported into either world, so its motion must have a say. Lying on a floor has none.
    """
    if clip.skeleton.up:
        return parse_axis(clip.skeleton.up)
    if clip.skeleton.is_marker_set:
        return _up_among_markers(spread_positions(clip, 101))
    if not (limbs := Limbs(clip)).is_a_body:
        return "Y"
    positions = spread_positions(clip, 101)
    postures = (limbs.rising(positions) @ DIRECTIONS.T).argmax(axis=1)
    usual = int(np.bincount(postures).argmax())
    heights = positions[:, limbs.nodes] @ DIRECTIONS.T
    lowest = heights.min(axis=1) / np.median(np.ptp(heights, axis=1).max(axis=1))
    gaps = np.median(np.abs(lowest), axis=0)
    on_floor = gaps < _FLOOR_GAP
    rests = on_floor & (np.percentile(lowest, 10, axis=0) > -_SUNK)

    built = _Y if limbs.upward is None else nearest_axis(limbs.to_world @ limbs.upward)
    is_habit = built % 3 == 0  # bones along X are more often a rig's habit than a sign of its world
    likely = [_Y, built] if is_habit else [built, _Y]
    for axis in likely:
        if on_floor[axis] and (postures == axis).mean() > _AT_TIMES:
            return AXES[axis]
    if usual == built and not is_habit:
        return AXES[built]
    deepest = lowest.min(axis=0)
    stands = on_floor[usual] and gaps[usual] < gaps[likely].min()
    climbs = abs(deepest[usual]) < _FLOOR_GAP < -deepest[likely].max()  # it sinks through the other floors
    if (stands or climbs) and not rests[likely].any():
        return AXES[usual]
    for evidence in (rests, np.arange(len(AXES)) == usual, on_floor):
        for axis in likely:
            if evidence[axis]:
                return AXES[axis]
    return AXES[likely[0]]


def _up_among_markers(positions: Floats) -> Axis:
    """The axis along which they reach furthest, of those on which they stand at zero, if there are any."""
    extents = np.percentile(np.ptp(positions, axis=1), 75, axis=0)
    on_floor = np.percentile(np.abs(positions.min(axis=1)), 60, axis=0) < _FLOOR_GAP * extents.max()
    axis = int((extents * on_floor if on_floor.any() else extents).argmax())
    return AXES[axis] if axis or on_floor[axis] else "Y"

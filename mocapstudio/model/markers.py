"""Points that ride on joints, and their paths through the world."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.model.joint_angles import world_rotation
from mocapstudio.model.skeleton import Skeleton, Vector
from mocapstudio.model.units import skeleton_span

_IN_LINE = 1e-6
_LEAST_LEAP, _LEAST_RATIO = 0.03, 4.0  # of the figure's span, and times the steps after


@dataclass(frozen=True)
class Marker:
    name: str
    joint: int  # the joint's id
    offset: Vector = (0.0, 0.0, 0.0)  # in the joint's own frame and the file's unit


def markers_on(skeleton: Skeleton, nodes: Iterable[int]) -> tuple[Marker, ...]:
    """A marker on each of these nodes, named after it."""
    return tuple(Marker(skeleton.names[node], skeleton.joints[node].id) for node in nodes)


def marker_positions(clip: Clip, markers: Sequence[Marker]) -> Floats:
    """World positions, `(frames, markers, 3)`."""
    nodes = [clip.skeleton.index_of_id(marker.joint) for marker in markers]
    if not any(any(marker.offset) for marker in markers):
        return clip.positions().take(nodes, axis=1)
    points = np.array([(*marker.offset, 1.0) for marker in markers])
    return np.einsum("fmij,mj->fmi", clip.world_matrices()[:, nodes], points)


@np.errstate(invalid="ignore")
def spanned_axes(points: Floats) -> Floats:
    """For three points `(frames, 3, 3)`, rows of X towards the second, Y on the third's side, and Z.

    Where the three are in one line, Y and Z are NaN.
    """
    along, beside = (points[:, other] - points[:, 0] for other in (1, 2))
    normal = np.cross(along, beside)
    sine = np.linalg.norm(normal, axis=1) / np.prod(np.linalg.norm([along, beside], axis=2), axis=0)
    normal[sine < _IN_LINE] = np.nan
    axes = np.stack([along, np.cross(normal, along), normal], axis=1)
    return axes / np.linalg.norm(axes, axis=2, keepdims=True)


def seen_from(clip: Clip, reference: Sequence[int], positions: Floats) -> Floats:
    """World `positions` in one node's frame, or in the frame that three nodes span from the first."""
    points = clip.positions()[:, reference]
    if len(reference) > 1:
        axes = spanned_axes(points)
    else:
        turn = world_rotation(clip.skeleton, clip.rotations, reference[0])
        axes = quaternions.rotate(turn[:, None], np.eye(3))
    return (positions - points[:, :1]) @ axes.transpose(0, 2, 1)


def starts_apart(clip: Clip) -> bool:
    """Whether most of a marker set leaps away from frame 0, as in the traces of a clip with a T-pose."""
    if not clip.skeleton.is_marker_set or clip.frame_count < 3:
        return False
    steps = np.linalg.norm(np.diff(clip.at(slice(0, 6)).positions(), axis=0), axis=2)
    if not (seen := np.isfinite(steps).all(axis=0)).any():
        return False
    first, *later = np.percentile(steps[:, seen], 60, axis=1)
    return bool(first > _LEAST_RATIO * max(later) and first > _LEAST_LEAP * skeleton_span(clip))

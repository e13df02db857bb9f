"""Points that ride on joints, and their paths through the world."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import Skeleton, Vector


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

"""Telling whether a clip is a cycle."""

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import bone_ends, skeleton_span

_WIDEST_SEAM_DEGREES = 1.0
_WIDEST_SEAM = 0.002  # of the skeleton's span


def is_loop(clip: Clip, first: int = 0) -> bool:
    """Whether the last pose is that of frame `first`, wherever the root has gone and turned."""
    if clip.frame_count - first < 3:
        return False
    rotations, translations, _ = clip.at(np.array([first, clip.frame_count - 1])).transforms
    turned = np.degrees(quaternions.angle_between(*rotations)) > _WIDEST_SEAM_DEGREES
    moved = np.abs(translations[1] - translations[0]).max(axis=-1) > _WIDEST_SEAM * skeleton_span(clip)
    limbs = [node for node in bone_ends(clip.skeleton) if clip.skeleton.joints[node].channels]
    if limbs:
        return not (turned | moved)[limbs].any()
    return not (turned if len(clip.skeleton.turning) else moved).any()  # a lone body

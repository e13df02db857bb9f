"""The facts about a clip that `info` reports."""

from typing import Any

import numpy as np

from mocapstudio.model.clip import Clip
from mocapstudio.model.units import parse_unit


def describe(clip: Clip, unit: str | float | None = None) -> dict[str, Any]:
    skeleton = clip.skeleton
    scale = 1.0 if unit is None else parse_unit(unit).centimetres
    end_sites = sum(joint.is_end_site for joint in skeleton.joints)
    return {
        "nodes": len(skeleton),
        "joints": len(skeleton) - end_sites,
        "end_sites": end_sites,
        "channels": len(skeleton.columns),
        "frames": clip.frame_count,
        "frame_time": clip.frame_time or None,
        "fps": 1 / clip.frame_time if clip.frame_time else None,
        "duration": max(clip.frame_count - 1, 0) * clip.frame_time,
        "size": (np.ptp(Clip.at_rest(skeleton).positions()[0], axis=0) * scale).tolist(),
        "unit": "file" if unit is None else "cm",
        "tree": [
            {
                "name": joint.name,
                "parent": joint.parent,
                "offset": [length * scale for length in joint.offset],
                "channels": list(joint.channels),
                "end_site": joint.is_end_site,
            }
            for joint in skeleton.joints
        ],
    }

"""The links of a skeleton that was loaded and not drawn."""

from dataclasses import replace

import numpy as np

from mocapstudio.maths.arrays import Floats
from mocapstudio.model.skeleton import JointKind, Skeleton
from mocapstudio.problems import UsageError, quoted
from mocapstudio.rig.arguments import vector
from mocapstudio.rig.links import CHANNELS, End, Link, rest_values


def captured_links(skeleton: Skeleton, coordinates: Floats) -> tuple[list[Link], dict[int, list[float]]]:
    """A link for each joint, and its values by id. Names and channel orders are kept, and so are the ids."""
    joints = skeleton.joints
    ids = [joint.id for joint in joints] if min(joint.id for joint in joints) >= 0 else range(len(joints))
    is_end = [j.is_end_site and j.parent >= 0 and not skeleton.children[i] for i, j in enumerate(joints)]
    links: dict[int, Link] = {}
    values = {}
    for node, joint in enumerate(joints):
        if any(joint.rest_rotation[:3]):
            raise UsageError(f"joint {quoted(joint.name)} is turned at rest: save it as BVH and pose that")
        if is_end[node]:
            continue
        parent = links.get(joint.parent)
        is_only_child = (
            parent is not None and sum(not is_end[i] for i in skeleton.children[joint.parent]) == 1
        )
        link = Link(
            ids[node],
            joint.name,
            parent.id if parent else None,
            joint.offset,
            joint.channels,
            joint.axis,
            joint.limits,
            tuple(End(ids[i], joints[i].offset) for i in skeleton.children[node] if is_end[i]),
            continues=is_only_child and parent is not None and not parent.is_root,
        )
        if node == 0 and not joint.limits and all(channel.axis >= 0 for channel in joint.channels):
            lacking = tuple(c for c in CHANNELS[JointKind.FREE] if c not in joint.channels)
            link = replace(link, channels=joint.channels + lacking, is_root=True)
        links[node] = link
        shown = [float(coordinates[skeleton.column_of[node, channel]]) for channel in joint.channels]
        values[link.id] = shown + rest_values(link)[len(shown) :]
    return [_twisting_along(link, skeleton, node) for node, link in links.items()], values


def _twisting_along(link: Link, skeleton: Skeleton, node: int) -> Link:
    """A file gives no twist axis, so it is the joint's longest bone."""
    bones = skeleton.offsets[list(skeleton.children[node])]
    if link.limits or not link.turns_freely or not bones.any():
        return link
    lengths = np.linalg.norm(bones, axis=1)
    return replace(link, axis=vector(bones[lengths.argmax()] / lengths.max())) if lengths.max() else link

"""A take's nodes as plain translate-rotate-scale transforms, in centimetres and right-handed with Y up."""

from dataclasses import dataclass

import numpy as np

from mocapstudio.formats.fbx.take import POSE_WIDTH, Inheritance, Node, Take
from mocapstudio.maths import quaternions, six_d
from mocapstudio.maths.arrays import Floats

SCALE_NOISE = 1e-5  # exporters that work in float32 leave scales such as 0.9999998
_MOST_SCALE_NOISE, _UNSEEN_CM = 1e-3, 5e-3  # and more, which is noise too while it moves nothing this far
MIRROR = np.array([-1.0, 1.0, 1.0])  # for a left-handed file


@dataclass(eq=False)
class Posed:
    """A node's transforms. Row 0 is its pose outside any take, and a row follows for each frame."""

    name: str
    parent: "Posed | None"
    source: Node | None
    translations: Floats
    rotations: Floats
    scales: Floats


def axes_of(take: Take) -> Floats:
    """The matrix from the file's axes to ours, which are also FBX's own if it states none."""
    if max(take.axes) > 5:
        return np.eye(3)
    return np.array([np.eye(3)[axis // 2] * (-1 if axis % 2 else 1) for axis in take.axes])


def posed_nodes(take: Take) -> list[Posed]:
    """Parents first."""
    axes, rows = axes_of(take), 1 + max(take.frame_count, 1)
    is_mirrored = np.linalg.det(axes) < 0
    turn = six_d.to_quaternions((axes * MIRROR if is_mirrored else axes).T[:2].reshape(1, 6))
    world = _fixed("", None, np.tile(turn, (rows, 1)), np.full((rows, 3), take.centimetres))
    nodes: list[Posed] = []
    for node in take.nodes:
        poses = np.empty((rows, POSE_WIDTH))
        poses[0], poses[1:] = node.stated, np.frombuffer(node.poses).reshape(-1, POSE_WIDTH)
        if is_mirrored:
            poses[:, :6] *= [*MIRROR, *-MIRROR]
        parent = nodes[node.parent] if node.parent >= 0 else world
        nodes.append(Posed(node.name, parent, node, poses[:, :3], poses[:, 3:7], poses[:, 7:]))
    nodes = [world, *_inheriting_wholly(nodes)]
    _fold_sizes_into_lengths(nodes)
    _clear_idle_scales(nodes)
    return _without_placing_nodes(nodes)


def _fixed(name: str, parent: Posed | None, rotations: Floats, scales: Floats) -> Posed:
    return Posed(name, parent, None, np.zeros_like(scales), rotations, scales)


def _is_even(scales: Floats) -> bool:
    """Whether each row is one scale along all three axes, and one that can be divided by."""
    least = np.abs(scales).min(axis=1)
    return bool(((np.ptp(scales, axis=1) <= SCALE_NOISE * least) & (least > 1e-12)).all())


def _mode(node: Posed) -> int:
    return node.source.inheritance if node.source and node.source.parent >= 0 else Inheritance.WHOLE


def _inheriting_wholly(nodes: list[Posed]) -> list[Posed]:
    """The same motion when every node takes its parent's whole matrix, as ours do.

    A node of another mode hangs from its parent's unscaled frame. An even scale can be divided out again.
    An uneven one cannot, so it leaves the parent, for a node of its own if some child takes it whole.
    """
    with_apart = {node.parent for node in nodes if _mode(node) != Inheritance.WHOLE}
    true: dict[Posed, Floats] = {}  # each node's scale from its own unscaled frame
    kept: dict[Posed, Floats | float] = {}  # and what it keeps of that
    reaching: dict[Posed, Floats | float] = {}  # what it took from its ancestors
    helpers: dict[Posed, Posed] = {}
    ordered = []
    for node in nodes:
        parent, mode = node.parent, _mode(node)
        assert parent is not None
        if mode != Inheritance.WHOLE:
            reaching[node] = true[parent] if mode == Inheritance.BY_AXIS else reaching.get(parent, 1.0)
        true[node] = node.scales * reaching.get(node, 1.0)
        is_kept = node not in with_apart or _is_even(true[node])
        kept[node] = true[node] if is_kept else 1.0
        node.scales = np.ones_like(node.scales) * kept[node]
        if mode != Inheritance.WHOLE:
            node.translations = node.translations * true[parent] / kept[parent]
            node.scales /= kept[parent]
        elif parent in true and kept[parent] is not true[parent]:
            if parent not in helpers:
                unturned = np.tile(quaternions.IDENTITY, (len(node.scales), 1))
                helpers[parent] = _fixed(f"{parent.name}_Scale", parent, unturned, true[parent])
                ordered.append(helpers[parent])
            node.parent = helpers[parent]
        ordered.append(node)
    return ordered


def _fold_sizes_into_lengths(nodes: list[Posed]) -> None:
    """An even scale, such as the 100 on an armature in metres, becomes the lengths of the bones below it."""
    sizes: dict[Posed | None, float] = {None: 1.0}
    for node in nodes:
        stated, first = node.scales[:1], node.scales[1:2]
        is_still = np.abs(node.scales[1:] - first).max() <= SCALE_NOISE * np.abs(first).max()
        usual = first if is_still else stated
        size = abs(usual.mean()) if _is_even(usual) else 1.0
        size = 1.0 if abs(size - 1) < SCALE_NOISE / 10 else size
        node.translations, node.scales = node.translations * sizes[node.parent], node.scales / size
        sizes[node] = sizes[node.parent] * size


def _clear_idle_scales(nodes: list[Posed]) -> None:
    """Those that are noise, and the mirrors on 3ds Max's finger tips. Few programs read a BVH with scales."""
    reaches: dict[Posed | None, float] = {}
    for node in reversed(nodes):
        scales, reach = node.scales[1:], reaches.get(node, 0.0)
        off = np.abs((scales if node in reaches else np.abs(scales)) - 1).max()
        if off <= SCALE_NOISE or (off <= _MOST_SCALE_NOISE and off * reach <= _UNSEEN_CM):
            node.scales = np.ones_like(node.scales)
        reach = np.linalg.norm(node.translations[1:], axis=1).max() + np.abs(scales).max() * reach
        reaches[node.parent] = max(reaches.get(node.parent, 0.0), reach)


def is_unscaled(node: Posed) -> bool:
    return bool((node.scales[1:] == 1).all())


def _without_placing_nodes(nodes: list[Posed]) -> list[Posed]:
    """The world, and the still groups above a skeleton, are worked into its roots."""
    placing: set[Posed] = set()
    for node in nodes:
        if (parent := node.parent) in placing:
            node.translations = parent.translations + quaternions.rotate(parent.rotations, node.translations)
            node.rotations, node.parent = quaternions.multiply(parent.rotations, node.rotations), None
        if node is nodes[0] or (
            node.parent is None and node.source and node.source.only_places and is_unscaled(node)
        ):
            placing.add(node)
    return [node for node in nodes if node not in placing]

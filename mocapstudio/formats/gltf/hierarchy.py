"""Which of a file's nodes make its skeleton, and where they rest."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from mocapstudio.formats.files import located
from mocapstudio.formats.gltf import schema
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.limits import check_size
from mocapstudio.formats.names import unique
from mocapstudio.maths import quaternions, six_d
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Part
from mocapstudio.problems import quoted, warn

CENTIMETRES = 100.0  # in glTF's unit
SCALE_NOISE = 1e-5  # exporters leave this much on scales that are meant to be equal
_PARTS = {part.value: part for part in Part}


def moved_by(channel: schema.Channel) -> tuple[int, Part] | None:
    """The node and the part of its transform that a channel animates, unless it animates something else."""
    target = channel.target
    if target.node is not None and target.path in _PARTS:
        return target.node, _PARTS[target.path]
    pointer = str(_within(target.extension("KHR_animation_pointer"), "pointer"))
    found = re.fullmatch(r"/nodes/(\d{1,9})/(translation|rotation|scale)", pointer)
    return (int(found[1]), _PARTS[found[2]]) if found else None


def _within(tree: Any, *keys: str) -> Any:
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def _nodes_named_in(tree: Any) -> Iterator[int]:
    pending = [tree]
    while pending:
        if isinstance(item := pending.pop(), dict):
            yield from [item["node"]] if isinstance(item.get("node"), int) else ()
            pending += item.values()
        elif isinstance(item, list):
            pending += item


def humanoid_bones(asset: Asset) -> tuple[tuple[str, int], ...]:
    """A VRM file's name for each part of the body, with its node. Version 0 has a list, and 1 a table."""
    avatar = asset.document.extension("VRMC_vrm_animation", "VRMC_vrm", "VRM")
    bones = _within(avatar, "humanoid", "humanBones")
    listed = [(_within(bone, "bone"), bone) for bone in bones] if isinstance(bones, list) else []
    named = (
        (name, _within(bone, "node")) for name, bone in (bones.items() if isinstance(bones, dict) else listed)
    )
    return tuple((name, node) for name, node in named if isinstance(name, str) and isinstance(node, int))


class Hierarchy:
    """The same for every animation of a file. Arrays go by the skeleton's order, with parents first.

    A node's even rest scale is multiplied into the lengths below it, so that those are real centimetres
    and most characters are left with no scale at all. `factors` take the file's numbers to the skeleton's.
    """

    def __init__(self, asset: Asset) -> None:
        self._asset, listed = asset, asset.document.nodes
        self._above = self._file_parents()
        targets = (moved_by(channel) for each in asset.document.animations for channel in each.channels)
        self.animated = {target[0] for target in targets if target}
        self.nodes = self._chosen()  # their indices in the file, which are also the joints' ids
        if not self.nodes:
            raise asset.refusal("it has no nodes, so there is no skeleton in it")
        check_size(asset.path, 0, len(self.nodes))
        self.place = {node: place for place, node in enumerate(self.nodes)}
        self.parents = [self.place.get(self._above[node], -1) for node in self.nodes]
        in_file = sorted(self.nodes)
        names = dict(zip(in_file, unique(listed[node].name or f"#{node}" for node in in_file), strict=True))
        self.names = [names[node] for node in self.nodes]
        self.stated = dict(
            zip(Part, map(np.array, zip(*map(self._rest, self.nodes), strict=True)), strict=True)
        )
        sizes = np.abs(self.stated[Part.SCALE])
        means = sizes.mean(axis=1)
        even = np.where((np.ptp(sizes, axis=1) <= SCALE_NOISE * means) & (means > 1e-6), means, 1.0)
        self.scales = even.copy()  # all that is taken out, down to and including each node
        for place, parent in enumerate(self.parents):
            self.scales[place] *= self.scales[parent] if parent >= 0 else 1.0
            if not 1e-30 < self.scales[place] < 1e30:
                raise asset.refusal(f"the scales down to node {quoted(self.names[place])} are out of range")
        lengths = CENTIMETRES * np.append(self.scales, 1.0)[self.parents]
        self.factors = {Part.ROTATION: np.ones(len(even)), Part.TRANSLATION: lengths, Part.SCALE: 1 / even}
        self.rest = {part: values * self.factors[part][:, None] for part, values in self.stated.items()}

    def nearest(self, node: int) -> int | None:
        """The place of a node or, if it is left out, of its parent."""
        return self.place.get(node, self.place.get(self._above[node]))

    def _file_parents(self) -> list[int]:
        asset, listed = self._asset, self._asset.document.nodes
        above = [-1] * len(listed)
        for index, node in enumerate(listed):
            for child in node.children:
                asset.entry(listed, child, "node")
                if above[child] not in (-1, index):
                    raise asset.refusal(f"node {child} has two parents, nodes {above[child]} and {index}")
                above[child] = index
        return above

    def _below(self, tops: list[int]) -> list[int]:
        """These and their descendants, depth first."""
        found: dict[int, None] = {}
        pending = tops[::-1]
        while pending:
            if (node := pending.pop()) not in found:
                found[node] = None
                pending += self._asset.document.nodes[node].children[::-1]
        return list(found)

    def _chosen(self) -> list[int]:
        """The joints with all that hangs on them, whatever is animated, and what places any of those."""
        asset, document, above = self._asset, self._asset.document, self._above
        listed, animated = document.nodes, self.animated
        order = self._below([node for node, parent in enumerate(above) if parent < 0])
        if len(order) < len(listed):
            raise asset.refusal(f"node {min(set(range(len(listed))) - set(order))} is in a circle of parents")
        avatar = document.extension("VRMC_vrm_animation", "VRMC_vrm", "VRM")
        joints = [joint for skin in document.skins for joint in skin.joints]
        joints += (node for node in _nodes_named_in(_within(avatar, "humanoid")) if node >= 0)
        shown = document.scenes[document.scene].nodes if document.scene < len(document.scenes) else order
        for node in (*joints, *animated, *shown):
            asset.entry(listed, node, "node")
        # In a VRM animation these nodes' numbers are the weight of an expression and the direction of gaze.
        controls = document.extension("VRMC_vrm_animation")
        no_joints = {*_nodes_named_in([_within(controls, "expressions"), _within(controls, "lookAt")])}
        if joints:  # a skinned mesh follows its joints, and not its own node
            no_joints |= {node for node, entry in enumerate(listed) if entry.skin is not None}
        no_joints |= {node for node, entry in enumerate(listed) if entry.looks and node not in animated}
        needed = {*joints, *({*self._below(joints or shown), *self._below(list(animated))} - no_joints)}
        kept = set(needed)
        for node in reversed(order):
            if node in kept and above[node] >= 0:
                kept.add(above[node])
        for node in order:  # a group at the top that neither places nor moves anything
            if node in kept and node not in needed and above[node] not in kept and node not in animated:
                rotation, translation, scale = self._rest(node)
                kept -= set() if rotation[:3].any() or translation.any() or (scale != 1).any() else {node}
        is_sorted = all(above[node] < node or above[node] not in kept for node in kept)
        return sorted(kept) if is_sorted else [node for node in order if node in kept]

    def _rest(self, index: int) -> tuple[Floats, Floats, Floats]:
        """A node's rotation, translation and scale."""
        node = self._asset.document.nodes[index]
        if node.matrix is None or node.matrix == _IDENTITY:
            rotation = quaternions.normalised(np.array(node.rotation))
            return rotation, np.array(node.translation), np.array(node.scale)
        matrix = np.array(node.matrix).reshape(4, 4).T
        linear = matrix[:3, :3]
        scale = np.linalg.norm(linear, axis=0) * [-1 if np.linalg.det(linear) < 0 else 1, 1, 1]
        left, _, right = np.linalg.svd(linear / np.where(scale == 0, 1, scale))
        left[:, 2] *= np.sign(np.linalg.det(left @ right))  # an axis that is squashed flat has no sign
        turn = left @ right
        if np.abs(turn * scale - linear).max() > 1e-4 * np.abs(scale).max():
            cause = f"the matrix of node {index} has a shear, which glTF forbids; it is read without"
            warn(located(self._asset.path, None, cause))
        return six_d.to_quaternions(turn.T[:2].reshape(6)), matrix[:3, 3], scale


_IDENTITY = np.eye(4).ravel().tolist()

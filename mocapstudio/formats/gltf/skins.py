"""How far from each joint a file's meshes reach."""

import itertools
from typing import Annotated

import numpy as np
from msgspec import Meta

from mocapstudio.formats.gltf import schema
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.hierarchy import CENTIMETRES, Hierarchy
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.animation import Part

_Corner = Annotated[list[schema.Number], Meta(min_length=3, max_length=3)]
_BARE_ROOT = 10.0  # centimetres


@np.errstate(all="ignore")
def skin_radii(asset: Asset, hierarchy: Hierarchy) -> Floats:
    """For each node, in centimetres in its own frame, the distance of the farthest vertex that it moves.

    A skinned vertex is a weighted mean of where its joints would each put it. So if the ball of this radius
    around every joint stays within a tolerance, the whole skin does, with any morph targets at full weight.
    """
    document, radii = asset.document, np.zeros(len(hierarchy.nodes))
    meshes = asset.meshes.meshes
    reaches: dict[tuple[int, int | None], Floats] = {}
    for index, node in enumerate(document.nodes):
        skin = None if node.skin is None else asset.entry(document.skins, node.skin, "skin")
        if node.mesh is not None and (skin or index in hierarchy.place):
            if (node.mesh, node.skin) not in reaches:
                reaches[node.mesh, node.skin] = _reaches(asset, asset.entry(meshes, node.mesh, "mesh"), skin)
            places = np.array([hierarchy.place[joint] for joint in (skin.joints if skin else [index])], int)
            asset.take(len(places))
            np.maximum.at(
                radii, places, reaches[node.mesh, node.skin] * CENTIMETRES * hierarchy.scales[places]
            )
    # Nothing else would show how these turn.
    lengths = np.linalg.norm(hierarchy.rest[Part.TRANSLATION], axis=1)
    for place in set(range(len(radii))) - set(hierarchy.parents):
        if not radii[place] and hierarchy.nodes[place] in hierarchy.animated:
            radii[place] = lengths[place] if hierarchy.parents[place] >= 0 else _BARE_ROOT
    for index, node in enumerate(document.nodes):
        if node.looks and (holder := hierarchy.nearest(index)) is not None:
            radii[holder] = max(radii[holder], CENTIMETRES)
    if not (radii < 1e60).all():
        raise asset.refusal("its meshes are too large to compute with")
    return radii


def inverse_binds(asset: Asset, skin: schema.Skin | None) -> Floats:
    """`(joints, 4, 4)`; with no skin, one for the mesh's own node."""
    count = len(skin.joints) if skin else 1
    asset.take(16 * count)
    if skin is None or skin.inverse_bind_matrices is None:
        return np.tile(np.eye(4), (count, 1, 1))
    stated = asset.numbers(skin.inverse_bind_matrices, "MAT4", "inverse bind matrices")
    if len(stated) < count:
        raise asset.refusal(f"a skin of {count:,} joints has only {len(stated):,} inverse bind matrices")
    return stated[:count].reshape(-1, 4, 4).transpose(0, 2, 1)


def _reaches(asset: Asset, mesh: schema.Mesh, skin: schema.Skin | None) -> Floats:
    """For each of the skin's joints, or else for the mesh's own node."""
    binds = inverse_binds(asset, skin)
    count, reaches = len(binds), np.zeros(len(binds))
    if not count:
        return reaches
    stretches = np.linalg.norm(binds[:, :3, :3], 2, axis=(1, 2))
    for primitive in mesh.primitives:
        if (positions := primitive.attributes.get("POSITION")) is None:
            continue
        is_opaque = primitive.extension("KHR_draco_mesh_compression") is not None
        points = _corners(asset, positions) if is_opaque else asset.numbers(positions, "VEC3", "positions")
        morphs = np.zeros(len(points))
        for target in primitive.targets:
            if "POSITION" in target:
                moves = np.linalg.norm(asset.numbers(target["POSITION"], "VEC3", "morph targets"), axis=1)
                morphs += moves if len(moves) == len(points) else moves.max(initial=0.0)
        columns, weights = influences(asset, primitive, len(points), 0 if is_opaque or not skin else count)
        pairs = [(np.flatnonzero(w), column[w != 0]) for column, w in zip(columns.T, weights.T, strict=True)]
        if not pairs:  # any joint may move any of them
            asset.take(len(points) * count)
            pairs = [(np.arange(len(points)), np.full(len(points), joint)) for joint in range(count)]
        for vertices, joints in pairs:
            local = np.einsum("vij,vj->vi", binds[joints, :3, :3], points[vertices]) + binds[joints, :3, 3]
            np.maximum.at(
                reaches, joints, np.linalg.norm(local, axis=1) + stretches[joints] * morphs[vertices]
            )
    return reaches


def _corners(asset: Asset, positions: int) -> Floats:
    """Of the box around vertices that are not decoded here."""
    accessor = asset.accessor(positions)
    sides = asset.checked([accessor.min, accessor.max], list[_Corner])
    return asset.scaled(accessor, np.array(list(itertools.product(*zip(*sides, strict=True)))))


def influences(asset: Asset, primitive: schema.Primitive, vertices: int, joints: int) -> tuple[Ints, Floats]:
    """Each vertex's joints, of a skin that has so many, and their weights. There may be no columns."""
    indices = weights = np.empty((vertices, 0))
    for number in itertools.count():
        named = [primitive.attributes.get(f"{name}_{number}") for name in ("JOINTS", "WEIGHTS")]
        if not joints or named[0] is None or named[1] is None:
            break
        more = asset.numbers(named[0], "VEC4", "joints"), asset.numbers(named[1], "VEC4", "weights")
        if not len(more[0]) == len(more[1]) == vertices:
            raise asset.refusal("a mesh's joints and weights do not match its vertices")
        indices, weights = np.hstack([indices, more[0]]), np.hstack([weights, more[1]])
    indices = np.where(weights != 0, indices, 0)
    if ((indices < 0) | (indices >= joints)).any():
        raise asset.refusal(f"a vertex is weighted to a joint that is not among its skin's {joints:,}")
    return indices.astype(np.int64), weights

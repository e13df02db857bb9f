"""Reading the meshes that a file's skeleton moves, in order to draw them."""

from collections.abc import Sequence

import numpy as np

from mocapstudio.formats.gltf import schema
from mocapstudio.formats.gltf.asset import Asset
from mocapstudio.formats.gltf.hierarchy import CENTIMETRES, Hierarchy
from mocapstudio.formats.gltf.materials import Paint, Paints
from mocapstudio.formats.gltf.skins import influences, inverse_binds
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.skins import Skin, Surface

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_MOST_VERTICES = 2_000_000
_GAMMA = 2.2


@np.errstate(all="ignore")
def read_skin(asset: Asset, hierarchy: Hierarchy) -> Skin | None:
    """None where bones show the figure better: no mesh is skinned to them, or only our own stand-in is."""
    document, paints = asset.document, Paints(asset)
    skinned = [node for node in document.nodes if node.mesh is not None and node.skin is not None]
    is_ours = asset.json["asset"].get("generator") == "mocapstudio"
    if document.skins and (is_ours or not skinned):
        return None
    surfaces, nodes, binds = list[Surface](), list[int](), list[Floats]()
    first_bones: dict[tuple[str, int], int] = {}
    for index, node in enumerate(document.nodes):
        skin = None if node.skin is None else asset.entry(document.skins, node.skin, "skin")
        if node.mesh is None or not (skin.joints if skin else index in hierarchy.place):
            continue
        if (holder := ("node", index) if node.skin is None else ("skin", node.skin)) not in first_bones:
            first_bones[holder] = len(nodes)
            nodes += (hierarchy.place[joint] for joint in (skin.joints if skin else [index]))
            binds.append(inverse_binds(asset, skin))
        mesh = asset.entry(asset.meshes.meshes, node.mesh, "mesh")
        bones = range(first_bones[holder], first_bones[holder] + (len(skin.joints) if skin else 1))
        for primitive in mesh.primitives:
            if "POSITION" in primitive.attributes and primitive.mode in (_TRIANGLES, _STRIP, _FAN):
                paint, morphs = paints.of(primitive.material), node.weights or mesh.weights or []
                morphs = asset.checked(morphs, list[schema.Number])
                surfaces.append(_surface(asset, primitive, morphs, paint, bones, bool(skin)))
            if sum(len(surface.points) for surface in surfaces) > _MOST_VERTICES:
                raise asset.refusal(f"its meshes have more than {_MOST_VERTICES:,} vertices")
    if not (drawn := tuple(surface for surface in surfaces if len(surface.triangles))):
        return None
    # The skeleton is in centimetres, and has its nodes' even scales multiplied into its lengths.
    matrices = np.concatenate(binds)
    matrices[:, :3] *= CENTIMETRES * hierarchy.scales[nodes, None, None]
    matrices[:, 3] = 0, 0, 0, 1
    return Skin(drawn, np.array(nodes), matrices)


def _surface(
    asset: Asset,
    primitive: schema.Primitive,
    morphs: Sequence[float],
    paint: Paint,
    bones: range,
    is_skinned: bool,
) -> Surface:
    attributes = primitive.attributes
    if primitive.extension("KHR_draco_mesh_compression") is not None:
        raise asset.refusal("its meshes are compressed with Draco, which is not decoded")
    count = asset.accessor(attributes["POSITION"]).count

    def read(name: str, kind: str, held: dict[str, int] = attributes) -> Floats:
        if name not in held:
            return np.zeros((count, int(kind[-1])))
        if len(values := asset.numbers(held[name], kind, f"a mesh's {name} values")) != count:
            raise asset.refusal(f"a mesh has {count:,} vertices, and {len(values):,} values of {name}")
        return values

    points, normals = read("POSITION", "VEC3"), read("NORMAL", "VEC3")
    for target, weight in zip(primitive.targets, morphs, strict=False):
        if weight:
            points += weight * read("POSITION", "VEC3", target)
            normals += weight * read("NORMAL", "VEC3", target)
    colours = np.tile(paint.colour, (count, 1))
    if "COLOR_0" in attributes:
        tints = read("COLOR_0", "VEC3" if asset.accessor(attributes["COLOR_0"]).type == "VEC3" else "VEC4")
        colours[:, : tints.shape[1]] *= tints
    colours = np.clip(colours, 0, 1) ** [*[1 / _GAMMA] * 3, 1]
    places = read(paint.attribute, "VEC2")
    if paint.placing is not None:
        places = places @ paint.placing[:, :2].T + paint.placing[:, 2]
    joints, weights = influences(asset, primitive, count, len(bones) if is_skinned else 0)
    if not weights.size:
        joints, weights = np.zeros((count, 1), np.int64), np.ones((count, 1))
    weights[weights.sum(axis=1) == 0, 0] = 1  # as players do, lest the vertex go to the origin
    weights /= weights.sum(axis=1, keepdims=True)
    triangles = _triangles(asset, primitive, count)
    return Surface(points, normals, places, colours, bones.start + joints, weights, triangles, paint.material)


def _triangles(asset: Asset, primitive: schema.Primitive, vertices: int) -> Ints:
    corners = np.arange(vertices)
    if primitive.indices is not None:
        corners = asset.numbers(primitive.indices, "SCALAR", "a mesh's indices")[:, 0].astype(np.int64)
        if not ((corners >= 0) & (corners < vertices)).all():
            raise asset.refusal(f"a triangle has a corner that is not among its mesh's {vertices:,} vertices")
    if primitive.mode == _TRIANGLES or len(corners) < 3:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    first = corners[:-2] if primitive.mode == _STRIP else np.full(len(corners) - 2, corners[0])
    return np.column_stack([first, corners[1:-1], corners[2:]])

"""Props' shapes as glTF meshes and materials."""

import io
from functools import cache
from typing import NamedTuple

import numpy as np

from mocapstudio.formats.files import located
from mocapstudio.formats.gltf.container import INDICES, VERTICES, Buffer, Json
from mocapstudio.formats.gltf.samplers import single
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.skeleton import Shape, Skeleton
from mocapstudio.problems import warn
from mocapstudio.props.surfaces import faces, facet_corners

_AROUND = 32  # facets


class _Surface(NamedTuple):
    """Within the cube from -1 to 1."""

    points: Floats
    normals: Floats
    in_image: Floats
    triangles: Ints


@cache
def _surface(kind: str) -> _Surface:
    parts, first = [], 0
    # A cone has rings on its way down, or its image and its shading would be torn into wedges.
    for face in faces(kind, _AROUND, along=8 if kind == "cone" else 1, across=1):
        points, normals, in_image = (grid.reshape(-1, grid.shape[-1]) for grid in face)
        corners = facet_corners(np.arange(len(points)).reshape(face.points.shape[:2]))
        triangles = corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        areas = np.linalg.norm(np.cross(*np.diff(points[triangles], axis=1).swapaxes(0, 1)), axis=1)
        parts.append((points, normals, in_image, first + triangles[areas > 1e-9]))
        first += len(points)
    return _Surface(*map(np.concatenate, zip(*parts, strict=True)))


def add_shapes(document: Json, skeleton: Skeleton, metres_per_unit: float, buffer: Buffer) -> None:
    """Puts each joint's shape on its node. Equal shapes share a mesh."""

    def added(kind: str, entry: Json) -> int:
        document.setdefault(kind, []).append(entry)
        return len(document[kind]) - 1

    @cache
    def texture(path: str) -> Json | None:
        if not (image := _encoded(path)):
            return None
        source = added("images", {"bufferView": buffer.add_file(image[0]), "mimeType": image[1]})
        return {"index": added("textures", {"source": source})}

    meshes: dict[Shape, int] = {}
    for node, joint in enumerate(skeleton.joints):
        if (shape := joint.shape) is None or shape.kind == "group":
            continue
        if shape not in meshes:
            image = texture(shape.texture) if shape.texture else None
            primitive = _primitive(shape, metres_per_unit, buffer, bool(image))
            primitive["material"] = added("materials", {"name": joint.name, **_material(shape, image)})
            meshes[shape] = added("meshes", {"name": joint.name, "primitives": [primitive]})
        document["nodes"][node]["mesh"] = meshes[shape]


def _primitive(shape: Shape, metres_per_unit: float, buffer: Buffer, has_image: bool) -> Json:
    surface, box = _surface(shape.kind), np.array(shape.box)
    normals = surface.normals @ np.linalg.inv(box / np.abs(box).max())
    attributes = {
        "POSITION": buffer.add(single(surface.points @ box.T * metres_per_unit / 2), VERTICES, bounded=True),
        "NORMAL": buffer.add(single(normals / np.linalg.norm(normals, axis=1, keepdims=True)), VERTICES),
    }
    attributes |= {"TEXCOORD_0": buffer.add(single(surface.in_image), VERTICES)} if has_image else {}
    return {"attributes": attributes, "indices": buffer.add(surface.triangles.ravel().astype("<u2"), INDICES)}


def _material(shape: Shape, image: Json | None) -> Json:
    shown = np.ones(3) if image else np.array(shape.colour)
    linear = np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)  # from sRGB
    lit, glowing = (np.round(share * linear, 6).tolist() for share in (1 - shape.glow, shape.glow))
    surface = {"baseColorFactor": [*lit, 1], "metallicFactor": 0, "roughnessFactor": 0.7}
    material: Json = {"pbrMetallicRoughness": surface | ({"baseColorTexture": image} if image else {})}
    if shape.glow:
        material |= {"emissiveFactor": glowing} | ({"emissiveTexture": image} if image else {})
    return material


def _encoded(path: str) -> tuple[bytes, str] | None:
    """The image as one of glTF's two types, and that type."""
    from mocapstudio.formats.images import read_image  # Pillow is slow to import

    if (image := read_image(path, is_photo=True)) is None:
        warn(located(path, None, "this image cannot be read, so the prop's colour is written"))
        return None
    kind = "jpeg" if path.lower().endswith((".jpg", ".jpeg")) else "png"
    image.convert("RGB").save(content := io.BytesIO(), kind, quality=92, icc_profile=None)
    return content.getvalue(), f"image/{kind}"

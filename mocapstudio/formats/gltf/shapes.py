"""Props' shapes as glTF meshes and materials. Images lie on them as they do on the stage."""

import io
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from mocapstudio.formats.files import located
from mocapstudio.formats.gltf.container import INDICES, VERTICES, Buffer, Json
from mocapstudio.formats.gltf.samplers import single
from mocapstudio.maths.arrays import Floats, Ints
from mocapstudio.model.skeleton import Shape, Skeleton
from mocapstudio.problems import warn

_AROUND = 32  # facets


class _Surface(NamedTuple):
    """Within the cube from -1 to 1."""

    points: Floats
    normals: Floats
    in_image: Floats
    triangles: Ints


def _sheet(points: Floats, normals: Floats, in_image: Floats) -> _Surface:
    """From a grid `(rows, columns, 3)` that, seen from outside, runs down and to the right."""
    index = np.arange(points[..., 0].size).reshape(points.shape[:2])
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    triangles, flat = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3), points.reshape(-1, 3)
    areas = np.linalg.norm(np.cross(*np.diff(flat[triangles], axis=1).swapaxes(0, 1)), axis=1)
    normals = np.broadcast_to(normals, points.shape).reshape(-1, 3)
    return _Surface(flat, normals, in_image.reshape(-1, 2), triangles[areas > 1e-9])


def _turned(outline: Floats, down: Floats | None) -> _Surface:
    """Rows of a radius, a height and their normal, about Y. With no places `down` the image, it is a lid."""
    across = np.linspace(0, 1, _AROUND + 1)
    angles = 2 * np.pi * (across - 0.5)
    ring = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], axis=1)
    points, normals = (
        outline[:, at, None, None] * ring + outline[:, at + 1, None, None] * np.eye(3)[1] for at in (0, 2)
    )
    if down is None:
        return _sheet(points, normals, 0.5 + 0.5 * points[..., ::2] * [1, outline[0, 3]])
    return _sheet(points, normals, np.stack(np.meshgrid(across, down), axis=-1))


def _faces(kind: str) -> Iterator[_Surface]:
    if kind == "box":
        x, y, z = np.eye(3)
        in_image = np.stack(np.meshgrid([0.0, 1.0], [0.0, 1.0]), axis=-1)
        for normal, down in ((x, -y), (-x, -y), (z, -y), (-z, -y), (y, z), (-y, -z)):
            yield _sheet(normal + (2 * in_image - 1) @ [np.cross(normal, down), down], normal, in_image)
    elif kind == "sphere":
        down = np.linspace(0, 1, _AROUND // 2 + 1)
        yield _turned(np.stack([np.sin(np.pi * down), np.cos(np.pi * down)] * 2, axis=1), down)
    else:
        # A cone has rings on its way down, or its image and its shading would be torn into wedges.
        down, slope = np.linspace(0, 1, 9 if kind == "cone" else 2), float(kind == "cone")
        yield _turned(np.array([[1 - slope * (1 - v), 1 - 2 * v, 1, slope / 2] for v in down]), down)
        yield _turned(np.array([[1.0, -1, 0, -1], [0, -1, 0, -1]]), None)
        if kind != "cone":
            yield _turned(np.array([[0.0, 1, 0, 1], [1, 1, 0, 1]]), None)


@cache
def _surface(kind: str) -> _Surface:
    faces = list(_faces(kind))
    starts = np.cumsum([0, *(len(face.points) for face in faces)])
    faces = [face._replace(triangles=face.triangles + at) for face, at in zip(faces, starts, strict=False)]
    return _Surface(*map(np.concatenate, zip(*faces, strict=True)))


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

"""Synthetic glTF files, built from the specification with none of the project's code."""

import base64
import copy
import json
import struct
from urllib.parse import quote

import meshopt
import numpy as np
from scipy.spatial.transform import Rotation

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
MESHOPT = "EXT_meshopt_compression"
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


class Builder:
    def __init__(self, nodes):
        children = {child for node in nodes for child in node.get("children", [])}
        scenes = [{"nodes": [node for node in range(len(nodes)) if node not in children]}]
        self.json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": scenes, "nodes": copy.deepcopy(nodes)}
        self.content, self._shared, self._expanded = bytearray(), None, 0

    def add(self, kind, entry):
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def uses(self, name, required=False):
        for key in ("extensionsUsed", "extensionsRequired")[: 1 + required]:
            self.json[key] = sorted({*self.json.get(key, []), name})

    def view(self, content, **more):
        self.content += bytes(-len(self.content) % 4)
        view = {"buffer": 0, "byteOffset": len(self.content), "byteLength": len(content), **more}
        self.content += content
        return self.add("bufferViews", view)

    def accessor(self, values, dtype="float32", normalized=False, layout="plain"):
        """`layout` is plain, shared (one view for all), strided, sparse or meshopt."""
        values = np.asarray(values, float).reshape(len(values), -1)
        rows = (np.rint(values * np.iinfo(dtype).max) if normalized else values).astype(dtype)
        entry = {"componentType": COMPONENTS[dtype], "count": len(rows), "type": TYPES[rows.shape[1]]}
        if normalized:
            entry["normalized"] = True
        elif rows.shape[1] in (1, 3):
            entry |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        if layout == "sparse":
            changed = np.union1d(np.flatnonzero(rows.any(axis=1)), [0])
            where = {"bufferView": self.view(changed.astype("uint16").tobytes()), "componentType": 5123}
            given = {"bufferView": self.view(rows[changed].tobytes())}
            entry["sparse"] = {"count": len(changed), "indices": where, "values": given}
        elif layout == "strided":
            padded = np.pad(rows.view("uint8"), ((0, 0), (4, 4)), constant_values=0xFF)
            entry |= {"bufferView": self.view(padded.tobytes(), byteStride=padded.shape[1]), "byteOffset": 4}
        elif layout == "meshopt":
            self.uses(MESHOPT, required=True)
            entry["bufferView"] = index = self.view(meshopt.encode_gltf_buffer(rows, "ATTRIBUTES"))
            packed = {"byteStride": rows[0].nbytes, "count": len(rows), "mode": "ATTRIBUTES"}
            view = {"buffer": 1, "byteOffset": self._expanded, "byteLength": rows.nbytes}
            views, self._expanded = self.json["bufferViews"], self._expanded + rows.nbytes
            views[index] = view | {"extensions": {MESHOPT: views[index] | packed}}
        elif layout == "shared" and self._shared == len(self.json.get("bufferViews", ())) - 1:
            view = self.json["bufferViews"][-1]
            entry |= {"bufferView": self._shared, "byteOffset": view["byteLength"]}
            view["byteLength"] += rows.nbytes
            self.content += rows.tobytes()
        else:
            entry["bufferView"] = self.view(rows.tobytes())
            self._shared = entry["bufferView"] if layout == "shared" else None
        return self.add("accessors", entry)

    def animate(self, name, channels, layout="plain", **more):
        """Each channel is a node, a path, times, values or their accessor, and any interpolation."""
        animation, inputs = {"channels": [], "samplers": [], **more} | ({"name": name} if name else {}), {}
        for node, path, times, values, *interpolation in channels:
            if (key := tuple(times)) not in inputs:
                inputs[key] = self.accessor(times, layout=layout)
            output = values if isinstance(values, int) else self.accessor(values, layout=layout)
            animation["channels"].append(
                {"sampler": len(animation["samplers"]), "target": {"node": node, "path": path}}
            )
            sampler = {"input": inputs[key], "output": output}
            animation["samplers"].append(sampler | {"interpolation": (*interpolation, "LINEAR")[0]})
        self.add("animations", animation)
        return self

    def document(self):
        buffers = [{"byteLength": len(self.content)}] if self.content else []
        if self._expanded:
            buffers.append({"byteLength": self._expanded, "extensions": {MESHOPT: {"fallback": True}}})
        return copy.deepcopy(self.json) | ({"buffers": buffers} if buffers else {})

    def write(self, path, outside=None):
        """`outside` names a file for a .gltf's buffer."""
        document = self.document()
        if path.suffix != ".gltf":
            path.write_bytes(glb(json.dumps(document, separators=(",", ":")).encode(), self.content))
            return path
        if outside:
            (path.parent / outside).write_bytes(self.content)
        if self.content:
            embedded = f"data:application/octet-stream;base64,{base64.b64encode(self.content).decode()}"
            document["buffers"][0]["uri"] = quote(outside) if outside else embedded
        path.write_text(json.dumps(document, indent=1))
        return path


def glb(text, content):
    text, content = text + b" " * (-len(text) % 4), bytes(content) + bytes(-len(content) % 4)
    chunks = struct.pack("<I", len(text)) + b"JSON" + text
    chunks += struct.pack("<I", len(content)) + b"BIN\0" + content if content else b""
    return b"glTF" + struct.pack("<II", 2, 12 + len(chunks)) + chunks


def sway(rng, seconds, width, size):
    """Smooth random motion, `(times, width)`."""
    waves = np.sin(
        np.asarray(seconds)[:, None, None] * rng.uniform(0.5, 4, (3, width)) + rng.uniform(0, 6, (3, width))
    )
    return size * waves.mean(axis=1)


def turns(rng, seconds, radians=0.8):
    return Rotation.from_rotvec(sway(rng, seconds, 3, radians)).as_quat()


def keyed(rng, node, path, seconds, interpolation="LINEAR"):
    """A channel of random motion."""
    values = turns(rng, seconds) if path == "rotation" else sway(rng, seconds, 3, 0.3) + (path == "scale")
    if interpolation == "CUBICSPLINE":
        slopes = rng.normal(0, 0.4, (2, *values.shape))
        values = np.stack([slopes[0], values, slopes[1]], axis=1).reshape(-1, values.shape[1])
    return node, path, seconds, values, interpolation


PARENTS = (0, 1, 2, 3, 2, 5)  # of nodes 1 to 6, the joints


def character(seed=0, frames=91, layout="plain", names=("Walk", "Wave"), unit=0.01, texture=None):
    """A branching, thickly skinned figure under a scaled group, with a morph target and a prop in its hand.

    Its animations key every part of every joint, as exporters do, and the morph's weight.
    """
    rng, seconds = np.random.default_rng(seed), np.arange(frames) / 30
    nodes = [{"name": "Armature", "scale": [unit] * 3, "extras": {"made": ["by", 1, "test"]}}]
    world = [np.diag([unit, unit, unit, 1])]
    for node, parent in enumerate(PARENTS, 1):
        turn, offset = (
            Rotation.from_rotvec(rng.normal(0, 0.4, 3)),
            np.float32((rng.normal(0, 0.05, 3) + np.array([0, 0.3, 0])) / unit),
        )
        nodes.append(
            {"name": f"Bone{node}", "translation": offset.tolist(), "rotation": turn.as_quat().tolist()}
        )
        nodes[parent].setdefault("children", []).append(node)
        world.append(world[parent] @ np.block([[turn.as_matrix(), offset[:, None]], [np.eye(4)[3]]]))
    nodes[4]["children"] = [8]
    nodes += [{"name": "Body", "mesh": 0, "skin": 0}, {"name": "Sword", "mesh": 1, "scale": [1 / unit] * 3}]
    made, world = Builder(nodes), np.array(world[1:])
    own = np.arange(120) % 6
    joints = np.stack([own, np.maximum(np.array(PARENTS)[own] - 1, 0), 0 * own, 0 * own], axis=1)
    share = np.where(own > 0, rng.integers(1, 8, len(own)) / 8, 1)
    points = world[own, :3, 3] + rng.uniform(-0.15, 0.15, (len(own), 3))
    attributes = {
        "POSITION": made.accessor(points),
        "JOINTS_0": made.accessor(joints, "uint8"),
        "WEIGHTS_0": made.accessor(np.stack([share, 1 - share, 0 * share, 0 * share], axis=1)),
        "TEXCOORD_0": made.accessor(rng.random((len(own), 2))),
    }
    swelling = made.accessor(rng.normal(0, 0.1, points.shape) * (own == 5)[:, None], layout="sparse")
    skin = {"attributes": attributes, "material": 0, "targets": [{"POSITION": swelling}]}
    made.add(
        "meshes",
        {"name": "Skin", "primitives": [skin], "weights": [0.25], "extras": {"targetNames": ["Swell"]}},
    )
    for name in names:
        channels = [(7, "weights", seconds[::10], sway(rng, seconds[::10], 1, 0.5) + 0.5)]
        for node in range(1, 7):
            place = np.array(nodes[node]["translation"]) + sway(rng, seconds, 3, 0.4 / unit * (node == 1))
            turning = Rotation.from_quat(nodes[node]["rotation"]) * Rotation.from_quat(turns(rng, seconds))
            channels += [
                (node, "translation", seconds, place),
                (node, "rotation", seconds, turning.as_quat()),
            ]
            channels += [(node, "scale", seconds, 1 + rng.normal(0, 1e-7, (frames, 3)))]
        made.animate(name, channels, layout, extras={"loops": name == "Walk"})
    binds = np.linalg.inv(world).transpose(0, 2, 1).reshape(-1, 16)
    binds[:, 3::4] = 0, 0, 0, 1
    made.add(
        "skins", {"joints": list(range(1, 7)), "inverseBindMatrices": made.accessor(binds, layout=layout)}
    )
    blade = {
        "attributes": {"POSITION": made.accessor(np.diag([0.05, 0.9, 0.05]))},
        "indices": made.accessor([0, 1, 2], "uint16"),
    }
    made.add("meshes", {"name": "Blade", "primitives": [blade]})
    made.add(
        "images",
        {"uri": quote(texture)} if texture else {"bufferView": made.view(PIXEL), "mimeType": "image/png"},
    )
    painted = {"baseColorTexture": {"index": made.add("textures", {"source": 0})}}
    made.add(
        "materials",
        {"name": "Paint", "pbrMetallicRoughness": painted, "extensions": {"KHR_materials_unlit": {}}},
    )
    made.uses("KHR_materials_unlit")
    return made


def vrm_animation(seed=0):
    rng, seconds = np.random.default_rng(seed), np.arange(61) / 30
    nodes = [
        {"name": "hips", "translation": [0, 1, 0], "children": [1]},
        {"name": "head", "translation": [0, 0.5, 0]},
    ]
    made = Builder([*nodes, {"name": "happy"}, {"name": "lookAt"}])
    bones = {"humanBones": {"hips": {"node": 0}, "head": {"node": 1}}}
    controls = {"expressions": {"preset": {"happy": {"node": 2}}}, "lookAt": {"node": 3}}
    made.json["extensions"] = {"VRMC_vrm_animation": {"specVersion": "1.0", "humanoid": bones, **controls}}
    made.uses("VRMC_vrm_animation")
    targets = (0, "translation"), (0, "rotation"), (1, "rotation"), (2, "translation"), (3, "rotation")
    return made.animate(None, [keyed(rng, *target, seconds) for target in targets])

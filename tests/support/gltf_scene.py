"""Any glTF file, played and skinned by the specification. It shares no code with the project."""

import base64
import copy
import json
import struct
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import meshopt
import numpy as np
from scipy.interpolate import BPoly
from scipy.spatial.transform import Rotation, Slerp

from tests.support.gltf_files import COMPONENTS, MESHOPT, TYPES

_DTYPES, _WIDTHS = ({code: name for name, code in table.items()} for table in (COMPONENTS, TYPES))
_DEFAULTS = {"rotation": [0, 0, 0, 1], "translation": [0, 0, 0], "scale": [1, 1, 1]}


class GltfScene:
    """Lengths are in centimetres, and animations go by index."""

    def __init__(self, path):
        path, chunk = Path(path), b""
        if (content := path.read_bytes())[:4] == b"glTF":
            (length,) = struct.unpack_from("<I", content, 12)
            content, chunk = content[20 : 20 + length], content[28 + length :]
        self.json, self.view = json.loads(content), cache(self._view)
        self.nodes, self.animations = self.json["nodes"], self.json.get("animations", [])
        self._buffers = [
            chunk
            if not uri
            else base64.b64decode(uri.partition(",")[2])
            if uri.startswith("data:")
            else (path.parent / unquote(uri)).read_bytes()
            for uri in (buffer.get("uri") for buffer in self.json.get("buffers", []))
        ]

    def _view(self, index):
        view = self.json["bufferViews"][index]
        place = view.get("extensions", {}).get(MESHOPT, view)
        content = self._buffers[place["buffer"]][place.get("byteOffset", 0) :][: place["byteLength"]]
        if place is view:
            return content
        described = place["count"], place["byteStride"], place["mode"], place.get("filter")
        return meshopt.decode_gltf_buffer(content, *described).tobytes()

    def _rows(self, place, component, count, width):
        dtype, view = np.dtype(_DTYPES[component]), place["bufferView"]
        strides = self.json["bufferViews"][view].get("byteStride", width * dtype.itemsize), dtype.itemsize
        return np.ndarray((count, width), dtype, self.view(view), place.get("byteOffset", 0), strides).astype(
            float
        )

    def numbers(self, index):
        accessor = self.json["accessors"][index]
        component, shape = accessor["componentType"], (accessor["count"], _WIDTHS[accessor["type"]])
        rows = self._rows(accessor, component, *shape) if "bufferView" in accessor else np.zeros(shape)
        if sparse := accessor.get("sparse"):
            where = self._rows(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            rows[where[:, 0].astype(int)] = self._rows(sparse["values"], component, sparse["count"], shape[1])
        return np.maximum(rows / np.iinfo(_DTYPES[component]).max, -1) if accessor.get("normalized") else rows

    def channels(self, animation):
        """By node and path: the interpolation, times and values."""
        samplers = self.animations[animation]["samplers"]
        return {
            (channel["target"]["node"], channel["target"]["path"]): (
                sampler.get("interpolation", "LINEAR"),
                self.numbers(sampler["input"])[:, 0],
                self.numbers(sampler["output"]),
            )
            for channel in self.animations[animation]["channels"]
            for sampler in [samplers[channel["sampler"]]]
        }

    def key_times(self, animation):
        return np.unique(np.concatenate([times for _, times, _ in self.channels(animation).values()]))

    def world(self, animation, seconds):
        """(times, nodes, 4, 4), in metres."""
        channels = {} if animation is None else self.channels(animation)
        world = np.empty((len(seconds), len(self.nodes), 4, 4))
        children = {child for node in self.nodes for child in node.get("children", [])}
        pending = [(node, np.eye(4)) for node in range(len(self.nodes)) if node not in children]
        while pending:
            node, above = pending.pop()
            turn, move, scale = (
                _sampled(*channels[node, path], seconds, path == "rotation")
                if (node, path) in channels
                else np.tile(np.array(self.nodes[node].get(path, default), float), (len(seconds), 1))
                for path, default in _DEFAULTS.items()
            )
            local = np.tile(np.eye(4), (len(seconds), 1, 1))
            local[:, :3, :3], local[:, :3, 3] = Rotation.from_quat(turn).as_matrix() * scale[:, None], move
            local = (
                np.reshape(self.nodes[node]["matrix"], (4, 4)).T if "matrix" in self.nodes[node] else local
            )
            world[:, node] = above @ local
            pending += [(child, world[:, node]) for child in self.nodes[node].get("children", [])]
        return world

    def positions(self, animation, seconds):
        return 100 * self.world(animation, seconds)[..., :3, 3]

    def vertices(self, animation, seconds):
        """(times, vertices, 3), of every mesh, with every morph target at full weight."""
        return self.skinned(self.world(animation, seconds))

    def skinned(self, world):
        found = []
        for index, node in enumerate(self.nodes):
            for primitive in self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
                attributes, matrices = primitive["attributes"], world[:, [index]]
                points = sum(
                    self.numbers(each["POSITION"]) for each in (attributes, *primitive.get("targets", ()))
                )
                points = np.column_stack([points, np.ones(len(points))])
                joints, weights = np.zeros((len(points), 1), int), np.ones((len(points), 1))
                if "skin" in node:
                    skin = self.json["skins"][node["skin"]]
                    binds = self.numbers(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
                    matrices = world[:, skin["joints"]] @ binds
                    joints, weights = (
                        self.numbers(attributes["JOINTS_0"]).astype(int),
                        self.numbers(attributes["WEIGHTS_0"]),
                    )
                found.append(
                    sum(
                        weight[:, None] * np.einsum("tvij,vj->tvi", matrices[:, joint, :3], points)
                        for joint, weight in zip(joints.T, weights.T, strict=True)
                    )
                )
        return 100 * np.concatenate(found, axis=1)

    def all_but_motion(self):
        """The document with data in place of indices, less the channels that move nodes."""
        document = copy.deepcopy(self.json)

        def resolve(holder, *keys):
            for key in set(keys) & set(holder):
                accessor = self.json["accessors"][holder[key]]
                stated = {
                    k: v for k, v in accessor.items() if k not in ("bufferView", "byteOffset", "sparse")
                }
                holder[key] = stated, self.numbers(holder[key]).tobytes()

        for primitive in (each for mesh in document.get("meshes", ()) for each in mesh["primitives"]):
            resolve(primitive, "indices")
            for attributes in (primitive["attributes"], *primitive.get("targets", ())):
                resolve(attributes, *attributes)
        for skin in document.get("skins", ()):
            resolve(skin, "inverseBindMatrices")
        for image in document.get("images", ()):
            image["bufferView"] = self.view(image["bufferView"]) if "bufferView" in image else None
        for index, animation in enumerate(document.get("animations", ())):
            weights = {k: v for k, v in self.channels(index).items() if k[1] == "weights"}
            animation["channels"] = {k: (v[0], v[1].tobytes(), v[2].tobytes()) for k, v in weights.items()}
            animation["samplers"] = self.key_times(index)[[0, -1]].round(5).tolist()
        return {k: v for k, v in document.items() if k not in ("accessors", "bufferViews", "buffers")}


def _sampled(interpolation, times, outputs, seconds, turns):
    seconds = np.clip(seconds, times[0], times[-1])
    if interpolation == "STEP" or len(times) == 1:
        return outputs[np.searchsorted(times, seconds + 1e-6, side="right") - 1]
    if interpolation == "CUBICSPLINE":
        arriving, values, leaving, thirds = (
            outputs[0::3],
            outputs[1::3],
            outputs[2::3],
            np.diff(times)[:, None] / 3,
        )
        controls = (
            values[:-1],
            values[:-1] + thirds * leaving[:-1],
            values[1:] - thirds * arriving[1:],
            values[1:],
        )
        return BPoly(np.array(controls), times)(seconds)
    if turns:
        return Slerp(times, Rotation.from_quat(outputs))(seconds).as_quat()
    return np.stack([np.interp(seconds, times, column) for column in outputs.T], axis=1)


def skin_error(source, reduced, animation, seconds):
    apart = source.vertices(animation, seconds) - reduced.vertices(animation, seconds)
    return np.linalg.norm(apart, axis=-1).max()

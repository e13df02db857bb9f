"""A glTF 2.0 animation player written from the specification. It shares no code with the project."""

import base64
import json
import struct
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
_DEFAULTS = {"rotation": [0, 0, 0, 1], "translation": [0, 0, 0], "scale": [1, 1, 1]}


class GltfPlayer:
    def __init__(self, path):
        content = Path(path).read_bytes()
        if content[:4] == b"glTF":
            (length,) = struct.unpack_from("<I", content, 12)
            self.document, self._buffer = json.loads(content[20 : 20 + length]), content[28 + length :]
        else:
            self.document = json.loads(content)
            self._buffer = base64.b64decode(self.document["buffers"][0]["uri"].partition(",")[2])
        self.nodes = self.document["nodes"]
        self.names = [node["name"] for node in self.nodes]
        self.samplers = {}  # by node and path: interpolation, times and outputs
        (animation,) = self.document["animations"]
        for channel in animation["channels"]:
            sampler = animation["samplers"][channel["sampler"]]
            self.samplers[channel["target"]["node"], channel["target"]["path"]] = (
                sampler.get("interpolation", "LINEAR"),
                self._floats(sampler["input"])[:, 0],
                self._floats(sampler["output"]),
            )

    @property
    def keys(self):
        return sum(len(times) for _, times, _ in self.samplers.values())

    @property
    def duration(self):
        return max(times[-1] for _, times, _ in self.samplers.values())

    def _floats(self, index):
        accessor = self.document["accessors"][index]
        view = self.document["bufferViews"][accessor["bufferView"]]
        assert accessor["componentType"] == 5126 and "byteStride" not in view
        offset, width = view.get("byteOffset", 0) + accessor.get("byteOffset", 0), _WIDTHS[accessor["type"]]
        values = np.frombuffer(self._buffer, "<f4", accessor["count"] * width, offset)
        return values.reshape(-1, width).astype(float)

    def _sample(self, node, path, seconds):
        if (node, path) not in self.samplers:
            return np.tile(
                np.float32(self.nodes[node].get(path, _DEFAULTS[path])).astype(float), (len(seconds), 1)
            )
        interpolation, times, outputs = self.samplers[node, path]
        if len(times) == 1:
            return np.tile(outputs[0], (len(seconds), 1))
        seconds = np.clip(seconds, times[0], times[-1])
        k = np.minimum(np.searchsorted(times, seconds, side="right") - 1, len(times) - 2)
        duration = (times[k + 1] - times[k])[:, None]
        t = (seconds - times[k])[:, None] / duration
        if interpolation == "CUBICSPLINE":
            in_tangents, values, out_tangents = outputs[0::3], outputs[1::3], outputs[2::3]
            return (
                (2 * t**3 - 3 * t**2 + 1) * values[k]
                + duration * (t**3 - 2 * t**2 + t) * out_tangents[k]
                + (-2 * t**3 + 3 * t**2) * values[k + 1]
                + duration * (t**3 - t**2) * in_tangents[k + 1]
            )
        assert interpolation == "LINEAR"
        if path != "rotation":
            return (1 - t) * outputs[k] + t * outputs[k + 1]
        cosine = (outputs[k] * outputs[k + 1]).sum(axis=1, keepdims=True)
        angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-9)
        after = np.where(cosine < 0, -1, 1) * outputs[k + 1]
        return (np.sin(angle * (1 - t)) * outputs[k] + np.sin(angle * t) * after) / np.sin(angle)

    def local_rotations(self, node, seconds):
        return Rotation.from_quat(self._sample(node, "rotation", seconds))  # which normalises

    def world_matrices(self, seconds):
        """(times, nodes, 4, 4), in metres."""
        seconds = np.asarray(seconds, float)
        world = np.empty((len(self.nodes), len(seconds), 4, 4))
        pending = [(node, np.eye(4)) for node in self.document["scenes"][self.document["scene"]]["nodes"]]
        while pending:
            node, above = pending.pop()
            local = np.tile(np.eye(4), (len(seconds), 1, 1))
            scales = self._sample(node, "scale", seconds)
            local[:, :3, :3] = self.local_rotations(node, seconds).as_matrix() * scales[:, None]
            local[:, :3, 3] = self._sample(node, "translation", seconds)
            world[node] = above @ local
            pending += [(child, world[node]) for child in self.nodes[node].get("children", [])]
        return world.swapaxes(0, 1)


class BlenderModel(GltfPlayer):
    """Blender's rule, by SciPy: each component alone, on straight lines or the clamped spline."""

    def _sample(self, node, path, seconds):
        interpolation, times, outputs = self.samplers.get((node, path), (None, (), None))
        if len(times) < 2:
            return super()._sample(node, path, seconds)
        values = outputs[1::3].copy() if interpolation == "CUBICSPLINE" else outputs.copy()
        for key in range(1, len(values) if path == "rotation" else 0):
            values[key] *= -1 if values[key] @ values[key - 1] < 0 else 1
        if interpolation == "CUBICSPLINE":
            return CubicSpline(times, values, bc_type="clamped")(np.clip(seconds, times[0], times[-1]))
        return np.stack([np.interp(seconds, times, column) for column in values.T], axis=1)

"""Readers of the project's outputs that share no code with its writers."""

import base64
import csv
import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.interpolate import CubicHermiteSpline, make_interp_spline
from scipy.spatial.transform import Rotation, Slerp

from tests.support.needs import require


def read_csv(path, delimiter=","):
    with path.open(newline="", encoding="utf-8-sig") as stream:
        header, *rows = csv.reader(stream, delimiter=delimiter)
    assert {len(row) for row in rows} == {len(header)}
    return header, rows


def read_trc(path):
    """The header's facts, the markers' names, and the table of numbers."""
    lines = path.read_text(encoding="utf-8").split("\n")
    assert lines[0].split("\t") == ["PathFileType", "4", "(X/Y/Z)", path.name]
    facts = dict(zip(lines[1].split("\t"), lines[2].split("\t"), strict=True))
    assert lines[3].startswith("Frame#\tTime\t") and lines[5] == ""
    *names, nothing = lines[3].removeprefix("Frame#\tTime\t").split("\t\t\t")
    assert lines[4].split("\t") == ["", "", *(f"{a}{n + 1}" for n in range(len(names)) for a in "XYZ")]
    table = np.array([line.split("\t") for line in lines[6 : lines.index("", 6)]], float)
    assert nothing == "" and len(names) == int(facts["NumMarkers"])
    assert table.shape == (int(facts["NumFrames"]), 2 + 3 * len(names))
    return facts, names, table


def validator_complaints(*paths):
    """Errors and warnings from Khronos's glTF validator."""
    modules = Path(sys.prefix, "node_modules")
    require(shutil.which("node") and (modules / "gltf-validator").is_dir(), "node and npm's gltf-validator")
    command = ["node", Path(__file__).with_name("validate_gltf.js"), *paths]
    done = subprocess.run(
        command, env=os.environ | {"NODE_PATH": str(modules)}, capture_output=True, check=True
    )
    return [message for message in json.loads(done.stdout) if message["severity"] <= 1]


def _matrix(translation, rotation, scale):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(rotation).as_matrix() * scale, translation
    return matrix


def assimp_positions(path, key):
    """Each node's world position, by name, at one key of the animation as assimp imports it."""
    require(shutil.which("assimp"), "assimp-utils")
    dump = path.with_suffix(".assxml")
    subprocess.run(["assimp", "dump", path, dump, "-x"], capture_output=True, check=True)
    scene = ElementTree.fromstring(dump.read_text(encoding="utf-8").split("?>", 1)[1].strip()).find("Scene")
    moving = {element.get("node"): element for element in scene.iter("NodeAnim")}

    def at_key(element, kind):
        keys = list(element.iter(f"{kind}Key"))
        return np.array(keys[min(key, len(keys) - 1)].text.split(), float)

    positions, pending = {}, [(scene.find("Node"), np.eye(4))]
    while pending:
        node, parent = pending.pop()
        local = np.array(node.find("Matrix4").text.split(), float).reshape(4, 4)
        if (element := moving.get(node.get("name"))) is not None:
            local = _matrix(*(at_key(element, kind) for kind in ("Position", "Rotation", "Scaling")))
        positions[node.get("name")] = (world := parent @ local)[:3, 3]
        pending += [(child, world) for child in node.findall("NodeList/Node")]
    return positions


class Gltf:
    """A glTF file, played and skinned by the rules of the specification, with SciPy's curves."""

    def __init__(self, path):
        content = path.read_bytes()
        if content.startswith(b"glTF"):
            (length,) = struct.unpack_from("<I", content, 12)
            self.json, self.buffer = json.loads(content[20 : 20 + length]), content[28 + length :]
        else:
            self.json = json.loads(content)
            self.buffer = base64.b64decode(self.json["buffers"][0]["uri"].partition(",")[2])
        self.names = [node["name"] for node in self.json["nodes"]]
        self.samplers = {
            (channel["target"]["node"], channel["target"]["path"]): animation["samplers"][channel["sampler"]]
            for animation in self.json.get("animations", [])
            for channel in animation["channels"]
        }

    def array(self, index):
        accessor = self.json["accessors"][index]
        start = self.json["bufferViews"][accessor["bufferView"]]["byteOffset"] + accessor["byteOffset"]
        dtype = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        width = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}[accessor["type"]]
        return np.frombuffer(self.buffer, dtype, accessor["count"] * width, start).reshape(-1, width) * 1.0

    @property
    def duration(self):
        return max(self.array(sampler["input"]).max() for sampler in self.samplers.values())

    def _value(self, node, path, default, seconds):
        if (sampler := self.samplers.get((node, path))) is None:
            return self.json["nodes"][node].get(path, default)
        times, values = self.array(sampler["input"])[:, 0], self.array(sampler["output"])
        if len(times) == 1:
            return values[0]
        seconds = np.clip(seconds, times[0], times[-1])
        key = min(np.searchsorted(times, seconds, side="right") - 1, len(times) - 2)
        span = times[key : key + 2]
        if sampler.get("interpolation") == "CUBICSPLINE":
            _, start, leaving, arriving, end, _ = values[3 * key : 3 * key + 6]
            return CubicHermiteSpline(span, [start, end], [leaving, arriving])(seconds)
        if path == "rotation":
            return Slerp(span, Rotation.from_quat(values[key : key + 2]))(seconds).as_quat()
        return make_interp_spline(span, values[key : key + 2], k=1)(seconds)

    def matrices(self, seconds):
        defaults = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
        world = np.full((len(self.names), 4, 4), np.nan)
        pending = [(node, np.eye(4)) for node in self.json["scenes"][0]["nodes"]]
        while pending:
            node, parent = pending.pop()
            world[node] = parent @ _matrix(*(self._value(node, *part, seconds) for part in defaults.items()))
            pending += [(child, world[node]) for child in self.json["nodes"][node].get("children", [])]
        return world

    def positions(self, names, seconds):
        return np.array(
            [self.matrices(t)[[self.names.index(name) for name in names], :3, 3] for t in seconds]
        )

    def triangles(self, seconds):
        """The skinned mesh, (triangles, 3, 3)."""
        primitive, skin = self.json["meshes"][0]["primitives"][0], self.json["skins"][0]
        points, joints = (self.array(primitive["attributes"][name]) for name in ("POSITION", "JOINTS_0"))
        binds = self.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        moves = (self.matrices(seconds)[skin["joints"]] @ binds)[joints[:, 0].astype(int)]
        moved = np.einsum("vij,vj->vi", moves[:, :3, :3], points) + moves[:, :3, 3]
        return moved[self.array(primitive["indices"]).astype(int).reshape(-1, 3)]

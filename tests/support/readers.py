"""Readers of the project's outputs that share no code with its writers."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from tests.support.gltf_player import GltfPlayer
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


def gltf_positions(path, names, seconds):
    """World positions in metres, (times, names, 3)."""
    player = GltfPlayer(path)
    return player.world_matrices(seconds)[..., :3, 3][:, [player.names.index(name) for name in names]]


def gltf_triangles(path, seconds):
    """The first mesh at one moment, (triangles, 3, 3)."""
    player = GltfPlayer(path)
    document = player.document

    def array(index, width):
        accessor = document["accessors"][index]
        start = document["bufferViews"][accessor["bufferView"]]["byteOffset"] + accessor.get("byteOffset", 0)
        dtype = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        return np.frombuffer(player._buffer, dtype, accessor["count"] * width, start).reshape(-1, width)

    primitive = document["meshes"][0]["primitives"][0]
    if not (skin := document.get("skins", [None])[0]):  # a lone prop, on the first node
        moves, points = player.world_matrices([seconds])[0, 0], array(primitive["attributes"]["POSITION"], 3)
        return (points @ moves[:3, :3].T + moves[:3, 3])[array(primitive["indices"], 1).reshape(-1, 3)]
    points, joints = (
        array(primitive["attributes"]["POSITION"], 3),
        array(primitive["attributes"]["JOINTS_0"], 4),
    )
    binds = array(skin["inverseBindMatrices"], 16).reshape(-1, 4, 4).transpose(0, 2, 1)
    moves = (player.world_matrices([seconds])[0, skin["joints"]] @ binds)[joints[:, 0]]
    moved = np.einsum("vij,vj->vi", moves[:, :3, :3], points) + moves[:, :3, 3]
    return moved[array(primitive["indices"], 1).reshape(-1, 3)]

"""Damaged glTF files: in the structure of their JSON, in their numbers, and in their bytes."""

import base64
import copy
import json
import random
import struct
from functools import cache
from pathlib import Path

import numpy as np

from tests.support.gltf_files import MESHOPT, Builder, character, glb, keyed, vrm_animation

VALUES = [
    *(None, True, "", "1", [], {}, [[]], [0, 0], [0, 0, 0], [0, 0, 0, 0], [-1, 1e30, 1e-30], [0] * 16),
    *(0, 1, 2, 3, 4, 7, 12, -1, 1.0, 0.5, 255, 65536, 2**31, 2**53, 2**64, 10**400, 1e-320, 3e38, 1e308),
    *(5120, 5121, 5122, 5123, 5125, 5126, "SCALAR", "VEC2", "VEC3", "VEC4", "MAT3", "MAT4"),
    *("LINEAR", "STEP", "CUBICSPLINE", "rotation", "translation", "scale", "weights", "pointer"),
    *(
        "QUATERNION",
        "EXPONENTIAL",
        "OCTAHEDRAL",
        "TRIANGLES",
        "INDICES",
        "Bone1",
        "Bone1_End",
        "#0",
        "左\n\x1b",
    ),
    *(
        "..",
        ".",
        "a.bin",
        "../a.bin",
        "%00",
        "%ff",
        "\0",
        "\ud800",
        "x" * 300,
        "data:",
        "data:,é",
        "data:;base64,A",
    ),
    *({"node": 1}, {"fps": 1e-9}, {"fps": 7}, {"ACME_x": [0, 3, -1, 40]}, {MESHOPT: {}}),
    {"KHR_draco_mesh_compression": {"bufferView": 1}},
    {"KHR_animation_pointer": {"pointer": "/nodes/2/rotation"}},
]
KEYS = """byteOffset byteStride normalized sparse matrix scale rotation children mesh skin camera name
uri filter extensions extras interpolation bufferView indices targets animations buffers images JOINTS_1"""
FLOATS = [0, -0.0, 1, -1, 1e-45, 1e-20, 1e-6, 0.0334, 100, 1e20, 3e38, -3e38, float("inf"), float("nan")]


@cache
def _seeds() -> list[Builder]:
    layouts = ("plain", "shared", "strided", "sparse", "meshopt")
    figures = [
        character(frames=12, layout=layout, names=("Walk", "")[: 1 + n % 2])
        for n, layout in enumerate(layouts)
    ]
    rng, seconds = np.random.default_rng(0), np.array([1, 2, 5, 9]) / 24
    mirrored = {"matrix": np.diag([-1.0, 2, 1, 1]).ravel().tolist(), "children": [1]}
    arm = Builder([mirrored, {"name": "a", "children": [2]}, {"name": "a_End", "translation": [0, 1, 0]}])
    kinds = {"rotation": "CUBICSPLINE", "translation": "STEP", "scale": "LINEAR"}
    arm.animate(
        "Mixed", [keyed(rng, 1, path, seconds, kind) for path, kind in kinds.items()], extras={"fps": 24}
    )
    return [*figures, character(frames=5, names=("Walk",), texture="a.png"), vrm_animation(), arm, arm]


def _mutate(document: dict, rng: random.Random) -> None:
    """Goes down the tree at random, so that a short list is as likely to be hit as a long one."""
    holder = document
    while holder:
        key = rng.choice(list(holder)) if isinstance(holder, dict) else rng.randrange(len(holder))
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.9):
            break
        holder = holder[key]
    else:
        return
    value, other = holder[key], copy.deepcopy(rng.choice(VALUES))
    match rng.randrange(6):
        case 0:
            del holder[key]
        case 1 | 2 if isinstance(value, int) and abs(value) < 2**63:
            holder[key] = rng.choice(
                (value + 1, value - 1, value * 2, value // 2, rng.randrange(12), float(value))
            )
        case 1 if isinstance(value, float):
            holder[key] = rng.choice(FLOATS[:-2])
        case 3 if isinstance(holder, dict):
            holder[rng.choice(KEYS.split())] = other
        case 3:
            holder.insert(key, copy.deepcopy(rng.choice(holder)))
        case _:
            holder[key] = other


def _scrambled(content: bytes, rng: random.Random) -> bytes:
    damaged = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 10))):
        at = rng.randrange(min(len(damaged), rng.choice((30, len(damaged), len(damaged)))) + 1)
        match rng.randrange(8):
            case 0:
                del damaged[at : at + rng.choice((1, 4, len(damaged)))]
            case 1 | 2:
                damaged[at : at + 1] = rng.randbytes(1)
            case _:
                run = struct.pack("<f", rng.choice(FLOATS)) * rng.choice((1, 1, 4, 12))
                damaged[at // 4 * 4 : at // 4 * 4 + len(run)] = run
    return bytes(damaged)


def case(rng: random.Random, folder: Path) -> tuple[Path, dict]:
    """Writes one damaged file, and gives its path and the options to `load` it with."""
    seed, where = rng.choice(_seeds()), rng.choice(("json", "json", "json", "buffer", "buffer", "file"))
    document, content = seed.document(), bytes(seed.content)
    content = _scrambled(content, rng) if where == "buffer" else content
    path = folder / rng.choice(("a.glb", "a.vrma", "a.gltf", "a.gltf"))
    if path.suffix == ".gltf":
        (folder / "a.bin").write_bytes(content)
        document["buffers"][0]["uri"] = rng.choice(
            ("a.bin", f"data:;base64,{base64.b64encode(content).decode()}")
        )
    for _ in range(rng.choice((1, 1, 1, 2, 4)) if where == "json" else 0):
        _mutate(document, rng)
    whole = json.dumps(document).encode()
    whole = whole if path.suffix == ".gltf" else glb(whole, content)
    path.write_bytes(_scrambled(whole, rng) if where == "file" else whole)
    return path, rng.choice(({}, {}, {}, {}, {"animation": "0"}, {"animation": "#1"}, {"fps": 50}))

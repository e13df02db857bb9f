"""Damaged FBX files, ASCII and binary."""

import functools
import random
import re
import struct
import tempfile
from pathlib import Path

import numpy as np

import mocapstudio

TEXT = b"""; FBX 7.4.0 project file
FBXHeaderExtension:  {
 FBXHeaderVersion: 1003
 FBXVersion: 7400
}
GlobalSettings:  {
 Properties70:  {
  P: "UpAxis", "int", "", "",2
  P: "UpAxisSign", "int", "", "",1
  P: "FrontAxis", "int", "", "",1
  P: "FrontAxisSign", "int", "", "",-1
  P: "CoordAxis", "int", "", "",0
  P: "CoordAxisSign", "int", "", "",1
  P: "UnitScaleFactor", "double", "", "",2.54
  P: "TimeMode", "enum", "", "",14
  P: "CustomFrameRate", "double", "", "",12.5
 }
}
Objects:  {
 Model: 1, "Model::Rig", "Null" {
  Properties70:  {
   P: "Lcl Scaling", "Lcl Scaling", "", "A",2,2,2
  }
 }
 Model: 2, "Model::Hips", "LimbNode" {
  Properties70:  {
   P: "RotationOrder", "enum", "", "",4
   P: "PreRotation", "Vector3D", "", "",10,20,30
   P: "Lcl Scaling", "Lcl Scaling", "", "A",1,1.5,1
  }
 }
 Model: 3, "Model::Leg", "LimbNode" {
  Properties70:  {
   P: "InheritType", "enum", "", "",2
   P: "RotationPivot", "Vector3D", "", "",1,0,0
   P: "Lcl Translation", "Lcl Translation", "", "A",0,-4,1
  }
 }
 NodeAttribute: 4, "NodeAttribute::", "LimbNode" {
 }
 AnimationStack: 5, "AnimStack::kick", "" {
  Properties70:  {
   P: "LocalStart", "KTime", "Time", "",0
   P: "LocalStop", "KTime", "Time", "",46186158000
  }
 }
 AnimationLayer: 6, "AnimLayer::Base", "" {
 }
 AnimationCurveNode: 7, "AnimCurveNode::R", "" {
 }
 AnimationCurveNode: 8, "AnimCurveNode::T", "" {
 }
 AnimationCurve: 9, "AnimCurve::", "" {
  KeyTime: *3 {
   a: 0,23093079000,92372316000
  }
  KeyValueFloat: *3 {
   a: 0,45.5,-30
  }
  KeyAttrFlags: *2 {
   a: 1032,4
  }
  KeyAttrDataFloat: *8 {
   a: 1092616192,0,218434821,0,0,0,218434821,0
  }
  KeyAttrRefCount: *2 {
   a: 1,2
  }
 }
}
Connections:  {
 C: "OO",1,0
 C: "OO",2,1
 C: "OO",3,2
 C: "OO",4,2
 C: "OO",4,3
 C: "OO",6,5
 C: "OO",7,6
 C: "OO",8,6
 C: "OP",7,2, "Lcl Rotation"
 C: "OP",8,2, "Lcl Translation"
 C: "OP",9,7, "d|X"
 C: "OP",9,8, "d|Z"
}
"""
NUMBERS = (
    b"0",
    b"1",
    b"2",
    b"3",
    b"7",
    b"-1",
    b"1e-300",
    b"1e30",
    b"1e308",
    b"nan",
    b"-1.#INF",
    b"9" * 19,
    b"",
)
PACKED = (
    *(struct.pack("<i", number) for number in (0, 1, -1, 2**31 - 1)),
    *(struct.pack(code, number) for code in ("<f", "<d") for number in (np.nan, np.inf, 1e38, 0.0)),
)


@functools.cache
def _binary() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        (text := Path(folder, "a.fbx")).write_bytes(TEXT)
        mocapstudio.save(mocapstudio.load(text), binary := Path(folder, "b.fbx"))
        return binary.read_bytes()


def _damaged_text(rng: random.Random, content: bytes) -> bytes:
    lines, kind = content.split(b"\n"), rng.random()
    if kind < 0.7 and (numbers := list(re.finditer(rb"(?<=[ ,*])-?\d[\d.]*", content))):
        found = rng.choice(numbers)
        return content[: found.start()] + rng.choice(NUMBERS) + content[found.end() :]
    at = rng.randrange(len(lines))
    lines[at : at + 1] = [] if kind < 0.85 else [lines[at], rng.choice(lines)]
    return b"\n".join(lines)


def _damaged_bytes(rng: random.Random, content: bytes) -> bytes:
    kind, at = rng.random(), rng.randrange(len(content) + 1)
    if kind < 0.1:
        return content[:at]
    if kind < 0.6 and (
        values := [found.end() for found in re.finditer(rb"[DLIfl](?=.\0|...[?@])", content, re.S)]
    ):
        at = rng.choice(values)
    new = rng.choice(PACKED) if kind < 0.8 else rng.randbytes(rng.randint(1, 4))
    return content[:at] + new + content[at + len(new) :]


def case(rng: random.Random, folder: Path) -> tuple[Path, dict]:
    """Writes one damaged file. Gives its path, and options for `load`."""
    is_text = rng.random() < 0.6
    content = TEXT if is_text else _binary()
    for _ in range(rng.choice((1, 1, 2, 4))):
        content = (_damaged_text if is_text and rng.random() < 0.9 else _damaged_bytes)(rng, content)
    (path := folder / "case.fbx").write_bytes(content)
    return path, rng.choice(({}, {}, {}, {"fps": 60.0}, {"animation": "0"}))

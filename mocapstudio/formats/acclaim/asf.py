"""Reading an ASF skeleton.

A bone becomes a joint at its start, in the bone's own axes, so that its channels are the AMC file's values.
"""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mocapstudio.formats import text
from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.formats.limits import check_size
from mocapstudio.formats.names import unique
from mocapstudio.formats.tables import cell_number
from mocapstudio.maths import euler, quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS, ROTATIONS
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.problems import MocapError, near_match, notice, quoted, warn

MAX_BYTES = 8 << 20
TURNS = dict(zip(("rx", "ry", "rz"), ROTATIONS, strict=True))
MOVES = dict(zip(("tx", "ty", "tz"), POSITIONS, strict=True))
STRETCH = "l"
_LARGEST = 1e30

_Line = tuple[int, list[str]]  # its number and its words


class Asf(NamedTuple):
    skeleton: Skeleton  # in centimetres
    freedoms: dict[int, tuple[str, ...]]  # for each bone's node, what its values in a frame are, in order
    centimetres: float  # in one of the files' units
    is_in_radians: bool
    unit: str | None  # None if it states none, and its lengths stay as they are


@dataclass
class _Bone:
    line: int
    fields: dict[str, _Line] = field(default_factory=dict)
    children: list[str] = field(default_factory=list)


def read_skeleton(path: PathLike, *, fps: float | None = None, encoding: str | None = None) -> Clip:
    skeleton = (asf := read_asf(path, encoding)).skeleton
    clip = Clip.from_coordinates(skeleton, 1 / fps if fps else 0.0, np.empty((0, len(skeleton.columns))))
    clip.origin = Origin(Path(path).stem, None, Path(path), asf.unit)
    return clip


def read_asf(path: PathLike, encoding: str | None = None) -> Asf:
    content = read_bytes(path, MAX_BYTES)
    return _Parser(path, text.decode(content, path, encoding, quietly=True)).asf()


class _Parser:
    def __init__(self, path: PathLike, content: str) -> None:
        self.path, self.sections = path, dict[str, list[_Line]]()
        lines: list[_Line] = []
        for number, line in enumerate(re.split(r"\r\n?|\n", content), 1):
            words = re.sub(r"(^|\s)#.*", "", line).split()
            if words and words[0].startswith(":"):
                lines = self.sections.setdefault(words[0][1:].lower(), [])
            elif words:
                lines.append((number, words))
        if not self.sections.keys() & {"root", "bonedata"}:
            raise self.error(None, "this is not an ASF skeleton, which AMC needs: it has no :root")
        units = {words[0].lower(): (number, words[1:]) for number, words in self.sections.get("units", [])}
        (length,) = self.numbers(units, "length", 1, 1.0)
        if length < 1 / _LARGEST:
            raise self.error(units["length"][0], "the unit of length must be above zero")
        self.unit = "cm" if "length" in units else None
        self.centimetres = 2.54 / length if self.unit else 1.0
        self.is_in_radians = "".join(units.get("angle", (0, []))[1]).lower().startswith("rad")

    def error(self, line: int | None, cause: str) -> MocapError:
        return MocapError(located(self.path, line, cause))

    def numbers(self, fields: dict[str, _Line], name: str, count: int, default: float = 0.0) -> Floats:
        if name not in fields:
            return np.full(count, default)
        line, words = fields[name]
        values = [cell_number(word) for word in words[:count]]
        if len(values) < count or not all(value is not None and abs(value) < _LARGEST for value in values):
            wanted = f"{count} numbers" if count > 1 else "a number"
            raise self.error(line, f"{name} needs {wanted}, not {quoted(' '.join(words))}")
        return np.array(values)

    def bones(self) -> dict[str, _Bone]:
        root = {words[0].lower(): (number, words[1:]) for number, words in self.sections.get("root", [])}
        # Put as a bone's fields are.
        order = root.pop("axis", (0, []))[1]
        line, angles = root.get("orientation", (0, ["0"] * 3))
        root["axis"] = line, [*angles[:3], *order]
        root["dof"] = root.get("order", (0, [*MOVES, *TURNS]))
        bones, bone = {"root": _Bone(line, root)}, None
        for number, (word, *rest) in self.sections.get("bonedata", []):
            keyword = word.lower()
            if (keyword == "begin") == (bone is not None):
                raise self.error(number, "each bone must stand between one begin and one end")
            if bone is None:
                bone = _Bone(number)
            elif keyword != "end":
                bone.fields[keyword] = number, rest
            else:
                if missing := [
                    n for n in ("name", "direction", "length") if not bone.fields.get(n, (0, []))[1]
                ]:
                    raise self.error(bone.line, f"this bone has no {missing[0]}")
                if (name := bone.fields["name"][1][0]) in bones:
                    raise self.error(bone.line, f"two bones are called {quoted(name)}")
                bones[name], bone = bone, None
        if bone is not None:
            raise self.error(bone.line, "the file ends inside this bone")
        check_size(self.path, 1, len(bones))
        self.join(bones)
        return bones

    def join(self, bones: dict[str, _Bone]) -> None:
        placed, by_folded = {"root"}, {name.casefold(): name for name in bones}
        for number, words in self.sections.get("hierarchy", []):
            if words[0].lower() in ("begin", "end") and not words[1:]:
                continue
            parent, *children = names = [w if w in bones else by_folded.get(w.casefold(), w) for w in words]
            for name in names:
                if name not in bones:
                    raise self.error(number, f"there is no bone {quoted(name)}{near_match(name, bones)}")
            for name in children:
                if name in placed:
                    raise self.error(number, f"bone {quoted(name)} is given a second parent")
                placed.add(name)
            bones[parent].children += children

    def axes(self, bone: _Bone) -> Floats:
        """The bone's own axes at rest, as a rotation of the world's."""
        line, words = bone.fields.get("axis", (0, []))
        order = "".join(words[3:4]).upper() or "XYZ"
        if sorted(order) != list("XYZ"):
            raise self.error(line, f"an order of axes names X, Y and Z once each, not {quoted(order)}")
        angles = self.numbers(bone.fields, "axis", 3) * (1.0 if self.is_in_radians else math.pi / 180)
        axes = np.array(["XYZ".index(letter) for letter in reversed(order)])
        return euler.to_quaternions(angles[axes], axes)

    def freedoms(self, bone: _Bone) -> tuple[str, ...]:
        line, words = bone.fields.get("dof", (0, []))
        freedoms = tuple(word.lower() for word in words)
        if len(set(freedoms) & {*TURNS, *MOVES, STRETCH}) != len(freedoms):
            raise self.error(line, f"{quoted(' '.join(words))} is no list of tx, ty, tz, rx, ry, rz and l")
        return freedoms

    def asf(self) -> Asf:
        bones, freedoms, nodes = self.bones(), {}, list[dict[str, object]]()
        if any("limits" in bone.fields for bone in bones.values()):
            notice("the ASF's joint limits are not applied or kept, since captures exceed them")
        at_start = self.numbers(bones["root"].fields, "position", 3) * self.centimetres
        pending = [("root", -1, np.array([0.0, 0, 0, 1]), at_start, False)]
        while pending:
            name, parent, parent_axes, offset, is_stretched = pending.pop()
            bone, node = bones.pop(name), len(nodes)
            axes, freedoms[node] = self.axes(bone), self.freedoms(bone)
            moves = is_stretched or any(freedom in MOVES for freedom in freedoms[node])
            # The first to be listed turns first, about fixed axes.
            turns = [TURNS[freedom] for freedom in reversed(freedoms[node]) if freedom in TURNS]
            rest = quaternions.multiply(quaternions.conjugate(parent_axes), axes)
            nodes.append(
                {
                    "name": name,
                    "parent": parent,
                    "offset": tuple(offset.tolist()),
                    "channels": (*POSITIONS * moves, *turns),
                    "rest_rotation": tuple(rest.tolist()),
                }
            )
            length = self.numbers(bone.fields, "length", 1) * self.centimetres
            along = self.numbers(bone.fields, "direction", 3)
            along = along / (np.linalg.norm(along) or 1.0)
            tip = quaternions.rotate(quaternions.conjugate(axes), along * length)
            pending += [(c, node, axes, tip, STRETCH in freedoms[node]) for c in reversed(bone.children)]
            if not bone.children and parent >= 0:
                end = {"name": f"{name}_End", "parent": node, "offset": tuple(tip.tolist())}
                is_end_site = STRETCH not in freedoms[node]
                nodes.append(end | {"is_end_site": is_end_site, "channels": POSITIONS * (not is_end_site)})
        if bones:
            name, bone = next(iter(bones.items()))
            raise self.error(bone.line, f"the hierarchy does not join bone {quoted(name)} to the root")
        if any(STRETCH in own for own in freedoms.values()):
            warn(located(self.path, None, "values of l are taken as changes to a bone's length"))
        # Bones first, so that it is an end site whose name gives way.
        order = sorted(range(len(nodes)), key=lambda node: node not in freedoms)
        for node, name in zip(order, unique(str(nodes[node]["name"]) for node in order), strict=True):
            nodes[node]["name"] = name
        skeleton = Skeleton(tuple(Joint(node, **facts) for node, facts in enumerate(nodes)))  # type: ignore[arg-type]
        return Asf(skeleton, freedoms, self.centimetres, self.is_in_radians, self.unit)

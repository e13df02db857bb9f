"""Reading an AMC file's motion, on the ASF skeleton that goes with it."""

import math
import re
from pathlib import Path, PureWindowsPath

import numpy as np

from mocapstudio.formats import text
from mocapstudio.formats.acclaim.asf import MOVES, TURNS, Asf, read_asf
from mocapstudio.formats.files import PathLike, companion, located, read_bytes
from mocapstudio.formats.limits import check_size
from mocapstudio.formats.tables import cell_number
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.channels import POSITIONS
from mocapstudio.model.clip import Clip, Origin
from mocapstudio.model.coordinates import rest_coordinates
from mocapstudio.problems import MocapError, counted, near_match, notice, quoted, warn

MAX_BYTES = 512 << 20
_USUAL_RATE = 120.0  # of CMU's and HDM05's captures, which do not state it


def read_amc(
    path: PathLike, *, fps: float | None = None, skeleton: str | None = None, encoding: str | None = None
) -> Clip:
    content = text.decode(read_bytes(path, MAX_BYTES), path, encoding, quietly=True)
    if not re.search(r"^\s*\d+\s*$", content[: 1 << 16].replace("\r", "\n"), re.M):
        raise MocapError(located(path, None, "this is not AMC motion: it has no frame"))
    asf_path = companion(path, skeleton) if skeleton else find_skeleton(Path(path), content[:1024])
    frames = _Frames(path, asf_path, read_asf(asf_path, encoding))
    frames.read(content)
    if not (rate := fps or frames.rate):
        notice(
            located(path, None, f"it states no rate, so {_USUAL_RATE:g} fps is taken (--fps sets another)")
        )
    clip = Clip.from_coordinates(frames.asf.skeleton, 1 / (rate or _USUAL_RATE), frames.coordinates())
    clip.origin = Origin(Path(path).stem, None, Path(path), frames.asf.unit, (asf_path,))
    return clip


def skeleton_file_of(path: Path) -> list[Path]:
    return [find_skeleton(path, text.decode(read_bytes(path, MAX_BYTES), path, quietly=True)[:1024])]


def find_skeleton(path: Path, head: str) -> Path:
    """02_02.amc goes with 02.asf, and HDM_bd_kick.amc with HDM_bd.asf."""
    try:
        beside = {
            file.stem.casefold(): file
            for file in sorted(path.parent.iterdir())
            if file.suffix.lower() == ".asf" and not file.name.startswith(".")
        }
    except OSError:
        beside = {}
    stem = path.stem.casefold()
    stated = re.search(r"#!OML:ASF +([^\r\n]+)", head)
    cuts = [cut.start() for cut in re.finditer(r"[_\-. ]", stem)]
    names = [stem, *(stem[:cut] for cut in reversed(cuts))]
    names += [PureWindowsPath(stated[1].strip()).stem.casefold()] if stated else []
    if found := next((beside[name] for name in names if name in beside), None):
        return found
    # Another CMU subject's skeleton would fit, with the wrong lengths.
    if take := re.match(r"(\d+)_\d+", stem):
        raise MocapError(
            located(path, None, f"its skeleton {take[1]}.asf is not beside it (--skeleton names one)")
        )
    likely = [file for name, file in beside.items() if f"_{name}_" in f"_{stem}_"] or list(beside.values())
    if len(likely) != 1:
        cause = "several .asf skeletons are" if likely else "no .asf skeleton is"
        raise MocapError(located(path, None, f"{cause} beside it (--skeleton names its own)"))
    notice(located(path, None, f"its skeleton is taken to be {likely[0].name} (--skeleton names another)"))
    return likely[0]


class _Samples:
    """What the frames say of one bone."""

    __slots__ = ("frames", "lines", "node", "width", "words")

    def __init__(self, node: int, width: int) -> None:
        self.node, self.width = node, width
        self.frames, self.lines, self.words = list[int](), list[int](), list[str]()


class _Frames:
    def __init__(self, path: PathLike, asf_path: Path, asf: Asf) -> None:
        self.path, self.asf_name, self.asf = path, asf_path.name, asf
        self.bones = {asf.skeleton.names[n]: _Samples(n, len(own)) for n, own in asf.freedoms.items()}
        self.rate: float | None = None
        self.is_in_radians, self.is_fully_specified = asf.is_in_radians, False
        self.starts: list[int] = []  # each frame's line

    def error(self, line: int | None, cause: str) -> MocapError:
        return MocapError(located(self.path, line, cause))

    def read(self, content: str) -> None:
        lines = content.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        bones, numbers, frame, is_cut = dict(self.bones), list[int](), -1, False
        for number, line in enumerate(lines, 1):
            if not (words := line.split()):
                continue
            name = words.pop(0)
            if (bone := bones.get(name)) is None or len(words) != bone.width or frame < 0:
                if name.isascii() and name.isdigit() and not words and len(name) < 16:
                    self.starts.append(number)
                    numbers.append(int(name))
                    frame += 1
                    if frame == 1 and self._read_alike(lines, numbers):
                        break
                    continue
                if number == len(lines) and frame > 0:
                    is_cut = True
                    break
                if not (bone := self._unusual(number, name, words, bones)):
                    continue
            bone.frames.append(frame)
            bone.lines.append(number)
            bone.words += words
        self._drop_cut_frame(is_cut)
        if len(leaps := np.flatnonzero(np.diff(numbers[: len(self.starts)]) != 1)):
            at = int(leaps[0]) + 1
            cause = f"frame {numbers[at]} follows frame {numbers[at - 1]}, and is read as the next one"
            warn(located(self.path, self.starts[at], cause))

    def _read_alike(self, lines: list[str], numbers: list[int]) -> bool:
        """All later frames at once, a bone at a time, if each has the lines of the first. They mostly do."""
        (first, second), end = self.starts, len(lines)
        while not lines[end - 1].strip():
            end -= 1
        period = second - first
        count, spare = divmod(end - second + 1, period)
        present = [bone for bone in self.bones.values() if bone.lines]
        counters = [line.strip() for line in lines[second - 1 : end : period]]
        if (
            spare
            or len(present) != period - 1
            or not re.fullmatch(r"(?:[0-9]{1,15}\n)++", "\n".join([*counters, ""]))
        ):
            return False
        found = []
        for bone in present:
            words, step = " ".join(lines[bone.lines[0] - 1 + period : end : period]).split(), bone.width + 1
            if len(words) != count * step or set(words[::step]) != set(lines[bone.lines[0] - 1].split()[:1]):
                return False
            del words[::step]
            found.append(words)
        for bone, words in zip(present, found, strict=True):
            bone.frames += range(1, count + 1)
            bone.lines += range(bone.lines[0] + period, end + 1, period)
            bone.words += words
        self.starts[1:], numbers[1:] = range(second, end + 1, period), map(int, counters)
        return True

    def _unusual(self, line: int, name: str, words: list[str], bones: dict[str, _Samples]) -> _Samples | None:
        """A keyword, a comment or a fault; or a bone's line after all, whose comment leaves `words`."""
        if name.startswith(":"):
            self._keyword(line, name.upper(), words)
        if name.startswith((":", "#", "\x1a")):
            return None
        if not self.starts:
            raise self.error(line, f"{quoted(name)} comes before the first frame's number")
        if name not in bones:
            alike = [bone for known, bone in self.bones.items() if known.casefold() == name.casefold()]
            if not alike:
                hint = near_match(name, self.bones) or " (--skeleton names another)"
                raise self.error(line, f"{self.asf_name} has no bone {quoted(name)}{hint}")
            bones[name] = alike[0]
        words[:] = " ".join(words).partition("#")[0].split()
        if len(words) != bones[name].width:
            cause = f"bone {quoted(name)} has {counted(len(words), 'value')}"
            raise self.error(line, f"{cause}, and {self.asf_name} gives it {bones[name].width}")
        return bones[name]

    def _keyword(self, line: int, keyword: str, words: list[str]) -> None:
        if keyword in (":DEGREES", ":RADIANS"):
            self.is_in_radians = keyword == ":RADIANS"
        self.is_fully_specified |= keyword == ":FULLY-SPECIFIED"
        if keyword == ":SAMPLES-PER-SECOND":
            self.rate = cell_number("".join(words[:1]))
            if not 1e-6 <= (self.rate or 0) <= 1e6:
                self.rate = None
                warn(located(self.path, line, f"{quoted(' '.join(words))} is no frame rate"))

    def _drop_cut_frame(self, is_cut: bool) -> None:
        """A file that stops in the middle of a frame keeps the whole ones."""
        last, bones = len(self.starts) - 1, self.bones.values()
        stops_early = any(bone.frames[-1:] == [last - 1] and len(bone.frames) == last for bone in bones)
        if last > 0 and (is_cut or (stops_early and self.is_fully_specified)):
            if stops_early:
                for bone in (bone for bone in bones if bone.frames[-1:] == [last]):
                    del bone.frames[-1], bone.lines[-1], bone.words[len(bone.frames) * bone.width :]
            line = self.starts.pop() if stops_early else None
            kept = counted(len(self.starts), "whole frame")
            warn(located(self.path, line, f"the last frame is cut short and is left out; kept {kept}"))

    def _values(self, name: str, bone: _Samples) -> Floats:
        """`(frames, width)`. A frame that leaves a bone out keeps its last values."""
        count, frames = len(self.starts), np.array(bone.frames, np.int64)
        if len(again := np.flatnonzero(np.diff(frames) == 0)):
            raise self.error(bone.lines[again[0] + 1], f"bone {quoted(name)} comes twice in one frame")
        try:
            values = np.fromiter(map(float, bone.words), float, len(bone.words))
        except ValueError:
            values = np.array([cell_number(word) for word in bone.words], float)
        if len(bad := np.flatnonzero(~(np.abs(values) < 1e30))):
            cause = f"{quoted(bone.words[bad[0]])} is not a usable number, for bone {quoted(name)}"
            raise self.error(bone.lines[bad[0] // bone.width], cause)
        values = values.reshape(-1, bone.width)
        if len(frames) == count:
            return values
        if self.is_fully_specified and len(frames):
            line = self.starts[np.setdiff1d(np.arange(count), frames)[0]]
            raise self.error(line, f"this frame has no line for bone {quoted(name)}")
        return np.concatenate([np.zeros((1, bone.width)), values])[
            frames.searchsorted(np.arange(count), "right")
        ]

    def coordinates(self) -> Floats:
        asf, skeleton = self.asf, self.asf.skeleton
        check_size(self.path, len(self.starts), len(skeleton))
        moving = {name: bone for name, bone in self.bones.items() if bone.width}
        if absent := [name for name, bone in moving.items() if not bone.frames]:
            others = f" and {counted(len(absent) - 1, 'other')}" if absent[1:] else ""
            cause = f"no frame moves {self.asf_name}'s bone {quoted(absent[0])}{others}, which stay at rest"
            warn(located(self.path, None, cause))
        coordinates = np.tile(rest_coordinates(skeleton), (len(self.starts), 1))

        def move(node: int, distances: Floats, direction: Floats) -> None:
            first = skeleton.column_of[node, POSITIONS[0]]
            coordinates[:, first : first + 3] += distances[:, None] * direction * asf.centimetres

        for name, bone in moving.items():
            node = bone.node
            for freedom, values in zip(asf.freedoms[node], self._values(name, bone).T, strict=True):
                if freedom in TURNS:
                    degrees = values * (180 / math.pi) if self.is_in_radians else values
                    coordinates[:, skeleton.column_of[node, TURNS[freedom]]] = degrees
                elif freedom in MOVES and node == 0:
                    coordinates[:, skeleton.column_of[0, MOVES[freedom]]] = values * asf.centimetres
                elif freedom in MOVES:
                    axis = np.eye(3)[MOVES[freedom].axis]
                    move(node, values, quaternions.rotate(skeleton.rest_rotations[node], axis))
                else:
                    for child in skeleton.children[node]:
                        offset = skeleton.offsets[child]
                        move(child, values, offset / (np.linalg.norm(offset) or 1.0))
        return coordinates

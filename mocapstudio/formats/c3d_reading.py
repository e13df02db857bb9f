"""Reading the markers of a C3D file, in any of its three number formats."""

import math
from pathlib import Path

import numpy as np

from mocapstudio.formats import text
from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.formats.limits import MAX_FILE_BYTES, check_size
from mocapstudio.formats.marker_data import read_as_markers
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.clip import Clip
from mocapstudio.model.up_axis import AXES
from mocapstudio.problems import MocapError, counted, notice, warn

_BLOCK, _SIGNATURE, _MOST_IN_A_WORD = 512, 0x50, 65_535
_INTEL, _DEC, _MIPS = 84, 85, 86
_TEXT, _BYTE, _WORD, _FLOAT = -1, 1, 2, 4  # a parameter's type, which is also its size
# A model's outputs are stored as points, and listed under these.
_NOT_POSITIONS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")


class _File:
    def __init__(self, path: PathLike, encoding: str | None) -> None:
        self.path, self.encoding, self.content = path, encoding, read_bytes(path, MAX_FILE_BYTES)
        content = self.content
        if len(content) < 2 or content[1] != _SIGNATURE or content[0] < 2:
            raise MocapError(located(path, None, "this is not a C3D file"))
        self.start = (content[0] - 1) * _BLOCK
        self.processor = self.bytes_at(self.start + 3, 1)[0] or _INTEL
        if self.processor not in (_INTEL, _DEC, _MIPS):
            raise MocapError(located(path, None, "this C3D file is damaged: its number format is unknown"))
        self.order = ">" if self.processor == _MIPS else "<"
        self.parameters = self._parameters()

    def bytes_at(self, start: int, size: int) -> bytes:
        if start + size > len(self.content):
            raise MocapError(located(self.path, None, "the file ends inside its header, so it is cut short"))
        return self.content[start : start + size]

    def word(self, start: int) -> int:
        return int(np.frombuffer(self.bytes_at(start, 2), f"{self.order}u2")[0])

    @np.errstate(all="ignore")
    def floats(self, raw: np.ndarray) -> Floats:
        """From bytes, along the last axis."""
        raw = np.ascontiguousarray(raw)
        if self.processor != _DEC:
            return raw.view(f"{self.order}f4").astype(np.float64)
        words = raw.view("<u4")  # a VAX float has its halves swapped, and an exponent greater by two
        return (words << 16 | words >> 16).view(np.float32).astype(np.float64) / 4

    def _parameters(self) -> dict[str, tuple[int, bytes, bytes]]:
        """Each one's type, dimensions and data, by a name such as 'POINT:RATE'."""
        groups, found, at = {}, [], self.start + 4
        end = min(self.start + 256 * _BLOCK, len(self.content))
        while at + 2 < end:
            size, group = (int(byte) for byte in np.frombuffer(self.bytes_at(at, 2), np.int8))
            if not size or not group:
                break
            name = self.bytes_at(at + 2, abs(size)).decode("latin-1").upper()
            at += 2 + abs(size)
            if group < 0:
                groups[-group] = name
            else:
                kind, count = np.frombuffer(self.bytes_at(at + 2, 2), np.int8).tolist()
                dimensions = self.bytes_at(at + 4, count := max(count, 0))
                start = at + 4 + count
                data = self.content[start : min(start + abs(kind) * math.prod(dimensions), end)]
                found.append((group, name, (kind, dimensions, data)))
            if not (step := self.word(at)):
                break
            at += step
        return {f"{groups.get(group)}:{name}": value for group, name, value in found}

    def numbers(self, name: str) -> Floats:
        kind, _, data = self.parameters.get(name, (_TEXT, b"", b""))
        if kind not in (_BYTE, _WORD, _FLOAT):
            return np.empty(0)
        raw = np.frombuffer(data, np.uint8, len(data) // kind * kind)
        return self.floats(raw) if kind == _FLOAT else raw.view(f"{self.order}u{kind}").astype(np.float64)

    def number(self, name: str) -> float:
        values = self.numbers(name)
        return float(values[0]) if len(values) and np.isfinite(values[0]) else 0.0

    def texts(self, name: str) -> list[str]:
        """With those that spill over into NAME2, NAME3 and so on."""
        found, part = list[bytes](), 1
        while parameter := self.parameters.get(f"{name}{part if part > 1 else ''}"):
            kind, dimensions, data = parameter
            width, part = dimensions[0] if dimensions else 1, part + 1
            if kind == _TEXT and width:
                found += [data[at : at + width].split(b"\0")[0] for at in range(0, len(data), width)]
        lines = b"\n".join(label.replace(b"\n", b" ") for label in found)
        decoded = text.decode(lines, self.path, self.encoding) if not lines.isascii() else lines.decode()
        return [label.strip() for label in decoded.split("\n")][: len(found)]

    def declared_frames(self) -> int:
        """The header's 16 bits cannot count a long trial, and programs put the true count in three places."""
        count = self.word(8) - self.word(6) + 1
        first, last = (self.numbers(f"TRIAL:ACTUAL_{end}_FIELD") for end in ("START", "END"))
        counts = [count, self.number("POINT:LONG_FRAMES")]
        if len(first) == len(last) == 2 and (first[1] or last[1]):
            counts.append(float(np.dot(last - first, [1, _MOST_IN_A_WORD + 1])) + 1)
        if self.word(8) == _MOST_IN_A_WORD or count <= 0:
            counts.append(self.number("POINT:FRAMES"))
        return int(max(0, *np.nan_to_num(counts, posinf=0)))


def read_c3d(path: PathLike, *, fps: float | None = None, encoding: str | None = None) -> Clip:
    file = _File(path, encoding)
    count, analog = file.word(2), file.word(4)
    scale, rate = file.floats(np.frombuffer(file.bytes_at(12, 4) + file.bytes_at(20, 4), np.uint8)).tolist()
    scale, rate = scale or file.number("POINT:SCALE"), file.number("POINT:RATE") or rate
    if not count:
        raise MocapError(located(path, None, "it holds no markers, only analog or other data"))
    start = (file.word(16) - 1) * _BLOCK
    if start <= file.start or not 0 < abs(scale) < math.inf:
        raise MocapError(
            located(path, None, "this C3D file is damaged: its header gives no scale or no data")
        )
    size = _FLOAT if scale < 0 else _WORD
    stride, declared = (4 * count + analog) * size, file.declared_frames()
    frames = min(declared, max(len(file.content) - start, 0) // stride)
    if (
        file.word(8) == _MOST_IN_A_WORD and declared <= _MOST_IN_A_WORD + 1
    ):  # it ran out of bits to count with
        frames = max(frames, -(-(len(file.content.rstrip(b"\0")) - start) // stride))
        frames = min(frames, max(len(file.content) - start, 0) // stride)
    if frames < declared:
        warn(
            located(path, None, f"the file is cut short: kept {frames:,} of its {counted(declared, 'frame')}")
        )
    check_size(path, frames, count)
    raw = np.frombuffer(file.content, np.uint8, frames * stride, start if frames else 0)
    raw = raw.reshape(frames, stride)[:, : 4 * count * size]
    values = file.floats(raw) if scale < 0 else np.ascontiguousarray(raw).view(f"{file.order}i2") * scale
    values = values.reshape(frames, count, 4)
    positions = np.where(values[..., 3:] < 0, np.nan, values[..., :3])  # a negative residual marks a gap

    labels = (file.texts("POINT:LABELS") + [""] * count)[:count]
    others = {label for kind in _NOT_POSITIONS for label in file.texts(f"POINT:{kind}")} - {""}
    kept = [index for index, label in enumerate(labels) if label not in others]
    if len(kept) < count:
        what = f"{counted(count - len(kept), 'point')} of angles, forces, moments and the like"
        notice(located(path, None, f"{what} are no positions, and are left out"))
    up = "".join(file.texts("POINT:Y_SCREEN")[:1]).upper().removeprefix("+")
    with np.errstate(over="ignore"):
        rate = float(str(np.float32(rate)))  # 59.94, and not 59.939998
    return read_as_markers(
        Path(path),
        [labels[index] for index in kept],
        positions[:, kept],
        fps or rate,
        "".join(file.texts("POINT:UNITS")[:1]),
        up if up in AXES else None,
    )

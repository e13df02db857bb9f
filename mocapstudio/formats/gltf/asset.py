"""An opened glTF file: its JSON, and the bytes and numbers that the JSON points to."""

import binascii
import contextlib
import os
import re
import struct
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import meshopt
import msgspec
import numpy as np

from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.formats.gltf import schema
from mocapstudio.formats.json_text import checked, parse_json
from mocapstudio.formats.limits import MAX_FILE_BYTES
from mocapstudio.maths.arrays import Floats
from mocapstudio.problems import MocapError, quoted

Item = TypeVar("Item")

_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
# Accessors may overlap, be all zeros or be compressed, so a small file could ask for any amount of memory.
_MOST_NUMBERS_A_BYTE, _NUMBERS_FOR_FREE, _MOST_NUMBERS = 1000, 10_000_000, 500_000_000


class Asset:
    """`json` is the whole document as it was parsed, and `document` the part of it that has been checked."""

    def __init__(self, path: PathLike) -> None:
        self.path, content = Path(path), read_bytes(path, MAX_FILE_BYTES)
        self.content, self.is_binary = content, content[:4] == b"glTF"
        self.chunks = self._chunks(memoryview(content)) if self.is_binary else []
        if not self.is_binary and b"{" not in content[:1024].lstrip()[:8] and content.strip():
            raise self.refusal("this is not glTF: it starts with neither a .glb's header nor JSON")
        text = bytes(self.chunks.pop(0)[1]).rstrip(b"\0") if self.is_binary else content
        self.json: dict[str, Any] = parse_json(text, path)
        if not isinstance(self.json, dict) or not isinstance(self.json.get("asset"), dict):
            raise self.refusal("this is JSON, but not glTF: it has no 'asset'")
        if not (version := str(self.json["asset"].get("version", 2))).startswith("2"):
            raise self.refusal(f"this is glTF version {quoted(version)}, and only version 2 is read")
        self.document = self.checked(self.json, schema.Document)
        self._buffers: dict[int, memoryview] = {}
        self._files: dict[Path, bytes] = {}
        self._expanded: dict[tuple[int, bool], memoryview] = {}
        self._bytes_read, self._numbers_taken = len(content), 0

    @cached_property
    def meshes(self) -> schema.Meshes:
        return self.checked(self.json, schema.Meshes)

    @property
    def needs_meshopt(self) -> bool:
        return any(name in schema.MESHOPT for name in self.meshes.extensions_required)

    def refusal(self, cause: str) -> MocapError:
        return MocapError(located(self.path, None, cause))

    def checked(self, data: Any, kind: type[Item]) -> Item:
        return checked(data, kind, self.path, "glTF", strict=False)  # a whole number may be written as 1.0

    def entry(self, entries: Sequence[Item], index: int, kind: str) -> Item:
        if index >= len(entries):
            raise self.refusal(f"it refers to {kind} {index}, but has only {len(entries)}")
        return entries[index]

    def _chunks(self, content: memoryview) -> list[tuple[bytes, memoryview]]:
        if len(content) < 20:
            raise self.refusal("the file is cut short: it ends within its header")
        version, length = struct.unpack_from("<II", content, 4)
        if version != 2:
            raise self.refusal(f"this is glTF version {version}, and only version 2 is read")
        chunks, at = [], 12
        while at + 8 <= min(length, len(content)):
            size, kind = struct.unpack_from("<I4s", content, at)
            if at + 8 + size > len(content):
                raise self.refusal(
                    f"the file is cut short: it has {len(content):,} of {at + 8 + size:,} bytes"
                )
            if not size and kind == bytes(4):  # padding
                break
            chunks.append((kind, content[at + 8 : at + 8 + size]))
            at += 8 + size
        if not chunks or chunks[0][0] != b"JSON":
            raise self.refusal("the file is damaged: its first chunk is not JSON")
        return chunks

    def beside(self, uri: str) -> Path | None:
        """The file that a URI names, whether or not it exists, if it is in or below this file's folder."""
        name = unquote(uri).replace("\\", "/")
        if re.match(r"[a-z][a-z\d+.-]*:|/", name, re.I):
            return None
        with contextlib.suppress(OSError, ValueError):
            file = self.path.parent / name
            homes = os.path.realpath(self.path.parent), Path(os.path.realpath(self.path)).parent
            if any(Path(os.path.realpath(file)).is_relative_to(home) for home in homes):
                return file
        return None

    @property
    def buffer_files(self) -> tuple[Path, ...]:
        """Those of its outside buffers that are there."""
        uris = (b.uri for b in self.document.buffers if b.uri and not b.uri.startswith("data:"))
        return tuple(dict.fromkeys(file for uri in uris if (file := self.beside(uri)) and is_file(file)))

    def buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            self._buffers[index] = memoryview(self._buffer_content(index))
        return self._buffers[index]

    def has_content(self, index: int) -> bool:
        is_chunk = index == 0 and bool(self.chunks) and self.chunks[0][0] == b"BIN\0"
        return self.entry(self.document.buffers, index, "buffer").uri is not None or is_chunk

    def _buffer_content(self, index: int) -> bytes | memoryview:
        if not self.has_content(index):
            raise self.refusal(f"buffer {index} has no data: the file is cut short, or names none")
        if (uri := self.document.buffers[index].uri) is None:
            return self.chunks[0][1]
        if uri.startswith("data:"):
            try:
                return binascii.a2b_base64(unquote(uri.partition(",")[2]) + "==")
            except ValueError:
                raise self.refusal(f"the data of buffer {index} is not valid base64") from None
        if (file := self.beside(uri)) is None:
            raise self.refusal(f"its buffer {quoted(uri)} is not in the file's own folder, so it is not read")
        if not is_file(file):
            raise self.refusal(f"its buffer {quoted(uri)} is missing; put that file beside it")
        if (real := Path(os.path.realpath(file))) not in self._files:
            self._files[real] = read_bytes(file, MAX_FILE_BYTES)
            self._bytes_read += len(self._files[real])
        return self._files[real]

    def compression(self, index: int) -> schema.Compressed | None:
        described = self.entry(self.document.buffer_views, index, "buffer view").extension(*schema.MESHOPT)
        return None if described is None else self.checked(described, schema.Compressed)

    def stored(self, place: schema.View | schema.Compressed) -> memoryview:
        content, end = self.buffer(place.buffer), place.byte_offset + place.byte_length
        if end > len(content):
            raise self.refusal(
                f"buffer {place.buffer} is cut short: it has {len(content):,} of {end:,} bytes"
            )
        return content[place.byte_offset : end]

    def view(self, index: int, filtered: bool = True) -> memoryview:
        """A buffer view's bytes, expanded if they are compressed, and put through any filter."""
        if (packed := self.compression(index)) is None:
            return self.stored(self.document.buffer_views[index])
        if (index, filtered) not in self._expanded:
            content = bytes(self.stored(packed))
            self.take(packed.count * packed.byte_stride // 4)
            try:
                rows = meshopt.decode_gltf_buffer(
                    content,
                    packed.count,
                    packed.byte_stride,
                    packed.mode,
                    packed.filter if filtered else None,
                )
            except (ValueError, RuntimeError) as error:
                raise self.refusal(f"the meshopt data of buffer view {index} is damaged ({error})") from None
            self._expanded[index, filtered] = memoryview(rows.tobytes())
        return self._expanded[index, filtered]

    def take(self, numbers: int) -> None:
        """Counts numbers that are about to be put in memory against the limit."""
        self._numbers_taken += numbers
        limit = min(_NUMBERS_FOR_FREE + _MOST_NUMBERS_A_BYTE * self._bytes_read, _MOST_NUMBERS)
        if self._numbers_taken > limit:
            raise self.refusal(f"it asks for more than {limit:,} numbers, the limit for a file of its size")

    def accessor(self, index: int) -> schema.Accessor:
        return self.entry(self.document.accessors, index, "accessor")

    def numbers(self, index: int, kind: str, what: str) -> Floats:
        """An accessor of the type `kind`, as `(count, width)`. `what` it holds is for messages."""
        accessor, width = self.accessor(index), _WIDTHS[kind]
        if accessor.type != kind or accessor.component_type not in _DTYPES:
            stated = f"{quoted(accessor.type)} of component type {accessor.component_type}"
            raise self.refusal(f"{what} must be {kind} numbers, but accessor {index} is {stated}")
        dtype, count = np.dtype(_DTYPES[accessor.component_type]), accessor.count
        if accessor.buffer_view is None:
            rows = np.broadcast_to(np.zeros(width, dtype), (count, width))
        else:
            rows = self._rows(index, accessor.buffer_view, accessor.byte_offset, dtype, count, width)
        self.take(count * width)
        with np.errstate(invalid="ignore"):  # a signalling NaN is reported below
            values = rows.astype(np.float64, order="C")
            if sparse := accessor.sparse:
                where, given, index_type = (
                    sparse.indices,
                    sparse.values,
                    _DTYPES[sparse.indices.component_type],
                )
                places = self._rows(
                    index, where.buffer_view, where.byte_offset, np.dtype(index_type), sparse.count, 1
                )[:, 0]
                if sparse.count > count or places.max() >= count:
                    raise self.refusal(f"accessor {index} has a sparse index beyond its {count:,} elements")
                values[places] = self._rows(
                    index, given.buffer_view, given.byte_offset, dtype, sparse.count, width
                )
        if not np.isfinite(values).all():
            raise self.refusal(f"{what} hold NaN or infinity (accessor {index})")
        return self.scaled(accessor, values)

    def animation_bytes(self, index: int, channels: Collection[int] | None = None) -> int:
        """What an animation, or some of its channels, take of the file: their keys and their JSON."""
        animation, described = self.document.animations[index], self.json["animations"][index]
        chosen = range(len(animation.channels)) if channels is None else channels
        samplers = {animation.channels[number].sampler for number in chosen}
        listed = [described["channels"][number] for number in chosen]
        listed += (described["samplers"][number] for number in samplers)
        size = 0.0
        for number in {
            n for s in samplers for n in (animation.samplers[s].input, animation.samplers[s].output)
        }:
            accessor = self.accessor(number)
            packed = None if accessor.buffer_view is None else self.compression(accessor.buffer_view)
            share = packed.byte_length / (packed.count * packed.byte_stride) if packed else 1.0
            count = (
                accessor.count
                if accessor.buffer_view is not None or not accessor.sparse
                else accessor.sparse.count
            )
            size += share * count * self.element_bytes(accessor)
            listed.append(self.json["accessors"][number])
        return round(size) + (len(msgspec.json.encode(listed)) if listed else 0)

    @staticmethod
    def element_bytes(accessor: schema.Accessor) -> int:
        """Zero for a kind that is not read here."""
        return _WIDTHS.get(accessor.type, 0) * np.dtype(_DTYPES.get(accessor.component_type, "V0")).itemsize

    @staticmethod
    def scaled(accessor: schema.Accessor, values: Floats) -> Floats:
        """What an accessor's stored values stand for."""
        dtype = np.dtype(_DTYPES.get(accessor.component_type, "<f4"))
        if accessor.normalized and dtype.kind != "f":
            return np.maximum(values / np.iinfo(dtype).max, -1.0)
        return values

    def _rows(
        self, index: int, view: int, offset: int, dtype: np.dtype, count: int, width: int
    ) -> np.ndarray:
        content, size = self.view(view), width * dtype.itemsize
        stride = self.document.buffer_views[view].byte_stride or size
        if stride < size or offset + stride * max(count - 1, 0) + size > len(content):
            raise self.refusal(f"accessor {index} does not fit in its buffer view")
        return np.ndarray((count, width), dtype, content, offset, (stride, dtype.itemsize))


def is_file(file: Path) -> bool:
    return os.path.isfile(file)  # noqa: PTH113 - this never raises


def buffer_files_of(path: Path) -> tuple[Path, ...]:
    return Asset(path).buffer_files

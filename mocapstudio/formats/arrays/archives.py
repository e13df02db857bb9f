"""The arrays in a `.npz` or `.npy` file, each read only when it is wanted, and never through pickle."""

import contextlib
import io
import math
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

import numpy as np

from mocapstudio.formats.files import PathLike, located, read_bytes
from mocapstudio.problems import MocapError, quoted

MAX_BYTES = 4 << 30  # of a file, and of one array once it is unpacked
_FAULTS = ValueError, OSError, EOFError, RuntimeError, TypeError, OverflowError, SyntaxError
_DAMAGE = (*_FAULTS, tokenize.TokenError, zipfile.BadZipFile, zlib.error)
ALONE = ""  # the name of a .npy file's one array


class Archive(Mapping[str, np.ndarray]):
    def __init__(self, path: PathLike) -> None:
        self._path, self._content, self._read = path, read_bytes(path, MAX_BYTES), dict[str, np.ndarray]()
        self._members: dict[str, zipfile.ZipInfo | None] = {ALONE: None}
        if not self._content.startswith(np.lib.format.MAGIC_PREFIX):
            with self._refusing_damage():
                self._zip = zipfile.ZipFile(io.BytesIO(self._content))
            self._members = {m.filename[:-4]: m for m in self._zip.infolist() if m.filename.endswith(".npy")}

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._read:
            member = self._members[name]
            with (
                self._refusing_damage(),
                self._zip.open(member) if member else io.BytesIO(self._content) as stream,
            ):
                self._read[name] = self._array(
                    stream, name, member.file_size if member else len(self._content)
                )
        return self._read[name]

    def _array(self, stream: IO[bytes], name: str, size: int) -> np.ndarray:
        npy = np.lib.format
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        )
        shape, _, dtype = read_header(stream)
        what = quoted(name) if name else "it"
        if dtype.hasobject:
            cause = "is pickled, which could run code, so it is not read; save plain arrays with numpy.savez"
            raise MocapError(located(self._path, None, f"{what} {cause}"))
        if size > MAX_BYTES:
            raise MocapError(located(self._path, None, f"{what} unpacks to more than the limit of 4 GiB"))
        if math.prod(max(length, 1) for length in shape) * max(dtype.itemsize, 1) > (
            size if all(shape) else MAX_BYTES
        ):
            raise EOFError
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)

    @contextlib.contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):  # NumPy warns of headers from Python 2
                yield
        except _DAMAGE:
            suffix, verb = (
                (".npy", "save") if Path(self._path).suffix.lower() == ".npy" else (".npz", "savez")
            )
            cause = f"this is not a whole {suffix} file of plain arrays, as numpy.{verb} writes"
            raise MocapError(located(self._path, None, cause)) from None

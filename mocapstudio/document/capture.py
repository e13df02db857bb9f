"""The file of motion that a document is about."""

import hashlib
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from mocapstudio.document.viewing import Saved
from mocapstudio.formats.files import located
from mocapstudio.formats.table import input_format
from mocapstudio.model.clip import Clip
from mocapstudio.problems import UsageError


class Reading(Saved, frozen=True):
    """How a clip is read. Every verb and every command offers each field, and a document saves it."""

    fps: Annotated[float, Meta(gt=0)] | None = None
    positions: Literal["replace", "add"] = "replace"
    encoding: str | None = None
    repair: bool = False
    animation: str | None = None

    def clip(self, path: Path) -> Clip:
        """Any step that is to be taken on every clip belongs here."""
        if (known := input_format(path)).read is None:
            raise UsageError(located(path, None, "this is not a file of captured motion"))
        if self.fps is not None and not (isinstance(self.fps, Real) and 1e-9 <= self.fps <= 1e9):
            raise UsageError(f"the frame rate must be a number above zero, not {self.fps!r}")
        return known.read(path, fps=self.fps, **{name: getattr(self, name) for name in known.takes})


@dataclass(frozen=True, eq=False)
class Capture:
    path: Path  # absolute
    sha256: str
    reading: Reading
    clip: Clip


def file_hash(path: Path) -> str:
    """The SHA-256 of a file, or '' if it is not there to read."""
    try:
        if not path.is_file():  # a pipe could not be read a second time
            return ""
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except (OSError, ValueError):
        return ""


def read_capture(path: Path, reading: Reading) -> Capture:
    clip = reading.clip(path)
    return Capture(path.resolve(), file_hash(path), reading, clip)

"""The BVH file that a document is about."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, structs

from mocapstudio.document.viewing import Saved
from mocapstudio.formats.bvh.reading import read_bvh
from mocapstudio.model.clip import Clip


class Reading(Saved, frozen=True):
    """The options of `mocapstudio.load`."""

    fps: Annotated[float, Meta(gt=0)] | None = None
    positions: Literal["replace", "add"] = "replace"
    encoding: str | None = None
    repair: bool = False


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
    clip = read_bvh(path, **structs.asdict(reading))
    return Capture(path.resolve(), file_hash(path), reading, clip)

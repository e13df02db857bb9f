"""The file of motion that a document is about."""

import hashlib
import os
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, structs

from mocapstudio.cleaning.steps import Cleaned, Steps, cleaned
from mocapstudio.document import rigging
from mocapstudio.formats.files import located
from mocapstudio.formats.table import input_format
from mocapstudio.model.clip import Clip
from mocapstudio.model.up_axis import Axis
from mocapstudio.problems import UsageError, notice

# Only `clean` and the studio offer these: a loop has other frames, and a score has a floor of its own.
STEPS_OF_CLEAN = ("lock_feet", "in_place", "loop", "floor", "up")


class Reading(Steps, frozen=True):
    """How a clip is read, and then cleaned. A document saves each field, and every verb offers it."""

    fps: Annotated[float, Meta(gt=0)] | None = None
    positions: Literal["replace", "add"] = "replace"
    encoding: str | None = None
    repair: bool = False
    animation: str | None = None
    skeleton: str | None = None  # a file's path
    layout: str | None = None
    rest_frame: int | None = None
    rename: rigging.Table | None = None
    onto: str | None = None  # a character's path
    map: rigging.Table | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.skeleton is not None:
            if not isinstance(self.skeleton, str | os.PathLike):
                raise UsageError("--skeleton is a file's path; from_arrays takes a clip that is loaded")
            # Workers and saved documents have other working folders.
            structs.force_setattr(self, "skeleton", os.path.abspath(self.skeleton))  # noqa: PTH100
        if self.animation is not None:
            structs.force_setattr(self, "animation", str(self.animation))
        for name, value in rigging.checked(self.rest_frame, self.rename, self.onto, self.map).items():
            structs.force_setattr(self, name, value)

    @property
    def files(self) -> dict[str, Path]:
        """Those that its fields name."""
        given = {name: getattr(self, name) for name in ("skeleton", *rigging.STEPS)}
        return {name: Path(value) for name, value in given.items() if isinstance(value, str)}

    @property
    def changes_rig(self) -> bool:
        return any(getattr(self, name) is not None for name in rigging.STEPS)

    @property
    def keeps_bones(self) -> bool:
        """Whether its joints get other names at most, so that the file's meshes still fit them."""
        return self.rest_frame is None and not self.onto

    def with_rig(self, other: "Reading") -> "Reading":
        """With the rest frame, names, character and map of `other`."""
        return structs.replace(self, **{name: getattr(other, name) for name in rigging.STEPS})

    def rigged(self, clip: Clip, up: Axis | None = None) -> Clip:
        """`clip` with the rest pose, the names and the character asked for. `up` is its own, if known."""
        clip = clip if self.rest_frame is None else rigging.with_rest_frame(clip, self.rest_frame)
        clip = clip if self.rename is None else rigging.renamed(clip, self.rename)
        return rigging.put_onto(clip, Path(self.onto), self.map, Reading().clip, up) if self.onto else clip

    @property
    def raw(self) -> "Reading":
        return self.with_steps(Steps())

    def is_self_contained(self, path: Path) -> bool:
        """Whether this file is all that its clip is read from."""
        known = input_format(path)
        return bool(known.read) and not (
            known.companions or self.changes_rig or (self.skeleton and "skeleton" in known.takes)
        )

    def clip(self, path: Path) -> Clip:
        done = self.cleaned(source := self.rigged(self._read(path)))
        return done.clip if done else source

    def cleaned(self, source: Clip) -> Cleaned | None:
        return cleaned(source, self) if self.asked else None

    def _read(self, path: Path) -> Clip:
        if (known := input_format(path)).read is None:
            raise UsageError(located(path, None, "this is not a file of captured motion"))
        if self.fps is not None and not (isinstance(self.fps, Real) and 1e-9 <= self.fps <= 1e9):
            raise UsageError(f"the frame rate must be a number above zero, not {self.fps!r}")
        for name in ("animation", "skeleton", "layout"):
            if getattr(self, name) is not None and name not in known.takes:
                notice(located(path, None, f"--{name} does not apply to this file, which is {known.suffix}"))
        return known.read(path, fps=self.fps, **{name: getattr(self, name) for name in known.takes})


@dataclass(frozen=True, eq=False)
class Capture:
    path: Path  # absolute
    sha256: str
    reading: Reading
    clip: Clip  # after any steps
    cleaned: Cleaned | None = None

    @property
    def first_frame(self) -> int:
        """The file's frame that is frame 0 of `clip`."""
        return self.cleaned.first_frame if self.cleaned else 0

    def with_steps(self, steps: Steps) -> "Capture":
        """These in place of its own, taken on the clip as it was read."""
        source, reading = self.cleaned.source if self.cleaned else self.clip, self.reading.with_steps(steps)
        done = reading.cleaned(source)
        if done and done.cycle:
            reading = structs.replace(reading, loop=done.cycle)
        return Capture(self.path, self.sha256, reading, done.clip if done else source, done)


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
    clip = reading.raw.clip(path)
    return Capture(path.resolve(), file_hash(path), reading, clip).with_steps(reading)

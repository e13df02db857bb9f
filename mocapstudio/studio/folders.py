"""A folder's clips, in order, and which of them cannot be opened."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.files.folders import find_clips
from mocapstudio.formats.files import located
from mocapstudio.formats.names import in_natural_order
from mocapstudio.problems import MocapError, silent, warn
from mocapstudio.studio.tasks import Progress

Opened = TypeVar("Opened")


@dataclass(eq=False)
class Folder:
    path: Path  # absolute
    clips: dict[Path, str]  # each one's real path, and its name within the folder
    reading: Reading
    is_chosen: bool = True  # or else it is only where the open clip lies, without the folders in it
    broken: set[Path] = field(default_factory=set)

    @classmethod
    def scan(cls, path: Path, reading: Reading, is_chosen: bool = True) -> "Folder":
        found = find_clips([path], reading, is_deep=is_chosen)
        clips = sorted(found, key=lambda clip: [in_natural_order(part) for part in found[clip].parts])
        return cls(path.resolve(), {x.resolve(): found[x].as_posix() for x in clips}, reading, is_chosen)

    @cached_property
    def places(self) -> dict[Path, int]:
        return {clip: place for place, clip in enumerate(self.clips)}

    def first_clip(self, read: Callable[[Path], Document]) -> Document:
        if found := self.first_that_opens(list(self.clips), read, silent):
            return found
        raise MocapError(located(self.path, None, "none of the clips in this folder can be read"))

    def first_that_opens(
        self, clips: Sequence[Path], read: Callable[[Path], Opened], progress: Progress
    ) -> Opened | None:
        for number, clip in enumerate(clips):
            progress(number / len(clips))
            try:
                opened = read(clip)
            except MocapError as error:
                self.broken.add(clip)
                cause = str(error) if clip.name in str(error) else located(clip, None, str(error))
                warn(f"{cause}; it is skipped" if clips[1:] else cause)
            else:
                self.broken.discard(clip)
                return opened
        return None

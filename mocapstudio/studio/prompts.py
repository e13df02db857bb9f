"""What the studio can ask of the user. The window shows these; tests answer them directly."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from mocapstudio.formats.files import check_writable
from mocapstudio.formats.names import in_natural_order
from mocapstudio.problems import MocapError, near_match, quoted, reason_of


@dataclass(frozen=True, eq=False)
class Question:
    """Enter gives the first answer, and Escape the last."""

    title: str
    text: str
    answers: Mapping[str, Callable[[], object] | None]


class Entry(NamedTuple):
    name: str
    is_folder: bool
    size: int


@dataclass(eq=False)
class FileRequest:
    title: str
    verb: str  # on the button
    formats: Mapping[str, str]  # a description for each extension; "" is a folder
    folder: Path
    then: Callable[[Path], object]
    name: str | None = None  # what a file to save is called at first; None to open one
    options: Literal["reading", "traces", "motion", "reduced", "movie"] | None = None  # shown with it
    targets: Callable[[Path], list[Path]] = lambda path: [path]  # the files that saving as `path` writes

    @property
    def saving(self) -> bool:
        return self.name is not None

    def suffix_of(self, name: str) -> str | None:
        return next((suffix for suffix in self.formats if suffix and name.lower().endswith(suffix)), None)

    def entries(self, all_files: bool = False) -> list[Entry]:
        """The folder's folders, then its files of these formats, with numbers in names in their order."""
        found = []
        try:
            with os.scandir(self.folder) as listing:
                for entry in listing:
                    if entry.name.startswith(".") and not all_files:
                        continue
                    if entry.is_dir():
                        found.append(Entry(entry.name, True, 0))
                    elif (all_files or self.suffix_of(entry.name)) and entry.is_file():
                        found.append(Entry(entry.name, False, entry.stat().st_size))
        except OSError as error:
            raise MocapError(f"this folder cannot be read: {reason_of(error)}") from None
        return sorted(found, key=lambda entry: (not entry.is_folder, in_natural_order(entry.name)))

    def resolve(self, typed: str, suffix: str) -> Path | None:
        """The file that `typed` means, or None if it named a folder, which is then entered.

        A name to save under gets `suffix` unless it already ends in one of the formats.
        """
        text = typed.strip()
        if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":  # as file managers copy paths
            text = text[1:-1]
        if text.startswith("file://"):
            text = unquote(text.removeprefix("file:///" if sys.platform == "win32" else "file://"))
        wants_folder = "" in self.formats and suffix == "" and not self.suffix_of(text)
        if not text and not wants_folder:
            raise MocapError("type a name, or choose a file from the list")
        try:
            path = Path(os.path.normpath(self.folder / Path(text).expanduser()))
            if path.is_dir() and not wants_folder:
                self.folder = path
                return None
            if not path.parent.is_dir():
                raise MocapError(f"there is no folder {quoted(str(path.parent), 200)}")
            return self._to_save(path, suffix) if self.saving else self._to_open(path)
        except (OSError, ValueError, RuntimeError):
            raise MocapError(f"{quoted(text)} is not a name that a file can have here") from None

    def _to_save(self, path: Path, suffix: str) -> Path:
        if not self.suffix_of(path.name):
            # "walk.json" is to become "walk.mocap.json".
            stem = path.stem if path.suffix and suffix.endswith(path.suffix.lower()) else path.name
            path = path.with_name(stem + suffix)
        if self.suffix_of(path.name):
            check_writable(path)
        return path

    def _to_open(self, path: Path) -> Path:
        for candidate in (path, *(path.with_name(path.name + suffix) for suffix in self.formats)):
            if candidate.exists():
                return candidate
        hint = near_match(path.name, (file.name for file in path.parent.iterdir()))
        raise MocapError(f"there is no file {quoted(path.name)} in that folder{hint}")

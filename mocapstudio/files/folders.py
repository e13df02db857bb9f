"""Finding the clips in folders, and naming an output for each."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from mocapstudio.document.capture import Reading
from mocapstudio.formats.files import located
from mocapstudio.formats.table import FORMATS, is_ours
from mocapstudio.problems import MocapError, one_of, reason_of, warn


def is_folder(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.isdir(path)  # noqa: PTH112 - this never raises


def _tell(error: OSError) -> None:
    warn(located(error.filename, None, f"the folder cannot be read, so it is left out: {reason_of(error)}"))


def find_clips(
    inputs: Sequence[Path],
    reading: Reading,
    output_folder: Path | None = None,
    is_deep: bool = True,
    unreadable: Callable[[OSError], None] = _tell,
) -> dict[Path, Path]:
    """Each file once, with its place under the folder it was found in.

    Our own earlier results are no input if they are in `output_folder`, or beside a clip of their name.
    Tables and bare arrays may be anything, so they count only if `reading` says how to read them.
    """
    has_arrays = bool(reading.skeleton or reading.layout)
    suffixes = tuple(k.suffix for k in FORMATS if k.is_scanned or (has_arrays and "layout" in k.takes))
    found: dict[str, tuple[Path, Path]] = {}
    empty = []
    for given in inputs:
        files = (
            list(_clips_in(given, suffixes, output_folder, is_deep, unreadable))
            if is_folder(given)
            else [given]
        )
        if is_folder(given) and reading.skeleton:  # an array's skeleton may lie among them
            files = [file for file in files if os.path.abspath(file) != reading.skeleton]  # noqa: PTH100
        if not files:
            empty.append(located(given, None, f"this folder holds no {one_of(suffixes)} file"))
        for file in files:
            place = file.relative_to(given) if is_folder(given) else Path(file.name)
            found.setdefault(os.path.realpath(file), (file, place))
    if not found:
        raise MocapError(empty[0])
    for message in empty:
        warn(message)
    return dict(found.values())


def _clips_in(
    folder: Path,
    suffixes: tuple[str, ...],
    output_folder: Path | None,
    is_deep: bool,
    unreadable: Callable[[OSError], None],
) -> Iterator[Path]:
    output = output_folder and Path(os.path.realpath(output_folder))
    output = None if output and Path(os.path.realpath(folder)).is_relative_to(output) else output

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if is_deep and not name.startswith("."))
        is_output = output is not None and Path(os.path.realpath(parent)).is_relative_to(output)
        files = [Path(parent, n) for n in sorted(names) if n.lower().endswith(suffixes) and n[0] != "."]
        namesakes = defaultdict(list)
        for file in files:
            namesakes[file.stem].append(file)
        for file in files:
            if (is_output or _is_made_from_another(file, namesakes[file.stem])) and is_ours(file):
                continue
            yield file


def _is_made_from_another(file: Path, namesakes: list[Path]) -> bool:
    """The source of them all is one that is not ours, or else the oldest."""

    def age(each: Path) -> tuple[bool, int]:
        return (True, each.stat().st_mtime_ns) if is_ours(each) else (False, 0)

    return len(namesakes) > 1 and file != min(namesakes, key=age)


def name_outputs(places: dict[Path, Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """An output in `folder` for each file. Names that would clash, even on a case-blind disk, get numbers."""
    stems = {file: str(place.parent / place.stem) for file, place in places.items()}
    wanted, taken, outputs = {stem.casefold() for stem in stems.values()}, set(), {}
    for file, stem in stems.items():
        name, number = stem, 1
        while name.casefold() in taken or (number > 1 and name.casefold() in wanted):
            number += 1
            name = f"{stem}_{number}"
        taken.add(name.casefold())
        outputs[file] = folder / (name + suffix)
    return outputs

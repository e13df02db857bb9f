"""Finding the clips in folders, and naming an output for each."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from mocapstudio.formats.files import located
from mocapstudio.formats.table import FORMATS, is_ours
from mocapstudio.problems import MocapError, one_of, warn

_SCANNED = tuple(known.suffix for known in FORMATS if known.is_scanned)


def is_folder(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and os.path.isdir(path)  # noqa: PTH112 - this never raises


def find_clips(inputs: Sequence[Path], output_folder: Path | None = None) -> dict[Path, Path]:
    """Each file once, with its place under the folder it was found in.

    Our own earlier results in `output_folder` are no input.
    """
    found: dict[str, tuple[Path, Path]] = {}
    empty = []
    for given in inputs:
        files = list(_clips_in(given, output_folder)) if is_folder(given) else [given]
        if not files:
            empty.append(located(given, None, f"this folder holds no {one_of(_SCANNED)} file"))
        for file in files:
            place = file.relative_to(given) if is_folder(given) else Path(file.name)
            found.setdefault(os.path.realpath(file), (file, place))
    if not found:
        raise MocapError(empty[0])
    for message in empty:
        warn(message)
    return dict(found.values())


def _clips_in(folder: Path, output_folder: Path | None) -> Iterator[Path]:
    output = output_folder and Path(os.path.realpath(output_folder))
    output = None if output and Path(os.path.realpath(folder)).is_relative_to(output) else output

    def tell(error: OSError) -> None:
        warn(located(error.filename, None, f"the folder cannot be read, so it is left out: {error.strerror}"))

    for parent, folders, names in os.walk(folder, onerror=tell):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        is_output = output is not None and Path(os.path.realpath(parent)).is_relative_to(output)
        for name in sorted(names):
            is_clip = name.lower().endswith(_SCANNED) and not name.startswith(".")
            if is_clip and not (is_output and is_ours(Path(parent, name))):
                yield Path(parent, name)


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

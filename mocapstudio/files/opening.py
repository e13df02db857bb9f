"""The one way to open anything: a file of any format, a loaded clip, or the window's document."""

import contextlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from msgspec import structs

from mocapstudio.cleaning.steps import Cleaned, Steps
from mocapstudio.document.capture import Capture, Reading, file_hash
from mocapstudio.document.document import Document, dense, made_document, new_document
from mocapstudio.document.drawn import DrawnFigure, FigureFile
from mocapstudio.document.figure_files import load_figure
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.document.storage import load_document
from mocapstudio.files.changes import (
    document_unit,
    keyed,
    own_keys,
    unit_on_character,
    unit_unless_stated,
    with_predictions_read,
)
from mocapstudio.files.cleaning import with_capture
from mocapstudio.files.folders import is_folder
from mocapstudio.files.samples import DATA, FIRST_SAMPLE, SAMPLE_EVERY, sample_path
from mocapstudio.formats.files import PathLike, companion, local, located
from mocapstudio.formats.scene.reading import read_scene
from mocapstudio.formats.table import input_format, readable
from mocapstudio.model.clip import Clip
from mocapstudio.model.up_axis import Axis, parse_axis
from mocapstudio.problems import MocapError, UsageError, notice, reporting_to, silent
from mocapstudio.props.scene import Scene


@dataclass(frozen=True, kw_only=True)
class Opened:
    """A bare capture has no `document`, and so no keys, methods or range of its own."""

    clip: Clip  # its own motion
    document: Document | None = None
    path: Path | None
    reading: Reading
    cleaned: Cleaned | None = None  # how `clip` came from what was read
    up: Axis | None = None  # if this job was given one that still holds, and not a character's

    @property
    def cleaning(self) -> dict[str, Any] | None:
        """For the JSON of a job on it."""
        return self.cleaned.described() if self.cleaned else None

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.clip.origin.name or "the clip"

    @property
    def unit(self) -> str | None:
        """Of its lengths, if it says."""
        return self.document.unit if self.document else self.clip.origin.unit

    def unit_with(self, given: str | float | None) -> str | None:
        """Its unit, when the user has perhaps `given` that of the clip that was read."""
        if given is None:
            return self.unit
        if self.document:
            return document_unit(self.document, given)
        return (unit_on_character if self.reading.onto else unit_unless_stated)(self.clip, given)

    @property
    def files(self) -> list[Path | None]:
        """All that it was read from."""
        if (document := self.document) is None:
            return [self.path, *self.clip.origin.files]
        figure = document.drawn and document.drawn.file
        behind = (document.capture, figure, *document.predictions, *document.sources(SecondClip))
        textures = (Path(prop.texture) for prop in document.scene.props if prop.texture)
        clips = self.clip, *(second.clip for second in document.sources(SecondClip))
        companions = (file for clip in clips for file in clip.origin.files)
        return [self.path, *(each.path for each in behind if each), *companions, *textures]

    @property
    def whole(self) -> Clip:
        """Its motion with any props, named after its file."""
        if self.document is None:
            return self.clip
        clip = dense(self.document.dressed(self.document.original)).at(slice(None))
        clip.origin = clip.origin._replace(
            name=re.sub(r"(\.(mocap|figure))?\.\w+$", "", self.name, flags=re.I)
        )
        return clip

    def as_document(self) -> Document:
        if self.document:
            return self.document
        document = new_document(self._capture())
        stage = structs.replace(document.stage, up=self.up or document.stage.up)
        return replace(document, unit=self.unit, stage=stage)

    def _capture(self) -> Capture:
        path, reading = self.path or Path(self.name), self.reading
        if self.cleaned and self.cleaned.cycle:
            reading = structs.replace(reading, loop=self.cleaned.cycle)
        return Capture(path.resolve(), file_hash(path), reading, self.clip, self.cleaned)

    def _with_rig(self, reading: Reading, up: Axis | None) -> "Opened":
        """Of a document, its motion alone: its keys, markers and props belong to the joints that it had."""
        if not reading.changes_rig:
            return self
        clip = self.clip
        if self.document:
            notice(
                f"only the motion of {self.name} is used, without its range, keys, limits, markers or props"
            )
            clip, files = clip.at(slice(None)), tuple(filter(None, self.files))
            clip.origin = clip.origin._replace(name=self.whole.origin.name, files=files, unit=self.unit)
            up = up or self.document.stage.up
        return Opened(
            clip=reading.rigged(clip, up), path=self.path, reading=self.reading.raw.with_rig(reading)
        )

    def _with_steps(self, steps: Steps) -> "Opened":
        """With these besides any that it has."""
        if not steps.asked:
            return self
        document = self.document
        if document and document.capture:
            document = _with_more_steps(document, steps)
            assert document.capture
            reading = self.reading.with_steps(document.capture.reading)
            return Opened(
                clip=document.clip,
                document=document,
                path=self.path,
                reading=reading,
                cleaned=document.cleaned,
            )
        source, reading = self.cleaned.source if self.cleaned else self.clip, _merged(self.reading, steps)
        if document:  # a figure or a scene, whose motion stands in for a capture
            source = source.at(slice(None))
            source.origin = source.origin._replace(files=tuple(filter(None, self.files)))
        done = reading.cleaned(source)
        assert done
        made = replace(self, clip=done.clip, reading=reading, cleaned=done)
        if document:
            scene, keys = (
                document.scene if document.has_figure else Scene(),
                document.keys or own_keys(document),
            )
            raw = replace(made._capture(), clip=self.clip, cleaned=None)
            document = replace(document, capture=raw, drawn=None, scene=scene, keys=tuple(keys))
            made = replace(made, document=with_capture(document, made._capture()))
        return made


def _merged(reading: Reading, steps: Steps) -> Reading:
    return structs.replace(reading, **steps.asked, up=steps.up or reading.up)


def _with_more_steps(document: Document, steps: Steps) -> Document:
    if document.capture is None:
        raise UsageError("in the studio, only captured motion can be cleaned, and not a figure or a scene")
    return with_capture(document, document.capture.with_steps(_merged(document.capture.reading, steps)))


Source = PathLike | Clip | Document | Opened


def open_source(
    given: Source, reading: Reading, source: PathLike | None = None, up: Axis | None = None
) -> Opened:
    """`source` is the clip to use for a saved document whose own has moved or changed.

    `up` is the clip's own up axis, in place of a guess, for putting it onto a character.
    """
    opened = _opened(given, reading.raw.with_rig(Reading()), source)
    return opened._with_rig(reading, up)._with_steps(reading)


def open_upright(given: Source, reading: Reading, source: PathLike | None = None) -> Opened:
    """With `reading.up` as the clip's own up axis, which the result's `up` then tells."""
    if reading.up is None:
        return open_source(given, reading, source)
    own = parse_axis(reading.up)
    up = None if reading.onto else own
    opened = open_source(given, structs.replace(reading, up=up), source, own)
    return replace(opened, reading=structs.replace(opened.reading, up=up), up=up)


def _opened(given: Source, reading: Reading, source: PathLike | None) -> Opened:
    if isinstance(given, Clip | Document | Opened):
        _refuse_options(reading, source)
        if isinstance(given, Opened):
            return given
        if isinstance(given, Clip):
            return Opened(clip=given, path=given.origin.path, reading=reading)
        capture = given.capture
        path, reading = (capture.path, capture.reading) if capture else (None, reading)
        return Opened(clip=given.clip, document=given, path=path, reading=reading, cleaned=given.cleaned)
    if not isinstance(given, str | os.PathLike):
        raise UsageError(f"give a file's path or a clip, not {type(given).__name__}")
    if is_folder(path := Path(given)):
        raise MocapError(located(path, None, "this is a folder, not a file (`evaluate` compares a folder)"))
    if input_format(path).read:
        _refuse_options(Reading(), source)
        return Opened(clip=reading.clip(path), path=path, reading=reading)
    document = open_document(path, reading, None if source is None else Path(source))
    if document.is_empty:
        raise MocapError(located(path, None, "there is nothing in it that moves: no clip, figure or prop"))
    return Opened(clip=document.clip, document=document, path=path, reading=reading, cleaned=document.cleaned)


def files_read(paths: Iterable[Path], reading: Reading) -> list[Path | None]:
    """The inputs of a batch: these, and all that they refer to."""
    files: list[Path | None] = []
    for path in paths:
        files.append(path)
        with reporting_to(silent), contextlib.suppress(MocapError):  # its task tells that
            files += (file for file in _referred_to(path, reading) if file and os.path.exists(file))  # noqa: PTH110
    return files


def _referred_to(path: Path, reading: Reading) -> Iterable[Path | None]:
    """Found without reading any motion, but for a document's."""
    known = input_format(path)
    named = [local(file) for name, file in reading.files.items() if name != "skeleton"]
    yield from files_read(named, Reading())
    if known.read is None:
        yield from open_source(path, reading.raw.with_rig(Reading())).files
    elif reading.skeleton and "skeleton" in known.takes:
        yield from files_read([companion(path, reading.skeleton)], Reading())
    elif known.companions:
        yield from known.companions(path)


def open_document(path: Path, reading: Reading | None = None, source: Path | None = None) -> Document:
    """A saved document as it was, or a new one for a clip, a figure or a scene. It may be empty."""
    reading, known = reading or Reading(), input_format(path)
    if known.read:
        opening = open_source if reading.onto else open_upright  # a saved `up` is of the motion as shown
        return opening(path, reading, source).as_document()
    if reading.asked:
        return _with_more_steps(open_document(path, reading.raw, source), reading)
    _refuse_options(reading.raw, None if "document" in known.holds else source)
    if "document" in known.holds:
        return with_predictions_read(load_document(path, source, also_search=[DATA / "bvh"]))
    if "scene" in known.holds:
        return made_document(scene=read_scene(path, reading.encoding))
    return made_document(open_drawing(path))


def _refuse_options(reading: Reading, source: PathLike | None) -> None:
    if structs.replace(reading, encoding=None) != Reading():
        raise UsageError(
            "--fps, --positions, --repair and the like are for reading a file of captured motion"
        )
    if source is not None:
        raise UsageError("--source is for a saved document whose clip has moved")


def open_drawing(path: Path) -> DrawnFigure:
    figure = load_figure(path)
    return DrawnFigure(figure, file=FigureFile(path.resolve(), file_hash(path), figure.structure))


def example_paths() -> list[Path]:
    return sorted(path for path in (DATA / "examples").iterdir() if path.name.endswith(tuple(readable())))


def open_sample(name: str = FIRST_SAMPLE) -> Document:
    return keyed(replace(open_document(sample_path(name)), unit="cm"), SAMPLE_EVERY)

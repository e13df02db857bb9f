"""Opening a clip or a saved document, as a document."""

import contextlib
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from mocapstudio.document.capture import Reading, file_hash, read_capture
from mocapstudio.document.document import Document, dense, made_document, new_document
from mocapstudio.document.drawn import DrawnFigure, FigureFile
from mocapstudio.document.figure_files import SUFFIX as FIGURE_SUFFIX
from mocapstudio.document.figure_files import load_figure
from mocapstudio.document.storage import load_document, summary_of
from mocapstudio.files.changes import keyed, with_predictions_read
from mocapstudio.files.samples import DATA, FIRST_SAMPLE, SAMPLE_EVERY, sample_path
from mocapstudio.formats.bvh.reading import read_bvh
from mocapstudio.formats.files import located
from mocapstudio.formats.scene.reading import read_scene
from mocapstudio.model.clip import Clip
from mocapstudio.problems import MocapError, UsageError

SCENE_SUFFIX = ".scene"


def is_bvh(path: Path) -> bool:
    """Whatever is not named as one of the project's own files is read as BVH."""
    return path.suffix.lower() not in (".json", SCENE_SUFFIX)


def is_document(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.name.lower().endswith(FIGURE_SUFFIX)


def open_document(path: Path, reading: Reading | None = None, source: Path | None = None) -> Document:
    """A saved document as it was, or a new one for a clip, a figure or a scene."""
    reading = reading or Reading()
    if not is_document(path):
        _refuse_source(source)
    if is_bvh(path):
        return new_document(read_capture(path, reading))
    if structs.replace(reading, encoding=None) != Reading():
        raise UsageError("--fps, --positions and --repair are for reading a BVH file")
    if is_document(path):
        return with_predictions_read(load_document(path, source, also_search=[DATA / "bvh"]))
    if path.suffix.lower() == SCENE_SUFFIX:
        return made_document(scene=read_scene(path, reading.encoding))
    return made_document(open_drawing(path))


def open_drawing(path: Path) -> DrawnFigure:
    figure = load_figure(path)
    return DrawnFigure(figure, file=FigureFile(path.resolve(), file_hash(path), figure.structure))


def require_motion(document: Document, path: Path) -> Document:
    if document.is_empty:
        raise MocapError(located(path, None, "there is nothing in it that moves: no clip, figure or prop"))
    return document


def read_clip(path: Path, reading: Reading, source: Path | None = None) -> Clip:
    """The motion in a BVH file. For any other, its own motion with its props."""
    if is_bvh(path):
        _refuse_source(source)
        return read_bvh(path, **structs.asdict(reading))
    document = require_motion(open_document(path, reading, source), path)
    return clip_of(document, path)


def clip_of(document: Document, path: Path) -> Clip:
    """A document's own motion with its props, named after its file."""
    clip = dense(document.dressed(document.original)).at(slice(None))
    clip.origin = clip.origin._replace(name=path.name.partition(".")[0])
    return clip


def unit_of(path: Path) -> str | None:
    """The unit that a saved document gives its lengths."""
    return summary_of(path).unit if is_document(path) else None


def files_behind(path: Path) -> list[Path]:
    """`path`, and the clip that it refers to if it is a document: what no output may replace."""
    with contextlib.suppress(MocapError):  # opening it reports this
        if is_document(path) and (source := summary_of(path).source):
            return [path, source]
    return [path]


def _refuse_source(source: Path | None) -> None:
    if source is not None:
        raise UsageError("--source is for a saved document whose clip has moved")


def example_paths() -> list[Path]:
    return sorted(path for path in (DATA / "examples").iterdir() if not is_bvh(path))


def open_sample(name: str = FIRST_SAMPLE) -> Document:
    return keyed(replace(open_document(sample_path(name)), unit="cm"), SAMPLE_EVERY)

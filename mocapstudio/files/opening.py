"""Opening a clip or a saved document, as a document."""

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from mocapstudio.document.capture import Reading, file_hash, read_capture
from mocapstudio.document.document import Document, Predicted, dense, made_document, new_document
from mocapstudio.document.drawn import DrawnFigure, FigureFile
from mocapstudio.document.figure_files import SUFFIX as FIGURE_SUFFIX
from mocapstudio.document.figure_files import load_figure
from mocapstudio.document.storage import load_document, summary_of
from mocapstudio.document.viewing import CameraMode
from mocapstudio.files.samples import DATA, FIRST_SAMPLE, SAMPLE_EVERY, sample_path
from mocapstudio.formats.bvh.reading import read_bvh
from mocapstudio.formats.files import located
from mocapstudio.formats.markers import read_markers
from mocapstudio.formats.scene.reading import read_scene
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, choose_all, split_methods
from mocapstudio.interpolation.keying import every_nth, frame_range
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.units import parse_unit
from mocapstudio.problems import MocapError, UsageError, quoted, warn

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
        return _with_predictions_read(load_document(path, source, also_search=[DATA / "bvh"]))
    if path.suffix.lower() == SCENE_SUFFIX:
        return made_document(scene=read_scene(path, reading.encoding))
    return made_document(open_drawing(path))


def _with_predictions_read(document: Document) -> Document:
    listed, document = document.predictions, replace(document, predictions=())
    for made in listed:
        try:
            document = with_prediction(document, f"{made.name}={made.path}", made.range)
        except MocapError as error:
            warn(f"the prediction {quoted(made.name)} is left out: {error}")
    return document


def with_prediction(document: Document, text: str, frames: tuple[int, int] | None = None) -> Document:
    """With the motion that `NAME=FILE` names, in place of any of that name. A short file covers `frames`."""
    from mocapstudio.files.predictions import read_predictions

    frames, reading = (
        frames or (document.start, document.end),
        document.capture.reading if document.capture else None,
    )
    ((name, motion),) = read_predictions([text], document.clip, *frames, reading).items()
    others = tuple(made for made in document.predictions if made.name != name)
    return replace(document, predictions=(*others, Predicted(name, motion.path.resolve(), frames, motion)))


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


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What command-line flags change in a document. None leaves a thing as it is."""

    methods: Sequence[str] | None = None
    every: int | None = None
    keys: Sequence[int] | None = None
    start: int | None = None
    end: int | None = None
    unit: str | None = None
    markers: Path | None = None
    camera: CameraMode | None = None
    predictions: Sequence[str] | None = None


def changed(document: Document, changes: Changes) -> Document:
    clip = document.original
    if changes.start is not None or changes.end is not None:
        start, end = frame_range(clip, changes.start, changes.end)
        # An end that is not given stays, unless the other has passed it.
        start = document.start if changes.start is None and document.start <= end else start
        end = document.end if changes.end is None and document.end >= start else end
        document = replace(document, start=start, end=end)
    if changes.every is not None or changes.keys is not None:
        if changes.keys is not None:
            check_keys(clip, changes.keys)
        by_hand = frozenset(changes.keys or ())
        document = replace(document, keys=tuple(sorted(by_hand)), hand_keys=by_hand)
        document = document if changes.every is None else keyed(document, changes.every)
    if changes.methods is not None:
        texts = split_methods(changes.methods)
        named = [text for text in texts if text.lower() not in (ORIGINAL, REDUCED)]
        wants_reduced = REDUCED in map(str.lower, texts)
        if wants_reduced and document.reduced is None:
            raise UsageError(f"'{REDUCED}' needs a document with reduced keys, saved from the studio")
        document = replace(
            document,
            methods=tuple(choice.label for choice in choose_all(named)) if named else (),
            uninterpolated=(),
            reduced=document.reduced if wants_reduced else None,
        )
    if changes.unit is not None:
        document = replace(document, unit=parse_unit(changes.unit).name)
    if changes.markers is not None:
        markers = read_markers(changes.markers, document.skeleton)
        document = replace(document, markers=markers)
    for text in changes.predictions or ():
        document = with_prediction(document, text)
    if changes.camera is not None:
        document = replace(document, camera=structs.replace(document.camera, mode=changes.camera))
    return document


def own_keys(document: Document) -> list[int]:
    """The frames on which an animation or a scene has keys of its own, if a frame lies between two."""
    if document.capture:
        return []
    tracks = document.drawn.performance.tracks if document.has_figure and document.drawn else ()
    tracks = tracks or tuple(
        track for prop in document.scene.props for track in prop.tracks if not document.has_figure
    )
    frames = {round(time) for track in tracks for time in track.times.tolist()}
    keys = sorted(frame for frame in frames if 0 <= frame < document.original.frame_count)
    return keys if keys and keys[-1] - keys[0] >= len(keys) else []


def check_keys(motion: Motion, frames: Iterable[int]) -> None:
    if outside := [frame for frame in frames if not 0 <= frame < motion.frame_count]:
        raise UsageError(
            f"the key {outside[0]} is outside the clip, whose frames are 0 to {motion.frame_count - 1}"
        )


def keyed(document: Document, every: int) -> Document:
    """With a key on every nth frame of the range and on its last, besides the keys set by hand."""
    frames = every_nth(every, document.start, document.end) if document.original.frame_count else []
    return replace(document, keys=tuple(sorted(document.hand_keys.union(frames))), every=every)


def example_paths() -> list[Path]:
    return sorted(path for path in (DATA / "examples").iterdir() if not is_bvh(path))


def open_sample(name: str = FIRST_SAMPLE) -> Document:
    return keyed(replace(open_document(sample_path(name)), unit="cm"), SAMPLE_EVERY)

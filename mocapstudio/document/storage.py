"""Saving a document, and opening one again with the clip that it refers to."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs

from mocapstudio.document import schema
from mocapstudio.document.capture import Reading, file_hash, read_capture
from mocapstudio.document.document import Document
from mocapstudio.document.drawn_storage import restored_drawing, saved_drawing
from mocapstudio.document.json_files import read_json, write_json
from mocapstudio.document.layers import Predicted, Reduced, Reducing, RoundTrip
from mocapstudio.document.scenes import restored_scene, saved_scene
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.document.tracks import restored_animation, saved_tracks
from mocapstudio.formats.files import companion, located
from mocapstudio.interpolation.choices import ORIGINAL, is_registered
from mocapstudio.interpolation.resampling import resampled_count
from mocapstudio.model.clip import Motion
from mocapstudio.model.markers import Marker
from mocapstudio.model.units import parse_unit
from mocapstudio.problems import MocapError, UsageError, counted, printable, quoted, warn
from mocapstudio.props.scene import Scene

DOCUMENT_SUFFIX = ".mocap.json"


class SourceProblem(MocapError):
    """The clip is not where the document left it, or is no longer the same."""

    def __init__(self, document: Path, source: Path, changed: bool) -> None:
        self.document, self.source, self.changed = document, source, changed
        state = "has changed since the document was saved" if changed else "is not there any more"
        self.cause = f"its clip {printable(str(source))} {state}"
        super().__init__(located(document, None, f"{self.cause} (`mocapstudio studio` can locate it)"))


def save_document(document: Document, path: Path) -> None:
    capture, skeleton, reduced = document.capture, document.skeleton, document.reduced
    relative = partial(_relative, document=path)
    for made in document.predictions:
        if made.path is None:
            warn(f"the prediction {quoted(made.name)} is in no file, so {path.name} is saved without it")
    saved = schema.SavedDocument(
        format=schema.FORMAT,
        version=3,
        source=schema.SavedSource(
            relative(capture.path),
            capture.sha256,
            _saved_reading(capture.reading, path),
            tuple(map(file_hash, capture.clip.origin.files)),
        )
        if capture
        else None,
        figure=saved_drawing(document.drawn, relative) if document.drawn else None,
        scene=() if document.scene == Scene() else saved_scene(document.scene, os.path.realpath(path)),
        predictions=tuple(
            schema.SavedPrediction(made.name, relative(made.path), made.range)
            for made in document.predictions
            if made.path
        ),
        second_clips=tuple(
            schema.SavedSecondClip(x.name, relative(x.path), _saved_reading(x.reading, path), **_placement(x))
            for x in document.sources(SecondClip)
        ),
        emitters=document.emitters,
        forces=document.forces,
        unit=document.unit,
        range=(document.start, document.end),
        keys=schema.SavedKeys(document.keys, tuple(sorted(document.hand_keys)), document.every),
        methods=document.methods,
        uninterpolated=tuple(source.family for source in document.sources(RoundTrip)),
        markers=tuple(
            schema.SavedMarker(marker.name, skeleton.names[skeleton.index_of_id(marker.joint)], marker.offset)
            for marker in document.markers
        ),
        camera=document.camera,
        stage=document.stage,
        display=document.display,
        reduction=None
        if reduced is None
        else schema.SavedReduction(
            (reduced.start, reduced.end),
            tracks=saved_tracks(reduced.animation),
            edited=reduced.edited,
            **asdict(reduced.asked),
        ),
    )
    write_json(saved, path)


def _saved_reading(reading: Reading, document: Path) -> schema.SavedReading:
    files = {
        name: _relative(file.parent.resolve() / file.name, document) for name, file in reading.files.items()
    }
    values: dict[str, Any] = structs.asdict(reading) | files
    return schema.SavedReading(**values)


def _folder_of(document: Path) -> Path:
    return Path(os.path.realpath(document)).parent


def _relative(source: Path, document: Path) -> str:
    try:
        return Path(os.path.relpath(source, _folder_of(document))).as_posix()
    except ValueError:  # on another Windows drive
        return source.as_posix()


def load_document(path: Path, source: Path | None = None, also_search: Iterable[Path] = ()) -> Document:
    """Raises `SourceProblem` if the clip is missing or changed, unless `source` names the one to use.

    A clip with the same name and content is also looked for beside the document and in `also_search`.
    """
    saved = read_json(path, schema.SavedDocument, schema.FORMAT, schema.VERSION)
    if source is not None and saved.source is None:
        raise UsageError(located(path, None, "--source is for a document about a clip, and this one is not"))
    try:
        if saved.source and saved.figure:
            raise UsageError("it has both a clip and a figure")
        capture, changed = None, False
        if saved.source:
            source = source or _find_source(path, saved.source, also_search)
            capture = read_capture(source, _found_reading(path, saved.source.reading, source))
            if changed := capture.sha256 != saved.source.sha256:
                warn(f"{capture.path.name} is not the clip that {path.name} was saved with")
            for file, then in zip(capture.clip.origin.files, saved.source.companions, strict=False):
                if file_hash(file) != then:
                    warn(f"{file.name} has changed since {path.name} was saved")
        drawn = restored_drawing(saved.figure, partial(_absolute, document=path)) if saved.figure else None
        if saved.figure and saved.figure.file and drawn and drawn.file:
            changed = drawn.file.sha256 != saved.figure.file.sha256
        scene = restored_scene(saved.scene, os.path.realpath(path)) if saved.scene else Scene()
        if capture and math.isclose(scene.fps * (capture.clip.origin.frame_time or 0), 1):
            # Version 1 took a rounded frame time at its word.
            scene = replace(scene, fps=1 / capture.clip.frame_time)
        predictions = (Predicted(p.name, _absolute(p.path, path), p.range) for p in saved.predictions)
        actors = Document(capture, drawn, scene).with_sources(Predicted, predictions)
        return _restored(saved, actors.with_sources(SecondClip, _second_clips(path, saved)), changed)
    except UsageError as error:
        raise MocapError(located(path, None, f"the document is not valid: {error}")) from None


def _placement(second: SecondClip | schema.SavedSecondClip) -> dict[str, Any]:
    return {name: getattr(second, name) for name in ("offset", "placing", "unit", "up", "same_size")}


def _second_clips(path: Path, saved: schema.SavedDocument) -> Iterator[SecondClip]:
    for x in saved.second_clips:
        if x.name == ORIGINAL:
            raise UsageError(f"a second clip cannot be called {quoted(ORIGINAL)}")
        try:
            file = companion(path, _absolute(x.path, path)).absolute()
            reading = _found_reading(path, x.reading, file)
            yield SecondClip(x.name, file, reading, reading.clip(file), **_placement(x))
        except MocapError as error:
            warn(f"the second clip {quoted(x.name)} is left out: {error}")


def _absolute(relative: str, document: Path) -> Path:
    return Path(os.path.normpath(_folder_of(document) / relative))


def _find_source(path: Path, saved: schema.SavedSource, also_search: Iterable[Path]) -> Path:
    expected = _absolute(saved.path, path)
    for candidate in (expected, *(folder / expected.name for folder in (_folder_of(path), *also_search))):
        if saved.sha256 and file_hash(candidate) == saved.sha256:
            return candidate
    raise SourceProblem(path, expected, changed=bool(file_hash(expected)))


def _found_reading(path: Path, saved: schema.SavedReading, clip: Path) -> Reading:
    """A character or a skeleton is looked for where it lay from the document, and then beside the clip."""
    places = {name: str(companion(clip, _absolute(str(file), path))) for name, file in saved.files.items()}
    values: dict[str, Any] = structs.asdict(saved) | places
    return Reading(**values)


def _restored_reduction(saved: schema.SavedReduction, clip: Motion) -> Reduced:
    (first, final), last = saved.range, max(clip.frame_count - 1, 0)
    if not first <= final <= last:
        raise UsageError(f"the reduced range {first} to {final} does not fit frames 0 to {last}")
    asked = Reducing(**{entry.name: getattr(saved, entry.name) for entry in fields(Reducing)})
    rate = asked.settings(first, final).new_rate(clip.frame_time)
    frame_time = 1 / rate if rate else clip.frame_time
    count = resampled_count(final - first + 1, frame_time / clip.frame_time)
    animation = restored_animation(saved.tracks, clip.skeleton, frame_time, count)
    return Reduced(animation, first, final, asked, saved.edited)


def _restored(saved: schema.SavedDocument, actors: Document, changed: bool) -> Document:
    """If the motion has changed, what no longer fits is left out with a warning; otherwise it is an error."""
    clip, skeleton = actors.original, actors.skeleton
    last = max(clip.frame_count - 1, 0)

    def misfit(cause: str, outcome: str) -> None:
        if not changed:
            raise UsageError(cause)
        warn(f"{cause}, so {outcome}")

    start, end = saved.range
    if not start <= end <= last:
        misfit(f"the range {start} to {end} does not fit frames 0 to {last}", "it is shortened")
        start, end = min(start, end, last), min(end, last)
    listed = {*saved.keys.frames, *saved.keys.by_hand}
    keys = sorted(key for key in listed if key < clip.frame_count)
    if len(keys) < len(listed):
        misfit(f"the clip ends before {counted(len(listed) - len(keys), 'key')}", "those are left out")
    markers = []
    for marker in saved.markers:
        if marker.joint in skeleton.names:
            joint = skeleton.joints[skeleton.index(marker.joint)]
            markers.append(Marker(marker.name, joint.id, marker.offset))
        else:
            misfit(
                f"the clip has no joint {quoted(marker.joint)}", f"marker {quoted(marker.name)} is left out"
            )
    reduced = None
    if saved.reduction is not None and changed and not saved.reduction.edited:
        warn("the reduced keys were fitted to other motion, so they are left out; reduce again")
    elif saved.reduction is not None:
        try:
            reduced = _restored_reduction(saved.reduction, clip)
        except UsageError as error:
            misfit(str(error), "the reduced keys are left out, with their edits")
    emitters = []
    for emitter in saved.emitters:
        if is_lost := emitter.node is not None and emitter.node not in skeleton.names:
            misfit(
                f"there is no joint {quoted(emitter.node or '')}", f"{quoted(emitter.name)} is in the world"
            )
        emitters.append(structs.replace(emitter, node=None) if is_lost else emitter)
    # Only those already loaded, since opening a document must never run a plugin.
    methods = [label for label in saved.methods if is_registered(label)]
    if absent := [label for label in saved.methods if label not in methods]:
        warn(f"there is no method {quoted(absent[0])}; if it is a plugin, load it with --plugin")
    actors = actors.with_methods(methods).with_sources(RoundTrip, map(RoundTrip, saved.uninterpolated))
    return replace(
        actors.with_reduced(reduced),
        start=start,
        end=end,
        emitters=tuple(emitters),
        forces=saved.forces,
        keys=tuple(keys),
        hand_keys=frozenset(saved.keys.by_hand).intersection(keys),
        every=saved.keys.every,
        markers=tuple(markers),
        unit=None if saved.unit is None else parse_unit(saved.unit).name,
        camera=saved.camera,
        stage=saved.stage,
        display=saved.display,
    )

"""What a job's arguments change in a document: its keys, range, layers and markers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from mocapstudio.document.document import Document, Predicted
from mocapstudio.document.viewing import CameraMode
from mocapstudio.formats.markers import read_markers
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, choose_all, split_methods
from mocapstudio.interpolation.keying import every_nth, frame_range
from mocapstudio.model.clip import Motion
from mocapstudio.model.units import parse_unit
from mocapstudio.problems import MocapError, UsageError, quoted, warn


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


def with_predictions_read(document: Document) -> Document:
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

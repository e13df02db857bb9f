"""What a job's arguments change in a document: its keys, range, layers and markers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.document.layers import Predicted, RoundTrip
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.document.viewing import CameraMode
from mocapstudio.files.clip_answers import read_with_answers
from mocapstudio.files.predictions import Predictions
from mocapstudio.formats.files import PathLike
from mocapstudio.formats.markers import read_markers
from mocapstudio.formats.names import unique
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, choose_all, split_methods
from mocapstudio.interpolation.keying import Keying, every_nth, frame_range
from mocapstudio.interpolation.methods import METHODS
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.units import guess_unit, parse_unit, size_over_adult
from mocapstudio.model.up_axis import Axis
from mocapstudio.problems import MocapError, UsageError, notice, quoted, warn

_SAME_UNIT = 1.5  # two bodies differ by less than this, and two units by more
_GIANT = 4.0  # times an adult: more likely a --unit that was meant for another file of the folder
_SEEN_TOGETHER = 5.0  # the most by which the sizes of two figures on one stage differ


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What arguments change in a document. None leaves a thing as it is."""

    methods: Sequence[str] | None = None
    every: int | None = None
    keys: Sequence[int] | None = None
    start: int | None = None
    end: int | None = None
    unit: str | None = None
    markers: Path | None = None
    camera: CameraMode | None = None
    up: Axis | None = None
    predictions: Predictions | None = None
    beside: Sequence[PathLike] = ()  # each FILE or FILE@SECONDS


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
        document = document.with_methods(choose_all(named) if named else ()).with_sources(RoundTrip, ())
        document = document if wants_reduced else document.with_reduced(None)
    if changes.unit is not None:
        document = replace(document, unit=document_unit(document, changes.unit))
    if changes.up not in (None, document.stage.up):
        document = document.with_stage(up=changes.up)
    if changes.markers is not None:
        markers = read_markers(changes.markers, document.dressed(document.original), unit=document.unit)
        document = replace(document, markers=markers)
    if changes.predictions:
        document = with_predictions(document, changes.predictions)
    for given in changes.beside:
        path, offset = _file_and_offset(given)
        seconds = [*document.sources(SecondClip), read_second_clip(document, path, Reading(), offset)]
        document = document.with_sources(SecondClip, seconds)
    if changes.camera is not None:
        document = replace(document, camera=structs.replace(document.camera, mode=changes.camera))
    return document


def _file_and_offset(given: PathLike) -> tuple[Path, float]:
    """Mixamo's files have an @ in their names, so only a number after one is a time."""
    found = (
        re.fullmatch(r"(?s)(.+)@([-+]?(?:\d+[.,]?\d*|[.,]\d+))s?", given) if isinstance(given, str) else None
    )
    return (Path(found[1]), float(found[2].replace(",", "."))) if found else (Path(given), 0.0)


def unit_unless_stated(clip: Clip, given: str | float) -> str:
    """A file that states its unit was turned to centimetres, so a flag meant for others must not scale it."""
    unit = parse_unit(given)
    if clip.origin.unit and unit.name != clip.origin.unit:
        notice("the file states its own unit, so --unit does not apply to it")
    elif not clip.origin.unit and (size := size_over_adult(clip, unit)) > _GIANT:
        guess = guess_unit(clip).spoken
        notice(f"in that unit the figure is {size:.3g} times an adult's size; it seems to be in {guess}")
    return clip.origin.unit or unit.name


def unit_on_character(clip: Clip, given: str | float) -> str:
    """The unit of motion that was put onto a character, when `given` is its source clip's."""
    unit, match = parse_unit(given), clip.origin.match
    if clip.origin.unit or match is None:
        return clip.origin.unit or unit.name
    if 1 / _SAME_UNIT < match.scale < _SAME_UNIT:
        return match.clip_unit or unit.name
    if (guess := guess_unit(clip)).name == unit.name:
        return unit.name
    notice(
        f"--unit describes the clip, and the character's unit is taken to be {guess.spoken}, from its size "
        "(to set it, convert the character to glTF with --unit)"
    )
    return guess.name


def document_unit(document: Document, given: str | float) -> str:
    """The window passes on the document's own unit, which is already the character's."""
    if document.capture and document.capture.reading.onto and parse_unit(given).name != document.unit:
        return unit_on_character(document.clip, given)
    return unit_unless_stated(document.clip, given)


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


def free_label(document: Document, wanted: str) -> str:
    """`wanted`, numbered if a layer or a method has that name."""
    return unique([*dict.fromkeys([*METHODS, ORIGINAL, REDUCED, *document.labels]), wanted])[-1]


def read_second_clip(document: Document, path: Path, reading: Reading, offset: float = 0.0) -> SecondClip:
    if not (document.has_figure and document.original.frame_count):
        raise UsageError("a second clip stands beside a clip or a figure that moves, and here there is none")
    second = SecondClip(free_label(document, path.stem), path.resolve(), reading, reading.clip(path), offset)
    if 1 / _SEEN_TOGETHER < (size := second.relative_size(document)) < _SEEN_TOGETHER:
        return second
    warn(f"{path.name} is {size:.3g} times the original's size, so it is drawn the same size")
    return replace(second, same_size=True)


def with_predictions_read(document: Document) -> Document:
    listed, document = document.predictions, document.with_sources(Predicted, ())
    for made in listed:
        try:
            document = with_predictions(document, [f"{made.name}={made.path}"], made.range)
        except MocapError as error:
            warn(f"the prediction {quoted(made.name)} is left out: {error}")
    return document


def with_predictions(
    document: Document, given: Predictions, frames: tuple[int, int] | None = None
) -> Document:
    """With these motions, in place of any of the same names. A short one covers `frames`."""
    frames = frames or (document.start, document.end)
    reading = document.capture.reading if document.capture else Reading()
    read, keying = read_with_answers(given, document.clip, Keying(document.keying.keys, *frames), reading)
    added = [
        Predicted(name, motion.path and motion.path.resolve(), frames, motion)
        for name, motion in read.items()
    ]
    document = replace(document, keys=tuple(keying.keys.tolist()))
    return document.with_sources(Predicted, [*document.predictions, *added])

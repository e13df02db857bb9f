"""Opening a clip or a saved document, as a document."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from mocapstudio.document.capture import Reading, read_capture
from mocapstudio.document.document import Document, new_document
from mocapstudio.document.storage import is_document, load_document
from mocapstudio.document.viewing import CameraMode
from mocapstudio.formats.bvh.reading import read_bvh
from mocapstudio.formats.markers import read_markers
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, choose_all, split_methods
from mocapstudio.interpolation.keying import choose_keys, every_nth, frame_range
from mocapstudio.jobs.samples import DATA, FIRST_SAMPLE, SAMPLE_EVERY, sample_path
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import parse_unit
from mocapstudio.problems import UsageError


def open_document(path: Path, reading: Reading | None = None, source: Path | None = None) -> Document:
    """A saved document as it was, or a new one for a clip. `source` is as in `load_document`."""
    if not is_document(path):
        _refuse_source(source)
        return new_document(read_capture(path, reading or Reading()))
    if reading not in (None, Reading()):
        raise UsageError("a document reads its clip as it did when saved, so it takes no reading options")
    return load_document(path, source, also_search=[DATA / "bvh"])


def read_clip(path: Path, reading: Reading, source: Path | None = None) -> Clip:
    """The motion in a BVH file, or the original motion of a document."""
    if is_document(path):
        return open_document(path, reading, source).clip
    _refuse_source(source)
    return read_bvh(path, **structs.asdict(reading))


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


def changed(document: Document, changes: Changes) -> Document:
    clip = document.clip
    if changes.start is not None or changes.end is not None:
        start, end = frame_range(clip, changes.start, changes.end)
        # An end that is not given stays, unless the other has passed it.
        start = document.start if changes.start is None and document.start <= end else start
        end = document.end if changes.end is None and document.end >= start else end
        document = replace(document, start=start, end=end)
    if changes.every is not None or changes.keys is not None:
        if changes.keys is not None:
            choose_keys(clip, keys=changes.keys, start=0)  # refuses a frame outside the clip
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
        markers = read_markers(changes.markers, clip.skeleton, document.capture.reading.encoding)
        document = replace(document, markers=markers)
    if changes.camera is not None:
        document = replace(document, camera=structs.replace(document.camera, mode=changes.camera))
    return document


def keyed(document: Document, every: int) -> Document:
    """With a key on every nth frame of the range and on its last, besides the keys set by hand."""
    frames = every_nth(every, document.start, document.end) if document.clip.frame_count else []
    return replace(document, keys=tuple(sorted(document.hand_keys.union(frames))), every=every)


def open_sample(name: str = FIRST_SAMPLE) -> Document:
    return keyed(replace(open_document(sample_path(name)), unit="cm"), SAMPLE_EVERY)

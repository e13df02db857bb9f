"""Saving a document, and opening one again with the clip that it refers to."""

import os
from collections.abc import Iterable
from pathlib import Path

from mocapstudio.document import schema
from mocapstudio.document.capture import Capture, file_hash, read_capture
from mocapstudio.document.document import Document, Reduced
from mocapstudio.document.json_files import read_json, write_json
from mocapstudio.document.tracks import restored_animation, saved_tracks
from mocapstudio.formats.files import located
from mocapstudio.interpolation.choices import choose
from mocapstudio.model.markers import Marker
from mocapstudio.model.units import parse_unit
from mocapstudio.problems import MocapError, UsageError, counted, printable, quoted, warn

DOCUMENT_SUFFIX = ".mocap.json"


class SourceProblem(MocapError):
    """The clip is not where the document left it, or is no longer the same."""

    def __init__(self, document: Path, source: Path, changed: bool) -> None:
        self.document, self.source, self.changed = document, source, changed
        state = "has changed since the document was saved" if changed else "is not there any more"
        self.cause = f"its clip {printable(str(source))} {state}"
        super().__init__(located(document, None, f"{self.cause} (`mocapstudio studio` can locate it)"))


def is_document(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def save_document(document: Document, path: Path) -> None:
    capture, skeleton, reduced = document.capture, document.clip.skeleton, document.reduced
    saved = schema.SavedDocument(
        format=schema.FORMAT,
        version=1,
        source=schema.SavedSource(_relative(capture.path, path), capture.sha256, capture.reading),
        unit=document.unit,
        range=(document.start, document.end),
        keys=schema.SavedKeys(document.keys, tuple(sorted(document.hand_keys)), document.every),
        methods=document.methods,
        uninterpolated=document.uninterpolated,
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
            (reduced.start, reduced.end), reduced.tolerance, reduced.kind, saved_tracks(reduced.animation)
        ),
    )
    write_json(saved, path)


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
    source = source or _find_source(path, saved.source, also_search)
    try:
        capture = read_capture(source, saved.source.reading)
        changed = capture.sha256 != saved.source.sha256
        if changed:
            warn(f"{source.name} is not the clip that {path.name} was saved with, so its figures may differ")
        return _restored(saved, capture, changed)
    except UsageError as error:
        raise MocapError(located(path, None, f"the document is not valid: {error}")) from None


def _find_source(path: Path, saved: schema.SavedSource, also_search: Iterable[Path]) -> Path:
    expected = Path(os.path.normpath(_folder_of(path) / saved.path))
    for candidate in (expected, *(folder / expected.name for folder in (_folder_of(path), *also_search))):
        if saved.sha256 and file_hash(candidate) == saved.sha256:
            return candidate
    raise SourceProblem(path, expected, changed=bool(file_hash(expected)))


def _restored(saved: schema.SavedDocument, capture: Capture, changed: bool) -> Document:
    """With a changed clip, whatever no longer fits is left out with a warning; otherwise it is an error."""
    clip = capture.clip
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
        if marker.joint in clip.skeleton.names:
            joint = clip.skeleton.joints[clip.skeleton.index(marker.joint)]
            markers.append(Marker(marker.name, joint.id, marker.offset))
        else:
            misfit(
                f"the clip has no joint {quoted(marker.joint)}", f"marker {quoted(marker.name)} is left out"
            )
    reduced = None
    if saved.reduction is not None and changed:
        warn("the reduced keys were fitted to another clip, so they are left out; reduce again")
    elif (reduction := saved.reduction) is not None:
        first, final = reduction.range
        if not first <= final <= last:
            raise UsageError(f"the reduced range {first} to {final} does not fit frames 0 to {last}")
        animation = restored_animation(reduction.tracks, clip.skeleton, clip.frame_time, final - first + 1)
        reduced = Reduced(animation, first, reduction.tolerance, reduction.kind)
    return Document(
        capture,
        start,
        end,
        keys=tuple(keys),
        hand_keys=frozenset(saved.keys.by_hand).intersection(keys),
        every=saved.keys.every,
        methods=tuple(dict.fromkeys(choose(label).label for label in saved.methods)),
        uninterpolated=saved.uninterpolated,
        reduced=reduced,
        markers=tuple(markers),
        unit=None if saved.unit is None else parse_unit(saved.unit).name,
        camera=saved.camera,
        stage=saved.stage,
        display=saved.display,
    )

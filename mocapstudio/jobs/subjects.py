"""What `compare` and `trace` work on: a clip with the flags given, or a document that fills in the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from mocapstudio.document.capture import Reading
from mocapstudio.document.storage import is_document
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, split_methods
from mocapstudio.jobs.opening import Changes, changed, open_document, read_clip
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.markers import Marker


@dataclass(frozen=True, kw_only=True)
class Subject:
    """None means what it means for a flag that is not given."""

    clip: Clip
    methods: Sequence[str] | None  # may be empty, if there are `others`
    every: int | None
    keys: Sequence[int] | None
    start: int | None
    end: int | None
    unit: str | None
    markers: tuple[Marker, ...] = ()
    others: Mapping[str, Motion] = field(default_factory=dict)  # motions that no method makes from the keys


def open_subject(
    path: Path, reading: Reading, source: Path | None, flags: Changes, with_original: bool = False
) -> Subject:
    """`with_original` puts the original before a document's own methods."""
    given = {name: getattr(flags, name) for name in ("methods", "every", "keys", "start", "end", "unit")}
    if not is_document(path):
        return Subject(clip=read_clip(path, reading, source), **given)
    document = changed(open_document(path, reading, source), flags)
    subject = Subject(clip=document.clip, markers=document.markers, **given)
    if flags.methods is not None:
        methods = [text for text in split_methods(flags.methods) if text.lower() != REDUCED]
    else:
        methods = [ORIGINAL] * with_original + list(document.methods if document.keys else ())
    return replace(
        subject,
        methods=methods if methods or document.reduced else None,
        every=None,
        keys=document.keys or None,
        start=document.start,
        end=document.end,
        unit=document.unit,
        others={REDUCED: document.motion(REDUCED)} if document.reduced else {},
    )

"""What `compare` and `trace` work on: a clip with the flags given, or a document that fills in the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mocapstudio.document.capture import Reading
from mocapstudio.document.document import Document
from mocapstudio.files.changes import Changes, changed, own_keys
from mocapstudio.files.opening import is_bvh, open_document, read_clip, require_motion
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, split_methods
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.units import Unit, parse_unit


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
    document: Document | None = None

    @property
    def others(self) -> dict[str, Motion]:
        """Motions that no method makes from the keys."""
        return self.document.other_motions() if self.document else {}

    @property
    def file_unit(self) -> Unit | None:
        return None if self.unit is None else parse_unit(self.unit)

    def keyed_by_error(
        self, flags: Changes, tolerance: str | None, count: int | None, max_angle: float | None
    ) -> "Subject":
        """With the keys that `--tolerance` or `--count` choose, if either is given."""
        if (tolerance, count, max_angle) == (None, None, None):
            return self
        from mocapstudio.reduction.pose_keys import resolve_keys  # a plain job need not wait for it

        keys = resolve_keys(
            self.clip,
            self.methods or None,
            every=flags.every,
            keys=flags.keys,
            tolerance=tolerance,
            count=count,
            max_angle=max_angle,
            start=self.start,
            end=self.end,
            unit=self.unit,
        )
        return replace(
            self,
            keys=list(keys or ()),
            methods=None if self.methods == [ORIGINAL] and not flags.methods else self.methods,
        )

    def dressed(self, motion: Motion) -> Motion:
        return self.document.dressed(motion) if self.document else motion


def open_subject(
    path: Path, reading: Reading, source: Path | None, flags: Changes, with_original: bool = False
) -> Subject:
    """`with_original` puts the original before a document's own methods."""
    if is_bvh(path):
        given = {name: getattr(flags, name) for name in ("methods", "every", "keys", "start", "end", "unit")}
        return Subject(clip=read_clip(path, reading, source), **given)
    document = changed(require_motion(open_document(path, reading, source), path), flags)
    if flags.methods is not None:
        methods = [text for text in split_methods(flags.methods) if text.lower() != REDUCED]
    elif document.keys and (document.methods or document.reduced):
        methods = [ORIGINAL] * with_original + list(document.methods)
    else:
        methods = [ORIGINAL] * (with_original and not document.keys)
    return Subject(
        clip=document.clip,
        methods=methods if methods or document.reduced else None,
        every=None,
        keys=document.keys or own_keys(document) or None,
        start=document.start,
        end=document.end,
        unit=document.unit,
        document=document,
    )

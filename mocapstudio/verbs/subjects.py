"""What `compare` and `trace` work on: a clip with its arguments, or a document that fills in the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mocapstudio.document.document import Document
from mocapstudio.files.changes import Changes, changed, own_keys
from mocapstudio.files.opening import Opened
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, split_methods
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.units import Unit, parse_unit


@dataclass(frozen=True, kw_only=True)
class Subject:
    """None means what it means for an argument that is not given."""

    clip: Clip
    methods: Sequence[str] | None  # may be empty, if there are `others`
    every: int | None
    keys: Sequence[int] | None
    start: int | None
    end: int | None
    unit: str | None
    document: Document | None = None
    others: Mapping[str, Motion] = field(default_factory=dict)  # those that no method makes from the keys

    @property
    def file_unit(self) -> Unit | None:
        return None if self.unit is None else parse_unit(self.unit)

    def keyed_by_error(
        self, flags: Changes, tolerance: str | float | None, count: int | None, max_angle: float | None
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


def subject_of(opened: Opened, flags: Changes, with_original: bool = False) -> Subject:
    """`with_original` puts the original before a document's own methods."""
    if opened.document is None:
        given = {name: getattr(flags, name) for name in ("methods", "every", "keys", "start", "end")}
        return Subject(clip=opened.clip, unit=flags.unit or opened.unit, **given)
    # A document's other layers can be named as methods are.
    layers = set(opened.document.labels) - {*opened.document.methods, ORIGINAL, REDUCED}
    named = {label: opened.document.motion(label) for label in flags.methods or () if label in layers}
    rest = [text for text in flags.methods or () if text not in named]
    document = changed(opened.document, replace(flags, methods=rest or [ORIGINAL]) if named else flags)
    if flags.methods is not None:
        methods = [text for text in rest and split_methods(rest) if text.lower() != REDUCED]
    elif document.keys and (document.methods or document.reduced):
        methods = [ORIGINAL] * with_original + list(document.methods)
    else:
        methods = [ORIGINAL] * (with_original and not document.keys)
    return Subject(
        clip=document.clip,
        methods=methods if methods or named or document.reduced else None,
        every=None,
        keys=document.keys or own_keys(document) or None,
        start=document.start,
        end=document.end,
        unit=document.unit,
        document=document,
        others=named | document.other_motions(),
    )

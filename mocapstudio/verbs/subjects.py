"""What `compare` and `trace` work on: a clip with its arguments, or a document that fills in the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from mocapstudio.comparison.fitted_keys import fitted_keys, method_to_suit
from mocapstudio.document.document import Document
from mocapstudio.document.second_clips import SecondClip
from mocapstudio.files.changes import Changes, changed, own_keys
from mocapstudio.files.opening import Opened
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, choose_all, split_methods
from mocapstudio.interpolation.methods import DEFAULT_METHOD
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.units import Unit, parse_unit
from mocapstudio.problems import UsageError, counted, notice, quoted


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
        self,
        flags: Changes,
        tolerance: str | float | None,
        count: int | None,
        max_angle: float | None,
        has_tasks: bool = False,
    ) -> "Subject":
        """With the best poses for a tolerance or a count as keys, if either is given.

        Methods share their keys, so these suit slerp if it is among the methods, and otherwise the first.
        Those of exported tasks always suit slerp.
        """
        if tolerance is None and count is None:
            if max_angle is not None:
                raise UsageError(
                    "--max-angle limits the keys chosen by --tolerance or --count; give one of those"
                )
            return self
        if flags.every is not None:
            raise UsageError(f"give --every or --{'count' if tolerance is None else 'tolerance'}, not both")
        named = [text for text in split_methods(self.methods or [ORIGINAL]) if text.lower() != ORIGINAL]
        labels = [choice.label for choice in choose_all(named or [DEFAULT_METHOD])]
        method = DEFAULT_METHOD if has_tasks else method_to_suit(labels)
        goal = {"tolerance": tolerance, "count": count, "max_angle": max_angle, "unit": self.unit}
        frames = fitted_keys(self.clip, self.start, self.end, flags.keys or (), method=method, **goal)
        if not self.methods or labels != [method]:
            notice(
                f"{counted(len(frames), 'key')} chosen to suit {method}; every method is given the same keys"
            )
        is_default = self.methods == [ORIGINAL] and not flags.methods
        return replace(self, keys=frames, methods=None if is_default else self.methods)

    def dressed(self, motion: Motion) -> Motion:
        return self.document.dressed(motion) if self.document else motion


def subject_of(opened: Opened, flags: Changes, with_original: bool = False) -> Subject:
    """`with_original` puts the original before a document's own methods."""
    if opened.document is None:
        given = {name: getattr(flags, name) for name in ("methods", "every", "keys", "start", "end")}
        return Subject(clip=opened.clip, unit=opened.unit_with(flags.unit), **given)
    # A document's other layers can be named as methods are.
    layers = set(opened.document.labels) - {*opened.document.methods, ORIGINAL, REDUCED}
    for second in opened.document.sources(SecondClip):
        if second.label in (flags.methods or ()):
            raise UsageError(
                f"{quoted(second.label)} is a second clip, which is shown but not scored or traced"
            )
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

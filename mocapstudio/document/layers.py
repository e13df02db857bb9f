"""The things on the stage. Each is a layer, and each kind of thing is one subclass of `Source`."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np

from mocapstudio.comparison.protocols import why_not_covered
from mocapstudio.document.viewing import Stage
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, Choice, choose
from mocapstudio.interpolation.colours import Colour
from mocapstudio.interpolation.keying import KeyedMotion, Keying, Uninterpolated
from mocapstudio.interpolation.methods import FAMILIES, Family
from mocapstudio.interpolation.splicing import Spliced
from mocapstudio.maths.arrays import Ints
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.problems import UsageError, quoted
from mocapstudio.reduction.settings import Settings

if TYPE_CHECKING:
    from mocapstudio.reduction.result import FittedKeys


class Keyed(Protocol):
    """As much of a document as a source may see."""

    @property
    def original(self) -> Motion: ...
    @property
    def clip(self) -> Clip: ...
    @property
    def keys(self) -> tuple[int, ...]: ...
    @property
    def keying(self) -> Keying: ...
    @property
    def scored_frames(self) -> Ints: ...
    @property
    def unit(self) -> str | None: ...
    @property
    def stage(self) -> Stage: ...


class Unscored(NamedTuple):
    """Why a layer has no score."""

    caption: str = ""
    warning: str = ""  # where a user would expect a score


class Source(ABC):
    """Where a layer's motion comes from. Sources are immutable, and equal ones give the same motion."""

    fits_any_original = True  # or else it goes when the original changes
    has_own_skeleton = False  # so that it is only looked at: no score, marker, prop or export is of it

    @property
    @abstractmethod
    def label(self) -> str: ...

    @property
    def place(self) -> float:
        """Layers stand in this order: the original, each family of methods in turn, and then the rest."""
        return len(FAMILIES) + 1

    @property
    def meets_keys(self) -> bool | None:
        """Whether it passes through every key, if that is known."""
        return None

    @abstractmethod
    def motion(self, document: Keyed) -> Motion:
        """On the original's frames, and as a rule its skeleton. Fitting it can take a moment."""

    def inputs(self, document: Keyed) -> object:
        """What `motion` depends on besides the original. While that is equal, the motion is used again."""
        return None

    def is_ready(self, document: Keyed) -> bool:
        """False while it only stands in as a copy of the original."""
        return True

    def scored_on(self, document: Keyed) -> Ints | Unscored:
        """The frames on which it is scored, at least one, or why it is not."""
        if len(frames := document.scored_frames):
            return frames
        return Unscored("no frames between keys" if document.keys else "no keys yet")

    def caption(self, motion: Motion, mean_error: str) -> str:
        """The line under its label, once it is scored."""
        return f"{mean_error} mean error"


class Layer(NamedTuple):
    label: str
    colour: Colour
    source: Source


@dataclass(frozen=True)
class Original(Source):
    """The capture, or the document's own motion: what the others are scored against."""

    label = ORIGINAL
    place = -1

    def motion(self, document: Keyed) -> Motion:
        return document.original

    def scored_on(self, document: Keyed) -> Unscored:
        return Unscored()


@dataclass(frozen=True)
class Interpolated(Source):
    """A method, run on the document's keys."""

    choice: Choice
    listed: int = field(default=0, compare=False)  # results keep the order in which methods were named

    def __hash__(self) -> int:
        return hash(self.label)  # a plugin's callable need not be hashable

    @property
    def label(self) -> str:
        return self.choice.label

    @property
    def place(self) -> float:
        family = self.choice.method.family
        return list(FAMILIES).index(family) if family in FAMILIES else len(FAMILIES)

    @property
    def meets_keys(self) -> bool:
        return self.choice.method.passes_through_keys

    def motion(self, document: Keyed) -> Motion:
        if not self.is_ready(document):
            return document.original
        return KeyedMotion(document.clip, document.keying.keys, self.choice)

    def inputs(self, document: Keyed) -> object:
        return document.keys

    def is_ready(self, document: Keyed) -> bool:
        return bool(document.keys)


@dataclass(frozen=True)
class RoundTrip(Source):
    """Every frame of the original, taken into a family's representation and back, uninterpolated."""

    family: Family

    @property
    def label(self) -> str:
        return f"{FAMILIES[self.family][1].partition('-')[0]}-uninterpolated"

    @property
    def place(self) -> float:
        return list(FAMILIES).index(self.family) - 0.5

    def motion(self, document: Keyed) -> Motion:
        return Uninterpolated(document.clip, choose(FAMILIES[self.family][1]))

    def scored_on(self, document: Keyed) -> Unscored:
        return Unscored()


@dataclass(frozen=True, eq=False)
class Predicted(Source):
    """Motion made elsewhere."""

    name: str
    path: Path | None  # None for a clip that was handed over in memory
    range: tuple[int, int]  # the viewing range when it was read, which is what a shorter file covers
    poses: Motion | None = None  # until the file has been read

    fits_any_original = False

    @property
    def label(self) -> str:
        return self.name

    @property
    def covers(self) -> tuple[int, int]:
        """Its first and last frame. Elsewhere the original stands in."""
        return getattr(self.poses, "covers", self.range)

    def motion(self, document: Keyed) -> Motion:
        assert self.poses, "opening a document reads its predictions"
        return self.poses

    def scored_on(self, document: Keyed) -> Ints | Unscored:
        frames = super().scored_on(document)
        if isinstance(frames, Unscored) or not why_not_covered(self.name, self.poses, frames):
            return frames
        first, last = self.covers
        return Unscored(
            f"unscored: only {first}–{last}",
            f"the prediction {quoted(self.name)} covers only frames {first} to {last}, so it is shown but "
            "not scored; narrow the range to those frames to rank it",
        )


ReductionKind = Literal["linear", "smooth", "cubic", "poses"]


@dataclass(frozen=True)
class Reducing:
    """What is asked of a reduction. Lengths are in file units."""

    tolerance: float
    kind: ReductionKind = "linear"
    player: str | None = None
    planted: float | None = None
    resample: float | None = None

    def arguments(self, start: int, end: int, unit: str | None = None) -> dict[str, Any]:
        """For `reduce`."""
        asked = asdict(self) | {"start": start, "end": end, "unit": unit}
        return asked | {"mode": "poses"} if asked.pop("kind") == "poses" else asked | {"curve": self.kind}

    def settings(self, start: int, end: int, unit: str | None = None) -> Settings:
        return Settings(**self.arguments(start, end, unit))


@dataclass(frozen=True, eq=False)
class Reduced(Source):
    """The result of reducing the frames from `start` to `end`, at a rate of its own if it was resampled."""

    animation: Animation
    start: int
    end: int
    asked: Reducing
    edited: bool = False  # by hand, so that the tolerance need no longer hold

    label = REDUCED
    place = len(FAMILIES) + 2
    fits_any_original = False

    def pace(self, original: Motion) -> float:
        """How many of the original's frames go to one of its own."""
        return self.animation.frame_time / original.frame_time

    def carried(self, old: Motion, new: Motion) -> "Reduced | None":
        """These keys for a changed original; None unless it has the same frames and rest pose."""

        def bones(motion: Motion) -> list[object]:
            return [(j.id, j.parent, j.offset, j.rest_rotation, j.axis) for j in motion.skeleton.joints]

        if (old.frame_count, old.frame_time, bones(old)) != (new.frame_count, new.frame_time, bones(new)):
            return None
        try:
            return replace(self, animation=replace(self.animation, skeleton=new.skeleton))
        except UsageError:  # a channel with keys is gone
            return None

    def motion(self, document: Keyed) -> Motion:
        return ReducedMotion(self, document.clip, document.unit)

    def inputs(self, document: Keyed) -> object:
        return document.unit

    def scored_on(self, document: Keyed) -> Ints:
        """It has keys of its own, so with no frames between the document's, it is scored on the range."""
        frames, keying = super().scored_on(document), document.keying
        return np.arange(keying.start, keying.end + 1) if isinstance(frames, Unscored) else frames

    def caption(self, motion: Motion, mean_error: str) -> str:
        assert isinstance(motion, ReducedMotion)
        reduction, unit = motion.reduction, "cm" if motion.unit else "units"
        return f"{reduction.key_share:.1%} kept, within {round(reduction.position_max, 6):.3g} {unit}"


class ReducedMotion(Spliced):
    def __init__(self, reduced: Reduced, clip: Clip, unit: str | None) -> None:
        super().__init__(
            clip, reduced.animation, reduced.start, reduced.end, reduced.start, reduced.pace(clip)
        )
        self._reduced, self.unit = reduced, unit

    @cached_property
    def reduction(self) -> "FittedKeys":
        """The size and worst errors of the keys, as they now stand."""
        from mocapstudio.reduction.reduce import reassess  # a job with no reduction need not wait for it

        reduced = self._reduced
        settings = reduced.asked.settings(reduced.start, reduced.end, self.unit)
        if reduced.edited:  # measured, but no longer held to a bound
            settings = replace(settings, tolerance=None, count=1, planted=None)
        reduction = reassess(reduced.animation, self.source, settings)
        reduction.to_dict()  # works out here, in the background, all that the window will show
        return reduction

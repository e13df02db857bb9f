"""One piece of work in the studio: a clip, its keys, and how they are compared and shown."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from mocapstudio.document.capture import Capture
from mocapstudio.document.viewing import Camera, Display, Stage
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, Choice, choose
from mocapstudio.interpolation.keying import DEFAULT_EVERY, KeyedMotion, Keying, Uninterpolated
from mocapstudio.interpolation.methods import FAMILIES, Family
from mocapstudio.interpolation.splicing import Spliced
from mocapstudio.maths.arrays import frozen_ints
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.markers import Marker, markers_on
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import Unit, parse_unit
from mocapstudio.model.up_axis import guess_up_axis

DEFAULT_METHODS = tuple(plainest for _, plainest in FAMILIES.values())

ReductionKind = Literal["cubic", "linear", "poses"]


@dataclass(frozen=True, eq=False)
class Reduced:
    """The result of reducing the frames from `start` on."""

    animation: Animation
    start: int
    tolerance: float  # file units
    kind: ReductionKind

    @property
    def end(self) -> int:
        return self.start + self.animation.frame_count - 1


@dataclass(frozen=True)
class Document:
    capture: Capture
    start: int  # the viewing range, both ends included
    end: int
    keys: tuple[int, ...] = ()  # increasing
    hand_keys: frozenset[int] = frozenset()  # those that stay when the spacing changes
    every: int = DEFAULT_EVERY  # the spacing last asked for
    methods: tuple[str, ...] = DEFAULT_METHODS
    uninterpolated: tuple[Family, ...] = ()
    reduced: Reduced | None = None
    markers: tuple[Marker, ...] = ()
    unit: str | None = None  # the file's, as `--unit` takes it
    camera: Camera = field(default_factory=Camera)
    stage: Stage = field(default_factory=Stage)
    display: Display = field(default_factory=Display)

    @property
    def clip(self) -> Clip:
        """The original motion."""
        return self.capture.clip

    @cached_property
    def choices(self) -> tuple[Choice, ...]:
        return tuple(map(choose, self.methods))

    @cached_property
    def keying(self) -> Keying:
        return Keying(frozen_ints(self.keys), self.start, self.end)

    @property
    def file_unit(self) -> Unit | None:
        return None if self.unit is None else parse_unit(self.unit)

    @cached_property
    def traced(self) -> tuple[Marker, ...]:
        """The markers, or while there are none, the end sites."""
        return self.markers or markers_on(self.clip.skeleton, self.clip.skeleton.tips)

    @cached_property
    def labels(self) -> list[str]:
        """The figures shown, in order: the original, each family in turn, and the reduction."""
        labels = [ORIGINAL]
        for family in FAMILIES:
            labels += [uninterpolated_label(family)] if family in self.uninterpolated else []
            labels += [choice.label for choice in self.choices if choice.method.family == family]
        return [*labels, REDUCED] if self.reduced else labels

    def motion(self, label: str) -> Motion:
        """The motion of one of `labels`, or of any other method. Fitting it can take a moment."""
        if label == REDUCED and (reduced := self.reduced):
            return Spliced(self.clip, reduced.animation, reduced.start, reduced.end, reduced.start)
        for family, (_, plainest) in FAMILIES.items():
            if label == uninterpolated_label(family):
                return Uninterpolated(self.clip, choose(plainest))
        if label == ORIGINAL or not self.keys:
            return self.clip
        return KeyedMotion(self.clip, self.keying.keys, choose(label))


def uninterpolated_label(family: Family) -> str:
    return f"{FAMILIES[family][1].partition('-')[0]}-uninterpolated"


def new_document(capture: Capture) -> Document:
    """No keys or markers, the default methods, and a range that leaves out an added T-pose."""
    clip = capture.clip
    return Document(
        capture,
        start=int(has_added_t_pose(clip)),
        end=max(clip.frame_count - 1, 0),
        stage=Stage(up=guess_up_axis(clip)),
    )

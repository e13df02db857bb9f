"""One piece of work in the studio: a clip or a figure, props and particles, and how they are shown."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from mocapstudio.document.capture import Capture
from mocapstudio.document.drawn import DrawnFigure
from mocapstudio.document.viewing import Camera, Display, Stage
from mocapstudio.interpolation.choices import ORIGINAL, REDUCED, Choice, choose
from mocapstudio.interpolation.keying import DEFAULT_EVERY, KeyedMotion, Keying, Uninterpolated
from mocapstudio.interpolation.methods import FAMILIES, Family
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.interpolation.splicing import Spliced
from mocapstudio.maths.arrays import frozen_ints
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.markers import Marker, markers_on
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import Unit, parse_unit
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.particles.settings import Emitter, Forces
from mocapstudio.props.motion import scene_animation, with_props
from mocapstudio.props.scene import Scene
from mocapstudio.reduction.settings import Settings

DEFAULT_METHODS = tuple(plainest for _, plainest in FAMILIES.values())

ReductionKind = Literal["linear", "smooth", "cubic", "poses"]


@dataclass(frozen=True)
class Reducing:
    """What is asked of a reduction. Lengths are in file units."""

    tolerance: float
    kind: ReductionKind = "linear"
    player: str | None = None
    planted: float | None = None
    resample: float | None = None

    def settings(self, start: int, end: int, unit: str | None = None) -> Settings:
        curve, mode = (None, "poses") if self.kind == "poses" else (self.kind, "tracks")
        return Settings(
            tolerance=self.tolerance,
            mode=mode,
            curve=curve,
            start=start,
            end=end,
            unit=unit,
            player=self.player,
            planted=self.planted,
            resample=self.resample,
        )


@dataclass(frozen=True, eq=False)
class Reduced:
    """The result of reducing the frames from `start` to `end`, at a rate of its own if it was resampled."""

    animation: Animation
    start: int
    end: int
    asked: Reducing
    edited: bool = False  # by hand, so that the tolerance need no longer hold


@dataclass(frozen=True, eq=False)
class Predicted:
    """Motion made elsewhere, shown and scored beside the methods."""

    name: str
    path: Path
    range: tuple[int, int]  # the viewing range when it was read, which is what a shorter file covers
    motion: Motion | None = None  # until the file has been read


@dataclass(frozen=True)
class Document:
    """It has a capture or a drawn figure, or neither, and never both."""

    capture: Capture | None = None
    drawn: DrawnFigure | None = None
    scene: Scene = field(default_factory=Scene)
    emitters: tuple[Emitter, ...] = ()
    forces: Forces = field(default_factory=Forces)
    start: int = 0  # the viewing range, both ends included
    end: int = 0
    keys: tuple[int, ...] = ()  # increasing
    hand_keys: frozenset[int] = frozenset()  # those that stay when the spacing changes
    every: int = DEFAULT_EVERY  # the spacing last asked for
    methods: tuple[str, ...] = DEFAULT_METHODS
    uninterpolated: tuple[Family, ...] = ()
    reduced: Reduced | None = None
    predictions: tuple[Predicted, ...] = ()
    markers: tuple[Marker, ...] = ()
    unit: str | None = None  # the file's, as `--unit` takes it
    camera: Camera = field(default_factory=Camera)
    stage: Stage = field(default_factory=Stage)
    display: Display = field(default_factory=Display)

    @property
    def has_figure(self) -> bool:
        return self.capture is not None or bool(self.drawn and self.drawn.figure.links)

    @property
    def is_empty(self) -> bool:
        return not self.has_figure and not self.scene.props

    @cached_property
    def original(self) -> Motion:
        """What is keyed and compared: the capture, the figure's animation, or else the props alone."""
        if self.capture:
            return self.capture.clip
        if self.drawn and self.has_figure:
            return self.drawn.motion
        timing = self.drawn.performance if self.drawn else self.scene
        return _props_alone(self.scene) if self.scene.props else _nothing(timing.fps, timing.frame_count)

    @property
    def last_frame(self) -> int:
        return max(self.original.frame_count - 1, 0)

    @cached_property
    def wraps(self) -> bool:
        """Whether a curve joins the last frame to the first, so that a loop is to show only one of them."""
        tracks = self.drawn.performance.tracks if self.drawn and self.drawn.performance.method is None else ()
        return not self.capture and any(t.wrap for t in chain(tracks, *(p.tracks for p in self.scene.props)))

    @property
    def reduced_pace(self) -> float:
        """How many frames go to one of the reduction's."""
        return self.reduced.animation.frame_time / self.original.frame_time if self.reduced else 1.0

    @property
    def clip(self) -> Clip:
        """`original`, on every frame."""
        return dense(self.original)

    def dressed(self, motion: Motion) -> Motion:
        """A motion of the original's skeleton, with the props on it."""
        return _dressed(motion, self.scene) if self.has_figure and self.scene.props else motion

    @property
    def skeleton(self) -> Skeleton:
        """The original's nodes, then the props': all that a marker or an emitter can sit on."""
        return self.dressed(self.original).skeleton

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
        return self.markers or markers_on(self.skeleton, self.original.skeleton.tips)

    @cached_property
    def labels(self) -> list[str]:
        """The figures shown, in order: the original, each family in turn, and the reduction."""
        labels = [ORIGINAL]
        for family in FAMILIES:
            labels += [uninterpolated_label(family)] if family in self.uninterpolated else []
            labels += [choice.label for choice in self.choices if choice.method.family == family]
        labels += [choice.label for choice in self.choices if choice.method.family not in FAMILIES]
        labels += [made.name for made in self.predictions]
        return [*labels, REDUCED] if self.reduced else labels

    @property
    def exportable(self) -> list[str]:
        """The figures shown, but for methods that have no keys yet and so are only the original again."""
        return [label for label in self.labels if self.keys or label not in self.methods]

    def other_motions(self) -> dict[str, Motion]:
        """The predictions and the reduction: what is scored, but is not made from the keys by a method."""
        labels = [made.name for made in self.predictions] + [REDUCED] * bool(self.reduced)
        return {label: self.motion(label) for label in labels}

    def meets_keys(self, label: str) -> bool:
        """Whether this figure is known to pass through every key."""
        return any(choice.label == label and choice.method.passes_through_keys for choice in self.choices)

    def motion(self, label: str) -> Motion:
        """The motion of one of `labels`, or of any other method. Fitting it can take a moment."""
        if label == REDUCED and (reduced := self.reduced):
            return Spliced(
                self.clip, reduced.animation, reduced.start, reduced.end, reduced.start, self.reduced_pace
            )
        for made in self.predictions:
            if label == made.name and made.motion:
                return made.motion
        for family, (_, plainest) in FAMILIES.items():
            if label == uninterpolated_label(family):
                return Uninterpolated(self.clip, choose(plainest))
        if label == ORIGINAL or not self.keys:
            return self.original
        return KeyedMotion(self.clip, self.keying.keys, choose(label))


_dressed = lru_cache(maxsize=32)(with_props)


@lru_cache(maxsize=8)
def _props_alone(scene: Scene) -> Motion:
    return Sampler(scene_animation(scene))


@lru_cache(maxsize=2)
def _nothing(fps: float, frame_count: int) -> Motion:
    return Sampler(Animation(Skeleton((Joint(0, "World", -1),)), 1 / fps, frame_count, ()))


def dense(motion: Motion) -> Clip:
    return motion if isinstance(motion, Clip) else _sampled(motion)


@lru_cache(maxsize=2)
def _sampled(motion: Motion) -> Clip:
    return motion.at(np.arange(motion.frame_count))


def uninterpolated_label(family: Family) -> str:
    return f"{FAMILIES[family][1].partition('-')[0]}-uninterpolated"


def new_document(capture: Capture) -> Document:
    """No keys or markers, the default methods, and a range that leaves out an added T-pose."""
    clip = capture.clip
    return Document(
        capture=capture,
        start=int(has_added_t_pose(clip)),
        end=max(clip.frame_count - 1, 0),
        stage=Stage(up=guess_up_axis(clip)),
    )


def made_document(
    drawn: DrawnFigure | None = None, scene: Scene | None = None, unit: str | None = None
) -> Document:
    """A document with no capture. It shows its own motion alone, until methods are chosen."""
    document = Document(drawn=drawn, scene=scene or Scene(), methods=(), unit=unit, camera=Camera("orbit"))
    return replace(document, end=document.original.frame_count - 1)

"""One piece of work in the studio: a clip or a figure, props and particles, and how they are shown."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from msgspec import structs

from mocapstudio.cleaning.steps import Cleaned
from mocapstudio.document.capture import Capture
from mocapstudio.document.drawn import DrawnFigure
from mocapstudio.document.layers import (
    Interpolated,
    Layer,
    Original,
    Predicted,
    Reduced,
    RoundTrip,
    Source,
    Unscored,
)
from mocapstudio.document.viewing import Camera, Display, Stage
from mocapstudio.interpolation.choices import Choice, choose
from mocapstudio.interpolation.colours import palette
from mocapstudio.interpolation.keying import DEFAULT_EVERY, Keying
from mocapstudio.interpolation.methods import FAMILIES
from mocapstudio.interpolation.sampling import Sampler
from mocapstudio.interpolation.splicing import Spliced
from mocapstudio.maths.arrays import Ints, frozen_ints
from mocapstudio.model.animation import Animation
from mocapstudio.model.clip import Clip, Motion
from mocapstudio.model.markers import Marker, markers_on
from mocapstudio.model.sizes import MAX_MADE_POSES, too_large
from mocapstudio.model.skeleton import Joint, Skeleton
from mocapstudio.model.t_pose import has_added_t_pose
from mocapstudio.model.units import Unit, parse_unit
from mocapstudio.model.up_axis import guess_up_axis
from mocapstudio.particles.settings import Emitter, Forces
from mocapstudio.problems import MocapError
from mocapstudio.props.motion import scene_animation, with_props
from mocapstudio.props.scene import Scene

DEFAULT_METHODS = tuple(plainest for _, plainest in FAMILIES.values())

Kind = TypeVar("Kind", bound=Source)


def _layers(*sources: Source) -> tuple[Layer, ...]:
    colours = palette(source.label for source in sources)
    return tuple(Layer(source.label, colours[source.label], source) for source in sources)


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
    layers: tuple[Layer, ...] = _layers(Original())  # as they stand on the stage, the original first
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
    def cleaned(self) -> Cleaned | None:
        """What the capture's cleaning steps did, if it has any."""
        return self.capture.cleaned if self.capture else None

    @property
    def last_frame(self) -> int:
        return max(self.original.frame_count - 1, 0)

    @cached_property
    def wraps(self) -> bool:
        """Whether a curve joins the last frame to the first, so that a loop is to show only one of them."""
        tracks = self.drawn.performance.tracks if self.drawn and self.drawn.performance.method is None else ()
        return not self.capture and any(t.wrap for t in chain(tracks, *(p.tracks for p in self.scene.props)))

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
    def keying(self) -> Keying:
        return Keying(frozen_ints(self.keys), self.start, self.end)

    @cached_property
    def scored_frames(self) -> Ints:
        return self.keying.scored_frames

    @property
    def file_unit(self) -> Unit | None:
        return None if self.unit is None else parse_unit(self.unit)

    @cached_property
    def traced(self) -> tuple[Marker, ...]:
        """The markers, or while there are none, the end sites."""
        return self.markers or markers_on(self.skeleton, self.original.skeleton.tips)

    def sources(self, kind: type[Kind]) -> tuple[Kind, ...]:
        return tuple(layer.source for layer in self.layers if isinstance(layer.source, kind))

    def with_sources(self, kind: type[Kind], sources: Iterable[Kind]) -> "Document":
        """With these in place of all layers of their kind. Of two with one label, the later stays."""
        kept = {layer.label: layer.source for layer in self.layers if not isinstance(layer.source, kind)}
        kept |= {source.label: source for source in sources}
        return replace(self, layers=_layers(*sorted(kept.values(), key=lambda source: source.place)))

    def with_methods(self, methods: Iterable[str | Choice]) -> "Document":
        choices = (choose(method) if isinstance(method, str) else method for method in methods)
        return self.with_sources(Interpolated, (Interpolated(c, listed) for listed, c in enumerate(choices)))

    def with_reduced(self, reduced: Reduced | None) -> "Document":
        return self.with_sources(Reduced, [reduced] if reduced else [])

    def without(self, *labels: str) -> "Document":
        return replace(self, layers=tuple(layer for layer in self.layers if layer.label not in labels))

    def with_stage(self, **changes: Any) -> "Document":
        """Another up axis takes gravity along, and lets the floor find its place again."""
        stage = structs.replace(self.stage, **changes)
        stage = stage if stage.up == self.stage.up else structs.replace(stage, fixed_floor=None)
        forces = structs.replace(self.forces, up=stage.up) if self.emitters else self.forces
        return replace(self, stage=stage, forces=forces)

    def without_unscorable(self) -> "Document":
        """Less the layers that a comparison would refuse, which the window shows but does not rank."""
        reasons = {layer.label: layer.source.scored_on(self) for layer in self.layers}
        return self.without(*(x for x, why in reasons.items() if isinstance(why, Unscored) and why.warning))

    @cached_property
    def choices(self) -> tuple[Choice, ...]:
        return tuple(source.choice for source in sorted(self.sources(Interpolated), key=lambda s: s.listed))

    @property
    def methods(self) -> tuple[str, ...]:
        return tuple(choice.label for choice in self.choices)

    @property
    def predictions(self) -> tuple[Predicted, ...]:
        return self.sources(Predicted)

    @cached_property
    def reduced(self) -> Reduced | None:
        return next(iter(self.sources(Reduced)), None)

    @property
    def labels(self) -> list[str]:
        return [layer.label for layer in self.layers]

    @property
    def exportable(self) -> list[str]:
        return [label for label, _, x in self.layers if x.is_ready(self) and not x.has_own_skeleton]

    def other_motions(self) -> dict[str, Motion]:
        """What is there to be scored, but is not made from the keys by a method."""
        return {
            layer.label: layer.source.motion(self)
            for layer in self.layers
            if not isinstance(layer.source, Original | Interpolated | RoundTrip)
            and not layer.source.has_own_skeleton
        }

    def motion(self, label: str) -> Motion:
        """The motion of one of `labels`, or of any other method. Fitting it can take a moment."""
        sources = {layer.label: layer.source for layer in self.layers}
        return (sources.get(label) or Interpolated(choose(label))).motion(self)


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
    is_made = not isinstance(getattr(motion, "host", motion), Clip | Spliced)  # and not bounded by a capture
    if is_made and (cause := too_large(motion.frame_count, len(motion.skeleton), MAX_MADE_POSES)):
        raise MocapError(f"the animation is too long: {cause}")
    return motion.at(np.arange(motion.frame_count))


def new_document(capture: Capture) -> Document:
    """No keys or markers, the default methods, and a range that leaves out an added T-pose."""
    clip = capture.clip
    return Document(
        capture=capture,
        start=int(has_added_t_pose(clip)),
        end=max(clip.frame_count - 1, 0),
        stage=Stage(up=guess_up_axis(clip)),
    ).with_methods(DEFAULT_METHODS)


def made_document(
    drawn: DrawnFigure | None = None, scene: Scene | None = None, unit: str | None = None
) -> Document:
    """A document with no capture. It shows its own motion alone, until methods are chosen."""
    document = Document(drawn=drawn, scene=scene or Scene(), unit=unit, camera=Camera("orbit"))
    return replace(document, end=document.original.frame_count - 1)

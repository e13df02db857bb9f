"""A scene of props. Its motion is held as one scalar track for each channel of each keyed prop."""

import math
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mocapstudio.interpolation.curve_editing import CURVE_TYPES
from mocapstudio.model.animation import Curve, Track
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel
from mocapstudio.model.sizes import MAX_FRAMES
from mocapstudio.model.skeleton import Shape, Vector
from mocapstudio.problems import UsageError, near_match, quoted

SHAPES = ("sphere", "box", "cylinder", "cone", "disk", "group")
# What a key holds, by the names that files and the inspector use.
PROPERTIES: dict[str, tuple[Channel, ...]] = {
    "translate": POSITIONS,
    "rotate": ROTATIONS,
    "scale": SCALES,
    "angle": (Channel.ANGLE,),
}
CHANNEL_NAMES = {
    channel: f"{name}.{'xyz'[channel.axis]}" if len(channels) > 1 else name
    for name, channels in PROPERTIES.items()
    for channel in channels
}
CHANNELS = tuple(CHANNEL_NAMES)
REST = tuple(float(channel in SCALES) for channel in CHANNELS)

LINEAR = Curve("linear")
LARGEST = 1e15  # of any number in a scene
FPS = (0.001, 100_000.0)
_DISK_THICKNESS = 0.004  # of its width: enough to show edge on


def named_curve(name: str, tension: float = 0.0) -> Curve:
    """One of the curves that a prop can follow."""
    if name not in CURVE_TYPES:
        hint = near_match(name, CURVE_TYPES) or f" (the curves are {', '.join(CURVE_TYPES)})"
        raise UsageError(f"there is no curve {quoted(name)}{hint}")
    if tension and name != "catmull-rom":
        raise UsageError(f"a {name} curve has no tension; only catmull-rom has")
    if not -1 <= tension <= 1:
        raise UsageError(f"tension is a number from -1 to 1, not {tension:g}")
    return Curve(name, (("tension", float(tension)),) if tension else ())


def tension_of(curve: Curve) -> float:
    return dict(curve.options).get("tension", 0.0)


def _check_name(name: str, of: str) -> None:
    if not name.strip() or any(unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") for c in name):
        raise UsageError(f"the name of {of} cannot be blank or hold control characters")


@dataclass(frozen=True, eq=False)
class Prop:
    """A shape, centred on its origin, that fills a box of `size`. Cylinders, cones and disks face along Y.

    It is scaled, spun by its angle about `axis`, rotated about X, then Y, then Z, and translated.
    """

    id: int  # survives every edit
    name: str
    shape: str
    parent: int | str | None = None  # another prop's id, the name of a joint of the figure, or the world
    size: Vector = (1.0, 1.0, 1.0)  # unlike scale, not inherited
    colour: Vector = (0.75, 0.75, 0.78)
    texture: str | None = None  # an image's absolute path; it takes the place of the colour
    glow: float = 0.0  # from 0, lit by the stage, to 1, lit from within
    axis: Vector = (0.0, 1.0, 0.0)  # of any length
    curve: Curve = LINEAR  # this and `wrap` are what the tracks have, unless set one by one
    wrap: bool = False
    tracks: tuple[Track, ...] = ()  # none until it has a key, then one for each of CHANNELS

    def __post_init__(self) -> None:
        _check_name(self.name, "a prop")
        if isinstance(self.parent, str):
            _check_name(self.parent, "a joint")
        if self.texture is not None:
            # A folder's name need not be UTF-8.
            _check_name(self.texture.encode(errors="replace").decode(), "a texture")
        if self.shape not in SHAPES:
            hint = near_match(self.shape, SHAPES) or f" (the shapes are {', '.join(SHAPES)})"
            raise UsageError(f"there is no shape {quoted(self.shape)}{hint}")
        if len(self.size) != 3 or not all(0 < side <= LARGEST for side in self.size):
            raise UsageError("a size is three numbers above zero")
        if len(self.colour) != 3 or not all(0 <= part <= 1 for part in self.colour):
            raise UsageError("a colour is red, green and blue, each from 0 to 1")
        if not 0 <= self.glow <= 1:
            raise UsageError(f"glow is a number from 0 to 1, not {self.glow:g}")
        if len(self.axis) != 3 or not 1e-12 < math.hypot(*self.axis) <= LARGEST:
            raise UsageError("an axis is three numbers that are not all zero")
        if self.tracks and [(t.joint, t.target) for t in self.tracks] != [(self.id, c) for c in CHANNELS]:
            raise UsageError(f"prop {quoted(self.name)} needs one track of its own for each channel")
        for curve in {self.curve, *(track.curve for track in self.tracks)}:
            named_curve(curve.name, tension_of(curve))
        if any(max(abs(track.times).max(), abs(track.values).max()) > LARGEST for track in self.tracks):
            raise UsageError("a key's frame and values must be no larger than 1e15")

    @property
    def unit_axis(self) -> Vector:
        (x, y, z), length = self.axis, math.hypot(*self.axis)
        return x / length, y / length, z / length

    @cached_property
    def look(self) -> Shape:
        box = np.diag(np.array(self.size, dtype=float))
        if self.shape == "disk":
            box[1, 1] = _DISK_THICKNESS * min(self.size[::2])
        if self.shape == "sphere":  # its image has its poles on the axis, so a globe spins without wobbling
            pole = np.array(self.unit_axis)
            east = np.cross(pole, (0.0, 0.0, 1.0) if abs(pole[2]) < 0.99 else (0.0, -1.0, 0.0))
            east /= np.linalg.norm(east)
            box = box @ np.column_stack([east, pole, np.cross(east, pole)])
        red, green, blue = self.colour
        return Shape(self.shape, tuple(map(tuple, box.tolist())), (red, green, blue), self.texture, self.glow)


class ParentCycle(UsageError):
    def __init__(self, prop: Prop) -> None:
        super().__init__(f"{quoted(prop.name)} would be its own ancestor; choose another parent")
        self.prop = prop


@dataclass(frozen=True, eq=False)
class Scene:
    """Props, and the rate and length that their keys count in. Scenes that differ only in ids are equal."""

    props: tuple[Prop, ...] = ()
    fps: float = 24.0
    frame_count: int = 49

    def __post_init__(self) -> None:
        if not FPS[0] <= self.fps <= FPS[1]:
            raise UsageError(f"the rate is from {FPS[0]:g} to {FPS[1]:,.0f} fps, not {self.fps:g}")
        if not 1 <= self.frame_count <= MAX_FRAMES:
            raise UsageError(f"a scene has from 1 to {MAX_FRAMES:,} frames, not {self.frame_count:,}")
        if not len(self._by_id) == len({prop.name for prop in self.props}) == len(self.props):
            raise UsageError("each prop needs a name and an id of its own")
        _ = self.parents_first

    @cached_property
    def _by_id(self) -> dict[int, Prop]:
        return {prop.id: prop for prop in self.props}

    def prop(self, prop_id: int) -> Prop:
        if prop_id not in self._by_id:
            raise UsageError(f"the scene has no prop with id {prop_id}")
        return self._by_id[prop_id]

    def parent_of(self, prop: Prop) -> Prop | None:
        """The parent, if it is a prop."""
        return self.prop(prop.parent) if isinstance(prop.parent, int) else None

    @cached_property
    def parents_first(self) -> tuple[Prop, ...]:
        """The props in the order of their nodes: as listed, but with each parent before its children."""
        placed: dict[int, Prop] = {}
        for listed in self.props:
            line: dict[int, Prop] = {}
            prop: Prop | None = listed
            while prop is not None and prop.id not in placed:
                if prop.id in line:
                    raise ParentCycle(prop)
                line[prop.id], prop = prop, self.parent_of(prop)
            placed.update(reversed(line.items()))
        return tuple(placed.values())

    @cached_property
    def _content(self) -> tuple[object, ...]:
        def content(prop: Prop) -> tuple[object, ...]:
            parent = self.parent_of(prop)
            place = (prop.name, (parent.name,) if parent else prop.parent)
            look = (prop.shape, *prop.size, *prop.colour, prop.texture, prop.glow)
            tracks = ((t.curve, t.wrap, *t.times.tolist(), *t.values[:, 0].tolist()) for t in prop.tracks)
            return place, look, *prop.axis, prop.curve, prop.wrap, *tracks

        return self.fps, self.frame_count, *map(content, self.props)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Scene) and self._content == other._content)

    def __hash__(self) -> int:
        return hash(self._content)

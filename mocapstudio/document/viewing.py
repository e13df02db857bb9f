"""How a document is looked at: cameras, stage and display. These types are saved as they stand.

Angles are in degrees. A field of view spans the pane's height, or its width where that is the tighter fit.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from mocapstudio.model.up_axis import Axis

FIELD_OF_VIEW = (2.0, 120.0)
LAG = (0.2, 30.0)
DOLLY = (0.05, 10.0)
SPAN = (1e-9, 1e15)

Degrees = Annotated[float, Meta(ge=-360, le=360)]
FieldOfView = Annotated[float, Meta(ge=FIELD_OF_VIEW[0], le=FIELD_OF_VIEW[1])]
Coordinate = Annotated[float, Meta(ge=-1e15, le=1e15)]
Point = tuple[Coordinate, Coordinate, Coordinate]
CameraMode = Literal["follow", "omniscient", "free", "orbit"]


class Saved(Struct, frozen=True, forbid_unknown_fields=True):
    """A part of a saved file. A misspelt key is an error, and not a setting silently lost."""


class Follow(Saved, frozen=True):
    lag: Annotated[float, Meta(ge=LAG[0], le=LAG[1])] = 2.9  # from the figure's centre, in figure sizes
    turn: Degrees = 25.0  # 0 is square to the side of the path
    tilt: Annotated[float, Meta(ge=0, le=90)] = 12.0
    fov: FieldOfView = 28.0


class Omniscient(Saved, frozen=True):
    turn: Degrees = 0.0
    dolly: Annotated[float, Meta(ge=DOLLY[0], le=DOLLY[1])] = 1.0  # 1 just fits the whole motion
    fov: FieldOfView = 30.0


class Free(Saved, frozen=True):
    position: Point = (0.0, 0.0, 0.0)  # in file units, with Y up
    yaw: Degrees = 0.0  # 0 looks along -Z, and positive turns left
    pitch: Annotated[float, Meta(ge=-90, le=90)] = 0.0
    roll: Degrees = 0.0
    fov: FieldOfView = 40.0


class Orbit(Saved, frozen=True):
    """Circles a fixed point, so that the view holds still while a figure is drawn or posed."""

    target: Point = (0.0, 0.0, 0.0)
    span: Annotated[float, Meta(ge=SPAN[0], le=SPAN[1])] = 1.0  # the height seen at the target, in file units
    yaw: Degrees = 0.0  # as a free camera's
    pitch: Annotated[float, Meta(ge=-90, le=90)] = 0.0
    flat: bool = False  # with next to no perspective, for the front, side and top views

    @property
    def fov(self) -> float:
        return 1.5 if self.flat else 30.0


class Camera(Saved, frozen=True):
    """Each mode keeps its own settings, so that switching loses nothing."""

    mode: CameraMode = "follow"
    follow: Follow = field(default_factory=Follow)
    omniscient: Omniscient = field(default_factory=Omniscient)
    free: Free | None = None  # until it is first moved, it stands where the omniscient camera does
    orbit: Orbit | None = None  # until it is first moved, it frames the whole motion


class Floor(Saved, frozen=True):
    """In file units, with Y up."""

    height: Coordinate
    size: Annotated[float, Meta(gt=0, le=1e16)]  # of the figure that its tiles suit


class Stage(Saved, frozen=True):
    key_light: bool = True
    fill_light: bool = True
    shadows: bool = True
    floor: bool = True
    up: Axis = "Y"  # the file's axis that is drawn upright
    fixed_floor: Floor | None = None  # from the first edit of a figure or props; until then it fits them


class Display(Saved, frozen=True):
    layout: Literal["side-by-side", "overlaid"] = "side-by-side"
    ghost: bool = False  # side by side, whether each method also shows the original
    colour_by_error: bool = False
    skin: bool = True  # whether a character is drawn with its meshes, and not as bones
    trail_frames: Annotated[int, Meta(ge=0)] = 20
    whole_trails: bool = False  # the whole range, in place of the last `trail_frames`
    trail_method: str | None = None  # None for every figure shown

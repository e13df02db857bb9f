"""The layout of a `*.mocap.json` file. A change to it needs a new version, and a way up from the old one."""

from typing import Annotated, Literal

from msgspec import Meta, field

from mocapstudio.document.capture import Reading
from mocapstudio.document.drawn_storage import SavedDrawing
from mocapstudio.document.layers import ReductionKind
from mocapstudio.document.scenes import SavedScene
from mocapstudio.document.second_clips import Placing
from mocapstudio.document.tracks import SavedTrack
from mocapstudio.document.viewing import Camera, Display, Point, Saved, Stage
from mocapstudio.interpolation.methods import Family
from mocapstudio.model.up_axis import Axis
from mocapstudio.particles.settings import Emitter, Forces

FORMAT, VERSION = "mocapstudio document", 3

Frame = Annotated[int, Meta(ge=0, le=2**31)]


class SavedReading(Reading, frozen=True):
    """Its paths are from the document's folder. Version 1 has absolute ones."""

    def __post_init__(self) -> None:
        """It is checked when it becomes a `Reading`, which would take paths from the working folder."""


class SavedSource(Saved, frozen=True):
    path: str  # from the document's folder, with forward slashes
    sha256: str
    reading: SavedReading = field(default_factory=SavedReading)
    companions: tuple[str, ...] = ()  # the SHA-256 of each file that is read with it


class SavedKeys(Saved, frozen=True):
    frames: tuple[Frame, ...] = ()
    by_hand: tuple[Frame, ...] = ()
    every: Annotated[int, Meta(ge=1, le=2**31)] = 10


class SavedMarker(Saved, frozen=True):
    name: str
    joint: str
    offset: Point = (0.0, 0.0, 0.0)


class SavedReduction(Saved, frozen=True):
    range: tuple[Frame, Frame]
    tolerance: Annotated[float, Meta(gt=0)]
    kind: ReductionKind
    tracks: list[SavedTrack]
    edited: bool = False
    player: str | None = None
    planted: Annotated[float, Meta(gt=0)] | None = None
    resample: Annotated[float, Meta(ge=1e-6, le=1e6)] | None = None


class SavedPrediction(Saved, frozen=True):
    name: str
    path: str
    range: tuple[Frame, Frame]


class SavedSecondClip(Saved, frozen=True):
    name: str
    path: str
    reading: SavedReading = field(default_factory=SavedReading)
    offset: float = 0.0
    placing: Placing = "start"
    unit: str | None = None
    up: Axis | None = None
    same_size: bool = False


class SavedDocument(Saved, frozen=True, kw_only=True):
    format: str
    # 2 adds to a reduction: smooth keys, a player, planted feet and a rate. 3 adds second clips.
    version: Literal[1, 2, 3]
    source: SavedSource | None = None
    unit: str | None = None
    range: tuple[Frame, Frame]
    keys: SavedKeys = field(default_factory=SavedKeys)
    methods: tuple[str, ...] = ()
    uninterpolated: tuple[Family, ...] = ()
    markers: tuple[SavedMarker, ...] = ()
    camera: Camera = field(default_factory=Camera)
    stage: Stage = field(default_factory=Stage)
    display: Display = field(default_factory=Display)
    reduction: SavedReduction | None = None
    predictions: tuple[SavedPrediction, ...] = ()
    second_clips: tuple[SavedSecondClip, ...] = ()
    figure: SavedDrawing | None = None
    scene: SavedScene = ()
    emitters: tuple[Emitter, ...] = ()
    forces: Forces = field(default_factory=Forces)

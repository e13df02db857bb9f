"""Dense motion: a pose on every frame."""

import math
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from mocapstudio.maths.arrays import Bools, Floats, Ints, frozen
from mocapstudio.model import kinematics
from mocapstudio.model.animation import Animation
from mocapstudio.model.coordinates import Transforms, from_transforms, rest_coordinates, to_transforms
from mocapstudio.model.matches import Match
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.problems import UsageError


class Motion(Protocol):
    """Whatever can give the poses of some frames without holding them all: a clip, or a sampler."""

    @property
    def skeleton(self) -> Skeleton: ...
    @property
    def frame_time(self) -> float: ...
    @property
    def frame_count(self) -> int: ...
    def at(self, frames: Ints) -> "Clip": ...
    def __hash__(self) -> int: ...  # by identity, so that what is worked out from one can be cached


class Filled(NamedTuple):
    """Frames, from `start` to `end`, on which a file had no number for this part of a joint."""

    joint: str
    part: Literal["rotation", "position", "scale"]
    start: int
    end: int


class Origin(NamedTuple):
    """What the file that a clip was read from says of it."""

    name: str = ""
    frame_time: float | None = None  # as written there, rounding and all
    path: Path | None = None
    unit: str | None = None  # of its lengths, as `--unit` takes it
    files: tuple[Path, ...] = ()  # others that were read with it, such as its skeleton's
    animations: tuple[str, ...] = ()  # all that the file holds, if its format can hold several
    animation: str | None = None  # which of those this is
    keys: Animation | None = None  # the file's own sparse keys, which give the whole clip
    humanoid: tuple[tuple[str, int], ...] = ()  # a VRM file's name for each part, with its joint's id
    match: Match | None = None  # if it was put onto another file's skeleton
    filled: tuple[Filled, ...] = ()


class Clip:
    """An immutable skeleton in motion. Frames count from 0, and frame f is at f × `frame_time` seconds.

    A clip has two forms: local transforms, and joint coordinates (a BVH file's own channel values, which
    keep the winding that quaternions lose). It is made from either and works out the other when asked.

    >>> clip = mocapstudio.load("walk.bvh")
    >>> clip.positions()[:, clip.skeleton.index("Head")]  # the head's path, (frames, 3)
    """

    origin = Origin()

    def __init__(
        self,
        skeleton: Skeleton,
        frame_time: float,
        rotations: ArrayLike,
        translations: ArrayLike,
        scales: ArrayLike | None = None,
    ) -> None:
        """A clip from copies of local `xyzw` rotations `(frames, nodes, 4)`, translations and scales."""
        given = {"rotations": rotations, "translations": translations, "scales": scales}
        arrays = {name: np.array(values, np.float64) for name, values in given.items() if values is not None}
        for name, array in arrays.items():
            wanted = (*arrays["rotations"].shape[:1], len(skeleton), 4 if name == "rotations" else 3)
            if array.shape != wanted:
                raise UsageError(f"{name} have the shape {array.shape}, and this clip needs {wanted}")
            if not np.isfinite(array).all():
                raise UsageError(f"{name} contain NaN or infinity")
        lengths = np.linalg.norm(arrays["rotations"], axis=-1, keepdims=True)
        if not lengths.all():
            raise UsageError("rotations contain a zero quaternion")
        transforms = Transforms(arrays["rotations"] / lengths, arrays["translations"], arrays.get("scales"))
        self._fill(skeleton, frame_time, transforms, None, None)

    @classmethod
    def from_coordinates(cls, skeleton: Skeleton, frame_time: float, coordinates: Floats) -> "Clip":
        """A clip that takes over `coordinates`, `(frames, channels)`, without a copy."""
        if coordinates.shape[1:] != (len(skeleton.columns),):
            raise UsageError(f"coordinates need one column for each of the {len(skeleton.columns)} channels")
        return cls.__new__(cls)._fill(skeleton, frame_time, None, coordinates, None)

    @classmethod
    def from_transforms(
        cls, skeleton: Skeleton, frame_time: float, transforms: Transforms, guide: Floats | None = None
    ) -> "Clip":
        """A clip that takes over `transforms` without a copy. `guide` holds coordinates already known."""
        return cls.__new__(cls)._fill(skeleton, frame_time, transforms, None, guide)

    @classmethod
    def at_rest(cls, skeleton: Skeleton, frame_time: float = 1.0) -> "Clip":
        """One frame of the rest pose."""
        return cls.from_coordinates(skeleton, frame_time, rest_coordinates(skeleton)[None])

    def _fill(
        self,
        skeleton: Skeleton,
        frame_time: float,
        transforms: Transforms | None,
        coordinates: Floats | None,
        guide: Floats | None,
    ) -> "Clip":
        self._skeleton, self._frame_time, self._guide = skeleton, float(frame_time), guide
        self._is_from_coordinates = transforms is None
        self._transforms = None if transforms is None else _read_only(transforms)
        self._coordinates = None if coordinates is None else frozen(coordinates)
        self._frame_count = len(self.coordinates if transforms is None else transforms.rotations)
        # A file with no MOTION has no frames and no rate.
        if not (0 < frame_time < math.inf or frame_time == self._frame_count == 0):
            raise UsageError(f"the frame time must be above zero, not {frame_time:g}")
        return self

    def __repr__(self) -> str:
        return (
            f"<Clip of {self.frame_count} frames, {len(self.skeleton)} nodes, {self.frame_time:g} s a frame>"
        )

    @property
    def skeleton(self) -> Skeleton:
        return self._skeleton

    @property
    def frame_time(self) -> float:
        """Seconds from one frame to the next. A file's rounded 0.008333 is read as 1/120."""
        return self._frame_time

    @property
    def frame_count(self) -> int:
        return self._frame_count

    @property
    def is_from_coordinates(self) -> bool:
        """True when the coordinates are the whole truth, and not just the nearest that the channels hold."""
        return self._is_from_coordinates

    @property
    def transforms(self) -> Transforms:
        if self._transforms is None:
            self._transforms = _read_only(to_transforms(self.skeleton, self.coordinates))
        return self._transforms

    @property
    def rotations(self) -> Floats:
        """Local rotations as `xyzw` unit quaternions, `(frames, nodes, 4)`."""
        return self.transforms.rotations

    @property
    def translations(self) -> Floats:
        """Local translations, `(frames, nodes, 3)`."""
        return self.transforms.translations

    @property
    def scales(self) -> Floats | None:
        """Local scales, `(frames, nodes, 3)`, or None where nothing is scaled."""
        return self.transforms.scales

    @property
    def coordinates(self) -> Floats:
        """Channel values, `(frames, channels)`, in the order of a BVH row. Angles are in degrees."""
        if self._coordinates is None:
            self._coordinates = frozen(from_transforms(self.skeleton, self.transforms, self._guide))
        return self._coordinates

    @property
    def gaps(self) -> Bools | None:
        """Where a marker was not seen, `(frames, nodes)`, or None if nowhere. Its position there is NaN."""
        if not self.skeleton.is_marker_set:
            return None
        missing = np.isnan(self.translations[..., 0])
        return missing if missing.any() else None

    def positions(self) -> Floats:
        """World positions, `(frames, nodes, 3)`, with nodes in file order and end sites among them."""
        if self._transforms is None:
            return kinematics.positions_from_coordinates(self.skeleton, self.coordinates)
        return kinematics.world_positions(self.skeleton, self.transforms)

    def world_matrices(self) -> Floats:
        """World transforms, `(frames, nodes, 3, 4)`."""
        return kinematics.world_matrices(self.skeleton, self.transforms)

    def at(self, frames: Ints | slice) -> "Clip":
        """A clip of just these frames."""
        transforms = self._transforms
        if transforms is not None:
            rotations, translations, scales = transforms
            transforms = Transforms(
                rotations[frames], translations[frames], None if scales is None else scales[frames]
            )
        coordinates, guide = (None if a is None else a[frames] for a in (self._coordinates, self._guide))
        part = Clip.__new__(Clip)._fill(self.skeleton, self.frame_time, transforms, coordinates, guide)
        part._is_from_coordinates, part.origin = self._is_from_coordinates, self.origin
        if self.origin.filled:  # the frames have other numbers now
            part.origin = self.origin._replace(filled=())
        return part


def _read_only(transforms: Transforms) -> Transforms:
    rotations, translations, scales = transforms
    return Transforms(frozen(rotations), frozen(translations), None if scales is None else frozen(scales))

"""The interpolation methods that users name, and how each turns whole-pose keys into tracks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np

from mocapstudio.interpolation.options import Option, Setting
from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats, Ints, frozen
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES, Channel
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import JointKind
from mocapstudio.problems import MocapError, quoted

if TYPE_CHECKING:
    from mocapstudio.learned.motion import Inbetweens

Family = Literal["euler", "quaternion", "expmap", "other"]
Settings = Mapping[str, Setting]


class MethodError(MocapError):
    """A plugin failed, or a method's file. `method` is its name, and `cause` the message without it."""

    def __init__(self, method: str, cause: str) -> None:
        super().__init__(method, cause)
        self.method, self.cause = method, cause

    def __str__(self) -> str:
        return f"method {quoted(self.method)} failed: {self.cause}"


class KeySamples(NamedTuple):
    """All that a method may see: the key poses, where they fall, and the length of the motion."""

    times: Floats
    poses: Clip
    frame_count: int


class Poser(Protocol):
    """Gives what `Sampler` would for a method's tracks, without their being made."""

    @property
    def gives_coordinates(self) -> bool: ...
    def at(self, frames: Ints) -> Clip: ...


@dataclass(frozen=True)
class Method:
    name: str
    family: Family
    summary: str
    value_curve: str  # for translations, scales and single angles
    rotation_curve: str | None = None  # for quaternions; None to interpolate the Euler angles themselves
    options: tuple[Option, ...] = ()
    passes_through_keys: bool = field(default=True, kw_only=True)
    continuity: Literal["none", "C0", "C1", "C2"] | None = field(
        default=None, kw_only=True
    )  # None if unknown

    def option(self, typed: str) -> Option | None:
        """The option of this name, in any case and with dashes for underscores."""
        plain = typed.lower().replace("-", "_")
        return next((option for option in self.options if option.name.lower() == plain), None)

    def animate(self, keys: KeySamples, settings: Settings) -> Animation:
        """Tracks for these keys. `settings` has a value for each of the method's options."""
        poses = keys.poses
        return Animation(
            poses.skeleton, poses.frame_time, keys.frame_count, tuple(self._tracks(keys, settings))
        )

    def curve(self, settings: Settings) -> Curve:
        return Curve(self.value_curve, tuple((k, float(v)) for k, v in settings.items() if k == TENSION.name))

    def turning_curve(self, settings: Settings) -> Curve:
        suffix = "-reparameterised" if settings.get(REPARAMETERISE.name) else ""
        return Curve(f"{self.rotation_curve}{suffix}")

    @staticmethod
    def key_coordinates(poses: Clip, settings: Settings) -> Floats:
        if not settings.get(UNWRAP.name, True):
            return poses.coordinates
        turns = [channel.turns for _, channel in poses.skeleton.columns]
        return np.where(turns, _unwrapped(poses.coordinates), poses.coordinates)

    def _tracks(self, keys: KeySamples, settings: Settings) -> Iterator[Track]:
        (times, poses, _), curve = keys, self.curve(settings)
        skeleton = poses.skeleton
        by_channel = [
            self.rotation_curve is None or joint.kind in (JointKind.REVOLUTE, JointKind.PRISMATIC)
            for joint in skeleton.joints
        ]
        if any(by_channel):
            coordinates = self.key_coordinates(poses, settings)
            for column, (node, channel) in enumerate(skeleton.columns):
                if by_channel[node]:
                    yield Track(skeleton.joints[node].id, channel, times, coordinates[:, column, None], curve)
        if self.rotation_curve is not None:
            rotations, rotation_curve = (
                quaternions.sign_aligned(poses.rotations),
                self.turning_curve(settings),
            )
            for node, joint in enumerate(skeleton.joints):
                channels = set(joint.channels)
                if channels.intersection(ROTATIONS):
                    yield Track(joint.id, Part.ROTATION, times, rotations[:, node], rotation_curve)
                if channels.intersection(POSITIONS):
                    yield Track(joint.id, Part.TRANSLATION, times, poses.translations[:, node], curve)
                if channels.intersection(SCALES) and poses.scales is not None:
                    yield Track(joint.id, Part.SCALE, times, poses.scales[:, node], curve)


class Learned(Method):
    """The network of `mocapstudio.learned`, which is imported only when it is used."""

    def weights(self, settings: Settings) -> Mapping[str, np.ndarray]:
        from mocapstudio.learned.weights import SHIPPED, read_weights

        return read_weights(WEIGHTS.file(settings.get(WEIGHTS.name)) or SHIPPED)

    def poser(self, keys: KeySamples, settings: Settings) -> "Inbetweens":
        """It knows nothing of limits."""
        from mocapstudio.learned.motion import Inbetweens

        try:
            weights = self.weights(settings)
        except MocapError as error:
            raise MethodError(self.name, str(error)) from None
        has_hinges = any(channel is Channel.ANGLE for _, channel in keys.poses.skeleton.columns)
        wound = self.key_coordinates(keys.poses, settings) if has_hinges else None
        return Inbetweens(weights, keys.times, keys.poses, wound)

    def animate(self, keys: KeySamples, settings: Settings) -> Animation:
        """A key on every frame, joined by the cubic."""
        frames = frozen(np.union1d(keys.times, np.arange(np.ceil(keys.times[0]), keys.times[-1])))
        poses = self.poser(keys, settings).at(frames)
        baked = super().animate(KeySamples(frames, poses, keys.frame_count), {UNWRAP.name: False})
        return replace(baked, _baked_from=keys.times)


def _unwrapped(degrees: Floats) -> Floats:
    """Whole turns added so that each step from key to key goes the short way."""
    turns = np.zeros_like(degrees)
    turns[1:] = np.cumsum(np.rint(np.diff(degrees, axis=0) / 360), axis=0)
    return degrees - 360 * turns


UNWRAP = Option("unwrap", True, "take each step from key to key the short way round", kind=bool)
TENSION = Option(
    "tension", 0.0, "0 is Catmull-Rom, 1 stops at every key, -1 doubles the slopes", -1.0, 1.0, float
)
REPARAMETERISE = Option(
    "reparameterise", True, "keep rotation vectors clear of the singular shell at 2π", kind=bool
)
WEIGHTS = Option(
    "weights", "", "a .npz file from `mocapstudio train`, in place of the shipped weights", kind=Path
)

# Plugins join these as they are registered.
METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        Method(
            "euler-linear",
            "euler",
            "Straight lines through each Euler angle",
            "linear",
            None,
            (UNWRAP,),
            continuity="C0",
        ),
        Method(
            "euler-cardinal",
            "euler",
            "A cardinal spline through each Euler angle",
            "cardinal",
            None,
            (TENSION, UNWRAP),
            continuity="C1",
        ),
        Method(
            "quat-slerp",
            "quaternion",
            "The shortest arc at constant speed",
            "linear",
            "slerp",
            continuity="C0",
        ),
        Method(
            "quat-nlerp",
            "quaternion",
            "Straight lines through the components, normalised",
            "linear",
            "nlerp",
            continuity="C0",
        ),
        Method(
            "quat-squad",
            "quaternion",
            "Shoemake's SQUAD, with controls for uneven keys",
            "parabolic",
            "squad",
            continuity="C1",
        ),
        Method(
            "quat-spline",
            "quaternion",
            "The spline with continuous angular acceleration",
            "natural",
            "rotation-spline",
            continuity="C2",
        ),
        Method(
            "quat-cubic",
            "quaternion",
            "A natural cubic through the components, normalised",
            "natural",
            "natural",
            continuity="C2",
        ),
        Method(
            "quat-rational",
            "quaternion",
            "The Johnstone-Williams rational spline",
            "natural",
            "rational",
            continuity="C2",
        ),
        Method(
            "expmap-linear",
            "expmap",
            "Straight lines through rotation vectors",
            "linear",
            "expmap-linear",
            (REPARAMETERISE,),
            continuity="C0",
        ),
        Method(
            "expmap-slerp",
            "expmap",
            "Slerp of rotation vectors by way of quaternions; equals quat-slerp",
            "linear",
            "expmap-slerp",
            continuity="C0",
        ),
        Method(
            "expmap-cubic",
            "expmap",
            "A natural cubic through rotation vectors",
            "natural",
            "expmap-cubic",
            (REPARAMETERISE,),
            continuity="C2",
        ),
        Method(
            "euler-bezier",
            "euler",
            "Bézier segments of four keys; passes through every third key",
            "bezier",
            None,
            (UNWRAP,),
            passes_through_keys=False,
            continuity="C0",
        ),
        Method(
            "euler-bspline",
            "euler",
            "A cubic B-spline; passes through the first and last keys only",
            "bspline",
            None,
            (UNWRAP,),
            passes_through_keys=False,
            continuity="C2",
        ),
        Method(
            "euler-catmull-rom",
            "euler",
            "The curve editor's Catmull-Rom spline; equals euler-cardinal",
            "catmull-rom",
            None,
            (TENSION, UNWRAP),
            continuity="C1",
        ),
        Method(
            "rot6d-cubic",
            "other",
            "A natural cubic through two columns of the matrix, orthonormalised",
            "natural",
            "rot6d-cubic",
            continuity="C2",
        ),
        Learned(
            "learned",
            "other",
            "The cubic, corrected by a small network that fits any skeleton",
            "natural",
            "natural",
            (WEIGHTS,),
            continuity="C1",
        ),
        Method(
            "hold",
            "other",
            "Each key's pose until the next key: zero velocity",
            "hold",
            "hold",
            continuity="none",
        ),
    )
}
BUILT_IN = tuple(METHODS)
DEFAULT_METHOD = "quat-slerp"
# For each family of rotations: its name for people, and its plainest method.
FAMILIES: dict[Family, tuple[str, str]] = {
    "euler": ("Euler angles", "euler-linear"),
    "quaternion": ("Quaternions", "quat-slerp"),
    "expmap": ("Exponential map", "expmap-linear"),
}

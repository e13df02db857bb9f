"""The interpolation methods that users name, and how each turns whole-pose keys into tracks."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from mocapstudio.maths import quaternions
from mocapstudio.maths.arrays import Floats
from mocapstudio.model.animation import Animation, Curve, Part, Track
from mocapstudio.model.channels import POSITIONS, ROTATIONS, SCALES
from mocapstudio.model.clip import Clip
from mocapstudio.model.skeleton import JointKind

Family = Literal["euler", "quaternion", "expmap", "other"]


class KeySamples(NamedTuple):
    """All that a method may see: the key poses, where they fall, and the length of the motion."""

    times: Floats
    poses: Clip
    frame_count: int


@dataclass(frozen=True)
class Option:
    name: str
    default: float | bool
    summary: str
    low: float = -math.inf
    high: float = math.inf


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

    def animate(self, keys: KeySamples, settings: Mapping[str, float | bool]) -> Animation:
        """Tracks for these keys. `settings` has a value for each of the method's options."""
        poses = keys.poses
        return Animation(
            poses.skeleton, poses.frame_time, keys.frame_count, tuple(self._tracks(keys, settings))
        )

    def curve(self, settings: Mapping[str, float | bool]) -> Curve:
        return Curve(self.value_curve, tuple((k, v) for k, v in settings.items() if k != UNWRAP.name))

    @staticmethod
    def key_coordinates(poses: Clip, settings: Mapping[str, float | bool]) -> Floats:
        if not settings.get(UNWRAP.name, True):
            return poses.coordinates
        turns = [channel.turns for _, channel in poses.skeleton.columns]
        return np.where(turns, _unwrapped(poses.coordinates), poses.coordinates)

    def _tracks(self, keys: KeySamples, settings: Mapping[str, float | bool]) -> Iterator[Track]:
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
            rotations, rotation_curve = quaternions.sign_aligned(poses.rotations), Curve(self.rotation_curve)
            for node, joint in enumerate(skeleton.joints):
                channels = set(joint.channels)
                if channels.intersection(ROTATIONS):
                    yield Track(joint.id, Part.ROTATION, times, rotations[:, node], rotation_curve)
                if channels.intersection(POSITIONS):
                    yield Track(joint.id, Part.TRANSLATION, times, poses.translations[:, node], curve)
                if channels.intersection(SCALES) and poses.scales is not None:
                    yield Track(joint.id, Part.SCALE, times, poses.scales[:, node], curve)


def _unwrapped(degrees: Floats) -> Floats:
    """Whole turns added so that each step from key to key goes the short way."""
    turns = np.zeros_like(degrees)
    turns[1:] = np.cumsum(np.rint(np.diff(degrees, axis=0) / 360), axis=0)
    return degrees - 360 * turns


UNWRAP = Option("unwrap", True, "take each step from key to key the short way round")
TENSION = Option("tension", 0.0, "0 is Catmull-Rom, 1 stops at every key, -1 doubles the slopes", -1.0, 1.0)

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

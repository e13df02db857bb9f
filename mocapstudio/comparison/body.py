"""What the metrics need to know of a figure: the joints to score, its root, its feet and its facing."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from mocapstudio.interpolation.choices import checked_translation
from mocapstudio.maths.arrays import Ints, frozen_ints
from mocapstudio.model.clip import Clip
from mocapstudio.model.feet import guess_feet
from mocapstudio.model.skeleton import Skeleton
from mocapstudio.model.units import Unit, bone_ends, guess_unit, parse_unit
from mocapstudio.model.up_axis import AXES, Axis, guess_up_axis
from mocapstudio.problems import UsageError, quoted

CONTACT_CENTIMETRES = 2.5  # below this height a foot that moves is skating
_FLOOR_PERCENTILE = 5
_FRAMES_SAMPLED = 2000


class ScoreOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The user's say in how motion is scored. None leaves a thing to the method, or to a guess."""

    unit: str | None = None
    translation: str | None = None
    joints: tuple[str, ...] | None = None
    feet: tuple[str, ...] | None = None
    floor: float | None = None  # in the file's unit
    forward: str | None = None  # the root's own axis that points ahead

    def __post_init__(self) -> None:
        checked_translation(self.translation)
        if self.unit is not None:
            parse_unit(self.unit)
        if self.floor is not None and not math.isfinite(self.floor):
            raise UsageError(f"the floor is a height in the file's unit, not {self.floor}")
        if self.forward is not None and self.forward.upper().lstrip("+-") not in AXES:
            raise UsageError(f"the forward axis is X, Y or Z, not {quoted(self.forward)}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Body:
    skeleton: Skeleton
    nodes: Ints  # those to score
    joints: Ints  # of those, the ones that L2Q, L2P and NPSS stack
    roots: Ints  # for each node, the root of its figure
    feet: Ints
    floor: float
    up: int
    forward: int
    unit: Unit  # given or guessed
    scale: float  # from file units to those reported

    @property
    def root(self) -> int:
        return int(self.roots[self.skeleton.depths.argmax()])

    def described(self) -> dict[str, str | float | list[str]]:
        """Every choice that a reader would need in order to repeat the measurement."""
        return {
            "file_unit": self.unit.name,
            "root": self.skeleton.names[self.root],
            "up": AXES[self.up],
            "forward": AXES[self.forward],
            "feet": [self.skeleton.names[node] for node in self.feet],
            "floor": self.floor,
        }


def find_body(clip: Clip, start: int, end: int, scoring: ScoreOptions, up: Axis | None = None) -> Body:
    skeleton = clip.skeleton
    nodes = sorted(set(map(skeleton.index, scoring.joints or ()))) or list(range(len(skeleton)))
    with np.errstate(all="ignore"):  # lengths that overflow are reported with the scores
        unit = guess_unit(clip) if scoring.unit is None else parse_unit(scoring.unit)
        vertical = AXES.index(up or guess_up_axis(clip))
        frames = np.arange(start, end + 1, -(-(end - start + 1) // _FRAMES_SAMPLED))
        heights = clip.at(frames).positions()[..., vertical]
        feet = sorted(set(map(skeleton.index, scoring.feet or ()))) or guess_feet(skeleton, heights)
        floor = float(np.percentile(heights[:, feet].min(axis=1), _FLOOR_PERCENTILE)) if feet else 0.0
        forward = AXES.index(scoring.forward.upper()[-1]) if scoring.forward else _thinnest_axis(skeleton)
    return Body(
        skeleton=skeleton,
        nodes=frozen_ints(nodes),
        joints=frozen_ints([node for node in nodes if not skeleton.joints[node].is_end_site] or nodes),
        roots=_roots(skeleton),
        feet=frozen_ints(feet),
        floor=floor if scoring.floor is None else scoring.floor,
        up=vertical,
        forward=forward,
        unit=unit,
        scale=1.0 if scoring.unit is None else unit.centimetres,
    )


def _roots(skeleton: Skeleton) -> Ints:
    """Where a reference node only places the hips in the world, the hips are the root."""
    roots = np.arange(len(skeleton))
    for node in bone_ends(skeleton):
        roots[node] = roots[skeleton.parents[node]]
    return frozen_ints(roots)


def _thinnest_axis(skeleton: Skeleton) -> int:
    """A figure at rest is thinnest from back to front. Which way along that axis changes no metric."""
    extent = np.ptp(Clip.at_rest(skeleton).positions()[0], axis=0)
    return 2 - int(extent[::-1].argmin())

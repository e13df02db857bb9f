"""The user's say in how motion is scored, and the body with the nodes of it that count."""

import math

from msgspec import Struct

from mocapstudio.interpolation.choices import checked_translation
from mocapstudio.maths.arrays import frozen_ints
from mocapstudio.model import body
from mocapstudio.model.clip import Clip
from mocapstudio.model.units import parse_unit
from mocapstudio.model.up_axis import AXES, Axis
from mocapstudio.problems import UsageError, quoted


class ScoreOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """None leaves a thing to the method, or to a guess."""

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


class Body(body.Body):
    """With the `nodes` to score, and of those the `joints` that L2Q, L2P and NPSS stack."""

    def __init__(
        self, clip: Clip, start: int, end: int, scoring: ScoreOptions, up: Axis | None = None
    ) -> None:
        skeleton, s = clip.skeleton, scoring
        nodes = sorted(set(map(skeleton.index, s.joints or ()))) or list(range(len(skeleton)))
        self.nodes = frozen_ints(nodes)
        self.joints = frozen_ints([node for node in nodes if not skeleton.joints[node].is_end_site] or nodes)
        frames = range(start, end + 1)
        super().__init__(clip, frames, unit=s.unit, up=up, forward=s.forward, feet=s.feet, floor=s.floor)


find_body = Body
